"""Networks that can be drawn again, grown and changed, with the truth about who changed."""

from dataclasses import dataclass, replace

import numpy as np
import scipy.sparse as sp
from scipy.spatial import cKDTree


def matrix(pairs, n):
    i, j = pairs[pairs[:, 0] != pairs[:, 1]].T
    a = sp.coo_array((np.ones(len(i), bool), (i, j)), shape=(n, n)).tocsr()
    return (a + a.T).astype(np.int8)


@dataclass(frozen=True)
class World:
    """Hidden weights, and groups or places. `inside` is the share of edges within a group."""

    weights: np.ndarray
    places: np.ndarray
    degree: float
    inside: float = 0.8

    @classmethod
    def make(cls, rng, n, degree, groups=5, exponent=None, space=None):
        weights = np.ones(n)
        if exponent:
            weights = np.minimum(rng.random(n) ** (-1 / (exponent - 1)), n**0.6)
        places = rng.random((n, space)) if space else rng.integers(groups, size=n)
        return cls(weights, places, degree)

    @property
    def n(self):
        return len(self.weights)

    def draw(self, rng):
        return matrix(self._near(rng) if self.places.ndim > 1 else self._blocks(rng), self.n)

    def _blocks(self, rng):
        order = np.argsort(self.places, kind="stable")
        total = np.cumsum(self.weights[order])
        ends = np.r_[0, np.cumsum(np.bincount(self.places, self.weights))]
        i = total.searchsorted(rng.random(rng.poisson(self.n * self.degree / 2)) * total[-1])
        group, within = self.places[order[i]], rng.random(len(i)) < self.inside
        low, high = np.where(within, ends[group], 0), np.where(within, ends[group + 1], total[-1])
        j = total.searchsorted(rng.uniform(low, high)).clip(max=self.n - 1)
        return np.c_[order[i], order[j]]

    def _near(self, rng):
        """On a torus: half the pairs within a reach that grows with the weight."""
        d, tree = self.places.shape[1], cKDTree(self.places, boxsize=1)
        volumes = self.degree * self.weights / self.weights.mean() / self.n
        reach = np.minimum((volumes * 1.2) ** (1 / d) / 2, 0.5)
        near = tree.query_ball_point(self.places, reach, p=np.inf)
        pairs = np.c_[np.repeat(np.arange(self.n), list(map(len, near))), np.concatenate(near)]
        return pairs[rng.random(len(pairs)) < 0.5]

    def moved(self, rng, who):
        places = self.places.copy()
        if places.ndim > 1:
            places[who] = (places[who] + rng.uniform(0.3, 0.7, places[who].shape)) % 1
        else:
            k = places.max() + 1
            places[who] = (places[who] + rng.integers(1, k, len(who))) % k
        return replace(self, places=places)

    def merged(self):
        return replace(self, places=np.maximum(self.places - 1, 0))

    def split(self, rng):
        half = (self.places == 0) & (rng.random(self.n) < 0.5)
        return replace(self, places=np.where(half, self.places.max() + 1, self.places))

    def community(self):
        """One group, or a twelfth of a space."""
        if self.places.ndim == 1:
            return self.places == 0
        return (self.places < (1 / 12) ** (1 / self.places.shape[1])).all(axis=1)


def pairs_of(a):
    return np.column_stack(sp.triu(a).nonzero())


def thinned(rng, a, share):
    pairs = pairs_of(a)
    return matrix(pairs[rng.random(len(pairs)) < share], a.shape[0])


def with_ring(rng, a, who, p):
    pairs = who[np.column_stack(np.triu_indices(len(who), 1))]
    return matrix(np.r_[pairs_of(a), pairs[rng.random(len(pairs)) < p]], a.shape[0])


def rewired(a, b, who):
    """The edges of `a`, but for those of `who`, which are as in `b`."""
    old, new = pairs_of(a), pairs_of(b)
    touched = [np.isin(pairs, who).any(axis=1) for pairs in (old, new)]
    return matrix(np.r_[old[~touched[0]], new[touched[1]]], a.shape[0])


def named(a, nodes=None):
    """The subgraph on `nodes`, as a table of edges whose ids are their numbers."""
    import pandas as pd

    pairs = pairs_of(a)
    if nodes is not None:
        pairs = pairs[np.isin(pairs, nodes).all(axis=1)]
    return pd.DataFrame(pairs, columns=["source", "target"])

"""Searching for many nodes that a `Separation` proves pairwise far apart."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from dgraphon.common import Array, ceil_div
from dgraphon.inference.packing import Separation

# Nodes among which a packing is searched at once, and pairs of nodes bounded at once.
POOL = 1536
_BLOCK_PAIRS = 1 << 22
_STARTS = 6


@dataclass(frozen=True)
class Search:
    """Works on positions among `nodes`. `gram` gives G's block for any two lists of nodes."""

    nodes: Array
    neighbors: Array
    commons: Array  # the norms, without the hub guard
    separation: Separation
    gram: Callable[[Array, Array], Array]

    def packings(self, centers: Array, radii: Sequence[float], tested: float) -> dict[float, Array]:
        """A packing at each radius, in units of 1 / ρ. Only at `tested` is every node tried.

        `centers` are nodes that are likely to be far apart, the likeliest first.
        """
        pool = self._first_pool(centers)
        separations = self._separations(pool, pool)
        # A packing at one radius is a packing at every smaller one.
        best, found = pool[:1], {}
        for radius in sorted({tested, *radii}, reverse=True):
            best = max(best, pool[large_packing(separations > radius**2)], key=len)
            found[radius] = best = self._extend(best, radius**2) if radius == tested else best
        return found

    def _first_pool(self, centers: Array) -> Array:
        """The largest norms, which bound best; the centres; and random nodes."""
        ordered = (
            np.argsort(-self.commons, kind="stable")[: POOL // 4],
            np.searchsorted(self.nodes, _distinct(centers)[: POOL // 4]),
            np.random.default_rng(0).permutation(len(self.nodes))[:POOL],
        )
        return _distinct(np.concatenate(ordered))[:POOL]

    def _separations(self, rows: Array, columns: Array) -> Array:
        ends = (np.r_[self.nodes[x], self.neighbors[x]] for x in (rows, columns))
        largest = self.gram(*ends).reshape(2, len(rows), 2, len(columns)).max(axis=(0, 2))
        return self.separation(self.commons[rows], self.commons[columns], largest)

    def _extend(self, chosen: Array, threshold: float) -> Array:
        """Add nodes from the whole graph until none is left that is far from all the chosen."""
        free, new = np.arange(len(self.nodes)), chosen
        while True:
            parts = np.array_split(free, ceil_div(len(free), max(POOL, _BLOCK_PAIRS // len(new))))
            far = [self._separations(part, new).min(axis=1) > threshold for part in parts]
            free = free[np.concatenate(far)]
            if not len(free):
                return chosen
            pool = np.random.default_rng(0).permutation(free)[:POOL]
            new = pool[large_packing(self._separations(pool, pool) > threshold)]
            chosen = np.concatenate([chosen, new])


def _distinct(values: Array) -> Array:
    """Without repeats, in order of first appearance."""
    return np.asarray(values[np.sort(np.unique(values, return_index=True)[1])])


def large_packing(apart: Array) -> Array:
    """Many nodes that are pairwise `apart`: the best of several greedy runs, then swaps."""
    degrees = apart.sum(axis=1)
    order = np.argsort(-degrees, kind="stable")
    if degrees[order[0]] == 0:
        return order[:1]
    starts = order[np.linspace(0, np.count_nonzero(degrees) // 2, _STARTS, dtype=int)]
    best = max((_grow(apart, [start]) for start in starts), key=len)
    while (swapped := _swap(apart, best)) is not None:
        best = _grow(apart, swapped)
    return np.array(best)


def _grow(apart: Array, chosen: list[int]) -> list[int]:
    """Keep adding the node that rules out the fewest of those still allowed."""
    allowed = apart[chosen].all(axis=0)
    degrees = apart[allowed].sum(axis=0, dtype=np.int32)
    while allowed.any():
        node = int(np.argmax(np.where(allowed, degrees, -1)))
        chosen.append(node)
        degrees -= apart[allowed & ~apart[node]].sum(axis=0, dtype=np.int32)
        allowed &= apart[node]
    return chosen


def _swap(apart: Array, chosen: list[int]) -> list[int] | None:
    """Trade one chosen node for two that clash with it alone, if there are such."""
    clashes = ~apart[chosen]
    single = clashes.sum(axis=0) == 1
    for k, row in enumerate(clashes):
        (rivals,) = np.nonzero(row & single)
        pairs = np.argwhere(apart[np.ix_(rivals, rivals)])
        if len(pairs):
            return [*chosen[:k], *chosen[k + 1 :], *rivals[pairs[0]].tolist()]
    return None

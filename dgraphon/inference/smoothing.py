"""Coordinates in which the pool's nodes lie as they do in the graphon, with little noise.

D sums the noise of all n edges of a node. Projected on the few directions in which the probes
differ by more than chance, a node keeps its position and only those few terms of noise.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dgraphon.common import Array
from dgraphon.inference.constants import CONSTANTS
from dgraphon.stages.products import batches
from dgraphon.stages.profile import Profile

MAX_DIRECTIONS = 48
# Entries of G worked on at once, so that they stay in the CPU's cache.
BATCH = 1 << 16
_SPARE_DIRECTIONS = 8
_NOISE_ROWS = 256  # the probes are in random order, and so many give the size of the noise
_LEAST_NOISE = 0.1  # keeps a node with no noise from outweighing the rest


@dataclass(frozen=True)
class Pool:
    """The profile's block of G, ready for arithmetic.

    Attributes:
        counts: [probe, pool]. A degree is no inner product, so the diagonal holds `norms`.
        levels: [probe], the largest share of its edges that a probe has in common with a node.
    """

    profile: Profile
    counts: Array
    levels: Array

    @classmethod
    def of(cls, profile: Profile) -> "Pool":
        counts, degrees = profile.counts.astype(np.float32), profile.degrees.astype(np.float32)
        own = np.arange(len(counts))
        counts[own, own] = 0
        levels = np.empty(len(counts), np.float32)
        for rows in batches(len(counts), BATCH // counts.shape[1]):
            levels[rows] = (counts[rows] / np.maximum(degrees[rows, None], degrees)).max(axis=1)
        # In a large, sparse graph the nearest node is seldom in the pool.
        levels = np.maximum(levels, 1 - profile.ladders[:, 0] / degrees[own])
        counts[own, own] = levels * degrees[own]
        return cls(profile, counts, levels)

    @property
    def norms(self) -> Array:
        """Like q, but with no ties to break."""
        return self.counts.diagonal()

    @cached_property
    def twin_norms(self) -> Array:
        """The same, except that a node with a twin has all its edges in common with that."""
        probes = slice(len(self.counts))
        return np.where(self.profile.sizes[probes] > 1, self.profile.degrees[probes], self.norms)

    @cached_property
    def typical_common(self) -> int:
        """The neighbours that a typical probe shares with the node most like it."""
        return int(np.median(self.twin_norms))

    @property
    def edge_variances(self) -> Array:
        """[probe], the variance of one of its typical edges, were W two-valued."""
        return np.asarray(self.profile.copies * self.levels * (1 - self.levels))

    @property
    def noise(self) -> Array:
        """[probe]. Between near nodes D has variance sum W²(1 - W)(5 - 3W) over all nodes."""
        variance = self.profile.degrees[: len(self.counts)] * self.edge_variances
        return np.asarray(np.sqrt(np.maximum(variance * (5 - 3 * self.levels), 1)))

    @cached_property
    def points(self) -> Array:
        """[pool, direction]: the projections of the rows of A, at their own scale."""
        probes = len(self.counts)
        # Noisy nodes would else pass for directions. A node's noise is its degree less its norm.
        variances = self.profile.degrees[:probes] * (1 + _LEAST_NOISE - self.levels)
        scale = variances[:, None].astype(np.float32) ** -0.5
        gram = scale * self.counts[:, :probes]
        gram *= scale.T
        values, axes, chance = leading_axes(gram, self.profile, MAX_DIRECTIONS, rounds=2)
        # The noise is only roughly evened out, so it gets the margin twice.
        kept = 1 + np.flatnonzero(values > CONSTANTS.test_margin**2 * chance).max(initial=0)
        lengths = np.sqrt(np.maximum(values[:kept], 1e-6))
        return np.asarray(self.counts.T @ (scale * axes[:, :kept] / lengths))

    @cached_property
    def lengths(self) -> Array:
        """[pool], the squared lengths of `points`."""
        return np.asarray(np.einsum("ij,ij->i", self.points, self.points))

    @property
    def is_complete(self) -> bool:
        """Whether `points` has every direction that stands out from chance."""
        return bool(self.points.shape[1] < MAX_DIRECTIONS)

    def shows(self, probes: Array) -> bool:
        """Whether `points` hold most of these probes' norms, unlike in a large, sparse graph."""
        return bool(np.mean(2 * self.lengths[probes] >= self.norms[probes]) >= 0.5)


def leading_axes(
    gram: Array, profile: Profile, count: int, rounds: int
) -> tuple[Array, Array, Array]:
    """The largest eigenvalues, their vectors, and what chance gives if all after each is noise."""
    basis = gram[:, : count + _SPARE_DIRECTIONS]
    for _ in range(rounds):
        basis = np.linalg.qr(gram @ basis)[0]
    image = gram @ basis
    values, turn = np.linalg.eigh(basis.T @ image)
    values, axes = values[::-1][:count], (basis @ turn)[:, ::-1][:, :count]
    rest = gram[:_NOISE_ROWS] - (axes[:_NOISE_ROWS] * values) @ axes.T
    noise = np.vdot(rest, rest) * len(gram) / len(rest)
    # The edge of the Marchenko–Pastur law, for a Gram matrix that has lost its diagonal.
    # Edges go mostly to nodes of high degree, which makes for fewer columns in effect.
    uneven = np.mean(profile.degrees**2.0) / np.mean(profile.degrees) ** 2
    attached = 1 - (profile.isolated + profile.loose) / profile.analysed
    columns = profile.n * attached / uneven / profile.copies
    edge = 2 + np.sqrt(len(gram) / columns)
    later = np.cumsum(values[::-1] ** 2)[::-1] - values**2
    freedom = np.maximum(len(gram) - 1 - np.arange(len(values)), 1)
    return values, axes, edge * np.sqrt((noise + later.clip(0)) / freedom)

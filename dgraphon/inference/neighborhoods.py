"""Each probe's neighbours in the smoothed coordinates: how far they lie, and at what angles."""

from dataclasses import dataclass

import numpy as np

from dgraphon.common import Array
from dgraphon.inference.constants import CONSTANTS
from dgraphon.inference.smoothing import BATCH, Pool
from dgraphon.kernels.distance import distance
from dgraphon.stages.profile import EDGES, POOL, window_edges, window_means

# The distance within which this share of the nodes lies stands for the diameter.
FAR = 0.9
# Angles are taken among so many neighbours, for one probe in so many, and for at least so many.
FAN, EMPTIEST, FANS = 16, 5, 64
# The window whose distance tells how empty a probe's surroundings are.
_SPACING = int(EDGES.searchsorted(2 * FAN + 1))
_INDEX = np.int32(POOL - 1)


@dataclass(frozen=True)
class Neighborhoods:
    """Nodes are ranked by their smoothed distance from the probe.

    Attributes:
        noise: [probe], the standard deviation of a smoothed distance between near nodes.
        smoothed: [probe, window], the mean smoothed distance.
        detail: [probe, window], what D adds to that, up to a constant. It has no say in the
            ranks, so its noise averages out.
        far: [probe], the smoothed diameter.
        fans: [probe, scale, FAN], neighbours spread evenly over the first 16, 32, 64 … ranks.
    """

    pool: Pool
    noise: Array
    smoothed: Array
    detail: Array
    far: Array
    fans: Array

    @classmethod
    def of(cls, pool: Pool) -> "Neighborhoods":
        points, probes = pool.points, len(pool.counts)
        size, lengths, across = len(points), pool.lengths, points.T.copy()
        edges, indices = window_edges(size), np.arange(size, dtype=np.int32)
        strides = 2 ** np.arange(int(np.log2(edges[-1] / FAN)) + 1)
        fan_ranks, batches = strides[:, None] * np.arange(1, FAN + 1) - 1, []
        for own in np.array_split(np.arange(probes), probes * size // BATCH + 1):
            rows, products = np.arange(len(own)), points[own] @ across
            apart = np.abs(distance(lengths[own, None], lengths, products))
            apart[rows, own] = np.inf
            # Positive floats sort as their bits do. The last bits make way for the node's index.
            keys = apart.view(np.int32) & ~_INDEX | indices
            keys.sort(axis=1)
            nearest = (keys[:, : edges[-1] - 1] & _INDEX) + size * rows[:, None]
            smoothed = window_means(apart.take(nearest), edges)
            detail = 2 * window_means((products - pool.counts[own]).take(nearest), edges)
            far = apart[rows, keys[:, int(FAR * (size - 2))] & _INDEX]
            batches.append((smoothed, detail, far, keys[:, fan_ranks] & _INDEX))
        # A coordinate is a weighted mean of edges, at the scale of one.
        noise = 2 * pool.edge_variances * np.sqrt(points.shape[1] + 3) + 1e-3
        return cls(pool, noise, *map(np.concatenate, zip(*batches, strict=True)))

    def directions(self, probes: Array) -> float:
        """In how many directions these probes' neighbours lie, from angles and not distances.

        Suppose that a share f of each unit vector lies evenly in m directions, the rest in many.
        Then a squared cosine has mean f²/m, and the product of three round a triangle f³/m².
        Noise adds directions at fine scales, so the least count holds, up to the first scale that
        stands clear of it. The Minkowski dimension is that of the most complex place, so the
        probes with the fewest nodes nearby are asked.
        """
        spacing = self.smoothed[probes, min(_SPACING, self.smoothed.shape[1] - 1)]
        probes = probes[np.argsort(-spacing, kind="stable")[: max(FANS, len(probes) // EMPTIEST)]]
        outermost = EDGES.searchsorted(FAN * 2 ** np.arange(self.fans.shape[1])) - 1
        ladder = self.smoothed[probes].mean(axis=0)
        octaves = ladder[outermost] - ladder[outermost - 2]
        noisy = octaves < CONSTANTS.test_errors * self.noise[probes].mean()
        vectors = self.pool.points[self.fans[probes, : np.count_nonzero(noisy) + 1]]
        vectors -= vectors.mean(axis=2, keepdims=True)
        vectors /= np.sqrt(np.einsum("...i,...i", vectors, vectors))[..., None] + 1e-9
        cosines = vectors @ vectors.swapaxes(2, 3) * (1 - np.eye(FAN, dtype=np.float32))
        pairs = (cosines**2).sum(axis=(2, 3)).mean(axis=0) / (FAN * (FAN - 1))
        triangles = (cosines @ cosines * cosines).sum(axis=(2, 3)).mean(axis=0)
        triangles = np.maximum(triangles / (FAN * (FAN - 1) * (FAN - 2)), 1e-9)
        return max(1.0, float(np.min(pairs**3 / triangles**2)))

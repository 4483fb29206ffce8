"""Looking at a cloud of points through the neighbourhoods of a few probes, one size at a time."""

from typing import NamedTuple

import numpy as np

from dgraphon.common import Array
from dgraphon.kernels.latent import new_spreads
from dgraphon.storage.graph import offsets

PROBES = 96
# The spreads that are measured: a dimension can be read up to two fewer.
DIRECTIONS = 8
LEAST_POINTS, MOST_POINTS = 20, 96
# In a cloud, the neighbourhoods grow by this factor until they hold this share of all points.
_CLOUD_STEP, _CLOUD_SHARE = 1.6, 0.25


class Scales(NamedTuple):
    """[scale, probe], from fine to coarse. A probe with too few points has NaN spreads."""

    resolutions: Array  # how many such neighbourhoods would fill the probe's connected piece
    points: Array  # in the neighbourhood
    growth: Array  # log2 of the points, over those within half the radius
    spreads: Array  # [scale, probe, direction], as shares of the first

    @classmethod
    def none(cls) -> "Scales":
        empty = np.empty((0, PROBES))
        return cls(empty, empty, empty, np.empty((0, PROBES, DIRECTIONS)))


def read_scale(cloud: Array, squares: Array, limits: Array, room: Array) -> Scales:
    """One scale. Probe p sees the points with squares[p] ≤ limits[p], out of room[p] in all."""
    near = squares <= limits[:, None]
    points = np.count_nonzero(near, axis=1)
    spreads, growth = np.full((PROBES, DIRECTIONS), np.nan), np.full(PROBES, np.nan)
    if np.median(points) >= LEAST_POINTS:
        found = np.flatnonzero(near)
        (probes, members), starts = np.divmod(found, len(cloud)), offsets(points)
        inner = np.bincount(probes, squares.take(found) <= limits[probes] / 4, PROBES)
        (heard,) = np.nonzero(points >= LEAST_POINTS)
        # The probe itself is no evidence that others lie close.
        growth[heard] = np.log2((points[heard] - 0.5) / np.maximum(inner[heard] - 0.5, 0.5))
        counts = np.minimum(points[heard], MOST_POINTS)[:, None]
        evenly = starts[heard, None] + np.arange(MOST_POINTS) * points[heard, None] // counts
        for probe, chosen in zip(heard.tolist(), members.take(evenly, mode="clip"), strict=True):
            new_spreads(cloud.take(chosen[: points[probe]], axis=0).T.copy(), spreads[probe])
    spreads /= np.maximum(spreads[:, :1], 1e-30)
    return Scales((room / np.maximum(points, 1))[None], points[None], growth[None], spreads[None])


def read_cloud(cloud: Array, rng: np.random.Generator) -> list[Scales]:
    """Points that need no smoothing, through ever more of each probe's nearest."""
    probes, lengths = cloud[rng.integers(0, len(cloud), PROBES)], np.square(cloud).sum(axis=1)
    squares = np.square(probes).sum(axis=1)[:, None] + lengths - 2 * probes @ cloud.T
    ranked, room = np.sort(squares, axis=1), np.full(PROBES, len(cloud))
    scales, count = [], _CLOUD_SHARE * len(cloud)
    while count >= LEAST_POINTS:
        scales.append(read_scale(cloud, squares, ranked[:, int(count)], room))
        count /= _CLOUD_STEP
    return scales[::-1]

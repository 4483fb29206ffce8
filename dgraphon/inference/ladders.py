"""The steps of the probes' mean ladder, with what makes each step unreliable.

A ladder is the mean distance to the nodes in each window of ranks. There are two. The *direct*
one ranks all nodes by Hamming distance, which is D itself where W is 0 or 1. The *smoothed* one
ranks the pool in the smoothed coordinates, and so sees below the noise of any other W.
"""

from dataclasses import dataclass

import numpy as np

from dgraphon.common import Array
from dgraphon.inference.constants import CONSTANTS
from dgraphon.inference.neighborhoods import Neighborhoods
from dgraphon.inference.power_law import POWERS, RANKS
from dgraphon.inference.smoothing import Pool
from dgraphon.stages.profile import EDGES

# Two octaves of ranks.
MIN_STEPS = 4
_OCTAVES = np.diff(np.log2(RANKS), prepend=-1)
# Two joined nodes differ in their own two columns.
_OWN_COLUMNS = 2
# The last windows, three octaves, lie where the smoothed coordinates leave nothing out.
_COARSE_WINDOWS = 6
# A probe's own scale is its distance to this share of the nodes.
_NEARBY = 1 / 16
# A probe counts at most as one whose ladder is so many times as high as the median.
_OUTLYING = 3


@dataclass(frozen=True)
class Steps:
    """Step k rises from window k − 1 to window k. Step 0 rises from the probe itself."""

    is_direct: bool
    windows: Array
    logs: Array
    covariance: Array  # of `logs`, from the choice of probes
    distances: Array  # D
    share: Array  # of the nodes, within that distance
    reach: Array  # that distance over the diameter
    saturation: Array  # and over twice the norm, where like nodes share no more neighbours
    signal: Array  # the rise over an octave of ranks, in units of the noise
    unevenness: float  # the standard deviation of the log of the probes' own scales
    growth: float  # the factor by which the distance grows over two thirds of the windows

    @property
    def blur(self) -> Array:
        """From 0 to 1, as the noise in the ranks outgrows the step."""
        return np.asarray(1 / (1 + self.signal**2))

    def rough_power(self) -> float:
        """The power p of `power_law`, from a line through the clear steps, with no correction."""
        later = self.windows > 0
        weights = 1 / (self.covariance.diagonal() + self.reach**4 + self.blur**4)[later]
        ranks = np.log(RANKS[self.windows[later]])
        ranks -= ranks @ weights / weights.sum()
        return float(np.clip((weights * ranks) @ self.logs[later] / (weights @ ranks**2), *POWERS))


@dataclass(frozen=True)
class _Ladders:
    """One row for each probe, in units of D."""

    measured: Array
    ranked: Array  # the distance that set the ranks
    start: float | None  # the distance of the probe itself in `measured`, where that is known
    diameter: Array
    ceiling: Array
    noise: Array
    nodes: float


def direct_steps(pool: Pool, probes: Array) -> Steps | None:
    """None, here and below, if the ladder has too few steps that rise."""
    profile = pool.profile
    ladders, degrees = profile.ladders[probes].astype(float), profile.degrees[probes]
    diameter = 2 * np.minimum(degrees, profile.n - degrees) + 1
    noise = np.sqrt(profile.copies * ladders[:, 0] + 1)
    ceiling = np.full(len(probes), np.inf)
    nodes = len(profile.sizes) * len(probes) / len(pool.counts)
    return _steps(_Ladders(ladders, ladders, _OWN_COLUMNS, diameter, ceiling, noise, nodes))


def left_out(around: Neighborhoods, probes: Array) -> tuple[float, float]:
    """How far D rises beyond the smoothed distance, and how surely (0 to 1) that is not noise."""
    detail = around.detail[probes]
    fine = max(detail.shape[1] - _COARSE_WINDOWS, 1)
    weights = np.sqrt(np.diff(EDGES)[:fine])
    rise = detail[:, fine:].mean(axis=1) - detail[:, :fine] @ weights / weights.sum()
    errors = rise.mean() * np.sqrt(len(rise)) / (rise.std() + 1e-9)
    trust = 1 - (CONSTANTS.test_errors / max(errors, CONSTANTS.test_errors)) ** 2
    return float(trust * rise.mean()), float(trust)


def smoothed_steps(around: Neighborhoods, probes: Array) -> Steps | None:
    smoothed, (rest, trust) = around.smoothed[probes].astype(float), left_out(around, probes)
    measured = smoothed + trust * around.detail[probes]
    ceiling = 2 * around.pool.lengths[probes] + rest + 1e-3
    diameter = np.minimum(around.far[probes] + rest + 1e-3, ceiling)
    noise = around.noise[probes]
    nodes = len(around.pool.points) * len(probes) / len(around.far)
    return _steps(_Ladders(measured, smoothed, None, diameter, ceiling, noise, nodes))


def _steps(ladders: _Ladders) -> Steps | None:
    measured, ranked = ladders.measured, ladders.ranked
    probes, count = ranked.shape
    # A hub or an outlier sees the others from afar, and must not outweigh them.
    spans = np.maximum(ranked[:, count // 2] - ranked[:, 0], 1e-3)
    weights = np.minimum(1, _OUTLYING * np.sort(spans)[probes // 2] / spans)
    weights /= weights.sum()
    ladder = weights @ ranked
    start = ladders.start or weights @ measured[:, 0] - ladder[0] / 2
    rises = np.diff(measured, axis=1, prepend=start)
    mean, middles = weights @ rises, measured - rises / 2 - start
    deviations = (rises - mean) * weights[:, None]
    covariance = deviations.T @ deviations
    share = RANKS[:count] / ladders.nodes
    usable = (mean > 2 * np.sqrt(covariance.diagonal())) & (share < 1)
    usable[0] &= ladders.start is not None
    if np.count_nonzero(usable[1:]) < MIN_STEPS:
        return None
    # The two own columns are missing where near nodes are not joined.
    covariance[0, 0] += (_OWN_COLUMNS / 2) ** 2
    heights = np.diff(ladder) / _OCTAVES[1:count]
    heights = np.convolve(np.r_[heights[[0, 0]], heights, heights[-1]], [0.25, 0.5, 0.25], "valid")
    saturated = np.abs(rises) * np.clip(middles / ladders.ceiling[:, None], 0, 1)
    distances = np.maximum(weights @ middles, 0)[usable]
    scales = np.sort(ranked[:, min(count - 1, share.searchsorted(_NEARBY))] - ranked[:, 0])
    low, high = np.log(np.maximum(scales[[probes // 10, -probes // 10]], 1e-2))
    return Steps(
        is_direct=ladders.start is not None,
        windows=np.flatnonzero(usable),
        logs=np.log(mean[usable]),
        covariance=covariance[usable][:, usable] / np.outer(mean[usable], mean[usable]),
        distances=distances,
        share=share[usable],
        reach=distances / (weights @ ladders.diameter),
        saturation=(weights @ saturated)[usable] / (weights @ np.abs(rises))[usable],
        signal=heights[usable] / (weights @ ladders.noise),
        unevenness=float(high - low) / 2.56,  # the deciles of a Gaussian lie so far apart
        growth=float(ladder[count * 2 // 3] / max(ladder[0], 1e-3)),
    )

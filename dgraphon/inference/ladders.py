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
from dgraphon.inference.smoothing import Pool
from dgraphon.stages.profile import EDGES

MIN_STEPS = 4
RANKS = (EDGES[:-1] + EDGES[1:] - 1) / 2
_OCTAVES = np.diff(np.log2(RANKS), prepend=-1)
# Two joined nodes differ in their own two columns.
_OWN_COLUMNS = 2
# The last windows, three octaves, lie where the smoothed coordinates leave nothing out.
_COARSE_WINDOWS = 6


@dataclass(frozen=True)
class Steps:
    """Step k rises from window k − 1 to window k. Step 0 rises from the probe itself."""

    windows: Array
    logs: Array
    covariance: Array  # of `logs`, from the choice of probes
    distances: Array  # D
    share: Array  # of the nodes, within that distance
    reach: Array  # that distance over the diameter
    saturation: Array  # and over twice the norm, where like nodes share no more neighbours
    extent: Array  # the radius over that of the space, as far as its boundary sets the diameter
    blur: Array  # from 0 to 1, as the noise in the ranks outgrows the step
    unevenness: float  # the spread of the log of the probes' own scales
    detail: float = 0.0  # the share of the fine steps that smoothing leaves out


@dataclass(frozen=True)
class _Ladders:
    """One row for each probe, in units of D."""

    measured: Array
    ranked: Array  # the distance that set the ranks
    start: float  # the distance of the probe itself, in `measured`
    diameter: Array
    ceiling: Array
    noise: Array
    nodes: int


def ladders_of(pool: Pool, around: Neighborhoods, probes: Array) -> list[Steps]:
    """Those of the two ladders that span a range of scales."""
    smoothed = _smoothed_steps(around, probes) if pool.shows(probes) else None
    return [steps for steps in (_direct_steps(pool, probes), smoothed) if steps]


def _direct_steps(pool: Pool, probes: Array) -> Steps | None:
    profile = pool.profile
    ladders, degrees = profile.ladders[probes].astype(float), profile.degrees[probes]
    # A ladder that barely rises is mostly noise, which would pass for a high dimension.
    if ladders[:, ladders.shape[1] * 2 // 3].mean() < CONSTANTS.min_rise * ladders[:, 0].mean():
        return None
    diameter = 2.0 * np.minimum(degrees, profile.n - degrees) + 1
    noise = np.sqrt(profile.copies * ladders[:, 0] + 1)
    ceiling, nodes = np.full(len(probes), np.inf), len(profile.sizes)
    return _steps(_Ladders(ladders, ladders, _OWN_COLUMNS, diameter, ceiling, noise, nodes), True)


def _smoothed_steps(around: Neighborhoods, probes: Array) -> Steps | None:
    smoothed, detail = around.smoothed[probes].astype(float), around.detail[probes]
    fine = slice(max(smoothed.shape[1] - _COARSE_WINDOWS, 1))
    # Where the coordinates hold all there is, the detail is noise alone and is better left out.
    weights = np.sqrt(np.diff(EDGES)[fine])
    rise = detail[:, fine.stop :].mean(axis=1) - detail[:, fine] @ weights / weights.sum()
    errors = rise.mean() * np.sqrt(len(rise)) / (rise.std() + 1e-9)
    trust = 1 - (CONSTANTS.detail_errors / max(errors, CONSTANTS.detail_errors)) ** 2
    measured, left_out = smoothed + trust * detail, trust * rise.mean()
    ceiling = 2 * (around.points[probes] ** 2).sum(axis=1) + left_out + 1e-3
    diameter = np.minimum(around.far[probes] + left_out + 1e-3, ceiling)
    start, noise = measured[:, 0].mean() - smoothed[:, 0].mean() / 2, around.noise[probes]
    ladders = _Ladders(measured, smoothed, start, diameter, ceiling, noise, len(around.points))
    whole = max(np.ptp(measured[:, fine].mean(axis=0)), 1e-9)
    return _steps(ladders, False, max(0, 1 - np.ptp(smoothed[:, fine].mean(axis=0)) / whole))


def _steps(ladders: _Ladders, is_direct: bool, detail: float = 0.0) -> Steps | None:
    measured, ranked, count = ladders.measured, ladders.ranked, ladders.ranked.shape[1]
    # A hub or an outlier sees the others from afar, and must not outweigh them.
    spans = np.maximum(ranked[:, count // 2] - ranked[:, 0], 1e-3)
    weights = np.minimum(1, CONSTANTS.max_span * np.median(spans) / spans)
    weights /= weights.sum()
    rises = np.diff(measured, axis=1, prepend=ladders.start)
    mean, middles = weights @ rises, measured - rises / 2 - ladders.start
    deviations = (rises - mean) * weights[:, None]
    covariance = deviations.T @ deviations
    diameter, noise = weights @ ladders.diameter, weights @ ladders.noise
    distances, share = np.maximum(weights @ middles, 0), RANKS[:count] / ladders.nodes
    heights = np.diff(weights @ ranked) / _OCTAVES[1:count]
    signal = np.convolve(np.pad(heights, (2, 1), "edge"), [0.25, 0.5, 0.25], "valid") / noise
    usable = mean > 2 * np.sqrt(covariance.diagonal())
    usable &= (distances < CONSTANTS.max_reach * diameter) & (share < CONSTANTS.max_share)
    if not is_direct:
        usable &= (np.maximum.accumulate(signal) > CONSTANTS.min_signal) & (np.arange(count) > 0)
    if np.count_nonzero(usable[1:]) < MIN_STEPS:
        return None
    # The two own columns are missing where near nodes are not joined.
    covariance[0, 0] += (_OWN_COLUMNS / 2) ** 2
    saturated = np.abs(rises) * np.clip(middles / ladders.ceiling[:, None], 0, 1)
    saturation = (weights @ saturated)[usable] / (weights @ np.abs(rises))[usable]
    reach = distances[usable] / diameter
    bounded = 0 if is_direct else max(0, 1 - diameter / (weights @ ladders.ceiling))
    scales = ranked[:, min(count - 1, share.searchsorted(1 / 16))] - ranked[:, 0]
    low, high = np.log(np.maximum(np.quantile(scales, [0.1, 0.9]), 1e-2))
    return Steps(
        windows=np.flatnonzero(usable),
        logs=np.log(mean[usable]),
        covariance=covariance[np.ix_(usable, usable)] / np.outer(mean[usable], mean[usable]),
        distances=distances[usable],
        share=share[usable],
        reach=reach,
        saturation=saturation,
        extent=bounded * np.sqrt(reach),
        blur=1 / (1 + signal[usable] ** 2),
        unevenness=float(high - low) / 2.56,  # the deciles of a Gaussian lie so far apart
        detail=float(detail),
    )

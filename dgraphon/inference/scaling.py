"""The dimension of a set of probes, from how their k-th smallest distance grows with k.

The data are the logs of the steps of the mean ladder, so a shift of D drops out and a change of
scale is a constant. They are compared with `power_law.log_steps`. Every known departure from that
ideal enters the covariance of the residuals, which gives each scale its weight and puts the
systematic error in the posterior. The sizes of the departures were tuned on simulated graphs.
"""

import math
from dataclasses import dataclass

import numpy as np

from dgraphon.common import Array
from dgraphon.inference.power_law import DIMENSIONS, log_steps
from dgraphon.inference.profile import Profile

# Fractals ripple around their power law. The fit averages over the size of the ripple.
RIPPLES = np.array([0.003, 0.03, 0.1, 0.3, 1.0])
RIPPLE_LOG_PRIOR = -0.75 * np.arange(len(RIPPLES))
FIRST_RANK = 3
# Steps beyond these shares of the diameter and of the nodes say nothing about small scales,
MAX_REACH, MAX_SHARE = 0.7, 0.6
# nor do those in the far tail of the noise, which is not Gaussian.
MIN_SIGNAL = 0.3
# A probe counts at most as much as one whose ladder spans this multiple of the median.
MAX_SPAN = 1.5
# `Profile.noise` takes W to be two-valued, which overstates the noise of any other.
NOISE_RATIO = 0.75
Z90 = 1.645


@dataclass(frozen=True)
class Scaling:
    """A dimension, the standard error of its log, and the range of D that was fitted.

    A rough graphon nears its dimension from above, so `overshoot` widens the lower side alone.
    """

    value: float
    error: float
    overshoot: float
    distances: tuple[float, float]

    def interval(self) -> tuple[float, float]:
        below = math.hypot(self.error, self.overshoot)
        return self.value * math.exp(-Z90 * below), self.value * math.exp(Z90 * self.error)


@dataclass(frozen=True)
class _Steps:
    """The steps of the mean ladder that are fitted, with what makes each of them unreliable."""

    index: Array
    ladder: Array  # all rungs, in units of D
    rank: Array
    pairs: Array  # of a probe and a node, within the step
    share: Array  # of the nodes, within the step's distance
    reach: Array  # the step's distance over the diameter
    signal: Array  # its height per octave, over the noise
    noise: float
    diameter: float
    unevenness: float  # the spread of the log of the probes' own scales


def fit_scaling(profile: Profile, members: Array | None = None) -> Scaling | None:
    """Fit all probes, or those in a mask; None when they have no range of scales."""
    steps = _measure(profile, slice(None) if members is None else members)
    if steps is None:
        return None
    bias, covariance = _departures(steps, profile.nodes.copied[profile.probes].mean())
    observed = np.log(np.diff(steps.ladder)[steps.index] / (NOISE_RATIO * steps.noise)) - bias
    weights = _posterior(observed, log_steps(len(steps.ladder))[steps.index], covariance)
    logs = np.log(DIMENSIONS)
    mean = weights @ logs
    # Below the finest scale that stands clear of the noise, the power law is an extrapolation.
    finest = np.argmax(np.append(steps.signal[:-1] > 1, True))
    unseen = 0.04, 0.18 * math.sqrt(steps.share[finest]), 0.18 * steps.reach[finest]
    # With few nodes even the first ranks span much of the space, and the fit comes out low.
    crowding = 35 / len(profile.nodes.distinct)
    return Scaling(
        value=math.exp(mean),
        error=math.hypot(1.1 * math.sqrt(weights @ (logs - mean) ** 2), *unseen, crowding),
        overshoot=0.4 * math.sqrt(steps.share[finest]),
        distances=(float(steps.ladder[steps.index[0]]), float(steps.ladder[steps.index[-1] + 1])),
    )


def _measure(profile: Profile, members: Array | slice) -> _Steps | None:
    ladders, ranks = profile.ladder[members], profile.nodes.ranks
    size = len(profile.nodes.distinct)
    if len(ranks) < 2 * FIRST_RANK:
        return None
    spans = ladders[:, ranks.searchsorted(size / 10)] - ladders[:, 0] + 1
    norms = profile.norms[members] + 1
    # A small norm marks a probe on the fringe, which looks at the bulk from outside.
    weights = np.minimum(1, norms / np.median(norms)) ** 2
    weights *= np.minimum(1, MAX_SPAN * np.median(spans) / spans)
    ladder = np.average(ladders, axis=0, weights=weights)
    noise = float(np.average(profile.noise[members], weights=weights))
    # Distances stop growing at twice the norm, where like nodes share no more neighbours.
    diameter = max(
        float(np.average(np.minimum(profile.far[members], 2 * norms), weights=weights)), 1
    )
    signal = np.diff(ladder) / np.diff(np.log2(ranks)) / noise
    reach = np.maximum(ladder[1:] + ladder[:-1], 0) / 2 / diameter
    # From here on, nodes of small norm enter the ladder without sharing any neighbour.
    strangers = np.average(norms, weights=weights) + np.quantile(profile.norms, 0.02)
    index = np.flatnonzero(
        (ranks[:-1] >= FIRST_RANK)
        & (ranks[1:] < MAX_SHARE * size)
        & (reach < MAX_REACH)
        & (ladder[1:] < strangers)
        & (signal > 0)
        & (np.maximum.accumulate(signal) > MIN_SIGNAL)
    )
    if len(index) < 3:
        return None
    rank = np.sqrt(ranks[index] * ranks[index + 1])
    return _Steps(
        index=index,
        ladder=ladder,
        rank=rank,
        pairs=len(ladders) * np.diff(ranks)[index],
        share=rank / size,
        reach=reach[index],
        signal=signal[index],
        noise=noise,
        diameter=diameter,
        unevenness=float(np.log(spans[norms > np.median(norms) / 10]).std()),
    )


def _departures(steps: _Steps, copied: float) -> tuple[Array, Array]:
    """The mean and covariance of the log steps' departure from the ideal, over graphons."""
    reach, share, edge = steps.reach, steps.share, np.sqrt(steps.share)
    blur = 1 / (1 + steps.signal**2)
    # Each row is one standard deviation of a departure that is smooth across the steps.
    smooth = np.array(
        [
            # Curvature, and the saturation of distances near the diameter.
            0.06 * reach,
            1.1 * reach**2,
            0.6 * reach**4,
            # Boundaries and uneven density.
            (0.03 + 0.5 * steps.unevenness) * edge,
            share,
            # The first ranks are tied to the choice of m.
            0.05 / steps.rank,
            # The size of the noise, less certain where twins hide the norms; its shape; its skew.
            np.full(len(reach), 0.06 + 0.5 * copied),
            0.03 * blur,
            0.33 * blur * steps.noise / steps.diameter * np.log(steps.rank / steps.rank.mean()),
        ]
    )
    rough = 1 / steps.pairs + (0.05 * blur) ** 2 + (1.2 * reach**3) ** 2
    bias = -0.1 * reach - 0.5 * reach**2 - 0.6 * share - 0.3 * steps.unevenness * edge
    return bias, smooth.T @ smooth + np.diag(rough)


def _posterior(observed: Array, expected: Array, covariance: Array) -> Array:
    """The probability of each dimension, under Gaussian residuals."""
    variances, axes = np.linalg.eigh(covariance)
    variances = variances + RIPPLES[:, None] ** 2
    residuals = expected.reshape(len(observed), -1) - observed.astype(np.float32)[:, None]
    squares = (axes.T.astype(np.float32) @ residuals) ** 2
    logs = (-0.5 / variances).astype(np.float32) @ squares
    logs += (RIPPLE_LOG_PRIOR - np.log(variances).sum(axis=1) / 2)[:, None]
    likelihood = np.exp(np.maximum(logs - logs.max(), -60))
    posterior = likelihood.reshape(len(RIPPLES), len(DIMENSIONS), -1).sum(axis=(0, 2), dtype=float)
    return np.asarray(posterior / posterior.sum())

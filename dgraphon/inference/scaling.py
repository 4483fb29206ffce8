"""The dimension of a set of probes, from how their ladders grow.

The data are the logs of the ladder's steps, so a shift of D drops out and a change of scale is a
constant. They are compared with `power_law.log_steps`. Every known departure from that ideal
enters the covariance of the residuals, which gives each scale its weight and puts the systematic
error in the posterior.
"""

import math
from dataclasses import dataclass

import numpy as np

from dgraphon.common import Array
from dgraphon.inference.constants import CONSTANTS, Constants
from dgraphon.inference.ladders import RANKS, Steps
from dgraphon.inference.power_law import DIMENSIONS, log_steps

# Fractals ripple around their power law. The fit averages over the size of the ripple.
RIPPLES = np.array([0.005, 0.03, 0.1, 0.3, 1.0])
_LOGS = np.log(DIMENSIONS)
# The standard deviation of the log scale, wide enough to leave it free.
_ANY_SCALE = 5.0
_READING_STEPS = 4  # two octaves of ranks


@dataclass(frozen=True)
class Scaling:
    """A dimension, with the standard error of its log.

    Attributes:
        distances: The range of D that was fitted.
        is_exact: Whether the ladder starts where it must if W is 0 or 1.
        detail: That of the smoothed ladder.
        steps: The better ladder.
    """

    value: float
    error: float
    distances: tuple[float, float]
    is_exact: bool
    detail: float
    steps: Steps

    def interval(self, constants: Constants = CONSTANTS) -> tuple[float, float]:
        factor = math.exp(constants.interval_width * self.error)
        return self.value / factor, self.value * factor

    def readings(self) -> tuple[Array, Array]:
        """Values of D, and the dimension that the steps around each give alone, uncorrected."""
        steps, kept = self.steps, self.steps.windows > 0
        ideal, logs, at = log_steps()[steps.windows[kept]], steps.logs[kept], steps.distances[kept]
        span = min(_READING_STEPS, len(logs) - 1)
        misses = ideal[span:] - ideal[:-span] - (logs[span:] - logs[:-span])[:, None]
        return (at[span:] + at[:-span]) / 2, DIMENSIONS[np.abs(misses).argmin(axis=1)]


def fit_scaling(ladders: list[Steps], constants: Constants = CONSTANTS) -> Scaling | None:
    """Fit the ladders of one set of probes; None when there are none."""
    if not ladders:
        return None
    fits = np.array([_fit(steps, constants) for steps in ladders])
    # The two ladders share their data, so the better one all but decides.
    weights = fits[:, 1] ** -4
    log, error, exact = np.average(fits, axis=0, weights=weights).tolist()
    best, is_exact = ladders[weights.argmax()], exact > 0.5
    finest = np.argmax(is_exact | (best.blur <= max(0.5, best.blur.min())))
    # Below the finest clear step the power law is an extrapolation.
    error = math.hypot(error, constants.error_unseen * math.sqrt(best.share[finest]))
    distances = float(best.distances[finest]), float(best.distances[-1])
    return Scaling(math.exp(log), error, distances, is_exact, max(s.detail for s in ladders), best)


def _fit(steps: Steps, constants: Constants) -> tuple[float, float, float]:
    """The log dimension, its error, and the probability that W is 0 or 1.

    With noise, distances start at an unknown height and the first step says nothing.
    """
    has_start = int(steps.windows[0] == 0)
    logs = [_log_likelihood(steps, slice(has_start, None), steps.blur, constants)]
    if has_start:
        exact = _log_likelihood(steps, slice(None), np.zeros_like(steps.blur), constants)
        logs.append(exact + constants.exact_odds)
    likelihood = np.exp(np.maximum(logs - np.max(logs), -60)).sum(axis=1)
    likelihood /= likelihood.sum()
    posterior, noisy = likelihood.sum(axis=0), likelihood[0].sum()
    mean = posterior @ _LOGS
    spread = math.sqrt(posterior @ (_LOGS - mean) ** 2)
    # With few nodes the first ranks span much of the space, and smoothing fits some noise.
    few = constants.error_few * steps.share[0] / RANKS[steps.windows[0]]
    return mean, math.hypot(spread, few, constants.error_floor), 1 - noisy


def _log_likelihood(steps: Steps, used: slice, blur: Array, constants: Constants) -> Array:
    """[ripple, dimension], under Gaussian residuals."""
    c = constants
    # The boundary of the space, distances that stop growing, and noise in the ranks.
    bias = c.bias_share * steps.share + c.bias_edge * np.sqrt(steps.share)
    bias += c.bias_saturation * steps.saturation + c.bias_blur * blur
    # Each row is one standard deviation of a departure that is smooth across the steps.
    smooth = np.array(
        [
            c.spread_extent * steps.extent,
            c.spread_reach * steps.reach**2,
            c.spread_saturation * steps.saturation,
        ]
    )
    covariance = smooth.T @ smooth + _ANY_SCALE**2 + steps.covariance
    # A step near the diameter, or one that is all noise, says nothing.
    covariance += np.diag((c.scatter_reach * steps.reach**3) ** 2 + (c.scatter_blur * blur**3) ** 2)
    variances, axes = np.linalg.eigh(covariance[used, used])
    variances = variances + RIPPLES[:, None] ** 2
    residuals = log_steps()[steps.windows[used]] - (steps.logs - bias)[used, None]
    penalties = c.ripple_penalty * np.arange(len(RIPPLES)) + np.log(variances).sum(axis=1) / 2
    return np.asarray(-0.5 / variances @ (axes.T @ residuals) ** 2 - penalties[:, None])

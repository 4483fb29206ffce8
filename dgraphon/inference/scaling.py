"""The dimension of a set of probes, from how their ladders grow.

The data are the logs of the ladder's steps, so a shift of D drops out and a change of scale is a
constant. They are compared with `power_law.log_steps`. Every known departure from that ideal
enters the covariance of the residuals, which gives each scale its weight and puts the systematic
error in the result.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dgraphon.common import Array
from dgraphon.inference.constants import CONSTANTS, Constants
from dgraphon.inference.evidence import Part
from dgraphon.inference.ladders import MIN_STEPS, Steps
from dgraphon.inference.power_law import POWERS, RANKS, log_steps

# A ladder may bend for reasons of its own: a fractal ripples about its power law, and where a thin
# direction or a soft edge comes into view, the power drifts. The fit averages over these cases of
# (ripple, drift, rarity), so a ladder that bends is read at its finest steps, with a wider error.
_RIPPLE, _DRIFT, _RARITY = np.array(
    [
        (0.005, 1, 0),
        *((0.01 * 3**k, 1, k) for k in (1, 2, 3)),
        *((0.005, 3**k, k) for k in (1, 2, 3)),
    ]
).T
_ROUNDS = 3
_LINE = 2  # the power of a smooth line


@dataclass(frozen=True)
class Scaling:
    """A dimension, with the standard error of its log.

    Attributes:
        is_exact: Whether the ladder starts where it must if W is 0 or 1.
        steps: The better ladder.
        finest: The least D at which any structure stands clear of noise.
    """

    part: Part
    value: float
    error: float
    is_exact: bool
    steps: Steps
    finest: float

    def readings(self) -> tuple[Array, Array]:
        """Values of D, and the dimension that the steps around each give alone, uncorrected."""
        steps, later = self.steps, self.steps.windows > 0
        ranks, logs = np.log(RANKS[steps.windows[later]]), steps.logs[later]
        power = 2 / self.value
        misses, at = logs - log_steps(power)[steps.windows[later]], steps.distances[later]
        span = min(MIN_STEPS, len(logs) - 1)
        powers = power + (misses[span:] - misses[:-span]) / (ranks[span:] - ranks[:-span])
        return (at[span:] + at[:-span]) / 2, 2 / np.clip(powers, *POWERS)

    def distances(self) -> tuple[float, float]:
        """The range of D in which the readings bear out the value."""
        at, readings = self.readings()
        agree = np.abs(np.log(readings / self.value)) < math.log(CONSTANTS.max_miss)
        return self.finest, float(at[agree].max(initial=2 * self.finest))


class _Fit(NamedTuple):
    """For each case of bend."""

    powers: Array
    variances: Array
    log_odds: Array


def fit_scaling(part: Part, constants: Constants = CONSTANTS) -> Scaling | None:
    """None when neither ladder has a range of scales."""
    fits = [fit for steps in part.ladders if (fit := _fit_ladder(part, steps, constants))]
    if not fits:
        return None
    # The two ladders share their data, so the better one all but decides.
    weights = np.array([fit.error for fit in fits]) ** -4
    logs_and_errors = [(math.log(fit.value), fit.error) for fit in fits]
    log, error = np.average(logs_and_errors, axis=0, weights=weights).tolist()
    is_exact, finest = any(fit.is_exact for fit in fits), max(fit.finest for fit in fits)
    return Scaling(part, math.exp(log), error, is_exact, fits[weights.argmax()].steps, finest)


def _fit_ladder(part: Part, steps: Steps, constants: Constants) -> Scaling | None:
    if steps.is_direct:
        # With noise, distances start at an unknown height and the first step says nothing.
        first = int(steps.windows[0] == 0)
    else:
        first = int(np.sum(np.maximum.accumulate(steps.signal) < constants.min_signal))
    # A ladder that barely grows is mostly noise, which would pass for a high dimension.
    is_noise = steps.is_direct and steps.growth < constants.min_growth
    if is_noise or len(steps.windows) - first < MIN_STEPS:
        return None
    fits = [_fit(part, steps, first, steps.blur, constants)]
    if steps.windows[0] == 0:
        exact = _fit(part, steps, 0, np.zeros_like(steps.blur), constants)
        fits.append(exact._replace(log_odds=exact.log_odds + constants.exact_odds))
    powers, variances, log_odds = np.concatenate(fits, axis=1)
    odds = np.exp(log_odds - log_odds.max())
    odds /= odds.sum()
    power, is_exact = float(odds @ powers), odds[: len(_RARITY)].sum() < 0.5
    error = math.sqrt(odds @ (variances + (powers - power) ** 2)) / power
    # Two blocks are told apart once each stands clear of the noise.
    clear = min(2 * CONSTANTS.test_errors, steps.signal.max() / 2)
    finest = steps.distances[MIN_STEPS if is_exact else np.argmax(steps.signal >= clear)]
    return Scaling(part, 2 / power, error, bool(is_exact), steps, float(finest))


def _fit(part: Part, steps: Steps, first: int, blur: Array, constants: Constants) -> _Fit:
    """Generalised least squares for the power, with a free scale, from the `first` step on."""
    c, power = constants, steps.rough_power()
    # Noise and drift move the steps in proportion to the power.
    scale = min(power, _LINE)
    # A ball meets the boundary, or another density, as its radius nears that of the space.
    boundary = steps.unevenness * steps.share ** (1 / (part.directions or max(1, 1 / power)))
    # With few edges, the nearest nodes are those that happen to have the fewest.
    scarcity = steps.is_direct * steps.reach**2 / np.maximum(steps.distances, 1)
    bias = c.bias_boundary * boundary - c.bias_scarcity * scarcity
    logs = (steps.logs - bias)[first:]
    # Each row is one standard deviation of a departure that is smooth across the steps.
    smooth = np.array([c.spread_boundary * boundary, c.spread_saturation * steps.saturation])
    # A step near the diameter, or one that is all noise, says nothing.
    scatter = (c.scatter_reach * steps.reach**3) ** 2 + (c.scatter_noise * scale * blur**3) ** 2
    known = (steps.covariance + smooth.T @ smooth + np.diag(scatter))[first:, first:]
    # At each step the power may change, and more so the more of the nodes the ball holds.
    windows = steps.windows[first:]
    ranks = np.log(RANKS[windows])
    kinks = np.maximum(ranks[1:, None] - ranks[:-1], 0)
    kinks = np.vstack([0 * kinks[0], kinks]) * np.sqrt(steps.share[first:-1] * np.diff(ranks))
    covariances = known + np.multiply.outer((c.drift * scale * _DRIFT) ** 2, kinks @ kinks.T)
    covariances += np.multiply.outer(_RIPPLE**2, np.eye(len(logs)))
    # Differences of neighbouring logs are free of the scale.
    covariances = np.diff(np.diff(covariances, axis=1), axis=2)
    precisions, log_sizes = np.linalg.inv(covariances), np.linalg.slogdet(covariances)[1]
    for _ in range(_ROUNDS):
        ideal = log_steps(power)[windows]
        slopes = np.diff(log_steps(power * 1.01)[windows] - ideal) / (power * 0.01)
        misses, weighted = np.diff(logs - ideal), precisions @ slopes
        variances = 1 / (weighted @ slopes)
        shifts = variances * (weighted @ misses)
        misfits = precisions @ misses @ misses - shifts**2 / variances
        log_odds = (np.log(variances) - log_sizes - misfits) / 2 - c.bend_penalty * _RARITY
        powers = np.clip(power + shifts, *POWERS)
        power, before = float(powers[log_odds.argmax()]), power
        if abs(power / before - 1) < 0.05:
            break
    return _Fit(powers, variances, log_odds)

"""Radii, and the integer thresholds on D that they stand for."""

import math

import numpy as np

from dgraphon.common import Array

STEPS_PER_OCTAVE = 6
MIN_RADII = 24
# The grid ends this far below the noise in D: further down, the cover no longer changes.
_BELOW_NOISE = 8


def thresholds(radii: Array | float, n: int, rho: float) -> Array:
    """j is in the ball of i when D(i,j) ≤ floor(n ρ² ε² + 1e-9). No D exceeds 2n."""
    exact = n * rho**2 * np.minimum(radii, 2 / rho) ** 2
    return np.asarray(np.floor(exact + 1e-9), np.int64)


def default_radii(reach: int, degrees: Array, norms: Array, n: int, rho: float) -> Array:
    """Consecutive points of the grid 2^(−k/6), from below the noise up to one ball.

    `reach` is a value of D at which one ball is known to hold every node.
    """

    def step(distance: float) -> float:
        return -STEPS_PER_OCTAVE / 2 * math.log2(max(distance, 1) / (n * rho**2))

    noise = math.sqrt(np.mean((degrees - norms) * (norms / np.maximum(degrees, 1))))
    first = math.floor(step(reach))
    last = max(math.ceil(step(noise / _BELOW_NOISE)), first + MIN_RADII - 1)
    return np.array([2.0 ** (-k / STEPS_PER_OCTAVE) for k in range(last, first - 1, -1)])

"""The paper's estimators and conditions, as published. Brackets give its equation numbers."""

import math

import numpy as np

from dgraphon.common import Array

PLATEAU_RADII = 5
# With fewer balls than this the ratio curve is saw-toothed.
PLATEAU_BALLS = 5


def ratio_curve(radii: Array, covering_numbers: Array) -> Array:
    """log N / -log radius [17]; NaN where the radius is not below 1.

    >>> ratio_curve(np.array([0.1, 1.0]), np.array([100, 1])).round(6).tolist()
    [2.0, nan]
    """
    radii = np.asarray(radii, float)
    return np.asarray(np.log(covering_numbers) / -np.log(np.where(radii < 1, radii, np.nan)))


def theoretical_radius(n: int, max_dimension: float, rho: float = 1.0) -> float:
    """The radius that the theory prescribes for dimensions up to a bound, with constant 1.

    This is the sparse form [22], which for rho = 1 is [16].
    """
    rate = math.log(max(n, 2)) / n
    return float(max(rate ** (1 / (2 * max_dimension)), rate**0.25 / math.sqrt(rho)))


def least_rho(n: int) -> float:
    """The sparsest setting that the theory covers [21]."""
    n = max(n, 3)  # one side of a bipartite graph can be smaller
    return 2 * math.sqrt(math.log(n) / (n - 2))


def find_plateau(
    radii: Array, covering_numbers: Array, noise_floor: float
) -> tuple[float, tuple[float, float]] | None:
    """The mean ratio over the flattest run of radii, and that run's ends.

    The paper reads the plateau by eye, between the drop at small radii and the saw teeth at
    large ones. Runs above the noise floor are preferred.
    """
    ratios = ratio_curve(radii, covering_numbers)
    if len(radii) < PLATEAU_RADII:
        return None
    smooth = np.where(covering_numbers >= PLATEAU_BALLS, ratios, np.nan)
    runs = np.lib.stride_tricks.sliding_window_view(smooth, PLATEAU_RADII)
    unevenness = np.ptp(runs, axis=1) / runs.mean(axis=1)
    starts = np.flatnonzero(np.isfinite(unevenness))
    if not len(starts):
        return None
    clear = starts[radii[starts] >= noise_floor]
    best = clear[np.argmin(unevenness[clear])] if len(clear) else starts[-1]
    return float(runs[best].mean()), (float(radii[best]), float(radii[best + PLATEAU_RADII - 1]))

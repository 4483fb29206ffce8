"""Whether parts of a graph differ in dimension."""

import math
from dataclasses import dataclass

import numpy as np

from dgraphon.common import Array
from dgraphon.inference.clusters import k_means
from dgraphon.inference.constants import CONSTANTS
from dgraphon.inference.ladders import ladders_of
from dgraphon.inference.neighborhoods import Neighborhoods
from dgraphon.inference.scaling import Scaling, fit_scaling
from dgraphon.inference.smoothing import Pool

REGIONS = 8
PROBES_PER_REGION = 100


@dataclass(frozen=True)
class Parts:
    """The dimensions of two parts, and whether they `differ` beyond doubt."""

    low: float
    high: float
    complex_probes: Array
    differ: bool


def split_by_dimension(pool: Pool, around: Neighborhoods) -> Parts | None:
    """Fit each region, cut the regions into a lower and a higher group, and fit those."""

    def fit(probes: Array) -> Scaling | None:
        return fit_scaling(ladders_of(pool, around, probes))

    fitted = [(found, region) for region in _regions(pool) if (found := fit(region))]
    if len(fitted) < 2:
        return None
    fitted.sort(key=lambda pair: pair[0].value)
    logs = np.log([found.value for found, _ in fitted])
    weights = np.array([len(r) / max(f.error, CONSTANTS.max_error) ** 2 for f, r in fitted])
    # The cut that leaves the least weighted variance within the two groups.
    below = np.cumsum(weights)[:-1]
    excess = np.cumsum(weights * (logs - np.average(logs, weights=weights)))[:-1]
    cut = 1 + int(np.argmax(excess**2 / (below * (weights.sum() - below))))
    parts = [np.sort(np.concatenate([r for _, r in some])) for some in (fitted[:cut], fitted[cut:])]
    x, y = (pool.points[part].mean(axis=0) for part in parts)
    apart = x @ y <= CONSTANTS.max_overlap * np.linalg.norm(x) * np.linalg.norm(y)
    ratio = CONSTANTS.apart_ratio if apart else CONSTANTS.touching_ratio
    errors = CONSTANTS.apart_errors if apart else CONSTANTS.touching_errors
    low, high = (fit(part) for part in parts)
    if low is None or high is None or high.value < ratio * low.value:
        return None
    differ = math.log(high.value / low.value) > errors * math.hypot(low.error, high.error)
    # A crowded spot within one space is a cloud of noise, which reads high but not precisely.
    differ &= bool(apart or high.error < CONSTANTS.max_error / 2)
    return Parts(low.value, high.value, parts[1], differ) if differ or apart else None


def _regions(pool: Pool) -> list[Array]:
    """Sets of probes that have their neighbours in the same places, whatever their degrees."""
    points = pool.points[: len(pool.counts)]
    count = min(REGIONS, len(points) // PROBES_PER_REGION)
    if count < 2:
        return []
    labels = k_means(points / (np.linalg.norm(points, axis=1, keepdims=True) + 1e-9), count)
    regions = (np.flatnonzero(labels == label) for label in range(count))
    return [region for region in regions if len(region) >= PROBES_PER_REGION / 3]

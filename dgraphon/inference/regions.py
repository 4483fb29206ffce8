"""Whether parts of a graph differ in dimension."""

import numpy as np

from dgraphon.common import Array
from dgraphon.inference.profile import Profile
from dgraphon.inference.scaling import Scaling, fit_scaling

REGIONS = 10
PROBES_PER_REGION = 100
ROUNDS = 6
# Boundaries and uneven density alone make regions differ by up to this factor.
MIN_RATIO = 1.25
MIN_SIGNIFICANCE = 3.0


def split_by_dimension(profile: Profile) -> tuple[Scaling, Scaling] | None:
    """The fits of the simpler and of the more complex part, if the graph has two such parts."""
    labels = _cluster(profile.counts, min(REGIONS, len(profile.probes) // PROBES_PER_REGION))
    sizes = np.bincount(labels)
    fits = {
        region: fit
        for region in np.flatnonzero(sizes >= PROBES_PER_REGION / 3)
        if (fit := fit_scaling(profile, labels == region))
    }
    if len(fits) < 2:
        return None
    order = sorted(fits, key=lambda region: fits[region].value)
    logs = np.log([fits[region].value for region in order])
    weights = np.array([1 / (fits[region].spread ** 2 + 0.05**2) for region in order])
    # The cut that leaves the least weighted variance within the two groups.
    below = np.cumsum(weights)[:-1]
    excess = np.cumsum(weights * (logs - np.average(logs, weights=weights)))[:-1]
    cut = 1 + int(np.argmax(excess**2 / (below * (weights.sum() - below))))
    low, high = (fit_scaling(profile, np.isin(labels, part)) for part in (order[:cut], order[cut:]))
    if low is None or high is None:
        return None
    needed = max(np.log(MIN_RATIO), MIN_SIGNIFICANCE * np.hypot(low.spread, high.spread))
    return (low, high) if np.log(high.value / low.value) > needed else None


def _cluster(rows: Array, count: int) -> Array:
    """k-means. Rows and centres are whole numbers, so no label depends on a BLAS's rounding."""
    labels = np.zeros(len(rows), np.int64)
    if count < 2:
        return labels
    centers = rows[np.random.default_rng(0).choice(len(rows), count, replace=False)]
    for _ in range(ROUNDS):
        labels = np.argmin((centers**2).sum(axis=1) - 2 * (rows @ centers.T), axis=1)
        members = (labels == np.unique(labels)[:, None]).astype(float)
        centers = np.rint(members @ rows / members.sum(axis=1)[:, None])
    return labels

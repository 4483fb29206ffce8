"""Whether parts of a graph differ in dimension."""

import math
from dataclasses import replace

import numpy as np

from dgraphon.common import Array
from dgraphon.inference import clusters
from dgraphon.inference.profile import Profile
from dgraphon.inference.scaling import Scaling, fit_scaling

REGIONS = 10
PROBES_PER_REGION = 100
# Two parts lie apart when the cosine between their mean counts is below this.
MAX_OVERLAP = 0.03
# A simpler part that touches the other, with under this share of the probes, is only its edge.
MAX_EDGE = 0.25
# The ratio of dimensions, and the standard errors, by which two parts must differ. Parts that
# touch need more, as the edge of one space already looks simpler than its middle.
DIFFERENCE_APART, DIFFERENCE_TOUCHING = (1.3, 1.8), (1.6, 4.0)
# Regions straddle the border between the parts, which adds this to the error of the log.
BORDER_ERROR = 0.07


def split_by_dimension(profile: Profile) -> tuple[Scaling, Scaling] | None:
    """The fits of the simpler and of the more complex part, if the graph has two such parts."""
    fitted = [
        (fit, region) for region in _regions(profile) if (fit := fit_scaling(profile, region))
    ]
    if len(fitted) < 2:
        return None
    fitted.sort(key=lambda pair: pair[0].value)
    logs = np.log([fit.value for fit, _ in fitted])
    weights = np.array([region.sum() / max(fit.error, 0.2) ** 2 for fit, region in fitted])
    # The cut that leaves the least weighted variance within the two groups.
    below = np.cumsum(weights)[:-1]
    excess = np.cumsum(weights * (logs - np.average(logs, weights=weights)))[:-1]
    cut = 1 + int(np.argmax(excess**2 / (below * (weights.sum() - below))))
    parts = [np.any([r for _, r in group], axis=0) for group in (fitted[:cut], fitted[cut:])]
    low, high = (fit_scaling(profile, part) for part in parts)
    if low is None or high is None:
        return None
    x, y = (part @ profile.counts for part in parts)
    apart = x @ y <= MAX_OVERLAP * np.linalg.norm(x) * np.linalg.norm(y)
    if not apart and parts[0].mean() < MAX_EDGE:
        return None
    ratio, errors = DIFFERENCE_APART if apart else DIFFERENCE_TOUCHING
    needed = max(math.log(ratio), errors * math.hypot(low.error, high.error))
    if math.log(high.value / low.value) <= needed:
        return None
    return low, replace(high, error=math.hypot(high.error, BORDER_ERROR))


def _regions(profile: Profile) -> list[Array]:
    """Masks of probes that have their neighbours in the same places, whatever their degrees."""
    count = min(REGIONS, len(profile.probes) // PROBES_PER_REGION)
    if count < 2:
        return []
    totals = np.maximum(profile.counts.sum(axis=1, keepdims=True), 1)
    points = np.rint(np.sqrt(profile.counts * (1e6 / totals)))
    starts = points[np.random.default_rng(0).choice(len(points), count, replace=False)]
    members = clusters.memberships(clusters.refine(points, starts)[1].argmin(axis=1))
    return [region > 0 for region in members if region.sum() >= PROBES_PER_REGION / 3]

"""The one test behind nodes and groups: could two counts of edges be draws at the same rate?

Given their sum, the later count is binomial, whatever the rate. Edges that both runs have count in
both, as if drawn twice, which only widens the test.
"""

from typing import NamedTuple

import numpy as np

from dgraphon.common import Array
from dgraphon.inference.changes import thresholds as tuned

# The median of a squared standard normal variable.
_MEDIAN_SQUARE = 0.455
_HUBS = 50
# The ratio leaves out nodes beyond so many deviations, and is estimated again so many times.
_OUTLIER, _TRIMS = 3.0, 4
# A smaller count has a larger median deviance than a normal variable.
_NEARLY_NORMAL = 10


def evidence(old: Array, new: Array, ratio: Array | float, slack: float) -> Array:
    """The log likelihood ratio against a rate within a factor `slack` of `ratio` times the old."""
    total = np.maximum(old + new, 1e-9)
    share = np.clip(new / total, ratio / (ratio + slack), ratio / (ratio + 1 / slack))
    return np.asarray(_term(new, total * share) + _term(old, total * (1 - share)))


def _term(count: Array, expected: Array) -> Array:
    return np.asarray(count * np.log(np.maximum(count, 1e-9) / expected))


def _residuals(old: Array, new: Array, ratio: float) -> Array:
    return np.asarray((new - ratio * old) / np.sqrt(ratio * np.maximum(old + new, 1)))


class Noise(NamedTuple):
    """How the degrees of ordinary nodes differ between two runs."""

    ratio: float  # new over old
    slack: float  # the factor by which ordinary growth may put one node ahead of the others
    spread: float  # the variance, in multiples of that of a fresh draw
    spread_per_edge: float  # and how that grows with a node's edges in both runs

    @classmethod
    def of(cls, old: Array, new: Array, slack: float) -> "Noise":
        """From the kept nodes' degrees, of which a minority may have changed."""
        old, new = old[old + new > 0], new[old + new > 0]
        ratio = float(np.median((new + 0.5) / (old + 0.5)))
        # Capped weights stop a few hubs from setting the ratio.
        weights = 1 / np.maximum(old + new, np.median(old + new))
        for _ in range(_TRIMS):
            usual = weights * (np.abs(_residuals(old, new, ratio)) < _OUTLIER)
            if usual @ new and usual @ old:
                ratio = float(usual @ new / (usual @ old))
        telling = old + new >= min(_NEARLY_NORMAL, np.max(old + new))
        spread = 2 * np.median(evidence(old[telling], new[telling], ratio, slack)) / _MEDIAN_SQUARE
        # A new ring fills one run's list of hubs. Only what both lists show is noise.
        per_edge = min(_hub_spread(old, new, ratio, by) for by in (old, new))
        return cls(ratio, slack, max(1.0, float(spread)), per_edge)

    def variance(self, edges: Array) -> Array:
        return np.asarray(np.maximum(self.spread, 1 + self.spread_per_edge * edges))


def _hub_spread(old: Array, new: Array, ratio: float, by: Array) -> float:
    hubs = np.argsort(by, kind="stable")[-_HUBS:]
    # About their median, as nodes that are picked for their luck in one run fall back in the other.
    residuals = _residuals(old[hubs], new[hubs], ratio)
    spread = float(np.median(np.square(residuals - np.median(residuals)))) / _MEDIAN_SQUARE
    edges = max(1.0, float(np.median((old + new)[hubs])))
    return (spread - 1) / edges if spread > tuned.CLEAR_HUB_SPREAD else 0.0

"""Figures that stand beside the dimension."""

import numpy as np

from dgraphon.common import Array
from dgraphon.inference.profile import Nodes, Profile

PAIRS = 8000


def density(nodes: Nodes) -> float:
    """The share of pairs that are joined; estimated, when only a sample was analysed."""
    joined = nodes.degrees[nodes.degrees > 0]
    if not len(joined):
        return 0.0
    return float(joined.mean() * (nodes.n - nodes.isolated) / nodes.n / (nodes.n - 1))


def degree_share(profile: Profile) -> float | None:
    """The squared rank correlation of distance with difference in degree, over random pairs."""
    distances = profile.distances
    probes, landmarks = np.random.default_rng(0).integers(distances.shape, size=(PAIRS, 2)).T
    apart = np.isfinite(distances[probes, landmarks])
    probes, landmarks = probes[apart], landmarks[apart]
    gaps = profile.degrees[probes] - profile.nodes.degrees[profile.nodes.landmarks[landmarks]]
    x, y = _centered_ranks(distances[probes, landmarks]), _centered_ranks(np.abs(gaps))
    if not x.any():
        return None
    return float(max(float(x @ y), 0) ** 2 / (x @ x) / max(y @ y, 1))


def _centered_ranks(values: Array) -> Array:
    _, index, ties = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(ties) - (ties + len(values)) / 2)[index])


def correlation_dimension(profile: Profile, low: float, high: float) -> float | None:
    """The slope of log(share of pairs within r) on log r, between two values of D."""
    ranks = profile.nodes.ranks
    if not len(ranks) or not 0 < low < high:
        return None
    thresholds = np.geomspace(low, high, 8)
    # A probe that has passed a rung holds, on average, nodes up to halfway to the next.
    gained = np.diff((ranks + np.append(ranks[1:] - 1, ranks[-1])) / 2, prepend=0)
    pairs = np.array([np.sum(profile.ladder <= t, axis=0) @ gained for t in thresholds])
    if np.count_nonzero(pairs) < 2:
        return None
    return float(2 * np.polyfit(np.log(thresholds[pairs > 0]), np.log(pairs[pairs > 0]), 1)[0])

"""Figures that stand beside the dimension."""

import numpy as np

from dgraphon.inference.profile import Nodes, Profile

PAIRS = 8000


def density(nodes: Nodes) -> float:
    """The share of pairs that are joined; estimated, when only a sample was analysed."""
    joined = nodes.degrees[nodes.degrees > 0]
    if not len(joined):
        return 0.0
    return float(joined.mean() * (nodes.n - nodes.isolated) / nodes.n / (nodes.n - 1))


def degree_share(profile: Profile) -> float | None:
    """How well the deciles of two nodes' degrees predict the rank of their distance.

    This is the adjusted R² over random pairs; None when all distances are equal.
    """
    pairs = np.random.default_rng(0).integers(profile.same.shape, size=(PAIRS, 2))
    probes, landmarks = pairs[~profile.same[pairs[:, 0], pairs[:, 1]]].T
    nodes, counts = profile.nodes, profile.counts[probes, landmarks]
    ends = np.array([profile.probes[probes], nodes.landmarks[landmarks]])
    distances = nodes.norms[ends].sum(axis=0) - 2 * counts
    _, index, ties = np.unique(distances, return_inverse=True, return_counts=True)
    if len(ties) < 2:
        return None
    ranks = (np.cumsum(ties) - (ties + len(distances)) / 2)[index]
    deciles = np.quantile(profile.degrees, np.arange(1, 10) / 10).searchsorted(nodes.degrees[ends])
    cells = 10 * deciles.min(axis=0) + deciles.max(axis=0)
    sizes = np.bincount(cells)
    means = np.bincount(cells, ranks) / np.maximum(sizes, 1)
    # A small graph has fewer different pairs than were drawn.
    total = min(len(ranks), profile.same.size / 2)
    adjustment = total / max(total - np.count_nonzero(sizes), 1)
    return max(0.0, float(1 - adjustment * np.var(ranks - means[cells]) / np.var(ranks)))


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

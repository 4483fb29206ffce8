"""Figures that stand beside the dimension."""

import numpy as np

from dgraphon.inference.smoothing import Pool
from dgraphon.kernels.distance import distance
from dgraphon.stages.profile import EDGES

PAIRS = 8000


def degree_share(pool: Pool) -> float | None:
    """How well the deciles of two nodes' degrees predict the rank of their distance.

    This is the adjusted R² over random pairs of probes; None when all distances are equal.
    """
    probes, norms = len(pool.counts), np.rint(pool.twin_norms)
    ends = np.random.default_rng(0).integers(probes, size=(2, PAIRS))
    ends = ends[:, ends[0] != ends[1]]
    distances = distance(norms[ends[0]], norms[ends[1]], pool.counts[ends[0], ends[1]])
    _, index, ties = np.unique(distances, return_inverse=True, return_counts=True)
    if len(ties) < 2:
        return None
    ranks, degrees = (np.cumsum(ties) - (ties + len(distances)) / 2)[index], pool.profile.degrees
    deciles = np.quantile(degrees, np.arange(1, 10) / 10).searchsorted(degrees[ends])
    cells = 10 * deciles.min(axis=0) + deciles.max(axis=0)
    sizes = np.bincount(cells)
    means = np.bincount(cells, ranks) / np.maximum(sizes, 1)
    # A small graph has fewer different pairs than were drawn.
    total = min(len(ranks), probes**2 / 2)
    adjustment = total / max(total - np.count_nonzero(sizes), 1)
    return max(0.0, float(1 - adjustment * np.var(ranks - means[cells]) / np.var(ranks)))


def correlation_dimension(pool: Pool, low: float, high: float, is_exact: bool) -> float | None:
    """The slope of log(share of pairs within r) on log r, between two values of D."""
    ladders = pool.profile.ladders
    # A Hamming distance exceeds D by both degrees less their norms: 1 each if W is 0 or 1.
    ladders = ladders - 2 * (
        1 if is_exact else (pool.profile.degrees[: len(ladders)] - pool.norms)[:, None]
    )
    # Beyond the end of a ladder, pairs would go uncounted.
    high = min(high, float(np.quantile(ladders[:, -1], 0.1)))
    if not 0 < low < high:
        return None
    thresholds = np.geomspace(low, high, 8)
    widths = np.diff(EDGES)[: ladders.shape[1]]
    pairs = np.array([np.sum(ladders <= t, axis=0) @ widths for t in thresholds])
    if np.count_nonzero(pairs) < 2:
        return None
    return float(2 * np.polyfit(np.log(thresholds[pairs > 0]), np.log(pairs[pairs > 0]), 1)[0])

"""The model of the paper's Figure 1, points on a line, with its true distances and covers."""

import numpy as np

from dgraphon.common import Array

NODES, DELTA = 1000, 0.1


def true_distances(positions: Array) -> Array:
    """W(x, ·) marks an interval, so r² is the length that two intervals do not share."""
    low, high = np.clip(positions - DELTA, 0, 1), np.clip(positions + DELTA, 0, 1)
    shared = np.maximum(np.minimum.outer(high, high) - np.maximum.outer(low, low), 0)
    return np.asarray(np.sqrt(np.maximum(np.add.outer(high - low, high - low) - 2 * shared, 0)))


def greedy_count(balls: Array) -> int:
    """The pipeline's cover reads a graph's counts, and cannot take real distances."""
    gains, uncovered, picks = balls.sum(axis=0, dtype=np.int16), np.ones(len(balls), bool), 0
    while gains[center := gains.argmax()] > 1:
        new = balls[center] & uncovered
        gains -= balls[new].sum(axis=0, dtype=np.int16)
        uncovered, picks = uncovered & ~new, picks + 1
    return picks + int(uncovered.sum())

"""The paper's Figure 1: covers of a geometric graph, under estimated and true distances."""

from dataclasses import dataclass

import numpy as np
from matplotlib.figure import Figure

from dgraphon.api.analysis import analyze
from dgraphon.api.graph import sample_graph
from dgraphon.api.result import Result
from dgraphon.common import Array
from dgraphon.display import plots

NODES, DELTA = 1000, 0.1
RADII = np.arange(1, 101) / 200


@dataclass(frozen=True)
class Figure1:
    result: Result
    true_covering_numbers: Array

    def figure(self) -> Figure:
        return plots.figure1(self.result, self.true_covering_numbers)


def figure1(seed: int = 0) -> Figure1:
    graph = sample_graph("geometric", NODES, seed=seed, delta=DELTA)
    assert graph.latent is not None
    distances = true_distances(graph.latent[:, 0])
    counts = [greedy_count(distances <= radius) for radius in RADII]
    return Figure1(analyze(graph, RADII), np.array(counts))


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

"""The paper's Figure 1: covers of a geometric graph, under estimated and true distances."""

from dataclasses import dataclass

import numpy as np
from matplotlib.figure import Figure

from dgraphon.api.analysis import analyze
from dgraphon.api.graph import sample_graph
from dgraphon.api.result import Result
from dgraphon.common import Array
from dgraphon.display import plots
from dgraphon.models.line import DELTA, NODES, greedy_count, true_distances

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

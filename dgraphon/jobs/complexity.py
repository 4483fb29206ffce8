"""Which of two networks is more complex: each is cut to the other's size and density."""

from collections.abc import Callable, Sequence

import numpy as np

from dgraphon.errors import InputError, whole
from dgraphon.inference.changes.complexity import Complexity, Reading, judge_complexity
from dgraphon.jobs.sources import temporary_graph
from dgraphon.results.findings import Findings
from dgraphon.stages.thinning import matched_parts
from dgraphon.storage.disk import explained_failures
from dgraphon.storage.graph import GraphStore

# The paper's dimension is read on a sample, so that the time follows the edges.
_SAMPLE = 3000
_LEAST_NODES = 20


def compare_complexity(
    results: Sequence[Findings],
    graphs: Sequence[GraphStore],
    analyze: Callable[..., Findings],
    repeats: int,
    seed: int,
) -> Complexity:
    """`results` all have their structure, and `analyze` is the public function."""
    rng, readings = np.random.default_rng(whole("seed", seed, 0)), []
    whole("repeats", repeats, 3)
    if len({result.shape.kind for result in results}) > 1:
        kinds = " and ".join(result.shape.kind for result in results)
        raise InputError(f"Graphs of two kinds, {kinds}, cannot be matched in size and density.")
    with explained_failures():
        for _ in range(repeats):
            parts, found = matched_parts(graphs, rng), []
            if len(parts[0].nodes) < _LEAST_NODES:
                return Complexity("Cannot tell: one of them has too few nodes with an edge.")
            for part, result in zip(parts, results, strict=True):
                graph, side = temporary_graph(part.write, "part"), result.options.get("side")
                found.append(_reading(analyze(graph, side=side, sample=_SAMPLE, progress=False)))
            readings.append(found)
        wholes = [_reading(result) for result in results]
    return judge_complexity(wholes, readings, len(parts[0].nodes), parts[0].links // 2)


def _reading(result: Findings) -> Reading:
    found = result.structure
    assert found is not None
    return Reading(found.latent, result.dimension, found.n_groups, found.more_groups)

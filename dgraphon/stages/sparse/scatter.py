"""Whether a graph's neighbourhoods overlap. Where they do not, neighbours take longer to find."""

import numpy as np

from dgraphon.common import Array, spread
from dgraphon.storage.graph import GraphStore

_NODES, _NEIGHBORS, _LONGEST = 64, 8, 4096
_LEAST_OVERLAP = 0.1
# A job of fewer paths ends before the look would pay.
_FEWEST_PATHS = 1e7


def measure_scatter(graph: GraphStore, rows: Array, paths: float) -> float:
    """Of some rows, the share whose paths of two edges seldom meet: 1 in a random graph.

    Hubs are near everything, so only the neighbours of least degree count.
    """
    rows = rows[graph.degrees[rows] > 1]
    if graph.layout != "lists" or paths < _FEWEST_PATHS or not len(rows):
        return 1.0
    nodes = rows[spread(len(rows), _NODES)]
    near = [
        some[np.argsort(graph.degrees[some], kind="stable")[:_NEIGHBORS]]
        for some in _lists(graph, nodes)
    ]
    near = [some[graph.degrees[some] <= _LONGEST] for some in near]
    middles = np.unique(np.concatenate(near))
    lists = dict(zip(middles.tolist(), _lists(graph, middles), strict=True))

    def is_scattered(node: int, some: Array) -> bool:
        ends = np.concatenate([some[:0], *(lists[middle] for middle in some.tolist())])
        ends = ends[ends != node]
        return len(np.unique(ends)) >= (1 - _LEAST_OVERLAP) * len(ends)

    return float(np.mean(list(map(is_scattered, nodes.tolist(), near))))


def _lists(graph: GraphStore, nodes: Array) -> list[Array]:
    """Each node's neighbours, in either direction."""
    starts, ends = graph.lists(nodes)
    return np.split(ends.astype(np.int64) % graph.n_nodes, starts[1:])[:-1]

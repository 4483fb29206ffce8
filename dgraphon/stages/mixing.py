"""The graph as a report draws it: its edges, or how many join each two groups."""

from functools import partial

import numpy as np

from dgraphon.common import Array, Mapper, serial
from dgraphon.stages.cells import count_cell_edges
from dgraphon.stages.products import read_lists, row_tasks
from dgraphon.storage.graph import GraphStore


def group_links(graph: GraphStore, side: range, groups: Array, run: Mapper = serial) -> Array:
    """The edges that lead from each group to each. `groups` follow `side`; −1 has no edge.

    No edge joins two nodes of one side. There an edge leads on through the node at its far end, in
    equal shares to that node's other neighbours.
    """
    k, groups = max(1, int(groups.max()) + 1), np.maximum(groups, 0)
    if graph.kind != "bipartite":
        return count_cell_edges(graph, run, np.arange(graph.n_nodes), groups, k)
    others = np.flatnonzero(graph.degrees > 1)
    others = others[(others < side.start) | (others >= side.stop)]
    parts = [(rows.start, others[rows]) for rows in row_tasks(graph, len(others))]
    task = partial(_links_through, graph, side, groups.astype(np.uint16), k)
    # In order, so that the sum is the same wherever the tasks ran.
    found = {start: links for (start, _), links in run(task, parts, "block model")}
    return np.maximum(sum((found[start] for start in sorted(found)), np.zeros((k, k))), 0)


def _links_through(
    graph: GraphStore, side: range, groups: Array, k: int, part: tuple[int, Array]
) -> Array:
    from scipy.sparse import csr_array

    others, links = part[1], np.zeros((k, k))
    for stretch, (starts, columns) in read_lists(graph, others):
        ends = np.ones(len(columns)), groups[columns - side.start], starts.copy()
        counts = csr_array(ends, shape=(len(starts) - 1, k))
        counts.sum_duplicates()
        shares = counts / (graph.degrees[others[stretch], None] - 1)
        links += (counts.T @ shares).toarray() - np.diag(shares.sum(axis=0))
    return links


def edge_pairs(graph: GraphStore) -> Array:
    """Each edge, or arc, as a row of two nodes. They must fit in memory."""
    starts, columns = graph.lists(np.arange(graph.n_nodes))
    rows = np.repeat(np.arange(graph.n_nodes), np.diff(starts))
    once = columns < graph.n_nodes if graph.kind == "directed" else columns > rows
    return np.column_stack([rows[once], columns[once]])

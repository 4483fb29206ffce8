"""What follows from a cover: labels, the block model of its cells, and a bound on the optimum."""

from functools import partial

import numpy as np

from dgraphon.common import Array, Mapper
from dgraphon.kernels.distance import distance
from dgraphon.kernels.heap import INDEX
from dgraphon.kernels.labels import lower_keys
from dgraphon.kernels.paths import Lists, new_row, transposed
from dgraphon.stages.products import NodeSets, batch_size, batches, read_lists, row_tasks
from dgraphon.storage.graph import GraphStore, offsets

_POOL_BYTES = 64 << 20


def nearest_centers(
    graph: GraphStore, run: Mapper, nodes: Array, norms: Array, centers: Array
) -> Array:
    """Per node, the place in `centers` of the least D; ties go to the centre picked first."""
    if len(centers) == 1:
        return np.zeros(len(nodes), np.int64)
    center_norms = norms[np.searchsorted(nodes, centers)]
    parts = row_tasks(graph, len(nodes))
    labels = np.empty(len(nodes), np.int64)
    nearest = _nearest_by_lists if graph.layout == "lists" else _nearest_by_blocks
    task = partial(nearest, graph, centers, center_norms)
    for (rows, _), found in run(task, [(rows, nodes[rows]) for rows in parts], "labels"):
        labels[rows] = found
    return labels


def _nearest_by_lists(
    graph: GraphStore, centers: Array, norms: Array, part: tuple[slice, Array]
) -> Array:
    """Of the centres that share no neighbour with a node, only that of least norm can win."""
    nodes, order = part[1], np.argsort(centers)
    center_keys = norms[order].astype(np.int64) << 32 | order
    keys, row = np.full(len(nodes), center_keys.min()), new_row(len(centers))
    for across, lists in read_lists(graph, centers[order]):
        by_column = transposed(lists, graph.n_columns)
        for down, rows in read_lists(graph, nodes):
            lower_keys(rows, by_column, center_keys[across], row, keys[down])
    return np.asarray(keys & INDEX)


def _nearest_by_blocks(
    graph: GraphStore, centers: Array, norms: Array, part: tuple[slice, Array]
) -> Array:
    nodes = part[1]
    least, labels = np.full(len(nodes), np.iinfo(np.int32).max), np.zeros(len(nodes), np.int64)
    for across in batches(len(centers), batch_size(graph)):
        ascending, order = np.unique(centers[across], return_inverse=True)
        for down, block in NodeSets(graph, ascending).overlaps(nodes):
            # q(i) is the same for all centres, and is left out.
            distances = distance(0, norms[across].astype(np.int32), block.take(order, axis=1))
            nearest = distances.argmin(axis=1)
            found = distances[np.arange(len(nearest)), nearest]
            labels[down] = np.where(found < least[down], across.start + nearest, labels[down])
            least[down] = np.minimum(found, least[down])
    return labels


def count_cell_edges(
    graph: GraphStore, run: Mapper, nodes: Array, labels: Array, cells: int
) -> Array:
    """Ordered pairs of joined nodes, or arcs, from each cell to each."""
    parts = row_tasks(graph, len(nodes))
    task = partial(
        _count_cell_edges, graph, nodes.astype(np.uint32), labels.astype(np.uint16), cells
    )
    total = np.zeros((cells, cells), np.int64)
    for _, counts in run(task, parts, "block model"):
        total += counts
    return total


def _count_cell_edges(
    graph: GraphStore, nodes: Array, labels: Array, cells: int, rows: slice
) -> Array:
    counts, own = np.zeros((cells, cells), np.int64), nodes[rows].astype(np.int64)
    if graph.layout == "lists":
        cell = np.full(graph.n_columns, -1)
        cell[nodes] = labels
        for down, (starts, columns) in read_lists(graph, own):
            sources, targets = np.repeat(cell[own[down]], np.diff(starts)), cell[columns]
            np.add.at(counts.reshape(-1), (sources * cells + targets)[targets >= 0], 1)
        return counts
    starts = offsets(np.bincount(labels, minlength=cells))
    members = NodeSets(graph, Lists(starts, nodes[np.argsort(labels, kind="stable")]))
    for down, block in members.overlaps(own):
        for label, row in zip(labels[rows][down], block, strict=True):
            counts[label] += row
    return counts


def cover_lower_bounds(
    graph: GraphStore, nodes: Array, norms: Array, thresholds: Array, run: Mapper
) -> Array:
    """Per ascending threshold, a number of nodes no two of which lie in one ball.

    D is symmetric, so such nodes are those whose own balls are disjoint. They are taken, smallest
    ball first, from a pool of nodes with large norms, whose balls are small, and of random ones.
    """
    size = min(batch_size(graph), max(64, _POOL_BYTES // len(nodes)))
    pool = np.arange(len(nodes))
    if len(pool) > size:
        ranked = np.argsort(-norms, kind="stable")
        others = np.random.default_rng(0).permutation(ranked[size // 2 :])
        pool = np.sort(np.concatenate([ranked[: size // 2], others[: size // 2]]))
    first_holding = np.searchsorted(thresholds, np.arange(min(thresholds[-1], 2 * norms.max()) + 2))
    first_holding = first_holding.astype(np.min_scalar_type(len(thresholds)))
    codes, norms = np.empty((len(pool), len(nodes)), first_holding.dtype), norms.astype(np.int32)
    task = partial(_first_levels, graph, nodes[pool], norms[pool], first_holding)
    parts = [(rows, nodes[rows], norms[rows]) for rows in row_tasks(graph, len(nodes))]
    for (rows, *_), found in run(task, parts, "lower bounds"):
        codes[:, rows] = found
    bounds = [_disjoint_balls(np.packbits(codes <= r, axis=1)) for r in range(len(thresholds))]
    # A smaller radius never needs fewer balls.
    return np.maximum.accumulate(bounds[::-1])[::-1]


def _first_levels(
    graph: GraphStore,
    centers: Array,
    center_norms: Array,
    first_holding: Array,
    part: tuple[slice, Array, Array],
) -> Array:
    """[centre, node]: the first threshold at which its ball holds the node."""
    _, nodes, norms = part
    codes = np.empty((len(centers), len(nodes)), first_holding.dtype)
    for down, block in NodeSets(graph, centers).overlaps(nodes):
        distances = distance(norms[down, None], center_norms, block)
        codes[:, down] = first_holding.take(distances, mode="clip").T
    return codes


def _disjoint_balls(balls: Array) -> int:
    """How many rows of bits can be taken, the smallest first, with no bit in two of them."""
    used, count = 0, 0
    for k in np.argsort(np.bitwise_count(balls).sum(axis=1, dtype=np.uint32), kind="stable"):
        ball = int.from_bytes(balls[k].tobytes(), "little")
        if not ball & used:
            used, count = used | ball, count + 1
    return count

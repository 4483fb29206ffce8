"""Blocks of G and of D from the graph alone, for questions that come after the analysis."""

from collections.abc import Iterator
from functools import cached_property, partial
from itertools import product

import numpy as np

from dgraphon.common import Array, Mapper, ceil_div, serial
from dgraphon.kernels.bits import lists_to_bits
from dgraphon.kernels.distance import distance
from dgraphon.kernels.gram import count_common
from dgraphon.kernels.paths import Lists, count_overlaps, transposed
from dgraphon.kernels.simd import LANES
from dgraphon.storage.graph import TILE, GraphStore

_BATCH_BYTES = 32 << 20
_ROW_TASKS = 8


def batch_size(graph: GraphStore) -> int:
    """Rows of A to multiply at once."""
    row_bytes = graph.n_columns // 8 if graph.layout == "bits" else 1
    return max(LANES, min(TILE, _BATCH_BYTES // max(1, row_bytes)))


def batches(count: int, size: int) -> Iterator[slice]:
    return (slice(start, min(start + size, count)) for start in range(0, count, size))


def row_tasks(graph: GraphStore, count: int) -> list[slice]:
    """Few stretches of so many rows, as each task also reads the nodes to compare with."""
    return list(batches(count, max(batch_size(graph), ceil_div(count, _ROW_TASKS))))


def fitting(shares: Array) -> Iterator[slice]:
    """Consecutive stretches whose shares add up to 1 at most, or that have only one."""
    total, start = np.cumsum(shares), 0
    while start < len(shares):
        stop = int(np.searchsorted(total, total[start] - shares[start] + 1, "right"))
        yield slice(start, stop := max(stop, start + 1))
        start = stop


def read_lists(graph: GraphStore, nodes: Array) -> Iterator[tuple[slice, Lists]]:
    """The rows of A for ascending nodes, in stretches of a bounded size."""
    stretches = fitting(4 * (graph.degrees[nodes] + 2) / _BATCH_BYTES)
    return ((stretch, Lists(*graph.lists(nodes[stretch]))) for stretch in stretches)


class NodeSets:
    """Sets of nodes, in the form in which the graph's rows intersect them fastest."""

    def __init__(self, graph: GraphStore, sets: Array | Lists) -> None:
        """`sets` are ascending nodes, standing for their rows of A, or lists of members."""
        self._graph = graph
        self._count = len(sets.starts) - 1 if isinstance(sets, Lists) else len(sets)
        if graph.layout == "lists":
            self._lists = sets if isinstance(sets, Lists) else Lists(*graph.lists(sets))
        elif isinstance(sets, Lists):
            self._bits = np.zeros((self._count, ceil_div(graph.n_columns, 64)), np.uint64)
            lists_to_bits(*sets, self._bits)
        else:
            self._bits = graph.bits(sets)

    def overlaps(self, rows: Array) -> Iterator[tuple[slice, Array]]:
        """For batches of ascending `rows`, how many neighbours each has in each of the sets."""
        size = batch_size(self._graph)
        if self._graph.layout == "bits":
            for batch in batches(len(rows), size):
                out = count_common(self._graph.bits(rows[batch]), self._bits)
                yield batch, np.ascontiguousarray(out).view(np.int32)
            return
        for stretch, (starts, items) in read_lists(self._graph, rows):
            for batch in batches(len(starts) - 1, size):
                out = np.zeros((batch.stop - batch.start, self._count), np.int32)
                count_overlaps(Lists(starts[batch.start :], items), self._by_column, out)
                yield slice(stretch.start + batch.start, stretch.start + batch.stop), out

    @cached_property
    def _by_column(self) -> Lists:
        return transposed(self._lists, self._graph.n_columns)


def gram_block(graph: GraphStore, rows: Array, columns: Array, run: Mapper | None = None) -> Array:
    """G[rows, columns], for any nodes in any order; here, or as tasks that `run` performs."""
    if len(columns) > len(rows):
        return gram_block(graph, columns, rows, run).T
    (rows, row_at), (columns, column_at) = (
        np.unique(x, return_inverse=True) for x in (rows, columns)
    )
    out = np.empty((len(rows), len(columns)), np.int32)
    stretches = row_tasks(graph, len(rows)) if run else [slice(None)]
    grid = product(stretches, batches(len(columns), batch_size(graph)))
    parts = [((down, across), rows[down], columns[across]) for down, across in grid]
    for (place, *_), block in (run or serial)(partial(_multiply, graph), parts, "gram-block"):
        out[place] = block
    return out.take(row_at, axis=0).take(column_at, axis=1)


def _multiply(graph: GraphStore, part: tuple[object, Array, Array]) -> Array:
    _, rows, columns = part
    out = np.empty((len(rows), len(columns)), np.int32)
    for down, block in NodeSets(graph, columns).overlaps(rows):
        out[down] = block
    return out


def distance_block(
    graph: GraphStore, rows: Array, columns: Array, row_norms: Array, column_norms: Array
) -> Array:
    """D[rows, columns], unclipped, given the norms q of those nodes."""
    down, across = row_norms.astype(np.int64)[:, None], column_norms.astype(np.int64)
    return np.asarray(distance(down, across, gram_block(graph, rows, columns)))

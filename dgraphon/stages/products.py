"""Blocks of G and of D, from the graph alone: for questions that come after the analysis."""

from collections.abc import Iterator

import numpy as np

from dgraphon.common import Array, ceil_div
from dgraphon.kernels.bits import lists_to_bits
from dgraphon.kernels.distance import distance
from dgraphon.kernels.gram import count_common, pack_rows
from dgraphon.kernels.simd import LANES
from dgraphon.storage.graph import TILE, GraphStore

_BATCH_BYTES = 32 << 20


def batch_size(graph: GraphStore) -> int:
    """Rows of A to hold at once."""
    row_bytes = graph.n_columns // 8 if graph.layout == "bits" else 1
    return max(LANES, min(TILE, _BATCH_BYTES // max(1, row_bytes)))


def batches(count: int, size: int) -> Iterator[slice]:
    return (slice(start, min(start + size, count)) for start in range(0, count, size))


class NodeSets:
    """Sets of nodes, in the form in which the graph's rows intersect fastest."""

    def __init__(self, graph: GraphStore, sets: Array | tuple[Array, Array]) -> None:
        """`sets` are ascending nodes, standing for their neighbours, or (starts, members)."""
        if graph.layout == "lists":
            from scipy.sparse import csr_array

            starts, members = sets if isinstance(sets, tuple) else graph.lists(sets)
            ones, shape = np.ones(len(members), np.int32), (len(starts) - 1, graph.n_columns)
            self._matrix = csr_array((ones, members.view(np.int32), starts), shape=shape)
            self._transposed = None
            return
        if isinstance(sets, tuple):
            bits = np.zeros((len(sets[0]) - 1, ceil_div(graph.n_columns, 64)), np.uint64)
            lists_to_bits(*sets, bits)
        else:
            bits = graph.bits(sets)
        self._matrix, self._count, self._packed = None, len(bits), pack_rows(bits)

    def overlaps(self, other: "NodeSets") -> Array:
        """The size of the intersection of each of these sets with each of the others."""
        if self._matrix is not None:
            if other._transposed is None:
                other._transposed = other._matrix.T.tocsr()
            return np.asarray((self._matrix @ other._transposed).toarray())
        out = np.empty((len(self._packed.degrees), len(other._packed.degrees)), np.uint32)
        count_common(self._packed, other._packed, out)
        return out[: self._count, : other._count].view(np.int32)


def overlap_blocks(graph: GraphStore, rows: Array, sets: NodeSets) -> Iterator[tuple[slice, Array]]:
    """For batches of ascending `rows`, how many neighbours each has in each of the sets."""
    for batch in batches(len(rows), batch_size(graph)):
        yield batch, NodeSets(graph, rows[batch]).overlaps(sets)


def gram_block(graph: GraphStore, rows: Array, columns: Array) -> Array:
    """G[rows, columns], for any nodes in any order."""
    if len(columns) > len(rows):
        return gram_block(graph, columns, rows).T
    (rows, row_at), (columns, column_at) = (
        np.unique(x, return_inverse=True) for x in (rows, columns)
    )
    out = np.empty((len(rows), len(columns)), np.int32)
    for across in batches(len(columns), batch_size(graph)):
        for down, block in overlap_blocks(graph, rows, NodeSets(graph, columns[across])):
            out[down, across] = block
    return out.take(row_at, axis=0).take(column_at, axis=1)


def distance_block(
    graph: GraphStore, rows: Array, columns: Array, row_norms: Array, column_norms: Array
) -> Array:
    """D[rows, columns], unclipped, given the norms q of those nodes."""
    down, across = row_norms.astype(np.int64)[:, None], column_norms.astype(np.int64)
    return np.asarray(distance(down, across, gram_block(graph, rows, columns)))

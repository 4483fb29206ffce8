"""A dense matrix, given in blocks of any shape, to a graph store.

The first pass packs each block's edges into a spill file of n²/8 bytes, so that the source is read
once and in its own order. The second unites each tile with its transpose, still packed.
"""

from __future__ import annotations

import itertools
import math
import threading
from collections.abc import Callable

import numpy as np

from dgraphon.common import Array
from dgraphon.errors import InputError
from dgraphon.kernels.bits import transpose_bits
from dgraphon.readers.ingest import Ingest, NodeIds
from dgraphon.readers.weights import Where
from dgraphon.storage.graph import TILE, GraphStore, check_size
from dgraphon.storage.graph_writer import write_tiles

ROW_BYTES = TILE // 8
BLOCK_BYTES = 2**24
COPIES_PER_BLOCK = 4
# A table of numbers with more columns than this is a matrix, whether or not it is square.
WIDEST_LIST = 8
# A square table of numbers no larger than this may as well be a few weighted edges.
WIDEST_DOUBT = 4


def square_size(shape: tuple[int, ...]) -> int:
    if len(shape) != 2 or shape[0] != shape[1]:
        listing = len(shape) == 2 and 2 <= shape[1] <= max(3, shape[0] // 2)
        hint = " If each row is an edge, give --format edgelist." if listing else ""
        raise InputError(f"An adjacency matrix must be square, but the shape is {shape}.{hint}")
    check_size(int(shape[0]))
    return int(shape[0])


class BitMatrix:
    """Packed edges on disk, in strips of TILE columns, so that a tile is one range of bytes."""

    def __init__(self, ingest: Ingest, n: int) -> None:
        check_size(n)
        self.ingest, self.n = ingest, n
        self.path = ingest.work / "bits"
        self.path.write_bytes(b"")
        self.lock = threading.Lock()

    def put(self, top: int, left: int, weights: Array, where: Where) -> None:
        edges = self.ingest.rule.edges(weights, where)
        self.ingest.rule.count(self_loops=np.count_nonzero(edges.diagonal(top - left)))
        if left % 8:
            edges = np.pad(edges, ((0, 0), (left % 8, 0)))
        bits, first = np.packbits(edges, axis=1, bitorder="little"), left // 8
        last = first + bits.shape[1]
        for strip in range(first // ROW_BYTES, math.ceil(last / ROW_BYTES)):
            base = strip * ROW_BYTES
            start, stop = max(first, base), min(last, base + ROW_BYTES)
            # Neighbouring blocks may share a byte.
            with self.lock, self.path.open("r+b") as file:
                rows = self._rows(strip, top, len(bits))
                rows[:, start - base : stop - base] |= bits[:, start - first : stop - first]
                file.seek((strip * self.n + top) * ROW_BYTES)
                file.write(rows.data)

    def _rows(self, strip: int, top: int, count: int) -> Array:
        rows = np.zeros((count, ROW_BYTES), np.uint8)
        with self.path.open("rb") as file:
            file.seek((strip * self.n + top) * ROW_BYTES)
            file.readinto(rows[: self.n - top].reshape(-1).data)
        return rows

    def write(self, node_ids: NodeIds = None) -> GraphStore:
        n, rule = self.n, self.ingest.rule
        found: dict[tuple[int, int], Array] = {}

        def tile(a: int, b: int) -> Array:
            forward = self._rows(b, a * TILE, TILE).view(np.uint64)
            backward = np.empty_like(forward)
            transpose_bits(self._rows(a, b * TILE, TILE).view(np.uint64), backward)
            either: Array = forward | backward
            entries = np.array([np.bitwise_count(x).sum() for x in (either, forward & backward)])
            found[a, b] = entries if a == b else 2 * entries
            return either

        content = write_tiles(self.ingest.folder, n, tile, self.ingest.run)
        loops = rule.counts["self_loops"]
        edges, both_ways = ((np.sum(list(found.values()), axis=0) - loops) // 2).tolist()
        rule.refuse_similarities(n, edges)
        rule.count(self_loop_records=loops, both_ways=both_ways, one_way=edges - both_ways)
        return self.ingest.finish(content, node_ids)


def _ones(bits: Array) -> int:
    return int(np.bitwise_count(bits.view(np.uint64)).sum())


def write_dense(
    ingest: Ingest,
    n: int,
    read: Callable[[slice, slice], Array],
    itemsize: int,
    chunks: tuple[tuple[int, ...], ...] | None = None,
    transposed: bool = False,
    node_ids: NodeIds = None,
) -> GraphStore:
    """Read whole ``chunks`` (their sizes along each axis; by default, rows) a few at a time.

    A graph equals its transpose, so a source in column order is best read ``transposed``.
    """
    heights, widths = chunks or ((1,) * n, (n,))
    chunk_bytes = max(heights) * max(widths) * itemsize
    ingest.require(2 * chunk_bytes, "One chunk of the matrix", " or store it in smaller chunks")
    cells = min(BLOCK_BYTES, ingest.budget // (4 * COPIES_PER_BLOCK)) // itemsize
    columns = _group(widths, cells // max(heights))
    rows = _group(heights, cells // max(span.stop - span.start for span in columns))
    matrix = BitMatrix(ingest, n)

    def pack(block: tuple[slice, slice]) -> None:
        top, left, weights = block[0].start, block[1].start, read(*block)

        def where(k: int) -> str:
            row, column = divmod(k, weights.shape[1])
            place = [top + row, left + column]
            return f"index {place[::-1] if transposed else place}"

        matrix.put(top, left, weights, where)

    task_bytes = COPIES_PER_BLOCK * max(chunk_bytes, cells * itemsize)
    for _ in ingest.map(pack, itertools.product(rows, columns), task_bytes):
        pass
    return matrix.write(node_ids)


def _group(sizes: tuple[int, ...], target: int) -> list[slice]:
    """Runs of consecutive chunks, each at most ``target`` long unless it is a single chunk."""
    spans, start, stop = [], 0, 0
    for size in sizes:
        if stop + size - start > target and stop > start and size:
            spans.append(slice(start, stop))
            start = stop
        stop += size
    return [*spans, slice(start, stop)]

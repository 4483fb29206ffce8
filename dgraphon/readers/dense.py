"""A dense matrix, given in blocks of any shape, to a graph store.

The first pass spills each block, so that the source is read once and in its own order: as packed
edges, or as weights if the cut must see them all. The second joins each tile to its transpose.
"""

from __future__ import annotations

import itertools
import threading
from collections.abc import Callable, Iterator

import numpy as np

from dgraphon.common import Array, ceil_div
from dgraphon.kernels.bits import transpose_bits
from dgraphon.readers.edges import write_entries
from dgraphon.readers.ingest import Ingest, Nodes
from dgraphon.readers.strongest import all_pairs, kth_greatest
from dgraphon.readers.weights import Pairs, Where
from dgraphon.storage.graph import TILE, GraphStore, offsets
from dgraphon.storage.graph_writer import write_rows, write_tiles

ROW_BYTES = TILE // 8
BLOCK_BYTES = 2**24
COPIES_PER_BLOCK = 4
CELLS_PER_STEP = 2**20


def dense_spill(ingest: Ingest) -> BitSpill | WeightSpill:
    return WeightSpill(ingest) if ingest.rule.waits else BitSpill(ingest)


def _without_loops(ingest: Ingest, top: int, left: int, weights: Array) -> Array:
    """Loops are dropped whatever their weight, so the diagonal may be missing, and is counted."""
    diagonal = weights.diagonal(top - left)
    if ingest.options.bipartite or weights.dtype.kind not in "biuf" or not diagonal.any():
        return weights
    threshold, given = ingest.rule.threshold, diagonal[np.isfinite(diagonal)]
    loops = np.count_nonzero(given if threshold is None else given > threshold)
    ingest.rule.count(self_loops=loops, self_loop_records=loops)
    weights = weights.copy()
    np.fill_diagonal(weights[max(left - top, 0) :, max(top - left, 0) :], 0)
    return weights


class BitSpill:
    """Packed edges on disk, a file for each TILE columns, so that a tile is one range of bytes."""

    def __init__(self, ingest: Ingest) -> None:
        self.ingest, self.lock, self.ones = ingest, threading.Lock(), 0

    def put(self, top: int, left: int, weights: Array, where: Where) -> None:
        edges = self.ingest.rule.edges(_without_loops(self.ingest, top, left, weights), where)
        if (self.ingest.rule.threshold or 0) < 0 and not self.ingest.options.bipartite:
            np.fill_diagonal(edges[max(left - top, 0) :, max(top - left, 0) :], False)
        if left % 8:
            edges = np.pad(edges, ((0, 0), (left % 8, 0)))
        bits, first = np.packbits(edges, axis=1, bitorder="little"), left // 8
        last = first + bits.shape[1]
        for strip in range(first // ROW_BYTES, ceil_div(last, ROW_BYTES)):
            base, path = strip * ROW_BYTES, self.ingest.work / f"bits-{strip}"
            start, stop = max(first, base), min(last, base + ROW_BYTES)
            # Neighbouring blocks may share a byte.
            with self.lock:
                path.touch()
                rows = self._rows(strip, top, len(bits))
                rows[:, start - base : stop - base] |= bits[:, start - first : stop - first]
                with path.open("r+b") as file:
                    file.seek(top * ROW_BYTES)
                    file.write(rows.data)

    def _rows(self, strip: int, top: int, count: int) -> Array:
        rows = np.zeros((count, ROW_BYTES), np.uint8)
        with (self.ingest.work / f"bits-{strip}").open("rb") as file:
            file.seek(top * ROW_BYTES)
            file.readinto(rows.reshape(-1).data)
        return rows

    def _tile(self, a: int, b: int, transposed: bool = False) -> Array:
        """Rows from a·TILE and columns from b·TILE, of the matrix or of its transpose."""
        if not transposed:
            return self._rows(b, a * TILE, TILE).view(np.uint64)
        out = np.empty((TILE, TILE // 64), np.uint64)
        transpose_bits(self._tile(b, a), out)
        return out

    def write(self, nodes: Nodes, transposed: bool = False) -> GraphStore:
        """``transposed`` says that the spill holds the transpose of the source."""
        n, n_left, folder = nodes.n, nodes.n_left, self.ingest.folder
        if n_left is None and not self.ingest.options.directed:
            return self._write_undirected(nodes)
        strips = (np.memmap(path, np.uint64, "r") for path in self.ingest.work.glob("bits-*"))
        entries = 2 * sum(int(np.bitwise_count(strip).sum()) for strip in strips)
        if n_left is None:
            rows = self._lists(n, n, 0, (transposed, not transposed))
        else:
            rows = itertools.chain(
                self._lists(n_left, n - n_left, n_left, (transposed,)),
                self._lists(n - n_left, n_left, 0, (not transposed,)),
            )
        content = write_rows(folder, n, rows, entries, 2 * n if n_left is None else n)
        return self.ingest.finish(content, nodes, is_dense=True)

    def _lists(
        self, height: int, width: int, shift: int, halves: tuple[bool, ...]
    ) -> Iterator[tuple[Array, Array]]:
        """Compressed rows of one or two matrices side by side, each as spilled or transposed."""
        step = max(CELLS_PER_STEP // width, 1)
        for a in range(ceil_div(height, TILE)):
            count, strips = min(TILE, height - a * TILE), range(ceil_div(width, TILE))
            bands = [
                np.hstack([self._tile(a, b, t)[:count].copy() for b in strips]) for t in halves
            ]
            for top in range(0, count, step):
                parts = (band[top : top + step].view(np.uint8) for band in bands)
                cells = np.hstack([np.unpackbits(part, 1, width, "little") for part in parts])
                counts, found = np.count_nonzero(cells, axis=1), np.flatnonzero(cells.view(bool))
                row_starts = np.arange(len(cells)) * cells.shape[1] - shift
                yield offsets(counts), found - np.repeat(row_starts, counts)

    def _write_undirected(self, nodes: Nodes) -> GraphStore:
        found: dict[tuple[int, int], Array] = {}

        def tile(a: int, b: int) -> Array:
            forward, backward = self._tile(a, b), self._tile(a, b, transposed=True)
            either: Array = forward | backward
            entries = np.array([np.bitwise_count(x).sum() for x in (either, forward & backward)])
            found[a, b] = entries if a == b else 2 * entries
            return either

        content = write_tiles(self.ingest.folder, nodes.n, tile, self.ingest.run)
        edges, both_ways = (np.sum(list(found.values()), axis=0) // 2).tolist()
        self.ingest.rule.count(both_ways=both_ways, one_way=edges - both_ways)
        return self.ingest.finish(content, nodes, is_dense=True)


class WeightSpill:
    """The blocks as they are. Only entries that may be among the strongest go on to be sorted."""

    def __init__(self, ingest: Ingest) -> None:
        self.ingest = ingest
        self.corners: list[tuple[int, int]] = []

    def put(self, top: int, left: int, weights: Array, where: Where) -> None:
        weights = _without_loops(self.ingest, top, left, weights)
        self.ingest.rule.check(weights, where)
        np.save(self.ingest.work / f"block-{top}-{left}.npy", weights)
        self.corners.append((top, left))

    def _blocks(self) -> Iterator[tuple[int, int, Array]]:
        for top, left in sorted(self.corners):
            block = np.load(self.ingest.work / f"block-{top}-{left}.npy")
            step = max(CELLS_PER_STEP // block.shape[1], 1)
            yield from ((top + k, left, block[k : k + step]) for k in range(0, len(block), step))

    def write(self, nodes: Nodes, transposed: bool = False) -> GraphStore:
        rule, least = self.ingest.rule, -np.inf
        if rule.share is not None and not rule.sums:
            # A pair has at most two entries. One more keeps the weight next below the cut.
            entries = 2 * round(rule.share * all_pairs(self.ingest, nodes)) + 3
            least = kth_greatest(lambda: (w[w != 0] for *_, w in self._blocks()), entries, digits=2)

        def batches() -> Iterator[Pairs]:
            for top, left, block in self._blocks():
                listed = block != 0
                if (rule.threshold or 0) < 0:
                    listed[:] = True
                rows, columns = np.nonzero(listed & (block >= np.float64(least)))
                rule.count(weaker=np.count_nonzero(listed) - len(rows))
                u, v = (columns + left, rows + top)[:: 1 if transposed else -1]
                yield Pairs(u, v, block[rows, columns].astype(float))
            rule.count(below_threshold=rule.counts["weaker"])

        return write_entries(self.ingest, nodes, batches(), is_dense=True)


def write_dense(
    ingest: Ingest,
    nodes: Nodes,
    read: Callable[[slice, slice], Array],
    itemsize: int,
    chunks: tuple[tuple[int, ...], ...] | None = None,
    transposed: bool = False,
) -> GraphStore:
    """Read whole ``chunks`` (their sizes along each axis; by default, rows) a few at a time.

    For a source in column order, ``read`` and ``chunks`` are those of the ``transposed`` matrix.
    """
    shape = (nodes.n, nodes.n) if nodes.n_left is None else (nodes.n_left, nodes.n - nodes.n_left)
    height, width = shape[::-1] if transposed else shape
    heights, widths = chunks or ((1,) * height, (width,))
    chunk_bytes = max(heights) * max(widths) * itemsize
    ingest.require(2 * chunk_bytes, "One chunk of the matrix", " or store it in smaller chunks")
    cells = min(BLOCK_BYTES, ingest.budget // (4 * COPIES_PER_BLOCK)) // itemsize
    columns = _group(widths, cells // max(heights))
    # A block is packed in whole strips, however narrow it is.
    rows = _group(heights, cells // max(ROW_BYTES, *(span.stop - span.start for span in columns)))
    spill = dense_spill(ingest)

    def pack(block: tuple[slice, slice]) -> None:
        top, left, weights = block[0].start, block[1].start, read(*block)

        def where(k: int) -> str:
            row, column = divmod(k, weights.shape[1])
            place = [top + row, left + column]
            return f"index {place[::-1] if transposed else place}"

        spill.put(top, left, weights, where)

    task_bytes = COPIES_PER_BLOCK * max(chunk_bytes, cells * itemsize)
    for _ in ingest.map(pack, itertools.product(rows, columns), task_bytes):
        pass
    return spill.write(nodes, transposed)


def _group(sizes: tuple[int, ...], target: int) -> list[slice]:
    """Runs of consecutive chunks, each at most ``target`` long unless it is a single chunk."""
    spans, start, stop = [], 0, 0
    for size in sizes:
        if stop + size - start > target and stop > start and size:
            spans.append(slice(start, stop))
            start = stop
        stop += size
    return [*spans, slice(start, stop)]

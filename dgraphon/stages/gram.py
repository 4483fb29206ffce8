"""The Gram stage, G = A Aᵀ over the analysed rows, and the way later stages read G.

Dense: rows are packed once, then each task multiplies a square of tiles of the lower triangle.
Sparse: G is never stored, as counting a strip's paths of two edges is faster than reading it.
Either way the stage leaves G's pivot columns.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from dgraphon.common import Array, aligned, ceil_div
from dgraphon.errors import DamagedError
from dgraphon.execution.runner import Runner, Task
from dgraphon.kernels.gram import PackedRows, count_common, pack_rows
from dgraphon.kernels.simd import LANES
from dgraphon.kernels.strips import Strips, count_paths, deal_tile, keep_rows, transpose_lists
from dgraphon.planning.tiling import PIVOTS, Tiling
from dgraphon.stages.products import NodeSets, batches
from dgraphon.stages.records import gather, joined, load, save, share, shared
from dgraphon.stages.selection import Selection
from dgraphon.storage.chunks import ChunkedArray
from dgraphon.storage.graph import offsets
from dgraphon.storage.scratch import Arrays, LostWorkError, Scratch

_ROWS, _TILES, PIVOT_STAGE = "gram-rows", "gram-tiles", "gram-pivots"


class Rows(NamedTuple):
    """The analysed rows of A. Their ones all lie between `first_column` and `last_column`."""

    nodes: Array  # ascending
    degrees: Array
    pivots: Array  # positions among them
    first_column: int
    last_column: int


class _PivotBits(NamedTuple):
    which: Array
    bits: Array


class _PivotColumns(NamedTuple):
    counts: Array  # [row, pivot]


def compute_gram(runner: Runner, selection: Selection) -> None:
    tiling, degrees, columns = runner.tiling, selection.degrees, selection.columns
    pivots = _choose_pivots(degrees)
    share(runner, "rows", Rows(selection.rows, degrees, pivots, columns.start, columns.stop))
    if tiling.sparse:
        runner.run(_ROWS, _list_rows, tasks=1)
        runner.run(PIVOT_STAGE, _count_pivots, tasks=1)
        return
    runner.run(_ROWS, _pack_rows)
    runner.run(PIVOT_STAGE, _multiply_pivots)
    gram_array(runner.scratch, tiling).create()
    runner.run(_TILES, _multiply_tiles, tasks=tiling.gram_tasks)
    runner.release(_ROWS)


def analysed_rows(task: Task) -> Rows:
    return shared(task, "rows", Rows)


def gram_rows(
    task: Task, positions: Array, columns: Array | None = None
) -> Iterator[tuple[Array, Array]]:
    """This task's share of the ascending `positions`, in batches, each with G[batch, columns].

    The shares of a stage's tasks follow one another. Without `columns`, the rows are whole.
    """
    tiling, rows = task.tiling, analysed_rows(task)
    across = slice(0, tiling.rows) if columns is None else columns
    batch = max(16, 2**18 // tiling.rows)
    if tiling.sparse:
        # There are no tiles, and so few rows are counted in less time than the graph is read.
        if task.index == 0 and len(positions):
            others = NodeSets(task.graph, rows.nodes[across])
            for found in (positions[k] for k in batches(len(positions), 1 + 2**24 // len(others))):
                yield found, NodeSets(task.graph, rows.nodes[found]).overlaps(others)
        return
    reader = Columns(task)
    for tile in np.intersect1d(positions // tiling.tile, tiling.part_tiles(task.index)).tolist():
        (strips,) = reader.of_tile(tile)
        low, high = np.searchsorted(positions, [strips.first, strips.first + tiling.tile])
        for start in range(low, high, batch):
            found = positions[start : min(start + batch, high)]
            block = strips.counts[(found - strips.first) // LANES, : tiling.rows, found % LANES]
            block[np.arange(len(found)), found] = rows.degrees[found]
            yield found, block[:, across]


def read_tile(task: Task, row: int, column: int, into: Array | None = None) -> Array:
    """A tile of the lower triangle, with its padding."""
    try:
        return gram_array(task.scratch, task.tiling).read((row, column), into)
    except DamagedError as error:
        raise LostWorkError(str(error), _TILES, task.tiling.gram_task(row, column)) from None


def gram_array(scratch: Scratch, tiling: Tiling) -> ChunkedArray:
    shape, chunks = (tiling.rows, tiling.rows), (tiling.tile, tiling.tile)
    return ChunkedArray(scratch.folder / _TILES, shape, chunks, tiling.dtype, compressed=False)


def pivot_columns(task: Task) -> Array:
    """G[:, pivots]."""
    if task.tiling.sparse:
        return load(task, PIVOT_STAGE, 0, "columns", _PivotColumns).counts
    return joined(gather(task, PIVOT_STAGE, "columns", _PivotColumns)).counts


def _choose_pivots(degrees: Array) -> Array:
    """Hubs, whose columns vary most, and nodes from all over; repeated if there are too few."""
    hubs = np.argsort(-degrees, kind="stable")[: int(np.sum(degrees > 4 * degrees.mean()))]
    others = np.random.default_rng(0).permutation(len(degrees))[:PIVOTS]
    return np.resize(np.concatenate([hubs[: 3 * PIVOTS // 4], others]), PIVOTS)


def _words(rows: Rows) -> range:
    return range(rows.first_column // 64, ceil_div(rows.last_column, 64))


def _pack_rows(task: Task) -> None:
    rows, size = analysed_rows(task), task.tiling.tile
    words = _words(rows)
    pivots = np.zeros((PIVOTS, len(words)), np.uint64)
    for tile in task.tiling.part_tiles(task.index):
        here = task.tiling.tile_rows(tile)
        bits = np.ascontiguousarray(task.graph.bits(rows.nodes[here])[:, words.start : words.stop])
        save(task, tile, pack_rows(bits, size))
        inside = rows.pivots // size == tile
        pivots[inside] = bits[rows.pivots[inside] - here.start]
    mine = np.flatnonzero(pivots.any(axis=1))
    save(task, "pivots", _PivotBits(mine, pivots[mine]))


def _packed(task: Task, tile: int) -> PackedRows:
    return load(task, _ROWS, task.tiling.part_of_tile(tile), tile, PackedRows)


def _multiply_pivots(task: Task) -> None:
    tiling, rows = task.tiling, analysed_rows(task)
    bits = np.zeros((PIVOTS, len(_words(rows))), np.uint64)
    for part in set(map(tiling.part_of_tile, (rows.pivots // tiling.tile).tolist())):
        found = load(task, _ROWS, part, "pivots", _PivotBits)
        bits[found.which] = found.bits
    pivots = pack_rows(bits)
    tiles, here = tiling.part_tiles(task.index), tiling.part_rows(task.index)
    columns = np.empty((len(tiles), tiling.tile, PIVOTS), tiling.dtype)
    for tile, out in zip(tiles, columns, strict=True):
        count_common(_packed(task, tile), pivots, out)
    save(task, "columns", _PivotColumns(columns.reshape(-1, PIVOTS)[: here.stop - here.start]))


def _multiply_tiles(task: Task) -> None:
    array = gram_array(task.scratch, task.tiling)
    row_tiles, column_tiles = task.tiling.gram_tiles(task.index)
    held = {tile: _packed(task, tile) for tile in row_tiles}
    out = aligned(array.chunks, array.dtype)
    for column in column_tiles:
        right = held.get(column) or _packed(task, column)
        for row in range(max(column, row_tiles.start), row_tiles.stop):
            count_common(held[row], right, out)
            array.write((row, column), out)


def _list_rows(task: Task) -> None:
    starts, neighbors = task.graph.lists(analysed_rows(task).nodes)
    back_starts = offsets(np.bincount(neighbors, minlength=analysed_rows(task).last_column))
    back = np.empty_like(neighbors)
    transpose_lists(starts, neighbors, back_starts.copy(), back)
    task.save("lists", starts=starts, neighbors=neighbors, back_starts=back_starts, back=back)


def _count_pivots(task: Task) -> None:
    lists, pivots = task.scratch.load(_ROWS, 0, "lists"), analysed_rows(task).pivots
    strips = np.zeros((PIVOTS // LANES, task.tiling.rows, LANES), task.tiling.dtype)
    for k, pivot in enumerate(pivots):
        _count(lists, pivot, pivot + 1, strips[k // LANES].reshape(-1)[k % LANES :])
    save(task, "columns", _PivotColumns(np.hstack(list(strips))))


def _count(lists: Arrays, first: int, last: int, strip: Array) -> None:
    starts = lists["starts"][first : last + 1]
    count_paths(starts, lists["neighbors"], lists["back_starts"], lists["back"], strip)


class Columns:
    """Reads G as strips of 32 columns, with `tiling.skip` on the diagonal and in the last row.

    What it yields is overwritten by what it yields next. Rows outside `only` may be left as zeros.
    """

    def __init__(self, task: Task, only: Array | None = None) -> None:
        self._task, self._tiling, self._loaded = task, task.tiling, -1
        count = 1 if task.tiling.sparse else task.tiling.tile // LANES
        self._strips = aligned((count, task.tiling.height, LANES), task.tiling.dtype)
        self._strips[:, -1] = task.tiling.skip
        self._lists = task.scratch.load(_ROWS, 0, "lists") if task.tiling.sparse else {}
        if self._lists and only is not None:
            wanted = np.zeros(task.tiling.height, bool)
            wanted[only] = True
            keep_rows(self._lists["back_starts"], self._lists["back"], wanted)

    def __iter__(self) -> Iterator[Strips]:
        """The columns of the task's whole part."""
        for tile in self._tiling.part_tiles(self._task.index):
            yield from self.of_tile(tile)

    def of_tile(self, tile: int) -> Iterator[Strips]:
        columns, step = self._tiling.tile_rows(tile), len(self._strips) * LANES
        for first in range(columns.start, columns.stop, step):
            last = min(first + step, columns.stop)
            if self._tiling.sparse:
                self._strips[0, :-1].view(np.uint8).fill(0)
                _count(self._lists, first, last, self._strips.reshape(-1))
            elif tile != self._loaded:
                self._load(tile)
            own = np.arange(last - first)
            self._strips[own // LANES, first + own, own % LANES] = self._tiling.skip
            counts = self._strips[: (last - first - 1) // LANES + 1]
            yield Strips(counts, first, self._tiling.rows, self._tiling.skip)

    def _load(self, tile: int) -> None:
        array = gram_array(self._task.scratch, self._tiling)
        # A disk is read one tile at a time, so one buffer that stays in the cache serves all.
        buffer = array.buffer() if array.folder.is_local else None

        def read(other: int) -> Array:
            return read_tile(self._task, max(tile, other), min(tile, other), buffer)

        for other, block in enumerate(array.folder.each(read, range(self._tiling.tiles))):
            deal_tile(block, other < tile, other * self._tiling.tile, self._strips)
        self._loaded = tile

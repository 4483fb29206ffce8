"""The Gram stage, G = A Aᵀ over the analysed rows, and the way later stages read G.

Rows are packed once, and G's pivot columns give them their seats. Then each task multiplies a
square of tiles of the lower triangle. A sparse graph has no tiles: see `stages.sparse`.
"""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from dgraphon.common import Array, aligned, ceil_div
from dgraphon.execution.runner import Runner, Task
from dgraphon.kernels.gram import count_common
from dgraphon.kernels.paths import SparseRows
from dgraphon.kernels.simd import LANES
from dgraphon.kernels.strips import Strips, deal_tile
from dgraphon.planning.tiling import PIVOTS
from dgraphon.stages.records import collect, gather, joined, load, save, share, shared
from dgraphon.stages.seating import Seating, like_order
from dgraphon.stages.selection import Selection
from dgraphon.stages.sparse.rows import count_rows
from dgraphon.storage.scratch import block_room

_ROWS, _TILES, _PIVOTS = "gram-rows", "gram-tiles", "gram-pivots"


class Rows(NamedTuple):
    """The analysed rows of A. Their ones all lie between `first_column` and `last_column`."""

    nodes: Array  # ascending
    degrees: Array
    pivots: Array  # positions among them
    first_column: int
    last_column: int


class _Bits(NamedTuple):
    bits: Array  # [row of one tile, word], padded with empty rows


class _PivotBits(NamedTuple):
    which: Array
    bits: Array


class _PivotColumns(NamedTuple):
    counts: Array  # [row, pivot]


class _Seated(NamedTuple):
    positions: Array  # [seat of one part]


def compute_gram(runner: Runner, selection: Selection) -> None:
    tiling, degrees, columns = runner.tiling, selection.degrees, selection.columns
    pivots = choose_pivots(degrees)
    share(runner, "rows", Rows(selection.rows, degrees, pivots, columns.start, columns.stop))
    runner.run(_ROWS, _pack_rows)
    share(runner, "seating", find_seating(runner))
    runner.run(_TILES, _multiply_tiles, tasks=tiling.gram_tasks)
    runner.release(_ROWS)


def find_seating(runner: Runner) -> Seating:
    """Computed once; later calls read what the tasks returned."""
    seated = joined(collect(runner, _PIVOTS, _Seated, _multiply_pivots))
    return Seating.of(seated.positions, runner.tiling.tiles * runner.tiling.tile)


def analysed_rows(task: Task) -> Rows:
    return shared(task, "rows", Rows)


def seating(task: Task) -> Seating:
    return shared(task, "seating", Seating)


def gram_rows(task: Task, positions: Array) -> Iterator[tuple[Array, Array | SparseRows]]:
    """This task's share of the ascending `positions`, in batches, each with its rows of G.

    The shares of a stage's tasks follow one another.
    """
    tiling = task.tiling
    if tiling.sparse:
        # So few rows are counted in less time than the lists are read, so one task takes all.
        yield from count_rows(task, positions) if task.index == 0 else ()
        return
    reader, rows, batch = Columns(task), analysed_rows(task), max(16, 2**18 // tiling.rows)
    seats = seating(task).seats[: tiling.rows]
    for tile in np.intersect1d(positions // tiling.tile, tiling.part_tiles(task.index)).tolist():
        strips = reader.of_tile(tile)
        low, high = np.searchsorted(positions, [strips.first, strips.first + tiling.tile])
        for start in range(low, high, batch):
            found = positions[start : min(start + batch, high)]
            strip, lane = np.divmod(seats[found] - strips.first, LANES)
            block = strips.counts[strip, : tiling.rows, lane].take(seats, axis=1)
            block[np.arange(len(found)), found] = rows.degrees[found]
            yield found, block


def read_tile(task: Task, row: int, column: int, room: Array | None = None) -> Array:
    """A tile of the lower triangle, by seats, with its padding."""
    tiling, (rows, columns) = task.tiling, task.tiling.gram_band(row, column)
    place = rows.index(row) * len(columns) + columns.index(column)
    room = block_room(tiling.tile_bytes) if room is None else room
    data = task.scratch.load_block(_TILES, tiling.gram_task(row, column), rows.start, place, room)
    return data.view(tiling.dtype).reshape(tiling.tile, tiling.tile)


def pivot_columns(task: Task) -> Array:
    """G[:, pivots], by positions."""
    return joined(gather(task, _PIVOTS, "columns", _PivotColumns)).counts


def seated_pivots(task: Task) -> tuple[Array, Array]:
    """The pivots' seats, and their columns by seats."""
    (positions, seats), columns = seating(task), pivot_columns(task)
    return seats[analysed_rows(task).pivots].astype(np.int64), columns[positions[: len(columns)]]


def choose_pivots(degrees: Array) -> Array:
    """Hubs, whose columns vary most, and nodes from all over; repeated if there are too few."""
    hubs = np.flatnonzero(degrees > 4 * degrees.mean())
    hubs = hubs[np.argsort(-degrees[hubs], kind="stable")]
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
        bits = task.graph.bits(rows.nodes[here])[:, words.start : words.stop]
        save(task, tile, _Bits(np.pad(bits, ((0, size - len(bits)), (0, 0)))))
        inside = rows.pivots // size == tile
        pivots[inside] = bits[rows.pivots[inside] - here.start]
    mine = np.flatnonzero(pivots.any(axis=1))
    save(task, "pivots", _PivotBits(mine, pivots[mine]))


def _packed(task: Task, tiles: range, words: int, orders: Array) -> Array:
    """The rows of consecutive tiles, by seats. orders[tile, seat] is a row of that tile."""
    bits = aligned((len(tiles), task.tiling.tile, words), np.uint64)
    for tile, out in zip(tiles, bits, strict=True):
        rows = load(task, _ROWS, task.tiling.part_of_tile(tile), tile, _Bits).bits
        rows.take(orders[tile], axis=0, out=out, mode="clip")  # "raise" would copy
    return bits.reshape(-1, words)


def _multiply_pivots(task: Task) -> _Seated:
    tiling, rows = task.tiling, analysed_rows(task)
    bits = np.zeros((PIVOTS, len(_words(rows))), np.uint64)
    for part in set(map(tiling.part_of_tile, (rows.pivots // tiling.tile).tolist())):
        found = load(task, _ROWS, part, "pivots", _PivotBits)
        bits[found.which] = found.bits
    tiles, here = tiling.part_tiles(task.index), tiling.part_rows(task.index)
    columns = [
        count_common(bits, load(task, _ROWS, task.index, tile, _Bits).bits, tiling.dtype).T
        for tile in tiles
    ]
    counts = np.vstack(columns)[: here.stop - here.start]
    save(task, "columns", _PivotColumns(counts))
    starts = range(0, len(counts), tiling.tile)
    orders = [start + like_order(counts[start : start + tiling.tile]) for start in starts]
    return _Seated(here.start + np.concatenate(orders))


def _multiply_tiles(task: Task) -> None:
    tiling, words = task.tiling, len(_words(analysed_rows(task)))
    row_tiles, column_tiles = tiling.gram_tiles(task.index)
    orders = seating(task).positions.reshape(-1, tiling.tile) % tiling.tile
    packed = partial(_packed, task, words=words, orders=orders)
    right, size = packed(column_tiles), tiling.tile
    for rows, columns in dict.fromkeys(tiling.gram_band(row, column_tiles[0]) for row in row_tiles):
        band = count_common(packed(rows), right[: len(columns) * size], tiling.dtype)
        tiles = (t for row in np.vsplit(band, len(rows)) for t in np.hsplit(row, len(columns)))
        task.scratch.save_blocks(task.stage, task.index, rows.start, tiles)
        del band  # before the next is made


class Columns:
    """Reads G as strips, a tile's columns at a time. Each is overwritten by the next."""

    def __init__(self, task: Task) -> None:
        self._task, self._tiling, self._loaded = task, task.tiling, -1
        shape = task.tiling.tile // LANES, task.tiling.height, LANES
        self._strips = aligned(shape, task.tiling.dtype)
        self._strips[:, -1] = task.tiling.skip
        self._positions = seating(task).positions

    def __iter__(self) -> Iterator[Strips]:
        """The columns of the task's whole part."""
        return map(self.of_tile, self._tiling.part_tiles(self._task.index))

    def of_tile(self, tile: int) -> Strips:
        tiling, columns = self._tiling, self._tiling.tile_rows(tile)
        own = np.arange(columns.stop - columns.start)
        if tile != self._loaded:
            self._load(tile)
            self._strips[own // LANES, columns.start + own, own % LANES] = tiling.skip
        counts = self._strips[: ceil_div(len(own), LANES)]
        return Strips(counts, columns.start, tiling.rows, tiling.skip, self._positions)

    def _load(self, tile: int) -> None:
        room = block_room(self._tiling.tile_bytes)

        def read(other: int) -> Array:
            return read_tile(self._task, max(tile, other), min(tile, other), room)

        blocks = self._task.scratch.folder.each(read, range(self._tiling.tiles))
        for other, block in enumerate(blocks):
            deal_tile(block, other < tile, other * self._tiling.tile, self._strips)
        self._loaded = tile

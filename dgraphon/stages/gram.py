"""The Gram stage, G = A Aᵀ over the analysed rows, and the way later stages read G.

Dense: rows are packed once, then each task multiplies a square of tiles of the lower triangle.
Sparse: G is never stored, as counting a strip's paths of two edges is faster than reading it.
Either way the stage leaves G's pivot columns.
"""

from collections.abc import Iterator

import numpy as np

from dgraphon.common import Array, aligned
from dgraphon.errors import DamagedError
from dgraphon.execution.runner import Runner, Task
from dgraphon.kernels.gram import multiply, pack
from dgraphon.kernels.simd import LANES
from dgraphon.kernels.strips import count_paths, deal_tile, keep_rows, transpose_lists
from dgraphon.planning.tiling import PIVOTS, Tiling
from dgraphon.storage.chunks import ChunkedArray
from dgraphon.storage.graph import offsets
from dgraphon.storage.scratch import Arrays, LostWorkError, Scratch

_ROWS, _TILES, PIVOT_STAGE = "gram-rows", "gram-tiles", "gram-pivots"


def compute_gram(runner: Runner, nodes: Array, degrees: Array) -> None:
    """`nodes` are the analysed rows of A, ascending, and `degrees` theirs."""
    tiling = runner.tiling
    runner.share("rows", nodes=nodes, degrees=degrees, pivots=_choose_pivots(degrees))
    if tiling.sparse:
        runner.run(_ROWS, _list_rows, tasks=1)
        runner.run(PIVOT_STAGE, _count_pivots, tasks=1)
        return
    runner.run(_ROWS, _pack_rows)
    runner.run(PIVOT_STAGE, _multiply_pivots)
    gram_array(runner.scratch, tiling).create()
    runner.run(_TILES, _multiply_tiles, tasks=tiling.gram_tasks)
    runner.release(_ROWS)


def gram_array(scratch: Scratch, tiling: Tiling) -> ChunkedArray:
    shape, chunks = (tiling.rows, tiling.rows), (tiling.tile, tiling.tile)
    return ChunkedArray(scratch.folder / _TILES, shape, chunks, tiling.dtype, compressed=False)


def pivot_columns(task: Task) -> Array:
    """G[:, pivots]."""
    if task.tiling.sparse:
        return task.scratch.load(PIVOT_STAGE, 0, "columns")["columns"]
    return np.concatenate(task.gather(PIVOT_STAGE, "columns", "columns"))


def _choose_pivots(degrees: Array) -> Array:
    """Hubs, whose columns vary most, and nodes from all over; repeated if there are too few."""
    hubs = np.argsort(-degrees, kind="stable")[: int(np.sum(degrees > 4 * degrees.mean()))]
    others = np.random.default_rng(0).permutation(len(degrees))[:PIVOTS]
    return np.resize(np.concatenate([hubs[: 3 * PIVOTS // 4], others]), PIVOTS)


def _padded(values: Array, size: int) -> Array:
    return np.pad(values, (0, size - len(values))).astype(np.uint32)


def _pack_rows(task: Task) -> None:
    rows, size = task.shared("rows"), task.tiling.tile
    pivots = np.zeros((PIVOTS, (task.graph.n_nodes + 63) // 64), np.uint64)
    for tile in task.tiling.part_tiles(task.index):
        here = task.tiling.tile_rows(tile)
        bits = task.graph.bits(rows["nodes"][here])
        task.save(tile, packed=pack(bits, size), degrees=_padded(rows["degrees"][here], size))
        inside = rows["pivots"] // size == tile
        pivots[inside] = bits[rows["pivots"][inside] - here.start]
    mine = np.flatnonzero(pivots.any(axis=1))
    task.save("pivots", which=mine, bits=pivots[mine])


def _packed(task: Task, tile: int) -> tuple[Array, Array]:
    rows = task.scratch.load(_ROWS, task.tiling.part_of_tile(tile), tile)
    return rows["packed"], rows["degrees"]


def _multiply_pivots(task: Task) -> None:
    tiling, rows = task.tiling, task.shared("rows")
    bits = np.zeros((PIVOTS, (task.graph.n_nodes + 63) // 64), np.uint64)
    for part in set(map(tiling.part_of_tile, (rows["pivots"] // tiling.tile).tolist())):
        found = task.scratch.load(_ROWS, part, "pivots")
        bits[found["which"]] = found["bits"]
    pivots = pack(bits), _padded(rows["degrees"][rows["pivots"]], PIVOTS)
    tiles, here = tiling.part_tiles(task.index), tiling.part_rows(task.index)
    columns = np.empty((len(tiles), tiling.tile, PIVOTS), tiling.dtype)
    for tile, out in zip(tiles, columns, strict=True):
        multiply(*_packed(task, tile), *pivots, out)
    task.save("columns", columns=columns.reshape(-1, PIVOTS)[: here.stop - here.start])


def _multiply_tiles(task: Task) -> None:
    array = gram_array(task.scratch, task.tiling)
    row_tiles, column_tiles = task.tiling.gram_tiles(task.index)
    held = {tile: _packed(task, tile) for tile in row_tiles}
    out = aligned(array.chunks, array.dtype)
    for column in column_tiles:
        right = held.get(column) or _packed(task, column)
        for row in range(max(column, row_tiles.start), row_tiles.stop):
            multiply(*held[row], *right, out)
            array.write((row, column), out)


def _list_rows(task: Task) -> None:
    starts, neighbors = task.graph.lists(task.shared("rows")["nodes"])
    back_starts = offsets(np.bincount(neighbors, minlength=task.graph.n_nodes))
    back = np.empty_like(neighbors)
    transpose_lists(starts, neighbors, back_starts.copy(), back)
    task.save("lists", starts=starts, neighbors=neighbors, back_starts=back_starts, back=back)


def _count_pivots(task: Task) -> None:
    lists, pivots = task.scratch.load(_ROWS, 0, "lists"), task.shared("rows")["pivots"]
    strips = np.zeros((PIVOTS // LANES, task.tiling.rows, LANES), task.tiling.dtype)
    for k, pivot in enumerate(pivots):
        _count(lists, pivot, pivot + 1, strips[k // LANES].reshape(-1)[k % LANES :])
    task.save("columns", columns=np.hstack(list(strips)))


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

    def __iter__(self) -> Iterator[tuple[int, Array]]:
        """(first column, strips), over the task's whole part."""
        for tile in self._tiling.part_tiles(self._task.index):
            yield from self.of_tile(tile)

    def of_tile(self, tile: int) -> Iterator[tuple[int, Array]]:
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
            yield first, self._strips[: (last - first - 1) // LANES + 1]

    def _load(self, tile: int) -> None:
        array = gram_array(self._task.scratch, self._tiling)
        # A disk is read one tile at a time, so one buffer that stays in the cache serves all.
        buffer = array.buffer() if array.folder.is_local else None

        def read(other: int) -> Array:
            index = max(tile, other), min(tile, other)
            try:
                return array.read(index, buffer)
            except DamagedError as error:
                raise LostWorkError(str(error), _TILES, self._tiling.gram_task(*index)) from None

        for other, block in enumerate(array.folder.each(read, range(self._tiling.tiles))):
            deal_tile(block, other < tile, other * self._tiling.tile, self._strips)
        self._loaded = tile

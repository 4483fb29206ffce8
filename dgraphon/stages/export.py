"""Storing G for the user, as a plain zarr array with a row and a column for each analysed node."""

from functools import partial

import numpy as np

from dgraphon.common import Array, Mapper, ceil_div
from dgraphon.execution.runner import Runner, Task
from dgraphon.stages.gram import read_tile, seating
from dgraphon.stages.products import NodeSets, batch_size, batches
from dgraphon.stages.selection import Selection
from dgraphon.storage.chunks import ChunkedArray
from dgraphon.storage.folder import Folder
from dgraphon.storage.graph import offsets

_CHUNKS_READ = 2


def write_gram(runner: Runner, selection: Selection, folder: Folder, run: Mapper) -> None:
    """Copy G from the tiles. The sparse path has none, and counts it from the graph.

    Damaged tiles are reported as lost work, so call this while the runner repairs.
    """
    count = len(selection.nodes)
    side = min(count, batch_size(runner.graph))
    array = ChunkedArray(folder, (count, count), (side, side), "int32")
    task = Task(runner.graph, runner.scratch, runner.tiling, "gram-keep", 0)
    if runner.tiling.sparse:
        write = partial(_count_column, task, array, selection.nodes.astype(np.uint32))
    else:
        write = partial(_copy_column, task, array, selection.kept)
    list(run(write, range(ceil_div(count, side)), task.stage))
    # Without its metadata, an unfinished array cannot be opened.
    array.create()


def _count_column(task: Task, array: ChunkedArray, nodes: Array, column: int) -> None:
    side, nodes = array.chunks[0], nodes.astype(np.int64)
    sets = NodeSets(task.graph, nodes[column * side : (column + 1) * side])
    for rows in batches(len(nodes), _CHUNKS_READ * side):
        blocks = np.vstack([block for _, block in sets.overlaps(nodes[rows])])
        for down in batches(len(blocks), side):
            array.write(((rows.start + down.start) // side, column), blocks[down])


def _copy_column(task: Task, array: ChunkedArray, kept: Array, column: int) -> None:
    """Write one column of chunks from the diagonal down, and its mirror image."""
    side, before, seats = array.chunks[0], offsets(kept), seating(task).seats

    def span(chunk: int) -> tuple[Array, range]:
        """The places in a chunk of the nodes that the stages saw, and their positions."""
        places = np.flatnonzero(kept[chunk * side : (chunk + 1) * side])
        return places, range(before[chunk * side], before[chunk * side] + len(places))

    across, columns = span(column)
    for row in range(column, ceil_div(len(kept), side)):
        down, rows = span(row)
        block = np.zeros(array.chunks, np.int32)
        block[np.ix_(down, across)] = _read_block(task, seats, rows, columns)
        array.write((row, column), block)
        if row != column:
            array.write((column, row), block.T)


def _read_block(task: Task, seats: Array, rows: range, columns: range) -> Array:
    side = task.tiling.tile
    down, across = (range(r.start // side, ceil_div(r.stop, side)) for r in (rows, columns))
    if not rows or not columns:
        return np.zeros((len(rows), len(columns)), np.int32)
    tiles = [
        [read_tile(task, a, b) if a >= b else read_tile(task, b, a).T for b in across] for a in down
    ]
    places = (seats[r.start : r.stop] - r.start // side * side for r in (rows, columns))
    return np.asarray(np.block(tiles)[np.ix_(*places)])

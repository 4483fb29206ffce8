"""Gathering the columns of a 0/1 matrix into small cells that the same rows name, in one pass."""

from typing import NamedTuple

from dgraphon.common import Array
from dgraphon.kernels.jit import tight_kernel
from dgraphon.kernels.paths import Lists
from dgraphon.kernels.simd import item, prefetch, put

# What is noted of each cell: itself, and some that it touches.
NOTED = 4
_AHEAD = 32


class Cells(NamedTuple):
    """Cells are numbered from 1. Cell 0 has the columns that no row has named yet."""

    columns: Array  # uint32[column, 2]: its cell, and about how tall it is
    touching: Array  # uint32[(row + 1) × NOTED], by cell


@tight_kernel
def join_cells(rows: Lists, cells: Cells, count: int, tallest: Array) -> int:
    """Each row's new columns join the cell of one of its others, or found one.

    Puts each row's tallest column in `tallest`, and returns the new count of cells.
    """
    (starts, items), (columns, touching) = rows, cells
    for row in range(len(tallest)):
        first, last, cell, top = item(starts, row), item(starts, row + 1), 0, 0
        for at in range(first, last):
            prefetch(columns, 2 * item(items, min(at + _AHEAD, len(items) - 1)))
            column = item(items, at)
            # The youngest cell is most likely the smallest.
            cell = max(cell, item(columns, 2 * column))
            top = max(top, item(columns, 2 * column + 1) << 32 | column)
        put(tallest, row, top)
        if first < last and not cell:
            cell, count = count, count + 1
            for k in range(NOTED):
                put(touching, cell * NOTED + k, cell)
        for at in range(first, last):
            other = item(columns, 2 * item(items, at))
            put(columns, 2 * item(items, at), other if other else cell)
            if other and other != cell:
                put(touching, cell * NOTED + 1 + other % (NOTED - 1), other)
    return count

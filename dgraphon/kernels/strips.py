"""Building strips: 32 columns of G for all rows, one vector per row.

Every pass over G reads it as strips. A strip of 100,000 rows fits the last-level cache, so the
passes can visit rows in any order.
"""

from typing import NamedTuple

from dgraphon.common import Array
from dgraphon.kernels.jit import tight_kernel
from dgraphon.kernels.simd import LANES, item, load, prefetch, put, store, transpose_square


class Strips(NamedTuple):
    """Consecutive columns of G."""

    counts: Array  # [strip, row, lane]; column first + 32 × strip + lane
    first: int
    n_columns: int  # in all of G
    skip: int  # above every count; it stands on G's diagonal, and in the strips' last row


@tight_kernel
def deal_tile(tile: Array, transposed: bool, first_row: int, strips: Array) -> None:
    """Copy a square tile of G, or its transpose, to strips[strip, row, lane] from `first_row`."""
    side, height = len(tile), strips.shape[1]
    for a in range(0, side, LANES):
        for b in range(0, side, LANES):
            if transposed:
                to = a * height + (first_row + b) * LANES
                transpose_square(tile, a * side + b, side, strips, to)
            else:
                for row in range(a, a + LANES):
                    store(
                        strips, b * height + (first_row + row) * LANES, load(tile, row * side + b)
                    )


@tight_kernel
def count_paths(
    starts: Array, neighbors: Array, back_starts: Array, back: Array, strip: Array
) -> None:
    """Add to each lane the paths of two edges from its node; `back` lists each node's rows."""
    last = starts[-1] - 1
    for lane in range(len(starts) - 1):
        for edge in range(starts[lane], starts[lane + 1]):
            prefetch(back_starts, item(neighbors, min(edge + 8, last)))
            ahead = item(back_starts, item(neighbors, min(edge + 3, last)))
            for line in range(4):
                prefetch(back, ahead + 16 * line)
            middle = item(neighbors, edge)
            for at in range(item(back_starts, middle), item(back_starts, middle + 1)):
                cell = item(back, at) * LANES + lane
                put(strip, cell, item(strip, cell) + 1)


@tight_kernel
def transpose_lists(starts: Array, neighbors: Array, cursors: Array, back: Array) -> None:
    """For each column, list the rows that hold it, from the place that `cursors` gives."""
    for row in range(len(starts) - 1):
        for at in range(starts[row], starts[row + 1]):
            back[cursors[neighbors[at]]] = row
            cursors[neighbors[at]] += 1


@tight_kernel
def keep_rows(back_starts: Array, back: Array, wanted: Array) -> None:
    """Drop from the lists, in place, the rows that are not wanted."""
    at = kept = 0
    for column in range(1, len(back_starts)):
        while at < back_starts[column]:
            back[kept] = back[at]
            kept += wanted[back[at]]
            at += 1
        back_starts[column] = kept

"""Building strips: 32 columns of G for all rows, one vector per row.

Every pass over G reads it as strips. A strip of 100,000 rows fits the last-level cache, so the
passes can visit rows in any order.
"""

from typing import NamedTuple

from dgraphon.common import Array
from dgraphon.kernels.jit import tight_kernel
from dgraphon.kernels.simd import LANES, load, store, transpose_square


class Strips(NamedTuple):
    """Consecutive columns of G. Rows and columns are seats: see `stages.seating`."""

    counts: Array  # [strip, row, lane]; column first + 32 × strip + lane
    first: int
    n_columns: int  # in all of G
    skip: int  # above every count; it stands on G's diagonal, and in the strips' last row
    positions: Array  # [seat], which decide ties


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

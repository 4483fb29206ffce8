"""Gathering the columns of a 0/1 matrix into small patches that the same rows name, in one pass."""

from typing import NamedTuple

from dgraphon.common import Array
from dgraphon.kernels.jit import tight_kernel
from dgraphon.kernels.paths import Lists
from dgraphon.kernels.simd import item, prefetch, put

# What is noted of each patch: itself, and some that it touches.
NOTED = 4
_AHEAD = 32


class Patches(NamedTuple):
    """Patches are numbered from 1. Patch 0 has the columns that no row has named yet."""

    columns: Array  # uint32[column, 2]: its patch, and about how tall it is
    touching: Array  # uint32[(row + 1) × NOTED], by patch


@tight_kernel
def join_patches(rows: Lists, patches: Patches, count: int, tallest: Array) -> int:
    """Each row's new columns join the patch of one of its others, or found one.

    Puts each row's tallest column in `tallest`, and returns the new count of patches.
    """
    (starts, items), (columns, touching) = rows, patches
    for row in range(len(tallest)):
        first, last, patch, top = item(starts, row), item(starts, row + 1), 0, 0
        for at in range(first, last):
            prefetch(columns, 2 * item(items, min(at + _AHEAD, len(items) - 1)))
            column = item(items, at)
            # The youngest patch is most likely the smallest.
            patch = max(patch, item(columns, 2 * column))
            top = max(top, item(columns, 2 * column + 1) << 32 | column)
        put(tallest, row, top)
        if first < last and not patch:
            patch, count = count, count + 1
            for k in range(NOTED):
                put(touching, patch * NOTED + k, patch)
        for at in range(first, last):
            other = item(columns, 2 * item(items, at))
            put(columns, 2 * item(items, at), other if other else patch)
            if other and other != patch:
                put(touching, patch * NOTED + 1 + other % (NOTED - 1), other)
    return count

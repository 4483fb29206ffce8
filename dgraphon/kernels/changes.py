"""Counting the links of two graphs on the same nodes: by cell, and towards a set of nodes."""

from dgraphon.common import Array
from dgraphon.kernels.heap import INDEX
from dgraphon.kernels.jit import tight_kernel
from dgraphon.kernels.paths import Lists
from dgraphon.kernels.simd import item, prefetch, put


@tight_kernel
def count_by_cell(old: Lists, new: Lists, cells: Array, room: Array, out: Array) -> int:
    """Fill out[entry] with a row, a cell, and the links between them: lost, gained and kept.

    cells[kind, column] says where a link of each kind leads, and room[cell, kind] is zeroed.
    Rows are sorted, and so are the entries. Return how many there are.
    """
    size, width = 0, cells.shape[1]
    for row in range(len(old.starts) - 1):
        a, a_end = item(old.starts, row), item(old.starts, row + 1)
        b, b_end = item(new.starts, row), item(new.starts, row + 1)
        lowest, highest = len(room), 0
        while a < a_end or b < b_end:
            left = item(old.items, a) if a < a_end else INDEX
            right = item(new.items, b) if b < b_end else INDEX
            a, b = a + (left <= right), b + (right <= left)
            kind = (right < left) + 2 * (right == left)
            cell = item(cells, kind * width + min(left, right))
            put(room, 3 * cell + kind, item(room, 3 * cell + kind) + 1)
            lowest, highest = min(lowest, cell), max(highest, cell)
        for cell in range(lowest, highest + 1):
            if room[cell, 0] | room[cell, 1] | room[cell, 2]:
                out[size, 0], out[size, 1] = row, cell
                for kind in range(3):
                    out[size, 2 + kind], room[cell, kind] = room[cell, kind], 0
                size += 1
    return size


@tight_kernel
def count_items(lists: Lists, chosen: Array, counts: Array) -> None:
    """Add 1 to counts[item] for each item of the chosen lists."""
    last = len(lists.items) - 1
    for row in range(len(chosen)):
        if not chosen[row]:
            continue
        for at in range(item(lists.starts, row), item(lists.starts, row + 1)):
            prefetch(counts, item(lists.items, min(at + 16, last)))
            put(counts, item(lists.items, at), item(counts, item(lists.items, at)) + 1)

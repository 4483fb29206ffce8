"""The nearest centre of each node of a sparse graph."""

from dgraphon.common import Array
from dgraphon.kernels.distance import distance
from dgraphon.kernels.jit import tight_kernel
from dgraphon.kernels.paths import Lists, Row
from dgraphon.kernels.simd import item, prefetch, put

_distance = tight_kernel(distance)


@tight_kernel
def lower_keys(rows: Lists, centers: Lists, center_keys: Array, row: Row, keys: Array) -> None:
    """Lower keys[row] by the centres that share a neighbour with it.

    `centers` lists them by column of A. A key is D << 32 | the centre's label, less the row's own
    norm, and center_keys[centre] is its key with nothing in common. `row` has room for the centres.
    """
    (counts, found), last = row, len(rows.items) - 1
    for i in range(len(keys)):
        size = 0
        for edge in range(item(rows.starts, i), item(rows.starts, i + 1)):
            prefetch(centers.starts, item(rows.items, min(edge + 16, last)))
            prefetch(centers.items, item(centers.starts, item(rows.items, min(edge + 8, last))))
            column = item(rows.items, edge)
            for at in range(item(centers.starts, column), item(centers.starts, column + 1)):
                center = item(centers.items, at)
                put(found, size, center)
                size += item(counts, center) == 0
                put(counts, center, item(counts, center) + 1)
        for at in range(size):
            center = item(found, at)
            key = center_keys[center] + (_distance(0, 0, item(counts, center)) << 32)
            keys[i] = min(keys[i], key)
            put(counts, center, 0)

"""The proxy f(i,j) on a sparse graph, from the columns of A that only one of the two nodes has."""

from dgraphon.common import Array
from dgraphon.kernels.heap import INDEX
from dgraphon.kernels.jit import inner_kernel, tight_kernel
from dgraphon.kernels.paths import Lists, Paths, Row, fetch_columns
from dgraphon.kernels.simd import item, put

# A count of 0 means that its node is not listed yet, so differences are counted from here.
_ZERO = 1 << 30
# A column this tall is a hub's. A look into one costs about as much as walking `_LOOKUP` entries.
_TALL, _LOOKUP = 200, 30


@inner_kernel
def proxy(paths: Paths, i: int, j: int, floor: int, limit: int, row: Row, tall: Array) -> int:
    """The larger of f(i,j) and `floor`; or, if that reaches `limit`, any value between the two.

    tall[2 × largest degree] is room for the hubs' columns, each as column << 1 | whether i has it.
    """
    (row_starts, middles), columns, _ = paths
    a, a_end = item(row_starts, i), item(row_starts, i + 1)
    b, b_end = item(row_starts, j), item(row_starts, j + 1)
    fetch_columns(paths, j)
    size = hubs = hubs_of_i = unwalked = 0
    put(row.counts, i, _ZERO)
    put(row.counts, j, _ZERO)
    while a < a_end or b < b_end:
        left = item(middles, a) if a < a_end else INDEX
        right = item(middles, b) if b < b_end else INDEX
        a, b = a + (left <= right), b + (right <= left)
        if left != right:
            column = min(left, right) << 1 | (left < right)
            height = item(columns.starts, (column >> 1) + 1) - item(columns.starts, column >> 1)
            if height < _TALL:
                size = _walk(columns, column, row, size)
            else:
                put(tall, hubs, column)
                hubs, hubs_of_i, unwalked = hubs + 1, hubs_of_i + (left < right), unwalked + height
    # The hubs move no difference by more than this, so they matter only at the larger ones.
    sway = max(hubs_of_i, hubs - hubs_of_i)
    largest, budget = floor, unwalked // (_LOOKUP * max(hubs, 1))
    for at in range(size if hubs else 0):
        k = item(row.nodes, at)
        difference = item(row.counts, k) - _ZERO
        if abs(difference) > max(1, largest - sway):
            largest = max(largest, abs(difference + _look_up(columns, tall[:hubs], k)))
            budget -= 1
            if budget < 0 or largest >= limit:
                break
    is_known = hubs > 0 and (largest >= limit or (budget >= 0 and largest > sway))
    for h in range(0 if is_known else hubs):
        size = _walk(columns, item(tall, h), row, size)
    put(row.counts, i, 0)
    put(row.counts, j, 0)
    walked = 0
    for at in range(size):
        walked = max(walked, abs(item(row.counts, item(row.nodes, at)) - _ZERO))
        put(row.counts, item(row.nodes, at), 0)
    return largest if is_known else max(largest, walked)


@tight_kernel
def proxies(paths: Paths, nodes: Array, others: Array, row: Row, tall: Array, out: Array) -> None:
    """Raise out[pair], a lower bound, to f(nodes[pair], others[pair])."""
    for a in range(len(out)):
        out[a] = proxy(
            paths, item(nodes, a), item(others, a), item(out, a), item(out, a) + INDEX, row, tall
        )


@inner_kernel
def _walk(columns: Lists, column: int, row: Row, size: int) -> int:
    """Add a column of i to the differences, or take off one of j; return how many are listed."""
    (starts, ends), (counts, nodes), step = columns, row, 2 * (column & 1) - 1
    for at in range(item(starts, column >> 1), item(starts, (column >> 1) + 1)):
        end = item(ends, at)
        count = item(counts, end)
        put(nodes, size, end)
        size += count == 0
        put(counts, end, count + step + (count == 0) * _ZERO)
    return size


@inner_kernel
def _look_up(columns: Lists, tall: Array, k: int) -> int:
    """What the hubs' columns add to the difference at node k, by bisection."""
    total = 0
    for h in range(len(tall)):
        column = item(tall, h)
        at = item(columns.starts, column >> 1)
        length = item(columns.starts, (column >> 1) + 1) - at
        while length > 1:
            at += (item(columns.items, at + length // 2) <= k) * (length // 2)
            length -= length // 2
        total += (item(columns.items, at) == k) * (2 * (column & 1) - 1)
    return total

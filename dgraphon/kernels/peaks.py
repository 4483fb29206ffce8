"""The peaks of a sparse G, and the lower bounds on the proxy f that they give.

A node's *peaks* are the highest counts in its row of G off the diagonal, in falling order, each as
count << 39 | cheapness << 32 | column. Of equal counts, the columns with the fewest paths come
first. p(i) is the highest count. A *key* is f << 32 | j's id, or a lower bound on it.
"""

from dgraphon.common import Array
from dgraphon.kernels.heap import INDEX
from dgraphon.kernels.jit import inner_kernel, tight_kernel
from dgraphon.kernels.paths import Lists, Paths, Row, count_row, look_ahead
from dgraphon.kernels.simd import LANES, add_mask, item, load, put, splat, store

# The peaks in one cache line. A node has 8, 16 or 32, so that a word has a bit for each.
_LINE = 8
COUNT_SHIFT = 39
NO_ANCHOR = -1
# Cheapness has 7 bits, and falls by so much when a column's paths double.
CHEAPEST, PER_DOUBLING = 127, 2.5


@tight_kernel
def find_peaks(paths: Paths, nodes: Array, cheapness: Array, row: Row, out: Array) -> None:
    """Fill the zeroed out[node, rank]. cheapness[node] has one byte each."""
    width = out.shape[1]
    for a in range(len(nodes)):
        look_ahead(paths, nodes, a)
        size, base = count_row(paths, item(nodes, a), row), a * width
        lowest = needed = 0
        for at in range(size):
            k = item(row.nodes, at)
            count = item(row.counts, k)
            put(row.counts, k, 0)
            if count < needed:
                continue
            peak = count << COUNT_SHIFT | item(cheapness, k) << 32 | k
            if peak > lowest:
                # The new peak sinks to its place, without a branch to mispredict.
                for t in range(base, base + width):
                    old = item(out, t)
                    put(out, t, max(old, peak))
                    peak = min(old, peak)
                lowest = item(out, base + width - 1)
                # Most counts are 1, and any of those will do.
                needed = max(lowest >> COUNT_SHIFT, 2) if lowest else 0


@inner_kernel
def height(peaks: Array, node: int, rank: int) -> int:
    return int(item(peaks, node * peaks.shape[1] + rank)) >> COUNT_SHIFT


@inner_kernel
def peaks_above(peaks: Array, node: int, floor: int) -> int:
    count = 0
    for t in range(peaks.shape[1]):
        count += height(peaks, node, t) > floor
    return count


@tight_kernel
def choose_anchors(peaks: Array, nodes: Array, floors: Array, out: Array) -> None:
    """Per node, its highest peak above the floor that costs at most four times the cheapest."""
    for a in range(len(nodes)):
        node = item(nodes, a)
        base, above = node * peaks.shape[1], peaks_above(peaks, node, floors[a])
        cheapest, out[a] = 0, NO_ANCHOR
        for t in range(above):
            cheapest = max(cheapest, item(peaks, base + t) >> 32 & CHEAPEST)
        for t in range(above - 1, -1, -1):
            if item(peaks, base + t) >> 32 & CHEAPEST >= cheapest - 2 * PER_DOUBLING:
                out[a] = item(peaks, base + t)


@inner_kernel
def bound_by_peak(peak: int, own_height: int, i: int, own: Array) -> int:
    """What a peak of j says of f(i,j), given i's peak of the same rank and i's row of G.

    Rows that differ by at most f in each column also do so rank by rank.
    """
    count, k = peak >> COUNT_SHIFT, peak & INDEX
    in_column = abs(count - item(own, k)) * ((k != i) & (count > 0))
    return max(abs(count - own_height), in_column)


@inner_kernel
def bound_by_peaks(peaks: Array, own: Array, i: int, j: int, key: int, limit: int) -> int:
    """Raise a pair's key by j's peaks: by all of them, unless it reaches the limit."""
    bound, width = key >> 32, peaks.shape[1]
    for line in range(0, width, _LINE):
        for t in range(line, line + _LINE):
            found = bound_by_peak(item(peaks, j * width + t), height(peaks, i, t), i, own)
            bound = max(bound, found)
        if bound << 32 | key & INDEX >= limit:
            break
    return bound << 32 | key & INDEX


@inner_kernel
def marking_cost(rows: Lists, peaks: Array, i: int, used: int) -> int:
    cost = 0
    for t in range(used):
        k = item(peaks, i * peaks.shape[1] + t) & INDEX
        cost += item(rows.starts, k + 1) - item(rows.starts, k)
    return cost


@inner_kernel
def set_marks(rows: Lists, peaks: Array, i: int, used: int, on: bool, marks: Array) -> None:
    """Set bit t of marks[column of A] where the node of i's peak t has a one; or clear them."""
    for t in range(used):
        k = item(peaks, i * peaks.shape[1] + t) & INDEX
        for at in range(item(rows.starts, k), item(rows.starts, k + 1)):
            middle = item(rows.items, at)
            put(marks, middle, (item(marks, middle) | 1 << t) * on)


@inner_kernel
def bound_by_marks(rows: Lists, peaks: Array, i: int, j: int, used: int, marks: Array) -> int:
    """What i's peaks say of f(i,j), against j's counts in those columns.

    `marks` ends with room for one vector.
    """
    bound, spare = 0, len(marks) - LANES
    counts = splat(0, load(marks, spare))
    for at in range(item(rows.starts, j), item(rows.starts, j + 1)):
        counts = add_mask(counts, item(marks, item(rows.items, at)))
    store(marks, spare, counts)
    for t in range(used):
        peak = item(peaks, i * peaks.shape[1] + t)
        difference = abs((peak >> COUNT_SHIFT) - item(marks, spare + t))
        bound = max(bound, difference * (peak & INDEX != j))
    return bound

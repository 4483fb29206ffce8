"""The nearest neighbour on a sparse G, among the few nodes that one of its columns names.

A *key* is f << 32 | j, or a lower bound on it. A node's *peaks* are the highest counts in its row
of G off the diagonal, in falling order, each as count << 40 | cheapness << 32 | column. Of equal
counts, the columns with the fewest paths come first. p(i) is the highest count.
"""

from typing import NamedTuple

from dgraphon.common import Array
from dgraphon.kernels.heap import INDEX
from dgraphon.kernels.jit import tight_kernel
from dgraphon.kernels.paths import Lists, Paths, Row, clear_row, count_row
from dgraphon.kernels.simd import item, lowest_bit, prefetch, put

# One cache line of them, and one bit for each in a byte.
PEAKS = 8
COUNT_SHIFT = 40
NO_ANCHOR = FINISHED = -1
# Candidates that are gathered before the best of them is evaluated: at first, and at most.
_FIRST_GROUP, _LAST_GROUP = 3, 48


class Landscape(NamedTuple):
    """What is known of every node."""

    peaks: Array  # [node, PEAKS]
    paths: Array  # [node], its paths of two edges
    owners: Lists  # per node k, the nodes whose highest peak lies in column k, ascending
    first_low: Array  # [count], the first node whose p is no higher


class Queries(NamedTuple):
    """The state of some nodes' searches, each as [query]."""

    nodes: Array
    anchors: Array  # the peak whose column lists the candidates, or NO_ANCHOR for ties at p(i)
    floors: Array  # no pair that is yet to be seen has a lower f
    frontiers: Array  # the candidates below this key are dealt with; or FINISHED, all are
    best: Array  # a key, or −1 before the first search
    commons: Array  # G at that pair


class Room(NamedTuple):
    """What a search works in."""

    own: Row
    other: Row
    column: Array  # [node], the anchor's nonzeros as G[j, anchor] << 32 | j, highest counts first
    ends: Array  # [count], where in `column` the counts as high as that end
    bitmap: Array  # [node / 64], zeros
    waiting: Array  # [node + 1], keys
    marks: Array  # [column of A], zeros; bit t is set if the node of peak t has that column


class Postponed(NamedTuple):
    """Pairs whose lists were not held: `quota` at most for each query. It is 0 if all are held."""

    pairs: Array  # [query × quota], as query << 32 | j
    commons: Array  # [query × quota]
    quota: int


@tight_kernel
def find_peaks(paths: Paths, nodes: Array, cheapness: Array, row: Row, out: Array) -> None:
    """Fill the zeroed out[node, PEAKS]. cheapness[node] is a byte."""
    for a in range(len(nodes)):
        size, base = count_row(paths, item(nodes, a), row), a * PEAKS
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
                for t in range(base, base + PEAKS):
                    old = item(out, t)
                    put(out, t, max(old, peak))
                    peak = min(old, peak)
                lowest = item(out, base + PEAKS - 1)
                # Most counts are 1, and any of those will do.
                needed = max(lowest >> COUNT_SHIFT, 2) if lowest else 0


@tight_kernel
def choose_anchors(known: Landscape, nodes: Array, floors: Array, out: Array) -> None:
    """Per node, its highest peak above the floor among those that cost little more than any."""
    for a in range(len(nodes)):
        base, above = item(nodes, a) * PEAKS, 0
        cheapest = 0
        while above < PEAKS and item(known.peaks, base + above) >> COUNT_SHIFT > floors[a]:
            cheapest = max(cheapest, item(known.peaks, base + above) >> 32 & 255)
            above += 1
        out[a] = NO_ANCHOR
        for t in range(above - 1, -1, -1):
            # Cheapness falls by 4 when the paths double.
            if item(known.peaks, base + t) >> 32 & 255 >= cheapest - 8:
                out[a] = item(known.peaks, base + t)


@tight_kernel
def proxy(paths: Paths, i: int, j: int, row: Row) -> int:
    """f(i,j). Only the columns of A that one node has and the other lacks are followed."""
    (row_starts, middles), (starts, ends), _ = paths
    counts, nodes = row
    a, a_end = item(row_starts, i), item(row_starts, i + 1)
    b, b_end = item(row_starts, j), item(row_starts, j + 1)
    # A count of 0 means that the node is not listed yet, so differences are counted from `zero`.
    zero, size = 1 << 30, 0
    put(counts, i, zero)
    put(counts, j, zero)
    while a < a_end or b < b_end:
        left = item(middles, a) if a < a_end else INDEX
        right = item(middles, b) if b < b_end else INDEX
        a, b = a + (left <= right), b + (right <= left)
        if left != right:
            middle, step = min(left, right), 1 if left < right else -1
            for at in range(item(starts, middle), item(starts, middle + 1)):
                end = item(ends, at)
                count = item(counts, end)
                put(nodes, size, end)
                size += count == 0
                put(counts, end, count + step + (count == 0) * zero)
    put(counts, i, 0)
    put(counts, j, 0)
    largest = 0
    for at in range(size):
        largest = max(largest, abs(item(counts, item(nodes, at)) - zero))
        put(counts, item(nodes, at), 0)
    return largest


@tight_kernel
def proxies(paths: Paths, nodes: Array, others: Array, row: Row, out: Array) -> None:
    """Put f(nodes[pair], others[pair]) in out[pair]."""
    for a in range(len(out)):
        out[a] = proxy(paths, item(nodes, a), item(others, a), row)


@tight_kernel
def _list_column(paths: Paths, anchor: int, ascending: bool, room: Room) -> int:
    """Fill the room's column and ends; return its size. Equal counts are `ascending`, if asked."""
    (counts, nodes), column, ends, bitmap = room.other, room.column, room.ends, room.bitmap
    size = count_row(paths, anchor, room.other)
    if ascending:
        for at in range(size):
            j = item(nodes, at)
            put(bitmap, j >> 6, item(bitmap, j >> 6) | 1 << (j & 63))
        at = 0
        for w in range(len(bitmap)):
            word = item(bitmap, w)
            put(bitmap, w, 0)
            while word:
                put(nodes, at, 64 * w + lowest_bit(word))
                at, word = at + 1, word & word - 1
    degree = item(paths.rows.starts, anchor + 1) - item(paths.rows.starts, anchor)
    for count in range(degree + 1):
        put(ends, count, 0)
    for at in range(size):
        count = item(counts, item(nodes, at))
        put(ends, count, item(ends, count) + 1)
    start = 0
    for count in range(degree, 0, -1):
        start += item(ends, count)
        put(ends, count, start - item(ends, count))
    for at in range(size):
        j = item(nodes, at)
        count = item(counts, j)
        put(counts, j, 0)
        put(column, item(ends, count), count << 32 | j)
        put(ends, count, item(ends, count) + 1)
    return size


@tight_kernel
def _bound_by_peaks(peaks: Array, own: Array, i: int, key: int, best: int) -> int:
    """Raise a pair's key by j's peaks, against i's row and against i's peaks of the same rank."""
    j, bound = key & INDEX, key >> 32
    for t in range(PEAKS):
        peak = item(peaks, j * PEAKS + t)
        count, k = peak >> COUNT_SHIFT, peak & INDEX
        bound = max(bound, abs(count - (item(peaks, i * PEAKS + t) >> COUNT_SHIFT)))
        if count and k != i:
            bound = max(bound, abs(count - item(own, k)))
        if bound << 32 | j >= best:
            break
    return bound << 32 | j


@tight_kernel
def _set_marks(rows: Lists, peaks: Array, i: int, used: int, on: bool, marks: Array) -> None:
    for t in range(used):
        k = item(peaks, i * PEAKS + t) & INDEX
        for at in range(item(rows.starts, k), item(rows.starts, k + 1)):
            middle = item(rows.items, at)
            put(marks, middle, (item(marks, middle) | 1 << t) * on)


@tight_kernel
def _bound_by_marks(rows: Lists, peaks: Array, i: int, used: int, key: int, marks: Array) -> int:
    """Raise a pair's key by i's peaks, against j's counts in those columns."""
    j, bound = key & INDEX, key >> 32
    start, stop = item(rows.starts, j), item(rows.starts, j + 1)
    # Four counters of 16 bits in each word; `spread` moves bit t of four to bit 16 t.
    low = high = 0
    spread, ones = 0x200040008001, 0x1000100010001
    if stop - start >> 16:
        return key
    for at in range(start, stop):
        mark = item(marks, item(rows.items, at))
        low += (mark & 15) * spread & ones
        high += (mark >> 4) * spread & ones
    for t in range(used):
        peak = item(peaks, i * PEAKS + t)
        count = (low if t < 4 else high) >> 16 * (t & 3) & 65535
        if peak & INDEX != j:
            bound = max(bound, abs((peak >> COUNT_SHIFT) - count))
    return bound << 32 | j


@tight_kernel
def _first_guess(known: Landscape, i: int) -> int:
    """f(i,j) ≤ max(p(i), p(j)): the key of the first other node whose p is no higher, if any."""
    peaks = known.peaks
    p = item(peaks, i * PEAKS) >> COUNT_SHIFT
    for j in range(item(known.first_low, p), len(peaks)):
        if j != i and item(peaks, j * PEAKS) >> COUNT_SHIFT <= p:
            return p << 32 | j
    return 1 << 62


@tight_kernel
def _list_ties(known: Landscape, i: int, size: int, best: int, room: Room) -> int:
    """List in the room's column the nodes before the best that may have f = p(i); count them.

    They have a higher p, so their highest peak lies in a column of i's row, or in i's own.
    """
    p, (starts, owners), found = item(known.peaks, i * PEAKS) >> COUNT_SHIFT, known.owners, 0
    before = best & INDEX if best >> 32 == p else len(known.peaks)
    if before <= size or best >> 32 > p:
        # So few come before the best that all are tried; or no node has so low a p as this one.
        for j in range(before):
            put(room.column, j, j)
        return before
    put(room.own.nodes, size, i)
    for a in range(size + 1):
        k = item(room.own.nodes, a)
        for at in range(item(starts, k), item(starts, k + 1)):
            if item(owners, at) >= before:
                break
            put(room.column, found, item(owners, at))
            found += 1
    return found


@tight_kernel
def search(paths: Paths, known: Landscape, queries: Queries, room: Room, later: Postponed) -> int:
    """Lower each query's best key by the candidates of its anchor; return the pairs postponed.

    If G[i,k] = g, every j with f(i,j) < g is k or has G[j,k] > 0. Queries that share an anchor
    should follow one another, as its column is then listed once.
    """
    nodes, anchors, floors, frontiers, bests, commons = queries
    peaks, own, column, waiting = known.peaks, room.own.counts, room.column, room.waiting
    listed, length, ascending, postponed = NO_ANCHOR, 0, False, 0
    for a in range(len(nodes)):
        i, anchor, floor, frontier = item(nodes, a), anchors[a], floors[a], frontiers[a]
        size, best = count_row(paths, i, room.own), bests[a]
        if best < 0:
            best = _first_guess(known, i)
            commons[a] = item(own, best & INDEX)
        k, count = anchor & INDEX, anchor >> COUNT_SHIFT
        if anchor == NO_ANCHOR:
            listed, length, ascending, count = (
                NO_ANCHOR,
                _list_ties(known, i, size, best, room),
                False,
                0,
            )
        elif k != listed:
            shared = a + 1 < len(nodes) and anchors[a + 1] & INDEX == k
            listed, ascending = k, shared and 4 * item(known.paths, k) > len(room.bitmap)
            length = _list_column(paths, k, ascending, room)
        # The marks are set once evaluations have cost as much as setting them does.
        used = credit = 0
        while used < PEAKS and item(peaks, i * PEAKS + used) >> COUNT_SHIFT > floor:
            marked = item(peaks, i * PEAKS + used) & INDEX
            credit += 2 * (item(paths.rows.starts, marked + 1) - item(paths.rows.starts, marked))
            used += 1
        has_marks, quota = False, later.quota
        at = gathered = 0
        group = len(waiting) if quota else _FIRST_GROUP
        if anchor != NO_ANCHOR:
            # Column k says nothing about the pair (i, k).
            key = _bound_by_peaks(peaks, own, i, floor << 32 | k, best)
            put(waiting, 0, key)
            gathered += frontier <= key < best
        frontiers[a] = FINISHED
        while (at < length or gathered) and frontiers[a] == FINISHED:
            while at < length and gathered < group:
                prefetch(peaks, (item(column, min(at + 6, length - 1)) & INDEX) * PEAKS)
                value, j = item(column, at) >> 32, item(column, at) & INDEX
                key = max(floor, abs(value - count)) << 32 | j
                at += 1
                if key >= best:
                    if value and (ascending or key >> 32 > best >> 32):
                        at = item(room.ends, value)
                    continue
                if j == i:
                    continue
                key = _bound_by_peaks(peaks, own, i, key, best)
                if has_marks and key < best:
                    key = _bound_by_marks(paths.rows, peaks, i, used, key, room.marks)
                put(waiting, gathered, key)
                gathered += frontier <= key < best
            group = min(2 * group, _LAST_GROUP)
            while gathered:
                lowest = item(waiting, 0)
                for w in range(gathered):
                    lowest = min(lowest, item(waiting, w))
                j, marking = lowest & INDEX, False
                if item(paths.held, j):
                    key = proxy(paths, i, j, room.other) << 32 | j
                    if key < best:
                        best, commons[a] = key, item(own, j)
                    else:
                        credit -= item(known.paths, j)
                        marking = credit < 0 and not has_marks and not later.quota
                elif quota:
                    put(later.pairs, postponed, a << 32 | j)
                    put(later.commons, postponed, item(own, j))
                    postponed, quota = postponed + 1, quota - 1
                else:
                    frontiers[a] = lowest
                    break
                if marking:
                    _set_marks(paths.rows, peaks, i, used, True, room.marks)
                    has_marks = True
                kept = 0
                for w in range(gathered):
                    key = item(waiting, w)
                    if marking and lowest < key < best:
                        key = _bound_by_marks(paths.rows, peaks, i, used, key, room.marks)
                    put(waiting, kept, key)
                    kept += lowest < key < best
                gathered = kept
        if has_marks:
            _set_marks(paths.rows, peaks, i, used, False, room.marks)
        clear_row(room.own, size)
        bests[a] = best
    return postponed

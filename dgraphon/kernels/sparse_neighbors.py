"""The nearest neighbour on a sparse G, among the few nodes that one of its columns names.

Keys and peaks are those of `kernels.peaks`. A candidate passes ever dearer bounds: the anchor, its
own highest peak, all its peaks, the peaks of i. The lowest keys that are left are evaluated first.
"""

from typing import NamedTuple

from dgraphon.common import Array
from dgraphon.kernels.heap import INDEX
from dgraphon.kernels.jit import inner_kernel, tight_kernel
from dgraphon.kernels.paths import Lists, Paths, Row, clear_row, count_row, look_ahead
from dgraphon.kernels.peaks import (
    COUNT_SHIFT,
    NO_ANCHOR,
    bound_by_marks,
    bound_by_peak,
    bound_by_peaks,
    height,
    marking_cost,
    peaks_above,
    set_marks,
)
from dgraphon.kernels.proxy import proxy
from dgraphon.kernels.simd import item, lowest_bit, prefetch, put

FINISHED = UNKNOWN = -1
_NO_LIMIT = 1 << 62
# Candidates that are gathered before the best of them is evaluated: at first, and at most.
_FIRST_GROUP, _LAST_GROUP = 3, 64


class Landscape(NamedTuple):
    """What is known of every node."""

    ids: Array  # [node]
    by_id: Array  # [id], its node
    peaks: Array  # [node, rank]
    summits: Array  # [node], its first peak, apart so that more of them stay in the cache
    paths: Array  # [node], its paths of two edges
    owners: Lists  # per node k, the ids whose first peak lies in column k, ascending
    first_low: Array  # [count], the first id whose p is no higher


class Queries(NamedTuple):
    """The state of some nodes' searches, each as [query]."""

    nodes: Array
    anchors: Array  # the peak whose column lists the candidates, or NO_ANCHOR for ties at p(i)
    floors: Array  # no pair that is yet to be seen has a lower f
    frontiers: Array  # the candidates below this key are dealt with; or FINISHED, all are
    best: Array  # a key, or UNKNOWN before the first search
    commons: Array  # G at that pair


class Room(NamedTuple):
    """What a search works in."""

    own: Row
    other: Row
    column: Array  # [node], the ids of the anchor's nonzeros, highest counts first
    counts: Array  # [node], G[j, anchor] for each of those
    summits: Array  # [node], their first peaks, in this order since many queries pass over them
    ends: Array  # [count], where in `column` the counts as high as that end
    bitmap: Array  # [node / 64], zeros
    waiting: Array  # [node + 1], keys
    marks: Array  # [column of A + 32], uint32 zeros
    tall: Array  # [2 × largest degree]


class Postponed(NamedTuple):
    """Pairs whose lists were not held: `quota` at most for each query. It is 0 if all are held."""

    pairs: Array  # [query × quota], as query << 32 | j
    commons: Array  # [query × quota]
    quota: int


class _Scan(NamedTuple):
    """One node's way through the room's column."""

    i: int
    common: int  # G[i, anchor], or 0
    floor: int
    length: int  # of the column
    ascending: bool  # whether its equal counts are in the order of their ids


@tight_kernel
def search(paths: Paths, known: Landscape, queries: Queries, room: Room, later: Postponed) -> int:
    """Find for each query the best pair with f below its anchor's count; count those postponed.

    Queries that share an anchor should follow one another, as its column is then listed once.
    """
    nodes, anchors, floors, _, best, commons = queries
    listed, length, ascending, postponed = NO_ANCHOR, 0, False, 0
    for a in range(len(nodes)):
        look_ahead(paths, nodes, a)
        following = min(a + 1, len(nodes) - 1)
        prefetch(known.peaks, item(nodes, following) * known.peaks.shape[1])
        i, k, count = item(nodes, a), anchors[a] & INDEX, anchors[a] >> COUNT_SHIFT
        size = count_row(paths, i, room.own)
        if best[a] == UNKNOWN:
            best[a] = _first_guess(known, i)
            commons[a] = item(room.own.counts, item(known.by_id, best[a] & INDEX))
        if anchors[a] == NO_ANCHOR:
            listed, ascending, count = NO_ANCHOR, False, 0
            length = _list_ties(known, i, size, best[a], room)
        elif k != listed:
            shared = following > a and anchors[following] & INDEX == k
            listed, ascending = k, shared and 4 * item(known.paths, k) > len(room.bitmap)
            length = _list_column(paths, known, k, ascending, room)
        scan = _Scan(i, count, floors[a], length, ascending)
        postponed = _try_candidates(paths, known, queries, a, scan, room, later, postponed)
        clear_row(room.own, size)
    return postponed


@inner_kernel
def _try_candidates(
    paths: Paths,
    known: Landscape,
    queries: Queries,
    a: int,
    scan: _Scan,
    room: Room,
    later: Postponed,
    postponed: int,
) -> int:
    """Deal with query a's candidates, group by group; return the new count of postponed pairs."""
    i, peaks, own, waiting = scan.i, known.peaks, room.own.counts, room.waiting
    last = peaks.shape[1] - 1
    frontier, queries.frontiers[a] = queries.frontiers[a], FINISHED
    limit = min(queries.best[a], scan.common << 32 if scan.common else _NO_LIMIT)
    # Marks are set once evaluations would cost more than they do. They need all the lists.
    used, has_marks, quota = peaks_above(peaks, i, scan.floor), False, later.quota
    credit = _NO_LIMIT if quota else marking_cost(paths.rows, peaks, i, used)
    # A search that may be cut short must meet its keys in order, so it has a single group.
    at, group = 0, len(waiting) if quota else _FIRST_GROUP
    # Column k says nothing about the pair (i, k), which is a candidate too.
    gathered = int(scan.common > 0)
    if gathered:
        put(waiting, 0, scan.floor << 32 | item(known.ids, queries.anchors[a] & INDEX))
    while (at < scan.length or gathered) and queries.frontiers[a] == FINISHED:
        at, gathered = _gather(known, scan, limit, room, at, gathered, group)
        group, kept = min(2 * group, _LAST_GROUP), 0
        for w in range(gathered):
            key = item(waiting, w)
            key = bound_by_peaks(peaks, own, i, item(known.by_id, key & INDEX), key, limit)
            put(waiting, kept, key)
            kept += (frontier <= key) & (key < limit)
        gathered, marked = kept, False
        while gathered:
            if has_marks and not marked:
                gathered = _raise_by_marks(paths.rows, known, i, used, limit, room, gathered)
                marked = True
                continue
            lowest = _lowest(waiting, gathered)
            j, bound = item(known.by_id, lowest & INDEX), lowest >> 32
            # No count that the bounds have not seen is large enough to raise them.
            unseen = max(height(peaks, i, last if marked else 0), height(peaks, j, last))
            if unseen <= bound:
                key = lowest
            elif item(paths.held, j):
                credit -= item(known.paths, i) + item(known.paths, j)
                if credit < 0 and not has_marks:
                    has_marks = True
                    set_marks(paths.rows, peaks, i, used, has_marks, room.marks)
                    continue
                beaten = (limit >> 32) + (lowest & INDEX < limit & INDEX)
                value = proxy(paths, i, j, bound, beaten, room.other, room.tall)
                key = value << 32 | lowest & INDEX
            elif quota:
                put(later.pairs, postponed, a << 32 | j)
                put(later.commons, postponed, item(own, j))
                key, postponed, quota = limit, postponed + 1, quota - 1
            else:
                queries.frontiers[a] = lowest
                break
            if key < limit:
                limit, queries.best[a], queries.commons[a] = key, key, item(own, j)
            gathered = _keep_between(waiting, gathered, lowest, limit)
    if has_marks:
        set_marks(paths.rows, peaks, i, used, not has_marks, room.marks)
    return postponed


@inner_kernel
def _gather(
    known: Landscape, scan: _Scan, limit: int, room: Room, at: int, gathered: int, group: int
) -> tuple[int, int]:
    """Move along the column until a group of keys waits; return the place and their number."""
    column, own, i, p = room.column, room.own.counts, scan.i, height(known.peaks, scan.i, 0)
    own_id = item(known.ids, i)
    while at < scan.length and gathered < group:
        value = item(room.counts, at) if scan.common else 0
        end = item(room.ends, value) if value else scan.length
        bound = max(scan.floor, abs(value - scan.common))
        while at < end and gathered < group:
            its_id = item(column, at)
            if bound << 32 | its_id * scan.ascending >= limit:
                at = end
                break
            key = max(bound, bound_by_peak(item(room.summits, at), p, i, own)) << 32 | its_id
            put(room.waiting, gathered, key)
            at, gathered = at + 1, gathered + ((key < limit) & (its_id != own_id))
    for w in range(gathered):
        j = item(known.by_id, item(room.waiting, w) & INDEX)
        prefetch(known.peaks, j * known.peaks.shape[1])
    return at, gathered


@inner_kernel
def _raise_by_marks(
    rows: Lists, known: Landscape, i: int, used: int, limit: int, room: Room, gathered: int
) -> int:
    """Raise the waiting keys by i's peaks; return how many stay below the limit."""
    waiting, kept = room.waiting, 0
    for w in range(gathered):
        prefetch(rows.items, item(rows.starts, item(known.by_id, item(waiting, w) & INDEX)))
    for w in range(gathered):
        key = item(waiting, w)
        j = item(known.by_id, key & INDEX)
        key = max(
            key, bound_by_marks(rows, known.peaks, i, j, used, room.marks) << 32 | key & INDEX
        )
        put(waiting, kept, key)
        kept += key < limit
    return kept


@inner_kernel
def _lowest(keys: Array, count: int) -> int:
    lowest = item(keys, 0)
    for w in range(count):
        lowest = min(lowest, item(keys, w))
    return int(lowest)


@inner_kernel
def _keep_between(keys: Array, count: int, low: int, high: int) -> int:
    kept = 0
    for w in range(count):
        key = item(keys, w)
        put(keys, kept, key)
        kept += (low < key) & (key < high)
    return kept


@inner_kernel
def _list_column(paths: Paths, known: Landscape, anchor: int, ascending: bool, room: Room) -> int:
    """Fill the room's column and ends; return its size. Equal counts are `ascending`, if asked."""
    (counts, nodes), ends, bitmap = room.other, room.ends, room.bitmap
    size = count_row(paths, anchor, room.other)
    if ascending:
        for at in range(size):
            its_id = item(known.ids, item(nodes, at))
            put(bitmap, its_id >> 6, item(bitmap, its_id >> 6) | 1 << (its_id & 63))
        at = 0
        for w in range(len(bitmap)):
            word = item(bitmap, w)
            put(bitmap, w, 0)
            while word:
                put(nodes, at, item(known.by_id, 64 * w + lowest_bit(word)))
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
        _enter(known, j, room, item(ends, count))
        put(room.counts, item(ends, count), count)
        put(ends, count, item(ends, count) + 1)
    return size


@inner_kernel
def _enter(known: Landscape, j: int, room: Room, at: int) -> None:
    put(room.column, at, item(known.ids, j))
    put(room.summits, at, item(known.summits, j))


@inner_kernel
def _first_guess(known: Landscape, i: int) -> int:
    """f(i,j) ≤ max(p(i), p(j)): the key of the first other node whose p is no higher, if any."""
    p = height(known.peaks, i, 0)
    for its_id in range(item(known.first_low, p), len(known.ids)):
        j = item(known.by_id, its_id)
        if j != i and item(known.summits, j) >> COUNT_SHIFT <= p:
            return p << 32 | its_id
    return _NO_LIMIT


@inner_kernel
def _list_ties(known: Landscape, i: int, size: int, best: int, room: Room) -> int:
    """List in the room's column the nodes before the best that may have f = p(i); count them.

    They have a higher p, so their highest peak lies in a column of i's row, or in i's own.
    """
    p, (starts, owners), found = height(known.peaks, i, 0), known.owners, 0
    before = best & INDEX if best >> 32 == p else len(known.peaks)
    if before <= size or best >> 32 > p:
        # So few come before the best that all are tried; or no node has so low a p as this one.
        for its_id in range(before):
            _enter(known, item(known.by_id, its_id), room, its_id)
        return before
    put(room.own.nodes, size, i)
    for a in range(size + 1):
        k = item(room.own.nodes, a)
        for at in range(item(starts, k), item(starts, k + 1)):
            its_id = item(owners, at)
            if its_id >= before:
                break
            _enter(known, item(known.by_id, its_id), room, found)
            found += 1
    return found

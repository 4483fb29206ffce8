"""Bounds and values of the proxy f(i,j) = max over k ≠ i, j of |G[i,k] − G[j,k]|, equation (9).

A *key* is f << 32 | j, or a lower bound on it, so that one comparison also breaks ties.
A *witness* of node i is score << 48 | k << 24 | G[i,k]: a column k that bounds f(i,j) for all j.
Strips hold the value `skip`, above every count, on G's diagonal and in their last row. A
difference with it counts for nothing, which leaves out k = i and k = j.
"""

from typing import Any

from dgraphon.common import Array
from dgraphon.kernels.heap import replace_top
from dgraphon.kernels.jit import tight_kernel
from dgraphon.kernels.simd import (
    LANES,
    add,
    add_clipped,
    gap,
    item,
    largest,
    less,
    load,
    lowest_bit,
    maximum,
    minimum,
    prefetch,
    put,
    splat,
    store,
    where_less,
)

INDEX = (1 << 32) - 1
FIELD = (1 << 24) - 1
MAX_SCORE = (1 << 15) - 1
WITNESS_STEP = 8


@tight_kernel
def evaluate(
    strips: Array,
    first_column: int,
    skip: int,
    nodes: Array,
    starts: Array,
    others: Array,
    proxies: Array,
    commons: Array,
    witnesses: Array,
) -> None:
    """Raise each pair's proxy by these columns, and note G[i,j] when column j goes by.

    Node a is paired with others[starts[a]:starts[a + 1]]. If `witnesses` has rows, the strips take
    turns at them, and each keeps per node the column that differs most from its partners.
    """
    for k in range(len(strips)):
        base, first = k * strips.shape[1] * LANES, first_column + k * LANES
        slot = first // LANES % max(1, len(witnesses)) * len(nodes)
        for a in range(len(nodes)):
            at = base + item(nodes, a) * LANES
            own = load(strips, at)
            zero, skips = splat(0, own), splat(skip, own)
            # A node among its twins differs from none of them; it gets columns that it reaches.
            score = where_less(own, skips, minimum(own, splat(1, own)), zero)
            for pair in range(item(starts, a), item(starts, a + 1)):
                j = item(others, pair)
                other = load(strips, base + j * LANES)
                difference = where_less(maximum(own, other), skips, gap(own, other), zero)
                score = add_clipped(score, difference)
                if less(splat(item(proxies, pair), own), difference):
                    put(proxies, pair, largest(difference))
                if j // LANES == first // LANES:
                    put(commons, pair, item(strips, at + j - first))
            if len(witnesses) and less(splat(item(witnesses, slot + a) >> 48, own), score):
                top = largest(score)
                lane = lowest_bit(less(splat(top - 1, own), score))
                found = min(top, MAX_SCORE) << 48 | (first + lane) << 24 | item(strips, at + lane)
                put(witnesses, slot + a, found)


@tight_kernel
def _raise_bound(
    strips: Array, base: int, witnesses: Array, at: int, skips: Any, bound: Any
) -> Any:
    for w in range(WITNESS_STEP):
        witness = item(witnesses, at + w)
        row = load(strips, base + (witness >> 24 & FIELD) * LANES)
        bound = where_less(row, skips, maximum(bound, gap(row, splat(witness & FIELD, row))), bound)
    return bound


@tight_kernel
def scan(
    strips: Array,
    visits: Array,
    first_column: int,
    n_columns: int,
    skip: int,
    first_node: int,
    witnesses: Array,
    tops: Array,
    slots: Array,
    node_heaps: Array,
    column_slots: Array,
    column_heaps: Array,
    lanes: Array,
    column_ties: Array,
) -> None:
    """Bound f(i,j) by i's witnesses, for consecutive nodes i and each column j; keep the lowest.

    Node i keeps keys in node_heaps[slots[i]], whose largest is tops[i], or 0 if it keeps none.
    Column j keeps the same bounds, as keys of i, in column_heaps[column_slots[j]] unless that is
    negative. `lanes` holds 0..31 and room for two vectors; `column_ties` is room for one.
    """
    count, size, column_size = witnesses.shape[1], node_heaps.shape[1], column_heaps.shape[1]
    numbers = load(lanes, 0)
    zero, one, skips = splat(0, numbers), splat(1, numbers), splat(skip, numbers)
    for k in visits:
        base, first = k * strips.shape[1] * LANES, first_column + k * LANES
        start = where_less(numbers, splat(min(LANES, n_columns - first), numbers), zero, skips)
        listening = False
        for lane in range(LANES):
            slot = column_slots[first + lane]
            top = column_heaps[slot, 0] if slot >= 0 else 0
            lanes[LANES + lane], column_ties[lane] = top >> 32, top & INDEX
            listening |= top > 0
        for a in range(len(witnesses)):
            top, i = item(tops, a), first_node + a
            if top == 0 and not listening:
                continue
            prefetch(witnesses, (a + 8) * count)
            # Below the index of a heap's top, a bound that ties with it still gets in.
            level = splat(top >> 32, numbers)
            tied = splat(min(max((top & INDEX) - first, 0), LANES), numbers)
            own_limit = where_less(numbers, tied, add(level, one), level)
            levels, ties = load(lanes, LANES), load(column_ties, 0)
            column_limit = where_less(splat(i, ties), ties, add(levels, one), levels)
            limit, bound = maximum(own_limit, column_limit), start
            for at in range(a * count, (a + 1) * count, WITNESS_STEP):
                bound = _raise_bound(strips, base, witnesses, at, skips, bound)
                alive = less(bound, limit)
                if not alive:
                    break
            if not alive:
                continue
            store(lanes, 2 * LANES, bound)
            while alive:
                lane = lowest_bit(alive)
                alive &= alive - 1
                j, high = first + lane, item(lanes, 2 * LANES + lane) << 32
                if j == i:
                    continue
                if high | j < top:
                    top = replace_top(node_heaps, item(slots, a) * size, size, high | j)
                    put(tops, a, top)
                if high | i < item(lanes, LANES + lane) << 32 | item(column_ties, lane):
                    at = item(column_slots, j) * column_size
                    new = replace_top(column_heaps, at, column_size, high | i)
                    lanes[LANES + lane], column_ties[lane] = new >> 32, new & INDEX


@tight_kernel
def _at_least(cutoff: int, j: int) -> int:
    """The lowest key of j that is not below `cutoff`."""
    return ((cutoff >> 32) + (j < (cutoff & INDEX))) << 32 | j


@tight_kernel
def join(
    best: Array, forward: Array, backward: Array, part_of: Array, seen: Array, out: Array
) -> None:
    """Keep in the heap out[a] node a's lowest keys, bounded by its witnesses and by the other's.

    forward[part, a] is the heap of bounds by its own witnesses, backward[a] that by the others'.
    A pair that is missing from a heap lies above its top. `seen` is all zeros, before and after.
    """
    size = out.shape[1]
    for a in range(len(best)):
        for key in backward[a]:
            if key < best[a]:
                seen[key & INDEX] = key + 1
        for part in range(len(forward)):
            for key in forward[part, a]:
                if key < best[a]:
                    j = key & INDEX
                    both = max(key, seen[j] - 1 if seen[j] else _at_least(backward[a, 0], j))
                    seen[j] = 0
                    if both < out[a, 0]:
                        replace_top(out, a * size, size, both)
        for key in backward[a]:
            j = key & INDEX
            if key < best[a] and seen[j]:
                both = max(key, _at_least(forward[part_of[j], a, 0], j))
                seen[j] = 0
                if both < out[a, 0]:
                    replace_top(out, a * size, size, both)

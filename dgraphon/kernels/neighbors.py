"""Bounds and values of the proxy f(i,j) = max over k ≠ i, j of |G[i,k] − G[j,k]|, equation (9).

A *key* is f << 32 | j's position, or a lower bound on it, so that one comparison also breaks ties.
A *marker* of node i is score << 48 | k << 24 | G[i,k]: a column k that bounds f(i,j) for all j.
Strips hold the value `skip`, above every count, on G's diagonal and in their last row. A
difference with it counts for nothing, which leaves out k = i and k = j.
"""

from typing import Any, NamedTuple

from dgraphon.common import Array
from dgraphon.kernels.heap import INDEX, replace_top
from dgraphon.kernels.jit import inner_kernel, tight_kernel
from dgraphon.kernels.simd import (
    LANES,
    add_clipped,
    gap,
    item,
    largest,
    less,
    load,
    lowest_bit,
    maximum,
    prefetch,
    put,
    smallest,
    splat,
    store,
    where_less,
)
from dgraphon.kernels.strips import Strips

FIELD = (1 << 24) - 1
MAX_SCORE = (1 << 15) - 1
MARKER_STEP = 8


class Pairs(NamedTuple):
    """Node nodes[a] is paired with each of others[starts[a]:starts[a + 1]]."""

    nodes: Array  # [node]
    starts: Array  # [node + 1]
    others: Array  # [pair]
    proxies: Array  # [pair], f over the columns seen so far
    commons: Array  # [pair], G[i,j] once column j has been seen


class Heaps(NamedTuple):
    """The lowest keys that a scan has found for some nodes, and what it bounds their pairs by."""

    nodes: Array  # [node]
    markers: Array  # [node, marker], in multiples of MARKER_STEP
    keys: Array  # [node, place], a max-heap in each row
    tops: Array  # [node], each heap's largest key


@tight_kernel
def evaluate(columns: Strips, pairs: Pairs, markers: Array, peaks: Array) -> None:
    """Raise each pair's proxy by these columns, and note G[i,j] when column j goes by.

    If markers[slot, node] has slots, the strips take turns at them, and each keeps per node the
    column that differs most from its partners. peaks[slot, node] likewise keep its highest counts,
    which set it apart from nodes that are far away.
    """
    strips, first_column, _, skip, _ = columns
    nodes, starts, others, proxies, commons = pairs
    last = len(others) - 1
    for k in range(len(strips)):
        base, first = k * strips.shape[1] * LANES, first_column + k * LANES
        slot = first // LANES % max(1, len(markers)) * len(nodes)
        peak = first // LANES % max(1, len(peaks)) * len(nodes)
        for a in range(len(nodes)):
            at = base + item(nodes, a) * LANES
            own = load(strips, at)
            prefetch(strips, at + strips.shape[1] * LANES)
            zero, skips = splat(0, own), splat(skip, own)
            score = zero
            for pair in range(item(starts, a), item(starts, a + 1)):
                j = item(others, pair)
                other = load(strips, base + j * LANES)
                difference = where_less(maximum(own, other), skips, gap(own, other), zero)
                score = add_clipped(score, difference)
                prefetch(strips, base + item(others, min(pair + 24, last)) * LANES)
                put(proxies, pair, max(item(proxies, pair), largest(difference)))
                if j // LANES == first // LANES:
                    put(commons, pair, item(strips, at + j - first))
            if len(markers):
                _keep_best(markers, slot + a, score, strips, at, first)
                _keep_best(peaks, peak + a, where_less(own, skips, own, zero), strips, at, first)


@inner_kernel
def _keep_best(kept: Array, slot: int, score: Any, strips: Array, at: int, first: int) -> None:
    if less(splat(item(kept, slot) >> 48, score), score):
        top = largest(score)
        lane = lowest_bit(less(splat(top - 1, score), score))
        put(kept, slot, min(top, MAX_SCORE) << 48 | (first + lane) << 24 | item(strips, at + lane))


@inner_kernel
def _raise_bound(strips: Array, base: int, markers: Array, at: int, skips: Any, bound: Any) -> Any:
    for w in range(MARKER_STEP):
        marker = item(markers, at + w)
        row = load(strips, base + (marker >> 24 & FIELD) * LANES)
        bound = where_less(row, skips, maximum(bound, gap(row, splat(marker & FIELD, row))), bound)
    return bound


@tight_kernel
def scan(columns: Strips, visits: Array, lowest: Heaps, lanes: Array) -> None:
    """Bound f(i,j) by i's markers, for each node i and column j, and keep i's lowest keys.

    visits[strip] is the order of the strips. One is dropped as soon as none of its columns could
    enter the node's heap. lanes[64] holds 0..31 and room for one more vector.
    """
    strips, first_column, n_columns, skip, positions = columns
    nodes, markers, heaps, tops = lowest
    count, size = markers.shape[1], heaps.shape[1]
    numbers = load(lanes, 0)
    zero, skips = splat(0, numbers), splat(skip, numbers)
    for k in visits:
        base, first = k * strips.shape[1] * LANES, first_column + k * LANES
        start = where_less(numbers, splat(min(LANES, n_columns - first), numbers), zero, skips)
        earliest = smallest(load(positions, first))
        for a in range(len(nodes)):
            top = item(tops, a)
            prefetch(markers, (a + 8) * count)
            prefetch(markers, (a + 8) * count + MARKER_STEP)
            # Below the position of a heap's top, a bound that ties with it still gets in.
            limit = splat((top >> 32) + (earliest < top & INDEX), numbers)
            bound, alive = start, 0
            for at in range(a * count, (a + 1) * count, MARKER_STEP):
                bound = _raise_bound(strips, base, markers, at, skips, bound)
                alive = less(bound, limit)
                if not alive:
                    break
            if alive:
                store(lanes, LANES, bound)
            while alive:
                lane = lowest_bit(alive)
                alive &= alive - 1
                key = item(lanes, LANES + lane) << 32 | item(positions, first + lane)
                if key < top and first + lane != item(nodes, a):
                    top = replace_top(heaps, a * size, size, key)
                    put(tops, a, top)

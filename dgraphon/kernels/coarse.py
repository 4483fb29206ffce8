"""Bounds on the proxy for all pairs, from counts that are scaled and cut to their low byte.

Two such bytes that are v apart, the short way round, come from counts more than v − 1 steps
apart. That is coarser than comparing the counts, but fits 64 pairs in a vector and a block of
witnesses' rows in the L2 cache. A *coarse witness* is its row in the block << 8 | its byte.
"""

from dgraphon.common import Array
from dgraphon.kernels.heap import INDEX, replace_top
from dgraphon.kernels.jit import tight_kernel
from dgraphon.kernels.simd import (
    LANES,
    circular_gap,
    item,
    less,
    load,
    load_double,
    lowest_bit,
    maximum,
    prefetch,
    scale,
    splat,
    store,
    transpose_square,
)

WIDE = 2 * LANES
STEP = 4


@tight_kernel
def raise_bounds(
    strips: Array,
    first_column: int,
    first_row: int,
    factor: int,
    witnesses: Array,
    block: Array,
    bounds: Array,
) -> None:
    """Raise bounds[pair of strips, i, lane] by i's witnesses among the rows from `first_row`.

    `block` is room for those rows, and for a last one of zeros that empty witnesses point to.
    """
    count, rows = witnesses.shape[1], len(block) - 1
    for k in range(0, len(strips), 2):
        for half in range(min(2, len(strips) - k)):
            base = ((k + half) * strips.shape[1] + first_row) * LANES
            for row in range(rows):
                store(
                    block,
                    row * WIDE + half * LANES,
                    scale(load(strips, base + row * LANES), factor),
                )
        # Column j says nothing about f(i,j), so the strips' own columns are passed over.
        own = first_column + k * LANES - first_row
        crossing = -WIDE < own < rows
        for i in range(len(witnesses)):
            at = (k // 2 * bounds.shape[1] + i) * WIDE
            prefetch(bounds, at + 8 * WIDE)
            bound = load_double(bounds, at)
            for w in range(i * count, (i + 1) * count, STEP):
                prefetch(witnesses, w + 512)
                more = splat(0, bound)
                for witness in range(w, w + STEP):
                    row = item(witnesses, witness) >> 8
                    if crossing and 0 <= row - own < WIDE:
                        continue
                    value = splat(item(witnesses, witness), bound)
                    more = maximum(more, circular_gap(value, load_double(block, row * WIDE)))
                bound = maximum(bound, more)
            store(bounds, at, bound)


@tight_kernel
def keep_lowest(
    forward: Array,
    backward: Array,
    first_node: int,
    first_column: int,
    n_columns: int,
    values: Array,
    levels: Array,
    heaps: Array,
    square: Array,
) -> None:
    """Offer each node of one tile its pairs with another, bounded by the witnesses of both.

    `forward` has the bounds of these nodes on those columns, and `backward` the reverse. A byte v
    stands for the bound values[v], and levels[b] is the least byte that stands for b or more.
    """
    side, size, last = forward.shape[1], heaps.shape[1], len(levels) - 1
    for a in range(0, len(heaps), LANES):
        for b in range(0, min(side, n_columns - first_column), LANES):
            transpose_square(backward, (a // WIDE * side + b) * WIDE + a % WIDE, WIDE, square, 0)
            first = first_column + b
            for i in range(a, min(a + LANES, len(heaps))):
                own = load(forward, (b // WIDE * side + i) * WIDE + b % WIDE)
                both, top = maximum(own, load(square, (i - a) * LANES)), item(heaps, i * size)
                level = item(levels, min((top >> 32) + (first < top & INDEX), last))
                alive = less(both, splat(level, both))
                if alive:
                    store(square, LANES * LANES, both)
                while alive:
                    lane = lowest_bit(alive)
                    alive &= alive - 1
                    j = first + lane
                    key = item(values, item(square, LANES * LANES + lane)) << 32 | j
                    if key < top and j != first_node + i and j < n_columns:
                        top = replace_top(heaps, i * size, size, key)

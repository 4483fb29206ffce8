"""Bounds on the proxy for all pairs, from counts that are scaled and cut to their low byte.

Two such bytes that are v apart, the short way round, come from counts more than v − 1 steps
apart. That is coarser than comparing the counts, but fits 64 pairs in a vector and a block of
markers' rows in the L2 cache. A *coarse marker* is its row in the block << 8 | its byte.
"""

from typing import NamedTuple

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
from dgraphon.kernels.strips import Strips

WIDE = 2 * LANES
STEP = 4
# Markers between asking for a row and using it.
_AHEAD = 24


class CoarseMarkers(NamedTuple):
    """Every node's markers among one block of rows."""

    markers: Array  # [node, marker], in multiples of STEP
    first_row: int
    factor: int  # a count's byte is count × factor >> 16 & 255


class TilePair(NamedTuple):
    """Bounds between the nodes of one tile and of another, each as [pair of strips, node, lane]."""

    forward: Array  # by the markers of these nodes
    backward: Array  # by those of the others
    first_node: int
    first_column: int
    n_columns: int  # in all of G


class ByteScale(NamedTuple):
    values: Array  # [byte], the bound that it stands for
    levels: Array  # [bound], the least byte that stands for it or more


@tight_kernel
def raise_bounds(columns: Strips, coarse: CoarseMarkers, block: Array, bounds: Array) -> None:
    """Raise bounds[tile, pair of strips, node in the tile, lane] by each node's markers.

    block[row, 64] is room for their rows, and for a last one of zeros that empty markers point to.
    """
    strips, first_column = columns.counts, columns.first
    markers, first_row, factor = coarse
    count, rows = markers.shape[1], len(block) - 1
    _, pairs, side, _ = bounds.shape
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
        at = 0
        for i in range(len(markers)):
            at = at + WIDE if i % side else (i // side * pairs + k // 2) * side * WIDE
            prefetch(bounds, at + 8 * WIDE)
            bound = load_double(bounds, at)
            for w in range(i * count, (i + 1) * count, STEP):
                prefetch(markers, w + 512)
                more = splat(0, bound)
                later = min(_AHEAD, markers.size - STEP - w)
                for marker in range(w, w + STEP):
                    prefetch(block, (item(markers, marker + later) >> 8) * WIDE)
                    row = item(markers, marker) >> 8
                    if crossing and 0 <= row - own < WIDE:
                        continue
                    value = splat(item(markers, marker), bound)
                    more = maximum(more, circular_gap(value, load_double(block, row * WIDE)))
                bound = maximum(bound, more)
            store(bounds, at, bound)


@tight_kernel
def keep_lowest(pair: TilePair, meaning: ByteScale, heaps: Array, square: Array) -> None:
    """Offer heaps[node, place] the pairs of two tiles, bounded by the markers of both nodes.

    square[33, 32] is room to work in.
    """
    forward, backward, first_node, first_column, n_columns = pair
    values, levels = meaning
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

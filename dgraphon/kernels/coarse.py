"""Bounds on the proxy for all pairs, from counts that are scaled and cut to their low byte.

Two such bytes that are v apart, the short way round, come from counts more than v − 1 steps
apart. That is coarser than comparing the counts, but fits 64 pairs in a vector and a block of
markers' rows in the L2 cache. A *coarse marker* is its row in the block << 8 | its byte.

The seats of each tile form *benches* of 64, and the pairs of two benches a *square*.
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
    smallest,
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
    """Bounds in some squares between the nodes of one tile and those of another."""

    forward: Array  # [square, node, other], by the markers of these nodes
    backward: Array  # [square, other, node], by those of the others
    squares: Array  # [square, 3]: the bench of nodes, that of the others, the place in `backward`
    first_node: int
    first_column: int
    last_column: int  # where the other tile ends
    positions: Array  # [seat], which decide ties


class Squares(NamedTuple):
    """The squares that are bounded, between all nodes and those of one tile."""

    places: Array  # [bench of the tile, bench], in `bounds`, or −1
    starts: Array  # [bench + 1], its first node
    bounds: Array  # [square, node, lane]


class ByteScale(NamedTuple):
    values: Array  # [byte], the bound that it stands for
    levels: Array  # [bound], the least byte that stands for it or more


@tight_kernel
def raise_bounds(columns: Strips, coarse: CoarseMarkers, block: Array, squares: Squares) -> None:
    """Raise the squares' bounds by each node's markers.

    block[row, 64] is room for their rows, and for a last one of zeros that empty markers point to.
    """
    strips, (markers, first_row, factor), (places, starts, bounds) = columns.counts, coarse, squares
    count, rows = markers.shape[1], len(block) - 1
    for k in range(0, len(strips), 2):
        for half in range(min(2, len(strips) - k)):
            base = ((k + half) * strips.shape[1] + first_row) * LANES
            for row in range(rows):
                counts = load(strips, base + row * LANES)
                store(block, row * WIDE + half * LANES, scale(counts, factor))
        # Column j says nothing about f(i,j), so the strips' own columns are passed over.
        own = columns.first + k * LANES - first_row
        crossing = -WIDE < own < rows
        for bench in range(len(starts) - 1):
            at = places[k // 2, bench] * WIDE * WIDE
            if at < 0:
                continue
            for i in range(item(starts, bench), item(starts, bench + 1)):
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
                at += WIDE


@tight_kernel
def keep_lowest(pair: TilePair, meaning: ByteScale, heaps: Array, room: Array) -> None:
    """Offer heaps[node, place] the pairs of two tiles, bounded by the markers of both nodes.

    room[33, 32] is to work in.
    """
    forward, backward, squares, first_node, first_column, last_column, positions = pair
    (values, levels), size, last = meaning, heaps.shape[1], len(meaning.levels) - 1
    for quarter in range(4 * len(squares)):
        square, down, across = quarter // 4, quarter // 2 % 2 * LANES, quarter % 2 * LANES
        a = squares[square, 0] * WIDE + down
        first = first_column + squares[square, 1] * WIDE + across
        if first >= last_column:
            continue
        at = (squares[square, 2] * WIDE + across) * WIDE + down
        transpose_square(backward, at, WIDE, room, 0)
        earliest, at = smallest(load(positions, first)), (square * WIDE + down - a) * WIDE + across
        for i in range(a, min(a + LANES, len(heaps))):
            both = maximum(load(forward, at + i * WIDE), load(room, (i - a) * LANES))
            top = item(heaps, i * size)
            level = item(levels, min((top >> 32) + (earliest < top & INDEX), last))
            alive = less(both, splat(level, both))
            if alive:
                store(room, LANES * LANES, both)
            while alive:
                lane = lowest_bit(alive)
                alive &= alive - 1
                j = first + lane
                key = item(values, item(room, LANES * LANES + lane)) << 32 | item(positions, j)
                if key < top and j != first_node + i and j < last_column:
                    top = replace_top(heaps, i * size, size, key)

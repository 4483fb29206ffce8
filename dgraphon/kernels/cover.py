"""Balls of D(i,j) = q(i) + q(j) − 2 G[i,j] at many radii at once, and greedy picks among them.

Ball j holds node i at radius r when D(i,j) < limits[r]. uncovered[r] has one bit per node, in
32-bit words. A ball is sent as the ranks of its members among the uncovered nodes: as a list if
that is shorter than their bits. A ball's *key* is its gain << 32 | INDEX − its centre.
"""

from dgraphon.common import Array
from dgraphon.kernels.heap import INDEX, replace_top
from dgraphon.kernels.jit import tight_kernel
from dgraphon.kernels.simd import (
    LANES,
    add,
    convert,
    item,
    less,
    load,
    lowest_bit,
    minimum,
    popcount,
    put,
    smallest,
    splat,
    store,
    subtract_clipped,
    where_less,
)

# Rows whose distances stay in the L1 cache while every radius reads them.
BLOCK = 512


@tight_kernel
def _fill_block(
    strips: Array, base: int, first: int, row: int, norms: Array, wanted: Array, block: Array
) -> None:
    """Put in `block` the clipped distances of the wanted rows, and after them each row's least."""
    columns, like = load(norms, first), load(block, 0)
    cap = convert(splat(-1, like), columns)
    for word in range(min(BLOCK // LANES, len(wanted) - row // LANES)):
        rows = item(wanted, row // LANES + word)
        while rows:
            k = word * LANES + lowest_bit(rows)
            rows &= rows - 1
            common = convert(load(strips, base + (row + k) * LANES), columns)
            both = add(columns, splat(item(norms, row + k), columns))
            distance = convert(minimum(subtract_clipped(both, add(common, common)), cap), like)
            store(block, k * LANES, distance)
            put(block, BLOCK * LANES + k, smallest(distance))


@tight_kernel
def count_gains(
    strips: Array,
    first_column: int,
    norms: Array,
    limits: Array,
    uncovered: Array,
    wanted: Array,
    block: Array,
    gains: Array,
) -> None:
    """Add to gains[strip, radius, lane] the uncovered nodes in each ball."""
    words, like = len(wanted), load(block, 0)
    one = splat(1, like)
    for k in range(len(strips)):
        base, first = k * strips.shape[1] * LANES, first_column + k * LANES
        for row in range(0, words * LANES, BLOCK):
            _fill_block(strips, base, first, row, norms, wanted, block)
            for r in range(len(limits)):
                limit, count = splat(item(limits, r), like), splat(0, like)
                for word in range(min(BLOCK // LANES, words - row // LANES)):
                    hits = item(uncovered, r * words + row // LANES + word)
                    hits &= less(load(block, (BLOCK + word) * LANES), limit)
                    at = word * LANES * LANES
                    if hits == INDEX:
                        for bit in range(LANES):
                            distance = load(block, at + bit * LANES)
                            count = where_less(distance, limit, add(count, one), count)
                        continue
                    while hits:
                        distance = load(block, at + lowest_bit(hits) * LANES)
                        count = where_less(distance, limit, add(count, one), count)
                        hits &= hits - 1
                at = (k * len(limits) + r) * LANES
                total = load(gains, at)
                store(gains, at, add(total, convert(count, total)))


@tight_kernel
def _flush(spare: Array, lanes: int, cursors: Array, at: int, word: int, out: Array) -> None:
    while lanes:
        lane = lowest_bit(lanes)
        lanes &= lanes - 1
        to = item(cursors, at + lane) + word
        put(out, to, item(out, to) | item(spare, lane))


@tight_kernel
def extract_balls(
    strips: Array,
    first_column: int,
    norms: Array,
    limits: Array,
    uncovered: Array,
    wanted: Array,
    block: Array,
    ranks: Array,
    masks: Array,
    cursors: Array,
    spare: Array,
    out: Array,
) -> None:
    """Write the chosen balls to the zeroed `out`, each from cursors[strip, radius, lane].

    masks[strip, radius] marks the lanes to write as lists, and those to write as bits.
    ranks[radius, word] counts the uncovered nodes before that word.
    """
    words, like = len(wanted), load(block, 0)
    empty = splat(0, load(spare, 0))
    for k in range(len(strips)):
        base, first = k * strips.shape[1] * LANES, first_column + k * LANES
        for row in range(0, words * LANES, BLOCK):
            _fill_block(strips, base, first, row, norms, wanted, block)
            for r in range(len(limits)):
                as_lists, as_bits = item(masks[k, r], 0), item(masks[k, r], 1)
                if not as_lists | as_bits:
                    continue
                limit, at = splat(item(limits, r), like), (k * len(limits) + r) * LANES
                bits, current = empty, -1
                for word in range(min(BLOCK // LANES, words - row // LANES)):
                    open_rows = item(uncovered, r * words + row // LANES + word)
                    before = item(ranks, r * words + row // LANES + word)
                    hits = open_rows & less(load(block, (BLOCK + word) * LANES), limit)
                    while hits:
                        bit = lowest_bit(hits)
                        hits &= hits - 1
                        rank = before + popcount(open_rows & ((1 << bit) - 1))
                        distance = load(block, (word * LANES + bit) * LANES)
                        if as_bits:
                            if rank >> 5 != current:
                                if current >= 0:
                                    store(spare, 0, bits)
                                    _flush(spare, as_bits, cursors, at, current, out)
                                bits, current = empty, rank >> 5
                            marked = add(bits, splat(1 << (rank & 31), bits))
                            bits = where_less(distance, limit, marked, bits)
                        holders = less(distance, limit) & as_lists
                        while holders:
                            cursor = at + lowest_bit(holders)
                            holders &= holders - 1
                            put(out, item(cursors, cursor), rank)
                            put(cursors, cursor, item(cursors, cursor) + 1)
                if current >= 0:
                    store(spare, 0, bits)
                    _flush(spare, as_bits, cursors, at, current, out)


@tight_kernel
def _gain(members: Array, start: int, size: int, uncovered: Array) -> int:
    gain = 0
    if size < len(uncovered):
        for at in range(start, start + size):
            rank = item(members, at)
            gain += item(uncovered, rank >> 5) >> (rank & 31) & 1
    else:
        for word in range(size):
            gain += popcount(item(members, start + word) & item(uncovered, word))
    return gain


@tight_kernel
def pick_greedily(
    keys: Array,
    bonuses: Array,
    starts: Array,
    members: Array,
    floor: int,
    uncovered: Array,
    picks: Array,
) -> int:
    """Take the best ball while its key is above `floor`; return how many were taken.

    The balls are in order of their centres. `keys` arrives as a max-heap of gain << 32 | INDEX −
    ball and leaves with every gain current. Gains only fall, so a stale key is an upper bound, and
    only the top needs a recount. `floor` counts balls in the same way. The first ball taken that
    has a bonus also wins that many nodes, and ends the bonus.
    """
    taken, bonus_open = 0, True
    while keys[0] > floor and keys[0] >> 32 > 0:
        ball = INDEX - (keys[0] & INDEX)
        start, size = starts[ball], starts[ball + 1] - starts[ball]
        gain = _gain(members, start, size, uncovered) + bonuses[ball] * bonus_open
        if gain == keys[0] >> 32:
            picks[taken] = ball
            taken, gain = taken + 1, 0
            bonus_open &= bonuses[ball] == 0
            for at in range(size):
                member = item(members, start + at)
                if size < len(uncovered):
                    put(
                        uncovered, member >> 5, item(uncovered, member >> 5) & ~(1 << (member & 31))
                    )
                else:
                    put(uncovered, at, item(uncovered, at) & ~member)
        replace_top(keys, 0, len(keys), gain << 32 | INDEX - ball)
    for k in range(len(keys)):
        ball = INDEX - (keys[k] & INDEX)
        if keys[k] >> 32:
            gain = _gain(members, starts[ball], starts[ball + 1] - starts[ball], uncovered)
            keys[k] = (gain + bonuses[ball] * bonus_open) << 32 | INDEX - ball
    return taken

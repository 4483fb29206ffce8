"""Balls of D at many radii at once, and greedy picks among them.

Ball j holds node i at radius r when D(i,j) < limits[r]. uncovered[r] has one bit per node, in
32-bit words. A ball is sent as the ranks of its members among the uncovered nodes: as a list if
that is shorter than their bits. A ball's *key* is its gain << 32 | INDEX − its centre.
"""

from typing import NamedTuple

from dgraphon.common import Array
from dgraphon.kernels.heap import INDEX, replace_top
from dgraphon.kernels.jit import inner_kernel, tight_kernel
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
    shift_in_less,
    smallest,
    splat,
    store,
    subtract_clipped,
    where_less,
)
from dgraphon.kernels.strips import Strips

# Rows whose distances stay in the L1 cache while every radius reads them.
BLOCK = 512


class OpenBalls(NamedTuple):
    """The balls of the radii that still have uncovered nodes."""

    norms: Array  # [node], padded to whole strips with a value beyond all limits
    limits: Array  # [radius]
    uncovered: Array  # [radius, word]
    wanted: Array  # [word], uncovered at any radius
    block: Array  # [BLOCK × 33], room for distances, of a type that holds every limit


class Extraction(NamedTuple):
    """Which balls to write out, and where."""

    ranks: Array  # [radius, word + 1], the uncovered nodes before that word
    places: Array  # [radius, rank], where that uncovered node's distances lie in the block
    masks: Array  # [strip, radius, 2], the lanes to write as lists, and those to write as bits
    cursors: Array  # [strip, radius, lane], each ball's place in `members`
    members: Array  # zeroed
    spare: Array  # [64], room for two vectors


class SentBalls(NamedTuple):
    """Balls in order of their centres. Ball b is members[starts[b]:starts[b + 1]]."""

    keys: Array  # [ball], a max-heap of gain << 32 | INDEX − ball
    bonuses: Array  # [ball], the left-out isolated nodes that it holds
    starts: Array  # [ball + 1]
    members: Array


@inner_kernel
def _fill_block(strips: Array, base: int, first: int, row: int, balls: OpenBalls) -> None:
    """Put in the block the distances of the wanted rows, and after them each row's least.

    This is `distance.distance` on unsigned vectors, clipped at 0 and at the block's largest value.
    """
    norms, _, _, wanted, block = balls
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
def count_gains(columns: Strips, balls: OpenBalls, gains: Array) -> None:
    """Add to gains[strip, radius, lane] the uncovered nodes in each ball."""
    strips, first_column = columns.counts, columns.first
    _, limits, uncovered, wanted, block = balls
    words, like = len(wanted), load(block, 0)
    one = splat(1, like)
    for k in range(len(strips)):
        base, first = k * strips.shape[1] * LANES, first_column + k * LANES
        for row in range(0, words * LANES, BLOCK):
            _fill_block(strips, base, first, row, balls)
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
def extract_balls(columns: Strips, balls: OpenBalls, extraction: Extraction) -> None:
    """Write out the members of the chosen balls."""
    strips, masks, radii = columns.counts, extraction.masks, len(balls.limits)
    for k in range(len(strips)):
        # Not `any`: a kernel that uses numba's array functions imports SciPy when it loads.
        chosen = 0
        for at in range(2 * k * radii, 2 * (k + 1) * radii):
            chosen |= item(masks, at)
        if not chosen:
            continue
        base, first = k * strips.shape[1] * LANES, columns.first + k * LANES
        for row in range(0, len(balls.wanted) * LANES, BLOCK):
            _fill_block(strips, base, first, row, balls)
            words = row // LANES, min((row + BLOCK) // LANES, len(balls.wanted))
            for r in range(radii):
                choice = k * radii + r
                if item(masks, 2 * choice):
                    _extract_lists(balls, extraction, choice, r, words)
                if item(masks, 2 * choice + 1):
                    _extract_bits(balls, extraction, choice, r, words)


@inner_kernel
def _extract_lists(
    balls: OpenBalls, extraction: Extraction, choice: int, r: int, words: tuple[int, int]
) -> None:
    """Append the block's members to the lists of one strip's balls at radius r."""
    _, limits, uncovered, _, block = balls
    ranks, _, masks, cursors, out, _ = extraction
    limit, chosen = splat(item(limits, r), load(block, 0)), item(masks, 2 * choice)
    for word in range(words[1] - words[0]):
        open_rows = item(uncovered, r * uncovered.shape[1] + words[0] + word)
        hits = open_rows & less(load(block, (BLOCK + word) * LANES), limit)
        while hits:
            bit = lowest_bit(hits)
            hits &= hits - 1
            before = item(ranks, r * ranks.shape[1] + words[0] + word)
            rank = before + popcount(open_rows & ((1 << bit) - 1))
            holders = less(load(block, (word * LANES + bit) * LANES), limit) & chosen
            while holders:
                cursor = choice * LANES + lowest_bit(holders)
                holders &= holders - 1
                put(out, item(cursors, cursor), rank)
                put(cursors, cursor, item(cursors, cursor) + 1)


@inner_kernel
def _extract_bits(
    balls: OpenBalls, extraction: Extraction, choice: int, r: int, words: tuple[int, int]
) -> None:
    """Set the block's members among the bits of one strip's balls at radius r."""
    block, (ranks, places, masks, cursors, out, spare) = balls.block, extraction
    limit = splat(item(balls.limits, r), load(block, 0))
    start, stop = item(ranks[r], words[0]), item(ranks[r], words[1])
    while start < stop:
        end, near = min(stop, (start | 31) + 1), 0
        low, high = item(places[r], start) // LANES, item(places[r], end - 1) // LANES
        for word in range(low // LANES, high // LANES + 1):
            near |= less(load(block, (BLOCK + word) * LANES), limit)
        if not near:
            start = end
            continue
        # A lane may be only 16 bits wide, so a word is gathered in two halves.
        for half in range(2):
            bits, first = splat(0, limit), start + 16 * half
            for rank in range(min(first + 16, end) - 1, first - 1, -1):
                distance = load(block, item(places, r * places.shape[1] + rank))
                bits = shift_in_less(bits, distance, limit)
            store(spare, half * LANES, bits)
        lanes = item(masks, 2 * choice + 1)
        while lanes:
            lane = lowest_bit(lanes)
            lanes &= lanes - 1
            word = item(spare, lane) | item(spare, LANES + lane) << 16
            to = item(cursors, choice * LANES + lane) + (start >> 5)
            put(out, to, item(out, to) | word << (start & 31))
        start = end


@inner_kernel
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
def pick_greedily(sent: SentBalls, floor: int, uncovered: Array, picks: Array) -> int:
    """Put the best ball in picks[ball] while its key is above `floor`; return how many there are.

    uncovered[word] has a bit for each rank. The keys leave with every gain current. Gains only
    fall, so a stale key is an upper bound, and only the top needs a recount. The first ball taken
    that has a bonus also wins that many nodes, and ends the bonus.
    """
    keys, bonuses, starts, members = sent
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

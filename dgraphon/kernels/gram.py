"""Common neighbours of rows of bits, in time that follows the ones of the left rows.

G[i,j] is the sum of y[j,k] over the columns k in which x[i] has a one. So 512 rows of y are turned
on their side, into a line of 512 bits for each column, and row i adds up the lines of its ones.

Dense rows share that work in *teams* of up to six. A column's *pattern* says which of the team
have a one there. The lines are added to one running total, pattern by pattern, in the order of a
Gray code. From one pattern to the next, just one row joins or leaves: it notes the total when it
joins, and takes the difference when it leaves. So a line is added once for the whole team.
"""

import time
from typing import NamedTuple

import numpy as np

from dgraphon.common import Array, aligned, ceil_div, round_up
from dgraphon.kernels.adders import (
    AHEAD,
    CHUNK,
    CHUNK_DIGITS,
    DIGITS,
    WIDTH,
    WORDS,
    add_high_line,
    add_lines,
    subtract_from,
    transpose_lanes,
)
from dgraphon.kernels.jit import inner_kernel, tight_kernel
from dgraphon.kernels.simd import (
    LANES,
    add,
    add_mask,
    convert,
    item,
    load,
    lowest_bit,
    prefetch,
    put,
    splat,
    store,
    transpose_square,
)

# Columns whose lines stay in the L2 cache while the rows of x go by.
PANEL = 4096
# Rows of x that are listed at once, and that share the cost of turning y.
ROWS_AT_ONCE = 2048
_LARGEST_TEAM = 6
# What a pattern and a row cost beside their lines: their instructions, over those of a line.
_PER_PATTERN, _PER_ROW = 55, 60

# After the panel's lines come these. Each set of counters has 16, the last of them zero.
_ZERO = PANEL
_CARRIES = _ZERO + 1
_TOTAL = _CARRIES + PANEL // CHUNK + CHUNK
_NUMBERS = _TOTAL + 16
_TEAM = _NUMBERS + 16
_LINES = _TEAM + 16 * _LARGEST_TEAM
# Room for one pattern's columns. It is no power of two, so that all of them share the cache.
_BUCKET = PANEL + LANES


class _Lists(NamedTuple):
    """For one panel, the lines of each team and pattern, in whole chunks."""

    lines: Array  # by their offsets in words; the line of zeros fills a chunk up
    starts: Array  # [team × step of the Gray code + 1]
    buckets: Array  # [pattern, place], room to sort one team's columns
    ends: Array  # [pattern]
    patterns: Array  # [64], of one word's columns


class _Lines(NamedTuple):
    lines: Array  # [line, lane]
    squares: Array  # [2 × row of y, lane], 512 columns on their way to becoming lines
    carries: Array  # the list of the lines of carries


def count_common(x: Array, y: Array, dtype: str = "uint32") -> Array:
    """Their common ones, [row of x, row of y], for two arrays of bits[row, word]."""
    if len(y) < min(len(x), WIDTH):
        return count_common(y, x, dtype).T
    x, y = np.ascontiguousarray(x), np.ascontiguousarray(y)
    out = aligned((len(x), round_up(len(y), WIDTH)), dtype)
    out[:] = 0
    columns = 64 * x.shape[1]
    carries = (WORDS * np.arange(_CARRIES, _TOTAL + AHEAD)).astype(np.uint16)
    room = _Lines(*(aligned((n, LANES), np.uint16) for n in (_LINES, 2 * WIDTH)), carries)
    for first in range(0, len(x), ROWS_AT_ONCE):
        rows = slice(first, first + ROWS_AT_ONCE)
        density = np.bitwise_count(x[rows][::16]).mean() / 64
        team = min(range(1, _LARGEST_TEAM + 1), key=lambda size: _cost(size, density, columns))
        lists = _room_to_list(len(x[rows]), min(columns, PANEL), team)
        _multiply(x[rows], y.view(np.uint16), team, lists, room, out[rows])
    return out[:, : len(y)]


def lines_per_row(density: float, columns: int) -> float:
    """What a row of x costs against 512 rows of y."""
    return min(_cost(size, density, columns) for size in range(1, _LARGEST_TEAM + 1))


def _cost(team: int, density: float, columns: int) -> float:
    ones = columns * (1 - (1 - density) ** team)
    overhead = _PER_PATTERN * (2**team - 1) + _PER_ROW * team
    return (ones + ceil_div(columns, PANEL) * overhead) / team


def measure_rate() -> float:
    """Lines per second, on one core of this machine."""
    bits = np.random.default_rng(0).integers(0, 2**64, (8 * WIDTH, PANEL // 64), np.uint64)
    seconds = []
    for _ in range(3):
        start = time.perf_counter()
        count_common(bits[:WIDTH], bits)
        seconds.append(time.perf_counter() - start)
    return len(bits) * lines_per_row(0.5, PANEL) / min(seconds)


def _room_to_list(rows: int, columns: int, team: int) -> _Lists:
    patterns, teams = 2**team, ceil_div(rows, team)
    return _Lists(
        np.empty(teams * (columns + patterns * CHUNK) + LANES + AHEAD, np.uint16),
        np.zeros(teams * patterns + 1, np.int64),
        np.empty((patterns, _BUCKET), np.uint16),
        np.empty(patterns, np.int64),
        np.empty(64, np.uint8),
    )


@tight_kernel
def _multiply(x: Array, y: Array, team: int, lists: _Lists, room: _Lines, out: Array) -> None:
    lines, width = room.lines, out.shape[1]
    _clear(lines, _ZERO, _LINES)
    for word in range(0, x.shape[1], PANEL // 64):
        for i in range(0, len(x), team):
            _list_team(x[i : i + team], word, i // team << team, team, lists)
        for j in range(0, len(y), WIDTH):
            _turn(y[j : j + WIDTH], 4 * word, room)
            for i in range(0, len(x), team):
                rows = min(team, len(x) - i)
                for at in range(0, rows * WIDTH, LANES):
                    prefetch(out, (i + at // WIDTH) * width + j + at % WIDTH)
                _count_team(lists, i // team << team, team, room)
                for row in range(rows):
                    digits = (_TEAM + 16 * row) * LANES
                    transpose_lanes(lines, digits, LANES, lines, _NUMBERS * LANES)
                    for b in range(16):
                        to = (i + row) * width + j + b * LANES
                        counts, earlier = load(lines, (_NUMBERS + b) * LANES), load(out, to)
                        store(out, to, add(earlier, convert(counts, earlier)))


@inner_kernel
def _count_team(lists: _Lists, first: int, team: int, room: _Lines) -> None:
    """Fill the counters of one team's rows. Its lists are those from number `first`."""
    lines = room.lines
    _clear(lines, _TOTAL, _TOTAL + DIGITS)
    _clear(lines, _TEAM, _TEAM + 16 * team)
    for step in range(1, 1 << team):
        start, stop = item(lists.starts, first + step), item(lists.starts, first + step + 1)
        if stop > start:
            chunks = (stop - start) // CHUNK
            add_lines(lines, lists.lines[start:stop], chunks, _TOTAL, _CARRIES)
            high = (chunks + CHUNK - 1) // CHUNK
            _clear(lines, _CARRIES + chunks, _CARRIES + high * CHUNK)
            add_lines(lines, room.carries, high, _TOTAL + CHUNK_DIGITS, _CARRIES)
            for line in range(_CARRIES, _CARRIES + high):
                add_high_line(lines, line, _TOTAL)
        # Twice over, this adds the total on leaving and takes off that on joining.
        subtract_from(lines, _TEAM + 16 * min(lowest_bit(step + 1), team - 1), _TOTAL)


@inner_kernel
def _clear(lines: Array, first: int, last: int) -> None:
    for line in range(first, last):
        store(lines, line * LANES, splat(0, load(lines, 0)))


@inner_kernel
def _list_team(x: Array, first_word: int, first: int, team: int, lists: _Lists) -> None:
    """Sort the panel's columns by their pattern in these rows, into the lists from `first`."""
    listed, starts, buckets, ends, patterns = lists
    for pattern in range(1 << team):
        put(ends, pattern, pattern * _BUCKET)
    words = x.shape[1]
    for word in range(min(PANEL // 64, words - first_word)):
        low = high = splat(0, load(patterns, 0))
        anyone = 0
        for row in range(len(x) - 1, -1, -1):
            at = row * words + first_word + word
            prefetch(x, at + team * words)
            bits = item(x, at)
            low, high = add_mask(add(low, low), bits), add_mask(add(high, high), bits >> 32)
            anyone |= bits
        store(patterns, 0, low)
        store(patterns, LANES, high)
        while anyone:
            bit = lowest_bit(anyone)
            anyone &= anyone - 1
            pattern = item(patterns, bit)
            end = item(ends, pattern)
            put(buckets, end, WORDS * (64 * word + bit))
            put(ends, pattern, end + 1)
    to = item(starts, first)
    for step in range(1 << team):
        pattern = step ^ step >> 1
        size = item(ends, pattern) - pattern * _BUCKET
        for at in range(0, size, LANES):
            store(listed, to + at, load(buckets, pattern * _BUCKET + at))
        store(listed, to + size, splat(WORDS * _ZERO, load(listed, 0)))
        to += size + -size % CHUNK
        put(starts, first + step + 1, to)


@inner_kernel
def _turn(y: Array, first: int, room: _Lines) -> None:
    """Make a panel's lines from y[row, lane of 16 columns], starting at lane `first`."""
    lines, squares, _ = room
    size = y.shape[1]
    for start in range(first, min(first + PANEL // 16, size), LANES):
        for row in range(len(y)):
            if start + LANES <= size:
                prefetch(y, (row + 16) * size + start)
                store(squares, row * LANES, load(y, row * size + start))
            else:
                for lane in range(size - start):
                    put(squares, row * LANES + lane, item(y, row * size + start + lane))
        for at in range(0, WIDTH * LANES, LANES * LANES):
            transpose_square(squares, at, LANES, squares, WIDTH * LANES + at)
        for lane in range(LANES):
            to = 16 * (start - first + lane) * LANES
            transpose_lanes(squares, (WIDTH + lane) * LANES, LANES * LANES, lines, to)

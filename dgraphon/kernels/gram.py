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
PANEL = 6144
# Rows of x that are listed at once, and that share the cost of turning y.
ROWS_AT_ONCE = 2048
_SIZES = np.arange(1, 7)  # of teams
_SORTED_WORDS, _TRIED_TEAMS = 4, 16
# What a pattern and a row cost beside their lines: their instructions, over those of a line.
_PER_PATTERN, _PER_ROW = 55, 60

# After the panel's lines come these. Each set of counters has 16, the last of them zero.
_ZERO = PANEL
_CARRIES = _ZERO + 1
_TOTAL = _CARRIES + PANEL // CHUNK + CHUNK
_NUMBERS = _TOTAL + 16
_TEAM = _NUMBERS + 16
_LINES = _TEAM + 16 * len(_SIZES)
# Room for one pattern's columns. It is no power of two, so that all of them share the cache.
_BUCKET = PANEL + LANES


class _Teams(NamedTuple):
    bits: Array  # all of x
    rows: Array  # those to multiply now, team after team
    size: int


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
    room = _Lines(
        lines=aligned((_LINES, LANES), np.uint16),
        squares=aligned((2 * WIDTH, LANES), np.uint16),
        carries=(WORDS * np.arange(_CARRIES, _TOTAL + AHEAD)).astype(np.uint16),
    )
    for first in range(0, len(x), ROWS_AT_ONCE):
        teams = _teams(x, first)
        lists = _room_to_list(teams, min(64 * x.shape[1], PANEL))
        _multiply(teams, y.view(np.uint16), lists, room, out)
    return out[:, : len(y)]


def _teams(x: Array, first: int) -> _Teams:
    """Rows that begin alike tend to be alike, and a team of those has fewer lines to add."""
    rows = first + np.lexsort(x[first : first + ROWS_AT_ONCE, :_SORTED_WORDS].T)
    tried = np.arange(0, len(rows), ceil_div(len(rows), _TRIED_TEAMS))[:, None] + _SIZES - 1
    unions = np.bitwise_or.accumulate(x[rows[tried % len(rows)]], axis=1)
    costs = _costs(np.bitwise_count(unions).mean(axis=(0, 2)) / 64, 64 * x.shape[1])
    return _Teams(x, rows, int(_SIZES[costs.argmin()]))


def _costs(shares: Array, columns: int) -> Array:
    """Lines per row for each size of team, given the share of columns in which it has a one."""
    overhead = _PER_PATTERN * (2**_SIZES - 1) + _PER_ROW * _SIZES
    return np.asarray((shares * columns + ceil_div(columns, PANEL) * overhead) / _SIZES)


def lines_per_row(density: float, columns: int) -> float:
    """What a row of x costs against 512 rows of y, if the rows of x are unlike each other."""
    return float(_costs(1 - (1 - density) ** _SIZES, columns).min())


def measure_rate() -> float:
    """Lines per second, on one core of this machine."""
    bits = np.random.default_rng(0).integers(0, 2**64, (8 * WIDTH, PANEL // 64), np.uint64)
    seconds = []
    for _ in range(3):
        start = time.perf_counter()
        count_common(bits[:WIDTH], bits)
        seconds.append(time.perf_counter() - start)
    return len(bits) * lines_per_row(0.5, PANEL) / min(seconds)


def _room_to_list(teams: _Teams, columns: int) -> _Lists:
    patterns, count = 2**teams.size, ceil_div(len(teams.rows), teams.size)
    return _Lists(
        np.empty(count * (columns + patterns * CHUNK) + LANES + AHEAD, np.uint16),
        np.zeros(count * patterns + 1, np.int64),
        np.empty((patterns, _BUCKET), np.uint16),
        np.empty(patterns, np.int64),
        np.empty(64, np.uint8),
    )


@tight_kernel
def _multiply(teams: _Teams, y: Array, lists: _Lists, room: _Lines, out: Array) -> None:
    (x, rows, size), lines, width = teams, room.lines, out.shape[1]
    _clear(lines, _ZERO, _LINES)
    for word in range(0, x.shape[1], PANEL // 64):
        for start in range(0, len(rows), size):
            _list_team(teams, start, word, lists)
        for j in range(0, len(y), WIDTH):
            _turn(y[j : j + WIDTH], 4 * word, room)
            for start in range(0, len(rows), size):
                members = min(size, len(rows) - start)
                for at in range(0, members * WIDTH, LANES):
                    prefetch(out, item(rows, start + at // WIDTH) * width + j + at % WIDTH)
                _count_team(lists, start // size << size, size, room)
                for member in range(members):
                    digits = (_TEAM + 16 * member) * LANES
                    transpose_lanes(lines, digits, LANES, lines, _NUMBERS * LANES)
                    to = item(rows, start + member) * width + j
                    for at in range(0, WIDTH, LANES):
                        counts, earlier = load(lines, _NUMBERS * LANES + at), load(out, to + at)
                        store(out, to + at, add(earlier, convert(counts, earlier)))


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
def _list_team(teams: _Teams, start: int, first_word: int, lists: _Lists) -> None:
    """Sort a panel's columns by their pattern in the team that begins at `start`."""
    (x, rows, team), (listed, starts, buckets, ends, patterns) = teams, lists
    first, last = start // team << team, len(rows) - 1
    for pattern in range(1 << team):
        put(ends, pattern, pattern * _BUCKET)
    words = x.shape[1]
    for word in range(min(PANEL // 64, words - first_word)):
        low = high = splat(0, load(patterns, 0))
        anyone = 0
        for member in range(min(start + team - 1, last), start - 1, -1):
            prefetch(x, item(rows, min(member + team, last)) * words + first_word + word)
            bits = item(x, item(rows, member) * words + first_word + word)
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

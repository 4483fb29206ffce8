"""What the first rows of a table show about its columns."""

from __future__ import annotations

import re
from collections import Counter

from dgraphon.readers import words
from dgraphon.readers.arrow import number
from dgraphon.readers.words import Cells

Pair = tuple[int, int]
SAMPLE_ROWS = 5000
ENOUGH_ROWS = 20
# With this many loops expected by chance, one table in 400 has none.
TELLING_LOOPS = 6
CLOCK = re.compile(r"\d{1,4}([-/.])(\d\d?|[A-Za-z]{3})\1\d{2,4}([ T].*)?|\d\d?:\d\d:\d\d.*")


def is_numeric(cells: Cells, share: float = 0.6) -> bool:
    filled = [cell for cell in cells[:: len(cells) // 200 + 1] if cell]
    return bool(filled) and sum(number(cell) is not None for cell in filled) >= share * len(filled)


class Sample:
    """Cells as text, column by column. Columns are numbered from 0."""

    def __init__(self, header: Cells | None, columns: list[Cells]) -> None:
        self.header, self.columns = header, columns
        self.rows = len(columns[0]) if columns else 0
        self.values = [set(cells) - {""} for cells in columns]
        self.filled = [k for k, values in enumerate(self.values) if values]

    def describe(self, k: int) -> str:
        return f"column {k + 1}" + (f" ({self.header[k]})" if self.header else "")

    def is_numeric(self, k: int) -> bool:
        return is_numeric(self.columns[k])

    def all_match(self, k: int, pattern: str | re.Pattern[str]) -> bool:
        return bool(self.values[k]) and all(re.fullmatch(pattern, x) for x in self.values[k])

    def is_aside(self, k: int) -> bool:
        """Whether a column is plainly a time or a row number."""
        name = self.header and self.header[k]
        named = isinstance(name, str) and (words.is_time(name) or words.is_counter(name))
        return named or self.all_match(k, CLOCK)

    def numbers(self, k: int) -> list[float]:
        return [number(cell) or 0.0 for cell in self.columns[k]]

    def ascends(self, k: int) -> bool:
        values = self.numbers(k)
        return values[0] < values[-1] and values == sorted(values)

    def range_overlap(self, pair: Pair) -> float:
        """The share of their joint range that two columns of numbers both span."""
        lows, highs = zip(*((min(x), max(x)) for x in map(self.numbers, pair)), strict=True)
        return max(min(highs) - max(lows), 0) / (max(highs) - min(lows) or 1)

    def likeness(self, pair: Pair) -> float:
        """Two endpoint columns draw on one set of nodes, and are seldom equal in a row."""
        a, b = (self.values[k] for k in pair)
        if self.loops(pair) > self.rows / 2 or len(a | b) < 3:
            return 0.0
        return len(a & b) / len(a | b)

    def loops(self, pair: Pair) -> int:
        return sum(map(str.__eq__, self.columns[pair[0]], self.columns[pair[1]]))

    def avoids_loops(self, pair: Pair) -> bool:
        """Whether two columns are never equal, though chance would often make them so."""
        a, b = (Counter(self.columns[k]) for k in pair)
        return sum(a[x] * b[x] for x in a) > TELLING_LOOPS * self.rows and not self.loops(pair)

"""The first rows of a table: what its columns hold, and how a refusal shows them."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from dgraphon.common import Array
from dgraphon.errors import InputError
from dgraphon.readers.arrow import from_texts, number, parsed

Cells = list[str]
Pair = tuple[int, int]
PREVIEW_ROWS = 5000
SHOWN_ROWS, SHOWN_COLUMNS, SHOWN_CHARACTERS = 3, 8, 22
MISSING = re.compile(r"(?i)|#?N/?A|nan|null|none|\\N|[-?.]")
NO_EDGES = "The table has no edges: it is empty, or has only a header."


def is_numeric(cells: Cells, share: float = 0.6) -> bool:
    filled = [cell for cell in cells[:: len(cells) // 200 + 1] if not MISSING.fullmatch(cell)]
    return bool(filled) and sum(number(cell) is not None for cell in filled) >= share * len(filled)


def is_numbered(names: Iterable[object]) -> bool:
    """From 0 or 1, perhaps as V1, V2 and so on."""
    numbers = [re.sub(r"^[VX]", "", str(name)) for name in names]
    return any(numbers == [str(k + start) for k in range(len(numbers))] for start in (0, 1))


def likeness(a: Iterable[str], b: Iterable[str]) -> float:
    """The share of their values that two columns have in common."""
    a, b = set(a), set(b)
    return len(a & b) / max(len(a | b), 3)


def as_cells(values: Iterable[Any]) -> Cells:
    """Typed values as a CSV file would hold them."""
    whole = (int(x) if isinstance(x, float) and x.is_integer() else x for x in values)
    return ["" if value is None else str(value) for value in whole]


class Preview:
    """Cells as text, column by column. Columns are numbered from 0, and shown from 1."""

    def __init__(self, header: Cells | None, columns: list[Cells]) -> None:
        self.header, self.columns = header, columns
        self.names = header or [""] * len(columns)
        self.rows = len(columns[0]) if columns else 0
        self.values = [set(cells) - {""} for cells in columns]

    def require_edges(self) -> None:
        if not self.rows:
            raise InputError(NO_EDGES)
        if len(self.columns) < 2:
            raise InputError("The table has one column, but an edge needs two endpoints.")

    def describe(self, k: int) -> str:
        return f"column {k + 1}" + (f" ({self.names[k]})" if self.names[k] else "")

    def is_numeric(self, k: int) -> bool:
        return is_numeric(self.columns[k])

    def all_match(self, k: int, pattern: str) -> bool:
        return bool(self.values[k]) and all(map(re.compile(pattern).fullmatch, self.values[k]))

    def share(self, k: int, pattern: str) -> float:
        return sum(map(bool, map(re.compile(pattern).fullmatch, self.columns[k]))) / self.rows

    def is_key(self, k: int) -> bool:
        """Whether each row has a value of its own."""
        return len(self.values[k]) == self.rows

    def numbers(self, k: int) -> Array:
        return np.nan_to_num(parsed(from_texts(self.columns[k])))

    def ascends(self, k: int) -> bool:
        return bool((np.diff(self.numbers(k)) >= 0).all())

    def is_ordered(self, pair: Pair) -> bool:
        """Whether the lower number of a row always comes first, or always last."""
        first, second = map(self.numbers, pair)
        return bool((first <= second).all() or (first >= second).all())

    def likeness(self, pair: Pair) -> float:
        return likeness(*(self.values[k] for k in pair))

    def loops(self, pair: Pair) -> int:
        return sum(map(str.__eq__, *(self.columns[k] for k in pair)))

    def position(self, given: str | int) -> int:
        """A number is a position: columns named 0, 1, 2 would make "1,2" mean two things."""
        names, width = self.header or [], len(self.columns)
        if str(given).isdecimal() and 1 <= int(given) <= width:
            return int(given) - 1
        found = [k for k, name in enumerate(names) if name == given] or [
            k for k, name in enumerate(names) if name.lower() == str(given).lower()
        ]
        if len(found) == 1 and str(given) != "0":
            return found[0]
        known = f"the names {', '.join(names[:20])} or " if names else ""
        raise InputError(
            f"--columns asks for {given!r}, which is not one column of the table. "
            f"Use {known}positions from 1 to {width}."
        )

    def refusal(self, problem: str, readings: Mapping[str, str]) -> InputError:
        """The first rows under their column numbers, then the option for each likely reading."""
        shown = [
            [str(k + 1), *([self.names[k]] if self.header else []), *cells[:SHOWN_ROWS]]
            for k, cells in enumerate(self.columns[:SHOWN_COLUMNS])
        ]
        shown = [[repr(cell[:SHOWN_CHARACTERS])[1:-1] for cell in cells] for cells in shown]
        padded = ([cell.ljust(max(map(len, cells))) for cell in cells] for cells in shown)
        more = "  ..." * (len(self.columns) > SHOWN_COLUMNS)
        rows = [f"    {'  '.join(row)}{more}".rstrip() for row in zip(*padded, strict=True)]
        width = max(map(len, readings))
        options = [f"    {option:{width}}  if {case}" for option, case in readings.items()]
        return InputError("\n".join([f"{problem} The table starts:", *rows, "Give:", *options]))

    def endpoints(self, *pairs: Pair) -> dict[str, str]:
        """The readings in which each of these pairs of columns holds the endpoints."""
        return {
            option(u, v): f"{self.describe(u)} and {self.describe(v)} are the endpoints"
            for u, v in pairs
        }

    def likely_readings(self) -> dict[str, str]:
        """First the two columns that share most values, unless they are copies of each other."""
        width = len(self.columns)
        pairs = itertools.combinations(range(min(width, SHOWN_COLUMNS)), 2)
        best = max(pairs, key=lambda pair: self.likeness(pair) * (2 * self.loops(pair) < self.rows))
        readings = self.endpoints(best, *itertools.combinations(range(min(width, 3)), 2))
        if width > 2 and all(map(self.is_numeric, range(1, width))):
            readings["--bipartite --columns 1,2"] = "the first two columns are two kinds of node"
            readings["--bipartite --format matrix"] = "rows and columns are two kinds of node"
        return readings

    def sides(self, u: int, v: int) -> dict[str, str]:
        return {
            f"--bipartite {option(u, v)}": "they are two kinds of node, numbered apart",
            option(u, v): "an id is the same node in both",
        }

    def weights(self, u: int, v: int, columns: Iterable[int]) -> dict[str, str]:
        readings = {option(u, v, k): f"{self.describe(k)} is the weight" for k in columns}
        return readings | {f"{option(u, v)},none": "every row counts alike"}


def option(*columns: int) -> str:
    return "--columns " + ",".join(str(k + 1) for k in columns)

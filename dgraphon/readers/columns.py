"""Choosing the endpoint and weight columns of a table from its header and first rows."""

from __future__ import annotations

import itertools
import re
from collections import Counter
from dataclasses import dataclass

from dgraphon.errors import InputError
from dgraphon.readers import words
from dgraphon.readers.arrow import number
from dgraphon.readers.ingest import Ingest
from dgraphon.readers.words import Cells

SAMPLE_ROWS = 5000
ENOUGH_ROWS = 20
SEARCHED_COLUMNS = 6
CLOCK = re.compile(r"\d{1,4}([-/.])(\d\d?|[A-Za-z]{3})\1\d{2,4}([ T].*)?|\d\d?:\d\d:\d\d.*")
FRACTION = re.compile(r"-?\d*[.,]\d*[1-9]\d*")


@dataclass(frozen=True)
class Columns:
    """Positions from 0. With a ``doubt``, the third column may not be a weight at all."""

    used: tuple[int, ...]
    doubt: str = ""


def is_numeric(cells: Cells, share: float = 0.6) -> bool:
    filled = [cell for cell in cells[:: len(cells) // 200 + 1] if cell]
    return bool(filled) and sum(number(cell) is not None for cell in filled) >= share * len(filled)


def choose_columns(ingest: Ingest, header: Cells | None, sample: list[Cells]) -> Columns:
    """``sample`` holds the first rows as text, column by column."""
    table = _Table(header, sample)
    given = ingest.options.column_list
    if given:
        u, v = map(table.position, given[:2])
        if u == v:
            raise InputError(f"--columns names {table.describe(u)} for both endpoints.")
    else:
        u, v = (header and words.endpoint_pair(header, short=True)) or table.guess_endpoints()
        table.refuse_other_notation(u, v)
    table.refuse_mixed_spelling(u, v)
    if len(given) == 3:
        unweighted = str(given[2]).lower() == "none"
        columns = Columns((u, v) if unweighted else (u, v, table.position(given[2])))
    else:
        columns = table.guess_weight(u, v, bool(given), ingest.rule.threshold is not None)
    if len(sample) > 2:
        weighted = len(columns.used) == 3 and not columns.doubt
        weight = f"the weight is {table.describe(columns.used[2])}" if weighted else "no weights"
        ingest.notes.append(f"Endpoints are {table.describe(u)} and {table.describe(v)}; {weight}.")
    return columns


class _Table:
    def __init__(self, header: Cells | None, sample: list[Cells]) -> None:
        self.header, self.sample = header, sample
        self.filled = [k for k, cells in enumerate(sample) if any(cells)]
        self.values = [set(cells) - {""} for cells in sample]
        self.rows = len(sample[0]) if sample else 0
        if not self.rows:
            raise InputError("The table has no edges: it is empty, or has only a header.")
        if len(sample) < 2:
            raise InputError("The table has one column, but an edge needs two endpoints.")

    def describe(self, k: int) -> str:
        return f"column {k + 1}" + (f" ({self.header[k]})" if self.header else "")

    def position(self, given: str | int) -> int:
        names = self.header or []
        by_name = [k for k, name in enumerate(names) if name == given] or [
            k for k, name in enumerate(names) if name.lower() == str(given).lower()
        ]
        # Columns that are merely numbered from 0 would make "1,2" mean two things.
        if str(given).isdecimal() and 1 <= int(given) <= len(self.sample):
            return int(given) - 1
        if len(by_name) == 1 and str(given) != "0":
            return by_name[0]
        known = f"the names {', '.join(names[:20])} or " if names else ""
        raise InputError(
            f"--columns asks for {given!r}, which is not one column of the table. "
            f"Use {known}positions from 1 to {len(self.sample)}."
        )

    def likeness(self, pair: tuple[int, int]) -> float:
        """Two endpoint columns draw on one set of nodes, and are seldom equal in a row."""
        a, b = (self.values[k] for k in pair)
        if self.equal_rows(pair) > self.rows / 2 or len(a | b) < 3:
            return 0.0
        return len(a & b) / len(a | b)

    def equal_rows(self, pair: tuple[int, int]) -> int:
        return sum(map(str.__eq__, self.sample[pair[0]], self.sample[pair[1]]))

    def avoids_loops(self, pair: tuple[int, int]) -> bool:
        """Whether two columns are never equal, though chance would often make them so."""
        a, b = (Counter(self.sample[k]) for k in pair)
        return sum(a[x] * b[x] for x in a) > 4 * self.rows and not self.equal_rows(pair)

    def ascends(self, k: int) -> bool:
        values = [number(cell) or 0.0 for cell in self.sample[k]]
        return values[0] < values[-1] and values == sorted(values)

    def is_aside(self, k: int) -> bool:
        """Whether a column is plainly a time or a row number."""
        if self.header and (words.is_time(self.header[k]) or words.is_counter(self.header[k])):
            return True
        return all(CLOCK.fullmatch(cell) for cell in self.sample[k][:ENOUGH_ROWS])

    def guess_endpoints(self) -> tuple[int, int]:
        if len(self.filled) <= 2:
            u, v = self.filled if len(self.filled) == 2 else (0, 1)
            return u, v
        free = [k for k in self.filled if not self.is_aside(k)]
        free = [k for k in free if not (self.header and words.is_weight(self.header[k]))]
        first, *others = itertools.combinations(
            (free if len(free) >= 2 else self.filled)[:SEARCHED_COLUMNS], 2
        )
        if not others:
            return first
        rival = max(others, key=lambda pair: (round(self.likeness(pair), 1), -sum(pair)))
        ours, theirs = self.likeness(first), self.likeness(rival)
        lead = self.values[first[0]]
        apart = len(lead & self.values[first[1]]) < 0.05 * len(lead)
        many = self.rows >= ENOUGH_ROWS
        if self.avoids_loops(first) or not self._plausible(rival):
            doubtful = False
        elif apart:
            if many and theirs >= 0.5 and first[0] not in rival and self.avoids_loops(rival):
                return rival
            doubtful = theirs > 2 * ours and not self._is_small_star(first)
        else:
            doubtful = many and theirs >= 0.3 and (theirs > ours + 0.2 or self.avoids_loops(rival))
        if doubtful or self._leads_with_measure(first):
            cells = ", ".join(column[0] for column in self.sample[:SEARCHED_COLUMNS])
            raise InputError(
                f"It is unclear which columns are the endpoints (the first row is {cells}): the "
                "first two may include a time, a row number or a label. Give --columns, such as "
                f"--columns {first[0] + 1},{first[1] + 1} or "
                f"--columns {rival[0] + 1},{rival[1] + 1}."
            )
        return first

    def _plausible(self, pair: tuple[int, int]) -> bool:
        """A few levels shared with a column of many ids are ratings, not nodes."""
        few, many = sorted(len(self.values[k]) for k in pair)
        return few > 10 or 3 * few >= many

    def _is_small_star(self, pair: tuple[int, int]) -> bool:
        hub = self.values[pair[0]]
        return len(hub) == 1 and len(min(hub)) <= max(map(len, self.values[pair[1]]))

    def _leads_with_measure(self, pair: tuple[int, int]) -> bool:
        """Fractions, or Unix times beside ids of another kind."""
        a, b = (self.values[k] for k in pair)
        stamps = [all(re.fullmatch(r"1\d{9}(\d{3}){0,3}", x) for x in side) for side in (a, b)]
        fractions = [any(FRACTION.fullmatch(x) for x in side) for side in (a, b)]
        numeric = is_numeric(self.sample[pair[0]], 1)
        return stamps == [True, False] or (fractions == [True, False] and numeric)

    def refuse_other_notation(self, u: int, v: int) -> None:
        a, b = self.values[u], self.values[v]
        bracketed = a and all(re.fullmatch(r"[(\[{<][^)\]}>]*", cell) for cell in a)
        if bracketed or (b and b <= {"-", "--", "->", "<->", "=>", "pp", "pd"}):
            raise InputError(
                f"The first row gives the endpoints {self.sample[u][0]!r} and "
                f"{self.sample[v][0]!r}, which do not look like node ids. Save one pair of plain "
                "ids a row, or give --columns or --delimiter."
            )

    def refuse_mixed_spelling(self, u: int, v: int) -> None:
        """pandas writes a column of integers as 7.0 once it has held a gap."""
        for plain, pointed in ((u, v), (v, u)):
            cells = self.values[pointed]
            if all(re.fullmatch(r"-?\d+\.0+", cell) for cell in cells):
                for cell in sorted(cells):
                    if (whole := cell.partition(".")[0]) in self.values[plain]:
                        raise InputError(
                            f"One id is {whole} in {self.describe(plain)} and {cell} in "
                            f"{self.describe(pointed)}. Ids are names, so these would be two "
                            "nodes: save both columns alike, or choose other --columns."
                        )

    def guess_weight(self, u: int, v: int, given: bool, needed: bool) -> Columns:
        spare = [k for k in self.filled if k not in (u, v) and not self.is_aside(k)]
        numeric = [k for k in spare if is_numeric(self.sample[k])]
        if self.header:
            names = self.header
            named = [k for k in spare if "weight" in words.words(names[k])]
            candidates = named or [k for k in numeric if words.is_weight(names[k])]
            sure = len(candidates) == 1
            if not candidates:
                candidates = [k for k in numeric if not words.is_column_name(names[k])]
                # A header that only numbers the columns says no more than none at all.
                sure = [re.sub(r"^[A-Z]?\d+$", "", names[k]) for k in candidates] == [""]
        else:
            candidates = [k for k in numeric if k == max(u, v) + 1 and (needed or not given)]
            sure = not any(self._is_clock(k) for k in candidates)
        if needed and len(candidates) != 1:
            raise InputError(
                "--threshold needs one column of weights, and the table has no clear one. "
                f"Give it third in --columns, such as --columns {u + 1},{v + 1},WEIGHT."
            )
        if not candidates:
            return Columns((u, v))
        k = candidates[0]
        doubt = (
            f"it is unclear whether {self.describe(k)} holds weights. Give --columns "
            f"{u + 1},{v + 1},{k + 1} if it does, or --columns {u + 1},{v + 1},none."
        )
        return Columns((u, v, k), "" if sure or needed else doubt)

    def _is_clock(self, k: int) -> bool:
        whole = all(cell.isdecimal() for cell in self.values[k])
        return whole and self.rows >= ENOUGH_ROWS and len(self.values[k]) > 2 and self.ascends(k)

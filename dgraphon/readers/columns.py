"""Choosing the endpoint and weight columns of a table from its header and first rows."""

from __future__ import annotations

import itertools
import re
from dataclasses import dataclass
from decimal import Decimal

from dgraphon.errors import InputError
from dgraphon.readers import words
from dgraphon.readers.ingest import Ingest
from dgraphon.readers.sample import CLOCK, ENOUGH_ROWS, Pair, Sample
from dgraphon.readers.words import Cells

SEARCHED_COLUMNS = 6
UNIX_TIME = r"1\d{9}(\d{3}){0,3}"
MOMENT = rf"{CLOCK.pattern}|(19|20)\d\d|{UNIX_TIME}"
FRACTION = re.compile(r"-?\d*[.,]\d*[1-9]\d*")
NO_EDGES = "The table has no edges: it is empty, or has only a header."


@dataclass(frozen=True)
class Columns:
    """Positions from 0. With a ``doubt``, the third column may not be a weight at all."""

    used: tuple[int, ...]
    doubt: str = ""


def choose_columns(ingest: Ingest, header: Cells | None, cells: list[Cells]) -> Columns:
    """``cells`` holds the first rows as text, column by column."""
    sample, given = Sample(header, cells), ingest.options.column_list
    if not sample.rows:
        raise InputError(NO_EDGES)
    if len(cells) < 2:
        raise InputError("The table has one column, but an edge needs two endpoints.")
    if given:
        u, v = (_position(sample, name) for name in given[:2])
        if u == v:
            raise InputError(f"--columns names {sample.describe(u)} for both endpoints.")
    else:
        u, v = _named_endpoints(sample) or _guess_endpoints(sample)
        _refuse_other_notation(sample, u, v)
        _refuse_two_modes(sample, u, v)
    _refuse_mixed_spelling(sample, u, v)
    if len(given) == 3:
        unweighted = str(given[2]).lower() == "none"
        columns = Columns((u, v) if unweighted else (u, v, _position(sample, given[2])))
    else:
        columns = _guess_weight(sample, u, v, bool(given), ingest.rule.threshold is not None)
    if len(cells) > 2:
        weighted = len(columns.used) == 3 and not columns.doubt
        weight = f"the weight is {sample.describe(columns.used[2])}" if weighted else "no weights"
        ends = " and ".join(map(sample.describe, (u, v)))
        ingest.notes.append(f"The endpoints are {ends}; {weight}.")
    return columns


def _position(sample: Sample, given: str | int) -> int:
    """A number is always a position: columns named 0, 1, 2 would make "1,2" mean two things."""
    names, width = sample.header or [], len(sample.columns)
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


def _named_endpoints(sample: Sample) -> Pair | None:
    """By the header, unless a later "from" and "to" bound a period."""
    pair = words.endpoint_pair(sample.header or [], short=True)
    dated = pair and min(pair) >= 2 and all(sample.all_match(k, MOMENT) for k in pair)
    return None if dated and not any(map(sample.is_aside, (0, 1))) else pair


def _guess_endpoints(sample: Sample) -> Pair:
    """The first two columns that could be ids, unless a later pair has a claim."""
    header = sample.header
    free = [k for k in sample.filled if not sample.is_aside(k)]
    free = [k for k in free if not (header and words.is_weight(header[k]))]
    possible = next(ks for ks in (free, sample.filled, [0, 1]) if len(ks) >= 2)
    first, *others = itertools.combinations(possible[:SEARCHED_COLUMNS], 2)
    if not others or sample.avoids_loops(first):
        return first
    after = possible[1], possible[2]
    rival = max(others, key=lambda pair: (round(sample.likeness(pair), 1), pair == after))
    lead, second = (sample.values[k] for k in first)
    apart = len(lead & second) < 0.05 * len(lead)
    ours, theirs = sample.likeness(first), sample.likeness(rival)
    if apart and theirs >= 0.5 and rival == after and sample.avoids_loops(rival):
        return rival
    few, many = sorted(len(sample.values[k]) for k in rival)
    # A few levels shared with a column of many ids are ratings, not nodes.
    contested = (few > 10 or 3 * few >= many) and theirs > ours + 0.2
    small_star = len(lead) == 1 and len(min(lead)) <= max(map(len, second))
    contested = contested and (sample.rows >= ENOUGH_ROWS or apart) and not small_star
    if contested or _is_log(sample, first, after):
        u, v = rival if contested else after
        cells = ", ".join(column[0] for column in sample.columns[:SEARCHED_COLUMNS])
        raise InputError(
            f"It is unclear which columns are the endpoints (the first row is {cells}): the "
            "first two may include a time, a row number or a label. Give --columns, such as "
            f"--columns {u + 1},{v + 1} or --columns {first[0] + 1},{first[1] + 1}."
        )
    return first


def _is_log(sample: Sample, first: Pair, after: Pair) -> bool:
    """Whether the first column may be a time, with the endpoints ``after`` it."""
    if not sample.is_numeric(first[0]):
        return False
    stamps = [sample.all_match(k, UNIX_TIME) for k in first]
    fractions = [any(map(FRACTION.fullmatch, sample.values[k])) for k in first]
    numeric = [sample.is_numeric(k) for k in after]
    if [True, False] in (stamps, fractions) or not any(numeric):
        return True
    if sample.avoids_loops(after) and sample.likeness(after) > 0.5:
        return True
    if not (all(numeric) and sample.all_match(after[1], r"\d+") and sample.ascends(first[0])):
        return False
    if sample.rows < ENOUGH_ROWS:
        ticks = len(sample.values[first[0]]) == sample.rows > 3
        return ticks and sample.likeness(after) > max(sample.likeness(first), 0.5)
    fewer_loops = sample.loops(after) <= sample.loops(first) + sample.rows // 50
    return sample.range_overlap(after) > 0.8 and fewer_loops


def _refuse_other_notation(sample: Sample, u: int, v: int) -> None:
    weights = sample.header and any(words.words(sample.header[k]) == ["weight"] for k in (u, v))
    if (
        weights
        or sample.all_match(u, r"[(\[{<][^)\]}>]*")
        or sample.all_match(v, r"<?[-=]+>?|pp|pd")
    ):
        raise InputError(
            f"The first row gives the endpoints {sample.columns[u][0]!r} and "
            f"{sample.columns[v][0]!r}, which do not look like node ids. Save one pair of plain "
            "ids a row, or give --columns or --delimiter."
        )


def _refuse_two_modes(sample: Sample, u: int, v: int) -> None:
    names, shared = sample.header, sample.values[u] & sample.values[v]
    if names and shared and words.are_two_modes(names[u], names[v]):
        raise InputError(
            f"The id {min(shared)} is in both {sample.describe(u)} and {sample.describe(v)}, so it "
            "would be one node. If the graph is bipartite, give one side's ids a prefix; if not, "
            f"give --columns {u + 1},{v + 1}."
        )


def _refuse_mixed_spelling(sample: Sample, u: int, v: int) -> None:
    """pandas writes a column of integers as 7.0 once it has held a gap."""
    for plain, pointed in ((u, v), (v, u)):
        if sample.all_match(pointed, r"-?\d+(\.0+|(\.\d+)?[eE]\+\d\d)"):
            for cell in sample.columns[pointed]:
                if (whole := f"{Decimal(cell or 0):.0f}") in sample.values[plain]:
                    raise InputError(
                        f"One id is {whole} in {sample.describe(plain)} and {cell} in "
                        f"{sample.describe(pointed)}. Ids are names, so these would be two "
                        "nodes: save both columns alike, or choose other --columns."
                    )


def _guess_weight(sample: Sample, u: int, v: int, given: bool, needed: bool) -> Columns:
    spare = [k for k in range(len(sample.columns)) if k not in (u, v) and not sample.is_aside(k)]
    numeric = [k for k in spare if sample.is_numeric(k)]
    if names := sample.header:
        named = [k for k in spare if "weight" in words.words(names[k])]
        candidates = named or [k for k in numeric if words.is_weight(names[k])]
        sure = len(candidates) == 1
        if not candidates:
            candidates = [k for k in numeric if not words.is_column_name(names[k])]
            # A header that only numbers the columns says no more than none at all.
            sure = [bool(re.fullmatch(r"[A-Z]?\d+", names[k])) for k in candidates] == [True]
    else:
        candidates = [k for k in numeric if k == max(u, v) + 1 and (needed or not given)]
        sure = not any(_is_clock(sample, k) for k in candidates)
    if needed and len(candidates) != 1:
        raise InputError(
            "--threshold needs one column of weights, and the table has no clear one. "
            f"Give it third in --columns, such as --columns {u + 1},{v + 1},WEIGHT."
        )
    if not candidates:
        return Columns((u, v))
    k = candidates[0]
    doubt = (
        f"it is unclear whether {sample.describe(k)} holds weights. Give --columns "
        f"{u + 1},{v + 1},{k + 1} if it does, or --columns {u + 1},{v + 1},none."
    )
    return Columns((u, v, k), "" if sure or needed else doubt)


def _is_clock(sample: Sample, k: int) -> bool:
    varied = sample.rows >= ENOUGH_ROWS and len(sample.values[k]) > 2
    return varied and sample.all_match(k, r"\d+") and sample.ascends(k)

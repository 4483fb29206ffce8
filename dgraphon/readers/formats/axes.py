"""The names of a matrix's rows and columns, which must be those of the same nodes."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from typing import TypeVar

from dgraphon.errors import InputError
from dgraphon.readers.preview import is_numbered

Name = TypeVar("Name")


def refuse_repeats(*axes: Sequence[object] | None) -> None:
    for axis in axes:
        for name, count in Counter(axis or ()).items():
            if count > 1 or name == "":
                raise InputError(f"The matrix has a blank or repeated name: {name!r}.")


def are_named_alike(rows: Sequence[object], columns: Sequence[object] | None) -> bool:
    return set(map(str, rows)) == set(map(str, () if columns is None else columns))


def square_ids(
    rows: Sequence[Name], columns: Sequence[Name] | None, in_order: bool = True
) -> Sequence[Name] | None:
    """The ids of a square matrix. An axis that is only numbered, or that R rewrote, follows the
    other, if the rows are ``in_order``."""
    refuse_repeats(rows, columns)
    if not rows or not columns or are_named_alike(rows, columns):
        return rows or columns
    if in_order and (is_numbered(columns) or all(map(_is_rewritten, rows, columns))):
        return rows
    if in_order and is_numbered(rows):
        return columns
    names = set(map(str, columns))
    stray = next(str(row) for row in rows if str(row) not in names)
    raise InputError(
        f"The row {stray!r} of the matrix has no column of that name. If rows and columns are two "
        "kinds of node, give --bipartite. If this is an edge list, give --columns."
    )


def _is_rewritten(label: object, name: object) -> bool:
    """R's make.names puts an X before a digit, and a dot for each sign and after a keyword."""
    dotted = re.escape(re.sub(r"\W", ".", str(label)))
    return label == name or bool(re.fullmatch(rf"X?{dotted}(\.\d*)?", str(name)))

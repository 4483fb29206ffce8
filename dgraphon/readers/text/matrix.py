"""An adjacency matrix as text, with or without the names of its rows and columns."""

from __future__ import annotations

import contextlib
import re
from collections import Counter
from collections.abc import Iterable

import numpy as np

from dgraphon.common import Array
from dgraphon.errors import InputError
from dgraphon.readers import words
from dgraphon.readers.arrow import from_texts, number, numbers
from dgraphon.readers.dense import WIDEST_DOUBT, WIDEST_LIST, BitMatrix
from dgraphon.readers.ingest import Ingest
from dgraphon.readers.sample import is_numeric
from dgraphon.readers.text.blocks import Block
from dgraphon.readers.text.table import Table
from dgraphon.readers.words import Cells
from dgraphon.storage.graph import GraphStore


def _span(table: Table, sample: list[Cells]) -> tuple[int, int, Cells | None]:
    """The first column of values, the end of them, and their names."""
    header, end = table.header, table.width
    cornerless = header is not None and len(header) == end - 1 and any(row[-1] for row in sample)
    if header is not None:
        header = [""] * cornerless + header + [""] * end
    while end > 1 and not any(row[end - 1] for row in sample) and not (header and header[end - 1]):
        end -= 1
    labels = [row[0] for row in sample]
    if header is None:
        return int(not is_numeric(labels)), end, None
    listed = sum(label in header[1:end] for label in labels) > len(labels) / 2
    counted = labels == header[1 : len(labels) + 1] or len(set(labels)) == len(labels) == end - 1
    first = int(not header[0] or not is_numeric(labels) or (listed and counted))
    return first, end, header[first:end]


def is_matrix(ingest: Ingest, table: Table, sample: list[Cells]) -> bool:
    options = ingest.options
    if options.format or options.columns is not None or not sample:
        return options.format == "matrix"
    first, end, _ = _span(table, sample)
    n, values = end - first, [row[first:end] for row in sample]
    columns = [list(cells) for cells in zip(*(row[:50] for row in sample), strict=True)]
    named = set(table.header or ()) - {""}
    labelled = any(len(named.intersection(cells)) == len(sample) > 2 for cells in columns)
    if labelled and any(map(is_numeric, columns)):
        return True
    if n < 3 or words.name_edges(table.header or [], short=len(sample) > n + 1):
        return False
    if not all(is_numeric(cells) for cells in columns[first:end] if any(cells)):
        return False
    ids = {number(cell) for row in values for cell in row[:2] if cell}
    listable = len(ids) > 2 and all(x is not None and x.is_integer() for x in ids)
    if n == len(sample) and n <= WIDEST_DOUBT and listable and not first:
        raise InputError(
            f"This table of {n} rows of {n} numbers could be an adjacency matrix or a list of "
            f"{n} edges. Give --format matrix or --format edgelist."
        )
    if n == len(sample) or n > WIDEST_LIST:
        return True
    # Too few ids, or a zero diagonal: a matrix that has lost some rows or columns.
    hollow = len(sample) > 3 and all(number(row[k]) == 0 for k, row in enumerate(values[:n]))
    nearly = len(sample) <= n + 2
    return (nearly and hollow) or ids <= {0.0, 1.0} or (nearly and not listable and not first)


def read_matrix(
    ingest: Ingest, table: Table, sample: list[Cells], every: Iterable[Block]
) -> GraphStore:
    if not sample:
        raise InputError("The matrix has no rows.")
    first, end, names = _span(table, sample)
    n, top, labels = end - first, 0, list[str]()
    matrix = BitMatrix(ingest, n)
    places = {name: k for k, name in enumerate(names or ())}
    by_name = bool(first and names) and sample[0][0] in places
    if first and names and not by_name and not _are_placeholders(names, [r[0] for r in sample]):
        raise InputError(_unmatched(sample[0][0]))
    for block in every:
        values, found = _values(table, block, first, end, ingest.rule.threshold is not None)
        if top + len(values) > n:
            raise InputError(_not_square(f"more than {n:,}", n))

        def where(k: int, top: int = top) -> str:
            return f"row {top + k // n + 1:,}, column {k % n + 1:,} of the matrix"

        if by_name and (stray := [label for label in found if label not in places]):
            raise InputError(_unmatched(stray[0]))
        if by_name and names and found != names[top : top + len(found)]:
            for k, label in enumerate(found):
                matrix.put(places[label], 0, values[k : k + 1], lambda i: where(k * n + i))  # noqa: B023
        elif len(values):
            matrix.put(top, 0, values, where)
        top += len(values)
        labels += found
    if top < n:
        raise InputError(_not_square(f"{top:,}", n))
    for ids in (labels, names if by_name or not first else None):
        for name, count in Counter(ids or ()).items():
            if count > 1 or not name:
                raise InputError(f"The matrix has a blank or repeated name: {name!r}.")
    return matrix.write(labels if first and not by_name else names)


def _are_placeholders(names: Cells, labels: Cells) -> bool:
    """Columns named V1, V2, ..., or by R's rewriting of the row names, follow the rows."""
    numbered = [re.sub(r"^[A-Z]", "", name) for name in names]
    counting = any(numbered == [str(k + start) for k in range(len(names))] for start in (0, 1))
    rewritten = (re.sub(r"^(?=\d)", "X", re.sub(r"\W", ".", label)) for label in labels)
    return counting or all(map(str.__eq__, rewritten, names))


def _unmatched(label: str) -> str:
    return (
        f"The row {label!r} of the matrix has no column of that name. Rows and columns must name "
        "the same nodes. If this is an edge list, give --columns."
    )


def _not_square(rows: str, n: int) -> str:
    return (
        f"The matrix is not square: it has {rows} rows and {n:,} columns. It may be truncated; "
        "if it is an edge list, give --columns."
    )


def _values(table: Table, block: Block, first: int, end: int, exact: bool) -> tuple[Array, Cells]:
    if block.line > table.start and block.data.strip():
        with contextlib.suppress(ValueError):
            return _plain_values(block.lines(), table.delimiter, first, end)
    rows = list(table.rows(block))
    n, cells = end - first, [cell for row in rows for cell in row.cells[first:end]]

    def where(k: int) -> str:
        return f"{block.place(rows[k // n].line)}, column {first + k % n + 1:,},"

    values = numbers(from_texts(cells), where, exact).reshape(-1, n)
    return values, [row.cells[0] for row in rows if first]


def _plain_values(lines: list[str], delimiter: str, first: int, end: int) -> tuple[Array, Cells]:
    """NumPy's faster parser, which raises ValueError at anything but rows of plain numbers."""
    labels: Cells = []

    def label(text: str) -> float:
        labels.append(text.strip())
        return 0

    values = np.loadtxt(
        lines,
        delimiter=delimiter.strip(" ") or None,
        comments=None,
        quotechar='"',
        converters={0: label} if first else None,
        ndmin=2,
    )
    if values.shape[1] != end or any('"' in name for name in labels):
        raise ValueError("not plain rows")
    return values[:, first:], labels

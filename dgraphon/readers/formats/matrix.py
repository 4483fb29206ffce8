"""A matrix as text, with or without the names of its rows and columns."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable

import numpy as np

from dgraphon.common import Array
from dgraphon.errors import InputError
from dgraphon.readers.arrow import from_texts, numbers
from dgraphon.readers.dense import dense_spill
from dgraphon.readers.formats.axes import are_named_alike, refuse_repeats, square_ids
from dgraphon.readers.guess.columns import JUDGED_COLUMNS, has_row_labels, is_matrix
from dgraphon.readers.ingest import Ingest
from dgraphon.readers.preview import Cells, Preview
from dgraphon.readers.text.blocks import Block
from dgraphon.readers.text.table import Table
from dgraphon.storage.graph import GraphStore


class Grid:
    """The values of a table lie in the columns from ``first`` to ``end``, under ``names``."""

    def __init__(self, table: Table, preview: Preview) -> None:
        self.table, self.preview, self.labels = table, preview, preview.columns[0]
        self.end = table.width
        while self.end > 1 and not (preview.values[self.end - 1] or preview.names[self.end - 1]):
            self.end -= 1
        self.first = int(has_row_labels(preview, self.end))
        self.names = preview.header and preview.header[self.first : self.end]

    def is_matrix(self, ingest: Ingest) -> bool:
        preview, options = self.preview, ingest.options
        judged = preview.columns[self.first : min(self.end, JUDGED_COLUMNS)]
        names = self.names and self.names[: len(judged)]
        if self.first and not (preview.is_key(0) or preview.rows == self.end - 1):
            return options.format == "matrix"
        is_named = bool(self.first) and not preview.is_numeric(0)
        is_sure = (
            self.first and self.names and preview.rows > 2 and preview.values[0] <= set(self.names)
        )
        return is_matrix(
            options,
            Preview(None if is_sure else names, judged),
            self.end - self.first,
            is_named or bool(is_sure),
        )

    def read(self, ingest: Ingest, every: Iterable[Block]) -> GraphStore:
        n, top, labels, names = self.end - self.first, 0, list[str](), self.names or None
        sided, spill = bool(ingest.options.bipartite), dense_spill(ingest)
        # Rows that bear the columns' names may come in any order.
        by_name = self.first and names and not sided and set(self.labels) <= set(names)
        places = {name: k for k, name in enumerate(names or ()) if by_name}
        for block in every:
            values, found = self._values(ingest, block, top, places)
            if top + len(values) > n and not sided:
                raise self._not_square(f"more than {n:,}", n)

            def where(k: int, top: int = top) -> str:
                return f"row {top + k // n + 1:,}, column {k % n + 1:,} of the matrix"

            rows = [places.get(label, top + k) for k, label in enumerate(found)]
            if rows and rows != list(range(top, top + len(rows))):
                for k, row in enumerate(rows):
                    spill.put(row, 0, values[k : k + 1], lambda i: where(k * n + i))  # noqa: B023
            elif len(values):
                spill.put(top, 0, values, where)
            top += len(values)
            labels += found
        if sided:
            refuse_repeats(labels, names)
            return spill.write(ingest.matrix_nodes((top, n), labels, names))
        if top < n:
            raise self._not_square(f"{top:,}", n)
        is_moved = any(places.get(label, k) != k for k, label in enumerate(labels))
        ids = square_ids(labels, names, in_order=not is_moved)
        return spill.write(
            ingest.matrix_nodes((n, n), names if are_named_alike(labels, names) else ids)
        )

    def _not_square(self, rows: str, n: int) -> InputError:
        return self.preview.refusal(
            f"The matrix is not square: it has {rows} rows and {n:,} columns. Is it truncated?",
            {"--bipartite": "rows and columns are two kinds of node"}
            | self.preview.endpoints((0, 1)),
        )

    def _values(
        self, ingest: Ingest, block: Block, top: int, places: dict[str, int]
    ) -> tuple[Array, Cells]:
        table, first, n = self.table, self.first, self.end - self.first
        if block.line > table.start and block.data.strip():
            with contextlib.suppress(ValueError):
                return _plain_values(block.lines(), table.delimiter, first, self.end)
        rows = list(table.rows(block))
        cells = from_texts([cell for row in rows for cell in row.cells[first : self.end]])

        def where(k: int) -> str:
            return f"{block.place(rows[k // n].line)}, column {first + k % n + 1:,},"

        def diagonal() -> Array:
            own = [places.get(row.cells[0], top + k) for k, row in enumerate(rows)]
            return np.equal.outer(own, np.arange(n)).ravel()

        values = numbers(
            cells, where, ingest.rule.cut, None if ingest.options.bipartite else diagonal
        )
        return values.reshape(-1, n), [row.cells[0] for row in rows if first]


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

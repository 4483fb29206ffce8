"""Parsing the blocks of a delimited table into columns.

Arrow parses a block of plain rows. A block with anything else in it (a header, a comment, a fault)
goes through Python's csv module, which is slower but knows each row's line.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from dgraphon.errors import InputError
from dgraphon.readers.arrow import Batch, from_texts, lengths
from dgraphon.readers.preview import Cells, Preview
from dgraphon.readers.text.blocks import Block, Row, some_rows

SLOW_ROWS = 4096


@dataclass
class Table:
    """How the rows of a file, or of each of its parts, are laid out."""

    delimiter: str
    width: int
    start: int = 1
    """The line of the first row of data, in the first part."""
    first_path: str = ""
    skipped: int = 0
    """Lines to pass over at the top of each later part."""
    header: Cells | None = None
    preamble: list[Cells] = field(default_factory=list)
    """Titles and header, which later parts may repeat."""
    header_repeats: bool = False
    """Whether the header cannot be an edge, so that any row equal to it is the header again."""
    numeric: bool = True
    comments: bool | None = True
    """Whether marked rows are comments; None if there is no telling."""
    ignored: str = ""
    """First characters of lines that are not edges."""
    may_have_header: bool = False
    """Whether the first row, which is read as an edge, is a header unless its ids recur."""
    is_other_header: Callable[[Cells], bool] = lambda cells: False
    """Tells whether a row that should be the first edge of a part is a header."""

    def preview(self, head: list[Block]) -> Preview:
        rows = [row.cells for row in some_rows(row for block in head for row in self.rows(block))]
        header = self.header
        if header and any(any(row[len(header) :]) for row in rows):
            # R leaves out the corner above the row names.
            header = [""] * (len(header) == self.width - 1) + header
        columns = [list(cells) for cells in zip(*rows, strict=True)]
        return Preview(header and (header + [""] * self.width)[: self.width], columns)

    def rows(self, block: Block) -> Iterator[Row]:
        """The block's rows of data, each of ``width`` cells."""
        is_first = block.file.path == self.first_path
        start = self.start if is_first else 1 + self.skipped
        opening = block.line == 1 and (bool(self.header) or not is_first)
        for row in block.rows(self.delimiter, start, self.numeric, self.ignored):
            cells = row.cells
            if opening and not is_first and cells in self.preamble:
                continue
            if row.marked and self._is_comment(block, row):
                continue
            if self.header_repeats and cells == self.header:
                continue
            if opening:
                opening = False
                self._refuse_other_header(block, row, is_first)
            yield row if len(cells) == self.width else self._fitted(block, row)

    def _is_comment(self, block: Block, row: Row) -> bool:
        if self.comments is None and len(row.cells) == self.width:
            raise InputError(
                f"The row that starts with {row.cells[0]!r} at {block.place(row.line)} may be a "
                "comment or an edge. Give --comments to skip such rows, or --no-comments."
            )
        return self.comments is not False

    def _refuse_other_header(self, block: Block, row: Row, is_first: bool) -> None:
        if is_first and self.is_other_header(row.cells):
            raise InputError(
                f"The row at {block.place(row.line)} looks like a second header, or like units. "
                f"Remove it, or give --skip-rows {row.line} --no-header to read the rows below it."
            )
        is_reordered = not is_first and sorted(row.cells) == sorted(self.header or ())
        if is_reordered or self.is_other_header(row.cells):
            raise InputError(
                f"{block.file.name} has the header {', '.join(row.cells)}, unlike the first part. "
                "All parts must have the same columns in the same order."
            )

    def _fitted(self, block: Block, row: Row) -> Row:
        """Spreadsheets add and drop empty cells at the end of a row."""
        cells, spaced = row.cells, self.delimiter == " "
        short = len(cells) < self.width and (spaced or not self.header)
        if short or any(cells[self.width :]):
            hint = "each row must be one edge, and a name that holds the delimiter needs quotes"
            if short:
                hint = "an endpoint or weight is blank, or the file is truncated"
            raise InputError(
                f"There are {len(cells)} cell(s) at {block.place(row.line)} "
                f"({self.delimiter.join(cells)[:60]!r}), but other rows have {self.width}: {hint}. "
                "See also --skip-rows, --delimiter and --format."
            )
        return row._replace(cells=(cells + [""] * self.width)[: self.width])

    def batch(self, block: Block, used: Sequence[int]) -> Batch:
        """The columns ``used``, as text."""

        def where(k: int) -> str:
            return block.place(next(itertools.islice(self.rows(block), k, None)).line)

        columns = None
        if self._is_plain(block):
            columns = self._parse(block.data, used)
            if columns is None and self.delimiter == " ":
                columns = self._parse(_single_spaced(block.data), used)
        if columns is None:
            rows, parts = self.rows(block), [[from_texts([])] * len(used)]
            while some := list(itertools.islice(rows, SLOW_ROWS)):
                parts.append([from_texts([row.cells[k] for row in some]) for k in used])
            columns = [pa.concat_arrays(part) for part in zip(*parts, strict=True)]
            for column in columns[:2]:
                if broken := pc.indices_nonzero(pc.match_substring(column, "\n")):
                    raise InputError(
                        f"An id that ends at {where(broken[0].as_py())} spans several lines, "
                        "which suggests a stray quotation mark."
                    )
        return Batch(columns, where)

    def _is_plain(self, block: Block) -> bool:
        data = block.data
        if block.line <= (self.start if block.file.path == self.first_path else 1 + self.skipped):
            return False
        signs = [b"#", b"%", b"}\n", b"// ", *(word.encode() for word in self.ignored)]
        if self.header_repeats and self.header:
            signs.append(max(self.header, key=len).encode())
        if self.comments is False or not self.numeric:
            signs[:2] = [b" #", b"\t#", b" %", b"# ", b"% ", b"#\t", b"%\t", b"\n#", b"\n%"]
        # Searching for one byte is many times faster than for two.
        return data[:1] not in b"#%" and not any(
            all(byte in data for byte in set(sign)) and sign in data for sign in signs
        )

    def _parse(self, data: bytes, used: Sequence[int]) -> list[pa.Array] | None:
        spaced = self.delimiter == " "
        if (spaced and b"\t" in data) or (b'"' in data and not self._quotes_are_plain(data)):
            return None
        names = [str(k) for k in range(self.width)]
        wanted = range(self.width) if spaced else sorted(set(used))
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(data),
                pyarrow.csv.ReadOptions(
                    use_threads=False, block_size=len(data) + 1, column_names=names
                ),
                pyarrow.csv.ParseOptions(delimiter=self.delimiter),
                pyarrow.csv.ConvertOptions(
                    check_utf8=False,
                    column_types=dict.fromkeys(names, pa.large_string()),
                    include_columns=[names[k] for k in wanted],
                ),
            )
        except pa.ArrowInvalid:
            return None
        columns = {k: table[names[k]].combine_chunks() for k in wanted}
        if not data.isascii() or any(c in data for c in set(b" \t") - {ord(self.delimiter)}):
            columns = {k: pc.utf8_trim_whitespace(column) for k, column in columns.items()}
        # A blank may be a whole blank row or, between spaces, no cell at all.
        if not all(lengths(columns[k]).all() for k in (wanted if spaced else used[:2])):
            return None
        return [columns[k] for k in used]

    def _quotes_are_plain(self, data: bytes) -> bool:
        """Whether each pair of quotes encloses a whole cell on one line: Arrow does not check."""
        text = np.frombuffer(b"\n" + data, np.uint8)
        quotes, ends = np.flatnonzero(text == ord('"')), np.flatnonzero(text == ord("\n"))
        if (quotes.searchsorted(ends) % 2).any():
            return False
        around = np.concatenate([text[quotes[::2] - 1], text[quotes[1::2] + 1]])
        return bool(np.isin(around, list(b'\n"' + self.delimiter.encode())).all())


def _single_spaced(data: bytes) -> bytes:
    text = np.frombuffer(b"\n" + data.replace(b"\t", b" "), np.uint8)
    space = text == ord(" ")
    text = text[1:][~(space[1:] & (space[:-1] | (text[:-1] == ord("\n"))))]
    return bytes(text).replace(b" \n", b"\n")

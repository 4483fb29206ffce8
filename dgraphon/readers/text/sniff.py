"""Finding a table's delimiter, titles and header from its first lines."""

from __future__ import annotations

import itertools
import re
from collections import Counter
from collections.abc import Iterator

from dgraphon.errors import InputError
from dgraphon.readers import words
from dgraphon.readers.arrow import number
from dgraphon.readers.options import ReadOptions
from dgraphon.readers.sample import SAMPLE_ROWS, is_numeric
from dgraphon.readers.text.blocks import Block, Row
from dgraphon.readers.text.table import Table
from dgraphon.readers.words import Cells

DELIMITERS = "\t;,| "
MOST_TITLES = 30
SAMPLE_CELLS = 100_000
SEPARATOR_LINE = re.compile(r'"?sep=(.)"?\s*$')
MISSING = re.compile(r"|#?N/?A|null|none|-|\?", re.IGNORECASE)
HASHTAG = re.compile(rf"(?!{words.ERROR_CELL})[#%][^\W\d]")
UNDERLINE = re.compile(r"[-=_:+| ]*|[(\[][^\d]*[)\]]")


def first_rows(rows: Iterator[Row], most: int = SAMPLE_ROWS) -> list[Row]:
    """A sample that is cheap even when rows are very wide."""
    sample, cells = [], 0
    for row in itertools.islice(rows, most):
        sample.append(row)
        cells += len(row.cells)
        if cells > most * SAMPLE_CELLS // SAMPLE_ROWS and len(sample) > 10:
            break
    return sample


def sniff(head: list[Block], options: ReadOptions) -> Table:
    """The layout of a file, from its first blocks."""
    stated = SEPARATOR_LINE.match(head[0].lines()[0])
    delimiter = options.separator or (stated[1] if stated else _delimiter(head))
    start = 2 if stated else 1
    every = first_rows(row for block in head for row in block.rows(delimiter, start))
    hashtags = _has_hashtags(every) if options.comments is None else not options.comments
    rows = [row for row in every if hashtags or not row.marked]
    if not rows:
        raise InputError(f"{head[0].file.name} has no edges: it is empty, or has only comments.")
    body = [row.cells for row in rows[min(len(rows) // 2, MOST_TITLES) :]]
    width = Counter(map(len, body)).most_common(1)[0][0]
    columns = list(zip(*(cells for cells in body[:200] if len(cells) == width), strict=True))
    numeric = [k for k, cells in enumerate(columns[:50]) if is_numeric(list(cells))]
    table = Table(delimiter, width, first_path=head[0].file.path, numeric=numeric[:2] == [0, 1])
    table.comments = not hashtags if hashtags or table.numeric else options.comments
    begin, header = _Opening(rows, width, numeric, head[0]).split(options.header)
    table.start = rows[begin].line if begin < len(rows) else rows[-1].line + 1
    table.preamble = [row.cells for row in every if row.line < table.start]
    if begin:
        # A row that spans lines is known by its last.
        table.start = rows[begin - 1].line + 1
    elif not hashtags:
        table.start = _after_comments(every, rows, table)
    if header is None and options.header is not False:
        header = _commented_header(head[0], rows[0].line, table)
    if header is not None:
        table.width = max(width, len(header)) if delimiter != " " else width
        table.header = header
        table.header_repeats = bool(words.endpoint_pair(header)) or (
            bool(numeric) and not is_numeric(header, 0.01)
        )
    return table


def _delimiter(head: list[Block]) -> str:
    """The first in DELIMITERS that splits most rows, unless it only occurs within cells."""
    split: dict[str, list[Cells]] = {}
    fault = None
    for delimiter in DELIMITERS:
        try:
            every = (row for block in head for row in block.rows(delimiter, numeric=True))
            rows = first_rows(every, 200)
        except InputError as error:
            fault = fault or error
            continue
        rows = [row for row in rows if not row.marked] or rows
        late = [row.cells for row in rows[len(rows) // 2 :]]
        if sum(len(cells) > 1 for cells in late) > len(late) / 2:
            split[delimiter] = late
    if not split:
        if fault:
            raise fault
        return " "
    everywhere = [key for key, rows in split.items() if min(map(len, rows)) > 1 and key != " "]
    best, spaced = next(iter(everywhere or split)), split.get(" ", [])
    if best == ";" and "," in everywhere:
        # Semicolons within a later column, such as a list of tags.
        late_only = not any(";" in cells[0] + cells[1] for cells in split[","])
        return "," if late_only and not any(", " in cells[0] for cells in split[";"]) else ";"
    if best == " " or not spaced:
        return best
    if best == "\t":
        mixed = any(" " in cell for cells in split[best] for cell in cells[:2])
        uneven = len(set(map(len, split[best]))) > 1
        numeric = all(is_numeric(cells, 1) for cells in spaced)
        return " " if (mixed or uneven) and numeric and len(set(map(len, spaced))) == 1 else best
    decimals = best == "," and all(
        len(cells) > 2
        and not any("," in cell for cell in cells[:2])
        and all(re.fullmatch(r"-?\d+(,\d+)?", cell) for cell in cells[2:])
        for cells in spaced
    )
    piped = best == "|" and all(cells[0].count("|") == cells[1].count("|") > 0 for cells in spaced)
    return " " if decimals or piped else best


def _has_hashtags(rows: list[Row]) -> bool:
    """Whether names start with # or %, as they do where such a name comes second in a row."""
    second = any(HASHTAG.match("".join(row.cells[1:2])) for row in rows)
    return second or (len(rows) > 2 and all(row.marked for row in rows[1:]))


def _after_comments(every: list[Row], rows: list[Row], table: Table) -> int:
    """Marked rows above the first edge are comments, unless they name one of the nodes."""
    nodes = {cell for row in rows for cell in row.cells[:2]}
    for row in every:
        if row.line >= rows[0].line or nodes.intersection(row.cells[1:2]):
            return row.line
    return table.start


def _commented_header(block: Block, before: int, table: Table) -> Cells | None:
    """Names such as SNAP's ``# FromNodeId ToNodeId``, on the last comment above the rows."""
    for text in reversed(block.lines()[: before - 1]):
        if bare := text.strip().lstrip("#%").strip():
            cells = [cell.strip() for cell in bare.split(table.delimiter.strip(" ") or None)]
            known = words.endpoint_pair(cells, short=True) or words.is_time(cells[0])
            return cells if known and len(cells) == table.width else None
    return None


def _shape(cell: str) -> str:
    return re.sub(r"\d+", "9", cell)


def _style(cell: str) -> str:
    """``Ann Lee`` and ``Bo Ray`` are both ``Aa Aa``."""
    return re.sub(r"[^\W\dA-Z]+", "a", re.sub(r"[A-Z]+", "A", _shape(cell)))


class _Opening:
    """The first rows of a table, any of which may be a title, the header or data."""

    def __init__(self, rows: list[Row], width: int, numeric: list[int], block: Block) -> None:
        self.rows, self.width, self.numeric, self.block = rows, width, numeric, block
        distinct = {tuple(row.cells[:3]) for row in rows}
        self.uses = Counter(cell for cells in distinct for cell in set(cells) if cell)

    def split(self, header: bool | None) -> tuple[int, Cells | None]:
        """The index of the first row of data, and the header."""
        if header is False:
            return 0, None
        top = [row.cells for row in self.rows[:MOST_TITLES]]
        lead = list(itertools.takewhile(lambda cells: not self._is_data(cells), top))
        full = [k for k, cells in enumerate(lead) if self._is_full(cells)]
        known = [k for k in full if words.endpoint_pair(top[k])]
        if known or (full and (self.numeric or self._is_header(full[0], header))):
            at = known[0] if known else full[-1] if self.numeric else full[0]
            return self._after_header(top, at), top[at]
        begin = full[0] if full else len(lead)
        if begin < len(top) and (header or self._is_numbered(begin)):
            return begin + 1, top[begin]
        return sum(1 for _ in itertools.takewhile(self._is_title, top[:begin])), None

    def _after_header(self, top: list[Cells], at: int) -> int:
        """Pass any rows of dashes or units."""
        for k, cells in enumerate(top[at + 1 :], at + 1):
            units = self.numeric and not self._is_data(cells) and cells[:1] == cells[1:2]
            dashes = all(map(UNDERLINE.fullmatch, cells)) and self.uses[cells[-1]] <= 1
            if not (units or dashes):
                return k
        return len(top)

    def _is_full(self, cells: Cells) -> bool:
        filled = sum(map(bool, cells))
        if self.width <= len(cells) + 1 and words.endpoint_pair(cells):
            return True
        # R leaves out the corner above the row names.
        wide = len(cells) >= self.width - (self.width > 3) and not any(cells[self.width + 1 :])
        last = self.rows[-1].cells
        return wide and filled >= max(2, sum(map(bool, last)) - 1)

    def _is_data(self, cells: Cells) -> bool:
        if words.endpoint_pair(cells) and all(self.uses[cell] <= 1 for cell in cells[:1]):
            return False
        if not self._is_full(cells):
            return len(cells) > 1 and all(number(cell) is not None for cell in cells if cell)
        spelt = [cells[k] for k in self.numeric if k < len(cells)]
        if self.numeric and len(cells) == self.width and any(number(x) is not None for x in spelt):
            # A title may hold a year.
            return is_numeric(spelt, 0.5) or any(self.uses[cell] > 1 for cell in cells[:2])
        if self.numeric and self.numeric[-1] > 1:
            known = len(cells) == self.width and all(self.uses[cell] > 1 for cell in cells[:2])
            return known or all(map(MISSING.fullmatch, spelt))
        return any(self.uses[cell] > 1 for cell in cells[:2]) and not words.endpoint_pair(cells)

    def _is_title(self, cells: Cells) -> bool:
        """Words in one cell, or above numbers; a lone id is a row with a blank endpoint."""
        text = " ".join(cells).strip()
        above_numbers = self.numeric[:2] == [0, 1] and number(cells[0]) is None
        wordy = " " in text and sum(map(bool, cells)) == 1
        return (above_numbers or wordy) and self.uses[cells[0]] <= 1

    def _is_numbered(self, k: int) -> bool:
        """pandas numbers unnamed columns from 0, and leaves the cell above the index blank."""
        cells, below = self.rows[k].cells, [row.cells for row in self.rows[k + 1 :]]
        counting = [[str(first + i) for i in range(len(cells))] for first in (0, 1)]
        if len(cells) > 2 and number(cells[0]) is None and below:
            labels = {row[0] for row in below}
            indexed = not cells[0] and cells[1:] == counting[0][:-1]
            if len(labels) == len(below) > 2 and (indexed or labels <= set(cells[1:])):
                return True
        if len(cells) > 3 and cells in counting:
            return len(below) == len(cells) or len(cells) > 5
        texts = not any(number(cell) is not None for row in below for cell in row[:2])
        return cells == counting[0] and bool(below) and texts

    def _is_header(self, k: int, stated: bool | None) -> bool:
        """For a row of words above rows of words, whose first two occur nowhere else."""
        cells, below = self.rows[k].cells, [row.cells for row in self.rows[k + 1 :]]
        shapes = Counter(_shape(cell) for row in below for cell in row[:2])
        if stated:
            return True
        if any("9" in _shape(cell) and shapes[_shape(cell)] for cell in cells[:2]):
            return False
        named = sum(map(words.is_column_name, cells))
        usual = sum(any(map(words.is_column_name, row)) for row in below[:50]) > len(below[:50]) / 2
        if not usual and (named >= 2 or (named and words.endpoint_pair(cells, short=True))):
            return True
        lonely = sum(all(self.uses[cell] == 1 for cell in row[:2]) for row in below)
        letters = all(len(cell) == 1 for row in (cells, *below) for cell in row[:2])
        numbered = sum(shapes[shape] for shape in shapes if "9" in shape) > 1.9 * len(below)
        if numbered and (named or not re.search(r"\d", "".join(cells[:2]))):
            return True
        styles = Counter(_style(cell) for row in below for cell in row[:2])
        familiar = all(styles[_style(cell)] >= len(below) / 50 for cell in cells[:2])
        if letters or (familiar and lonely >= len(below) / 5 and not named):
            return False
        raise InputError(
            f"{self.block.place(self.rows[k].line).capitalize()} ({', '.join(cells)[:60]}) may be "
            "a header or an edge: its names occur nowhere else. Give --header or --no-header."
        )

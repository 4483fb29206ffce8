"""A text table's delimiter, titles and header, from its first lines."""

import re
from collections import Counter
from itertools import chain, takewhile

from dgraphon.errors import InputError
from dgraphon.readers.arrow import number
from dgraphon.readers.guess.words import NODE, WEIGHT, says, style, usual_pairs
from dgraphon.readers.options import ReadOptions
from dgraphon.readers.preview import MISSING, Cells, is_numbered, is_numeric, likeness
from dgraphon.readers.text.blocks import Block, Row, first_rows
from dgraphon.readers.text.table import Table

DELIMITERS = "\t;,| "
MOST_TITLES, JUDGED_ROWS, SEARCHED_ROWS = 30, 200, 1000
DIGIT, STEM, HASHTAG = map(re.compile, (r"\d", r"\d+|^\w$", r"[#%][^\W\d]\w*"))
UNDERLINE = re.compile(r"[-=_:+| ]*|[(\[][^\d]*[)\]]")


def sniff(head: list[Block], options: ReadOptions, start: int, stated: str | None) -> Table:
    """The layout of the rows from line ``start`` on, whose delimiter may be ``stated``."""
    block, delimiter = head[0], stated or _delimiter(head, start)
    every, comments = first_rows(head, delimiter, start, SEARCHED_ROWS), options.comments
    # Names may start with # or %, as they do where such a name comes second in a row.
    seconds = (row.cells[1] for row in every if len(row.cells) > 1)
    comments = False if comments is None and any(map(HASHTAG.fullmatch, seconds)) else comments
    if not (rows := [row for row in every if comments is False or not row.marked] or every[1:]):
        raise InputError(f"{block.file.name} has no edges: it is empty, or has only comments.")
    top = _Top(rows)
    table = Table(delimiter, top.width, start, block.file.path, numeric=top.has_numbers)
    table.comments = True if table.numeric and comments is None else comments
    if options.header is not False and not _take_commented_header(table, block, rows[0]):
        by_name = any(not str(name).isdecimal() for name in options.column_list[:2])
        top.take_header(table, block, options.header or by_name)
    table.preamble = [row.cells for row in every if row.line < table.start]
    table.skipped, table.is_other_header = options.skip_rows or 0, top.is_header
    if table.header:
        table.width = top.width if delimiter == " " else max(top.width, len(table.header))
        table.header_repeats = bool(usual_pairs(table.header, False)) or top.is_wordy(table.header)
    return table


def _delimiter(head: list[Block], start: int) -> str:
    """Of those that split most rows, the first whose ids recur, or hold no other delimiter."""
    scores, fault = {}, None
    for key in DELIMITERS:
        try:
            rows = first_rows(head, key, start, JUDGED_ROWS, numeric=True)
        except InputError as error:
            fault = fault or error
            continue
        rows = [row for row in rows if not row.marked] or rows
        ends = [row.cells[:2] for row in rows if len(row.cells) > 1]
        late = [row.cells[:2] for row in rows[len(rows) // 2 :] if len(row.cells) > 1]
        if len(late) > len(rows) / 4:
            is_clean = not re.search(f"[{DELIMITERS}]", "".join(chain(*late)))
            is_clean = is_clean and (key != " " or all(map(is_numeric, late)))
            recur = likeness(*zip(*ends, strict=True)) > 0.2
            scores[key] = (len(late) > 0.45 * len(rows), recur, is_clean)
    if fault and not scores:
        raise fault
    return max(scores, key=scores.__getitem__, default=" ")


def _take_commented_header(table: Table, block: Block, first: Row) -> bool:
    """Names such as SNAP's ``# FromNodeId ToNodeId``, on the last comment above the rows."""
    above = enumerate(block.lines()[: first.line - 1], 1)
    comments = [(k, bare) for k, x in above if x[:1] in "#%" and (bare := x.strip("#% \t"))]
    for line, text in comments[-1:] if not usual_pairs(first.cells, short=False) else ():
        cells = [cell.strip() for cell in text.split(table.delimiter.strip(" ") or None)]
        known = usual_pairs(cells) or all(says(x, f"{NODE}( id)?|{WEIGHT}") for x in cells)
        if known and len(cells) == table.width:
            table.header, table.start = cells, line + 1
    return bool(table.header)


class _Top:
    """The first rows of a table, any of which may be a title, the header or an edge."""

    def __init__(self, rows: list[Row]) -> None:
        self.rows = rows
        body = [row.cells for row in rows[min(len(rows) // 2, MOST_TITLES) :]][:JUDGED_ROWS]
        self.width = Counter(map(len, body)).most_common(1)[0][0]
        columns = list(map(list, zip(*(x[:50] for x in body if len(x) == self.width), strict=True)))
        self.numeric = [k for k, cells in enumerate(columns) if is_numeric(cells)]
        self.coded = [k for k, cells in enumerate(columns) if all(map(DIGIT.search, cells))]
        self.has_numbers = self.numeric[:2] == [0, 1]
        distinct = {tuple(row.cells[:3]) for row in rows}
        self.uses = Counter(cell for cells in distinct for cell in set(cells) if cell)
        judged = {tuple(row.cells[:2]) for row in rows[:JUDGED_ROWS]}
        self.styles = Counter(x for cells in judged for x in set(map(style, cells)))
        self.ids = {cell for cells in body for cell in cells[:2]}

    def take_header(self, table: Table, block: Block, is_stated: bool) -> None:
        """The header is the row that names the endpoints, or else may be the first full one."""
        top, width = [row.cells for row in self.rows[:MOST_TITLES]], self.width
        filled, least = max(2, sum(map(bool, self.rows[-1].cells)) - 1), min(width, 3)
        # R leaves out the corner above the row names.
        fits = {k: x for k, x in enumerate(top) if len(x) >= width - 1 and not any(x[width + 1 :])}
        named = (k for k, x in fits.items() if usual_pairs(x, short=False) and self.is_header(x))
        full = (k for k, x in fits.items() if sum(map(bool, x)) >= filled and len(x) >= least)
        # A row of group names, with gaps, may stand above the header.
        last = (k for k in full if all(top[k]) or not any(map(self.is_wordy, top[k + 1 : k + 2])))
        at = next(chain(named, last), 0)
        has_header = is_stated or self.is_header(top[at]) or self._labels_a_matrix(at)
        above = len(list(takewhile(lambda cells: self._is_title(cells, has_header), top[:at])))
        if has_header and above < at:
            raise InputError(
                f"The row at {block.place(self.rows[above].line)} may be an edge, but lies above "
                f"the header. Give --skip-rows {self.rows[at].line - 1} if it is not."
            )
        if has_header:
            rules = takewhile(lambda cells: all(map(UNDERLINE.fullmatch, cells)), top[at + 1 :])
            table.header, above = top[at], at + 1 + len(list(rules))
        elif not self.numeric:
            is_pair = bool(re.match(r"(.*)1,\1[2]$", ",".join(top[at][:2])))
            table.may_have_header = is_pair or not self._is_like_ids(top[at])
        table.start = self.rows[above - 1].line + 1 if above else table.start

    def _is_like_ids(self, cells: Cells) -> bool:
        """Whether a row starts with an id of another row, or with a code written as those are."""
        codes = [x for x in map(style, cells[:2]) if "9" in x and self.styles[x] > 1]
        return len(cells) == self.width and any([*codes, *(self.uses[x] > 1 for x in cells[:2])])

    def is_wordy(self, cells: Cells) -> bool:
        """Whether a row has words above most columns of numbers, or else of codes."""
        cells = [""] * (len(cells) == self.width - 1 > 1) + cells + [""] * self.width
        judged = [cells[k] for k in self.numeric or self.coded if cells[k]]
        is_word = (number(x) is None if self.numeric else not DIGIT.search(x) for x in judged)
        return 2 * sum(is_word) > len(judged) and not MISSING.fullmatch(judged[-1])

    def is_header(self, cells: Cells) -> bool:
        is_new = [self.uses[cell] <= 1 for cell in cells[:2]]
        if any(is_new) and usual_pairs(cells, short=False):
            return True
        if usual_pairs(cells):
            stems = {STEM.sub("", x) for x in self.ids if not x.isdecimal()}
            return self.is_wordy(cells) or (all(is_new) and STEM.sub("", cells[0]) not in stems)
        if self._is_like_ids(cells):
            # The second name may be an id too: that of a matrix's first row, or a word like "date".
            is_plain = self.width == 2 and not DIGIT.search("".join(cells))
            return is_new[0] and (self.width > 3 or is_plain) and self.is_wordy(cells)
        return self.is_wordy(cells) or all(says(cell, NODE) for cell in cells[:2])

    def _is_title(self, cells: Cells, has_header: bool) -> bool:
        """A row that cannot be an edge. Without a header below it, it must be a phrase."""
        phrase, is_lone = " ".join(cells).split(), sum(map(bool, cells)) == 1
        if has_header:
            is_alike = set(map(style, cells[:2])) <= set(map(style, self.ids))
            return is_lone or len(cells) != self.width or not (is_alike or self._is_like_ids(cells))
        is_phrase = len(phrase) > 1 and number(phrase[0]) is None and self.uses[cells[0]] <= 1
        return is_phrase and (is_lone or (self.has_numbers and len(cells) != self.width))

    def _labels_a_matrix(self, k: int) -> bool:
        """Whether a row of numbers names the columns: above distinct labels, or by counting."""
        cells, below = self.rows[k].cells, [row.cells[0] for row in self.rows[k + 1 :]]
        has_corner = number(cells[0]) is None or len(cells) < self.width
        if not (has_corner and len(set(below)) == len(below) > 2 < len(cells)):
            return is_numbered(cells) and (len(below) == len(cells) > 3 or len(cells) > 5)
        if not cells[0]:
            return len(cells) > 3 or cells[1:] == ["0", "1"] or not is_numeric(cells)
        names = [int(cell) for cell in cells[1:] if cell.isdecimal()]
        return set(below) <= set(cells) or (names == sorted(set(names)) and len(names) > 3)

"""A text file as blocks of whole lines, and a block as rows of cells."""

from __future__ import annotations

import csv
import io
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO, NamedTuple

import numpy as np

from dgraphon.common import format_bytes
from dgraphon.errors import InputError
from dgraphon.readers.files import File
from dgraphon.readers.ingest import Ingest
from dgraphon.readers.preview import PREVIEW_ROWS, Cells
from dgraphon.readers.spelling import ERROR_CELL

BLOCK_BYTES = 2**21
FIRST_BYTES = 2**16
LONGEST_LINE = 2**25
# Python's lists and sets of a row's cells, for each character of the row.
BYTES_PER_CHARACTER = 500
CELLS_PER_ROW = 20
LONGEST_QUOTE_LINES = 200
COMMENT = re.compile(r'[#%]+(\s|$)|[#%]{2}|//\s|"[#%]\s[^"]*"\W*$')
TRAILING_COMMENT = re.compile(r'(?<=\S)\s+#(\s[^"]*)?$')
NETWORKX_DATA = re.compile(r"(?<=[\s,;|])\{('.*)?\}$")
NETWORKX_WEIGHT = re.compile(r"'weight': (?:np\.\w+\()?'?([^,)}']+)")


class Row(NamedTuple):
    line: int
    cells: Cells
    marked: bool
    """Whether it starts with # or % and no space: a comment, or a name such as #python."""


@dataclass(frozen=True)
class Block:
    file: File
    line: int
    data: bytes

    def place(self, line: int) -> str:
        return f"line {line:,} of {self.file.name}"

    def lines(self) -> list[str]:
        return self.data.decode().removesuffix("\n").split("\n")

    def rows(
        self, delimiter: str, start: int = 1, numeric: bool = False, ignored: str = ""
    ) -> Iterator[Row]:
        """Trimmed cells from line ``start``, without blank rows and plain comments.

        A space as ``delimiter`` stands for any run of spaces and tabs. Among ``numeric`` ids, a
        # cannot be part of a name, so a comment may follow the cells. Lines that start with one of
        the characters ``ignored`` are skipped unparsed.
        """
        line, marked = 0, False

        def contents() -> Iterator[str]:
            nonlocal line, marked
            for line, text in enumerate(self.lines(), self.line):
                bare = text.strip()
                if line < start or not bare or bare[0] in ignored:
                    continue
                if bare[0] in '#%/"' and COMMENT.match(bare):
                    continue
                marked = bare[0] in "#%" and not re.match(ERROR_CELL, bare)
                text = bare.replace("\t", " ") if delimiter == " " else text.rstrip(" ")
                if "#" in text and (numeric or delimiter == " "):
                    text = TRAILING_COMMENT.sub("", text)
                if text.endswith("}"):
                    text = NETWORKX_DATA.sub(_networkx_weight, text)
                if '" ' in text and delimiter != " ":
                    text = re.sub(rf'(?<=[^"])" +(?={re.escape(delimiter)})', '"', text)
                yield text + "\n"

        try:
            for raw in csv.reader(
                contents(), delimiter=delimiter, skipinitialspace=True, strict=True
            ):
                cells = [cell.strip() for cell in raw]
                if any(cells):
                    yield Row(line, cells, marked)
        except csv.Error as error:
            raise InputError(
                f"A quotation mark is unbalanced at or before {self.place(line)} ({error})."
            ) from None


def _networkx_weight(data: re.Match[str]) -> str:
    weight = NETWORKX_WEIGHT.search(data[0])
    return weight[1] if weight else "1"


def blocks(ingest: Ingest, file: File) -> Iterator[Block]:
    return _blocks(file, min(LONGEST_LINE, ingest.budget // BYTES_PER_CHARACTER + 2**18))


def whole_text(file: File) -> str:
    return "".join(block.data.decode() for block in _blocks(file, LONGEST_LINE))


def _blocks(file: File, longest: int) -> Iterator[Block]:
    """UTF-8 with plain line ends. The first block is small, as it needs a closer look."""
    line, size = 1, FIRST_BYTES
    with file.open() as stream:
        # Bytes that the encoding rejects become surrogates, so that the line can be named.
        reader = io.TextIOWrapper(stream, file.encoding or "utf-8", "surrogateescape")
        while text := _read(file, line, reader, size, longest):
            if not text.endswith("\n"):
                if len(text) - text.rfind("\n") > longest:
                    raise InputError(
                        f"A line of {file.name} is over {format_bytes(longest)} long, more than "
                        "the memory limit allows: is it a table?"
                    )
                # A file that grows may have been found with half of its last line.
                is_half = file.added() not in b"\r\n"
                text = text[: text.rfind("\n") + 1] if is_half else text + "\n"
            # Files that were joined end to end keep their byte-order marks.
            block = Block(file, line, _encoded(file, line, text.replace("\ufeff", "")))
            line += int(np.count_nonzero(np.frombuffer(block.data, np.uint8) == ord("\n")))
            size = BLOCK_BYTES
            if block.data:
                yield block


def _read(file: File, line: int, reader: IO[str], size: int, longest: int) -> str:
    """Whole lines, and a few more if the last ends within quotes."""
    try:
        with file.decompressing():
            text = reader.read(size) + reader.readline(longest)
            quotes = text.count('"') if '"' in text else 0
            more: list[str] = []
            while (
                quotes % 2 and len(more) < LONGEST_QUOTE_LINES and (more or [text])[-1][-1:] == "\n"
            ):
                more.append(reader.readline(longest))
                quotes += more[-1].count('"')
            return "".join([text, *more])
    except UnicodeError:
        raise _undecodable(file, f"The text from line {line:,}") from None


def _encoded(file: File, line: int, text: str) -> bytes:
    bad = text.find("\0")
    try:
        if bad < 0:
            return text.encode()
    except UnicodeEncodeError as error:
        bad = error.start
    line += text.count("\n", 0, bad)
    raise _undecodable(file, f"Line {line:,}")


def _undecodable(file: File, place: str) -> InputError:
    return InputError(
        f"{place} of {file.name} is not {file.encoding or 'UTF-8'} text. Give its --encoding, such "
        "as utf-16 or cp1252, or --format if it is a binary format."
    )


def first_blocks(ingest: Ingest, files: list[File]) -> tuple[list[Block], Iterator[Block]]:
    """Enough blocks to judge by, and all the blocks."""
    every = (block for file in files for block in blocks(ingest, file))
    head, size, lines = [], 0, -(ingest.options.skip_rows or 0)
    for block in every:
        head.append(block)
        size, lines = size + len(block.data), lines + block.data.count(b"\n")
        if lines > PREVIEW_ROWS or (size > BLOCK_BYTES and lines > 20) or size > 4 * BLOCK_BYTES:
            break
    if not head:
        raise InputError(f"{files[0].name} is empty.")
    return head, itertools.chain(head, every)


def first_rows(
    head: list[Block], delimiter: str, start: int, most: int = PREVIEW_ROWS, numeric: bool = False
) -> list[Row]:
    return some_rows((row for block in head for row in block.rows(delimiter, start, numeric)), most)


def some_rows(rows: Iterator[Row], most: int = PREVIEW_ROWS) -> list[Row]:
    """The first rows; fewer if they are very wide."""
    found, cells = [], 0
    for row in itertools.islice(rows, most):
        found.append(row)
        cells += len(row.cells)
        if cells > most * CELLS_PER_ROW and len(found) > 10:
            break
    return found

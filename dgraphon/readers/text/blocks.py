"""A text file as blocks of whole lines, and a block as rows of cells."""

from __future__ import annotations

import codecs
import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dgraphon.errors import InputError
from dgraphon.readers.files import File
from dgraphon.readers.words import ERROR_CELL, Cells

BLOCK_BYTES = 2**21
FIRST_BYTES = 2**16
LONGEST_LINE = 2**25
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

    def rows(self, delimiter: str, start: int = 1, numeric: bool = False) -> Iterator[Row]:
        """Trimmed cells from line ``start``, without blank rows and plain comments.

        A space as ``delimiter`` stands for any run of spaces and tabs. Among ``numeric`` ids, a
        # cannot be part of a name, so a comment may follow the cells.
        """
        line, marked = 0, False

        def contents() -> Iterator[str]:
            nonlocal line, marked
            for line, text in enumerate(self.lines(), self.line):
                bare = text.strip()
                if line < start or not bare or (bare[0] in '#%/"' and COMMENT.match(bare)):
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


def blocks(file: File) -> Iterator[Block]:
    """Checked UTF-8 with plain line ends. The first block is small, as it needs a closer look."""
    line, rest = 1, b""
    for piece in file.read(BLOCK_BYTES, FIRST_BYTES):
        data = rest + piece
        cut = _last_row_end(data)
        data, rest = data[:cut], data[cut:]
        if len(rest) > LONGEST_LINE:
            raise InputError(f"Line {line:,} of {file.name} is over 32 MB long: is it a table?")
        if data:
            block = _checked(file, line, data)
            line += int(np.count_nonzero(np.frombuffer(block.data, np.uint8) == ord("\n")))
            yield block
    if rest and not rest.endswith((b"\n", b"\r")) and file.ended_mid_line():
        rest = rest[: rest.rfind(b"\n") + 1]
    if rest:
        yield _checked(file, line, rest + b"\n")


def _last_row_end(data: bytes) -> int:
    """Just after the last line end, or after a slightly earlier one if that is within quotes."""
    last = (data.rfind(b"\n") + 1) or (data.rfind(b"\r", 0, -1) + 1)
    cut, quotes = last, data.count(b'"', 0, last) if b'"' in data else 0
    for _ in range(LONGEST_QUOTE_LINES):
        if quotes % 2 == 0:
            return cut
        earlier = data.rfind(b"\n", 0, cut - 1) + 1
        cut, quotes = earlier, quotes - data.count(b'"', earlier, cut)
    return last


def _checked(file: File, line: int, data: bytes) -> Block:
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    bad = data.find(b"\0")
    if not data.isascii():
        # Files that were joined end to end keep their byte-order marks.
        data = data.removeprefix(codecs.BOM_UTF8).replace(b"\n" + codecs.BOM_UTF8, b"\n")
        try:
            data.decode()
        except UnicodeDecodeError as error:
            bad = error.start
    if bad >= 0:
        line += data.count(b"\n", 0, bad)
        raise InputError(
            f"Line {line:,} of {file.name} is not UTF-8 text. Save the file as UTF-8, or give "
            "--format if it is a binary format."
        )
    return Block(file, line, data)

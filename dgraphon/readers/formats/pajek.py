"""Pajek files. igraph's parser rejects many that networkx writes, such as one with a node q."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator

import numpy as np

from dgraphon.errors import InputError
from dgraphon.readers.files import File
from dgraphon.readers.formats.graphs import Edge, batched, write_declared
from dgraphon.readers.ingest import Ingest
from dgraphon.readers.preview import Cells
from dgraphon.readers.text.blocks import blocks
from dgraphon.storage.graph import GraphStore, check_size

EDGE_SECTIONS = ("*arcs", "*edges", "*arcslist", "*edgeslist", "*matrix")
VERTICES = re.compile(rb"(?im)^[ \t]*\*vertices")
# A section of arcs that is not empty.
ARCS = re.compile(rb"(?i)\*(arcs|arcslist|matrix)\b.*\n(?=\s*[^*\s])")


def read_pajek(ingest: Ingest, file: File) -> GraphStore:
    reader = _Pajek(ingest, file)
    edges = reader.edges()
    # The vertices come before the first edge.
    first = list(itertools.islice(edges, 1))
    names, split = reader.names, reader.first_mode
    if any(len(set(side)) < len(side) for side in (names[:split], names[split:])) or (
        len(set(names)) < len(names) and ingest.two_sides(names, split).n_left is None
    ):
        ingest.notes.append("Some vertices share a label, so the ids are the vertex numbers.")
        names = ingest.numbered(len(names))
    ingest.directed = reader.has_arcs
    pairs = batched(ingest, itertools.chain(first, edges), names)
    on_right = np.arange(len(names)) >= split if 0 < split < len(names) else None
    return write_declared(ingest, names, pairs, on_right, is_declared=True)


class _Pajek:
    def __init__(self, ingest: Ingest, file: File) -> None:
        self.ingest, self.file = ingest, file
        self.names: list[str] = []
        self.section, self.rows, self.first_mode = "", 0, 0
        # Whether an *Edges section is all there is must be known before its rows are read.
        data = itertools.pairwise(itertools.chain([b""], (b.data for b in blocks(ingest, file))))
        self.has_arcs = any(ARCS.search(before[-200:] + now) for before, now in data)

    def edges(self) -> Iterator[Edge]:
        for block in blocks(self.ingest, self.file):
            start = block.line
            if not self.section:
                # Pajek passes over any text above the vertices.
                found = VERTICES.search(block.data)
                start += block.data.count(b"\n", 0, found.start() if found else None)
            for line, cells, _ in block.rows(" ", start, ignored="%#"):
                try:
                    if cells[0].startswith("*"):
                        self._begin(cells)
                    else:
                        is_mutual = self.has_arcs and self.section.startswith("*edges")
                        for u, v, weight in self._row(cells):
                            yield u, v, weight, is_mutual
                        self.rows += 1
                except (IndexError, ValueError) as error:
                    cause = "the row is truncated" if isinstance(error, IndexError) else error
                    raise InputError(f"At {block.place(line)}: {cause}") from None
        short = self.section == "*matrix" and self.rows < (self.first_mode or len(self.names))
        if short or self.section in ("", "*vertices"):
            raise InputError(f"{self.file.name} is truncated: it ends before its edges do.")

    def _begin(self, cells: Cells) -> None:
        section = cells[0].lower()
        if section == "*vertices" and self.section in ("", "*network"):
            if self.names:
                raise ValueError("a second network starts. Save each in a file of its own.")
            n, self.first_mode = int(cells[1]), int(cells[2]) if len(cells) > 2 else 0
            check_size(n)
            self.names = self.ingest.numbered(n)
        elif section == "*vertices":
            # The values of a partition or vector, which follow a network in a project file.
            if self.section in EDGE_SECTIONS:
                raise ValueError("a second network starts. Save each in a file of its own.")
            section = "*values"
        elif section not in (*EDGE_SECTIONS, "*network", "*partition", "*vector", "*cluster"):
            raise ValueError(f"{cells[0]} is not a section that can be read.")
        self.section, self.rows = section, 0

    def _node(self, cell: str) -> int:
        if not (cell.isdecimal() and 1 <= int(cell) <= len(self.names)):
            raise ValueError(f"{cell!r} is not one of the vertices 1 to {len(self.names):,}.")
        return int(cell) - 1

    def _row(self, cells: Cells) -> Iterator[tuple[int, int, float | None]]:
        if self.section == "*vertices" and len(cells) > 1:
            self.names[self._node(cells[0])] = cells[1] or cells[0]
        elif self.section in ("*arcs", "*edges"):
            # Drawing options, such as "c Blue", may stand where the weight would.
            plain = len(cells) < 3 or (cells[2].isalpha() and len(cells) > 3 and len(cells[2]) < 3)
            yield self._node(cells[0]), self._node(cells[1]), None if plain else float(cells[2])
        elif self.section in ("*arcslist", "*edgeslist"):
            yield from ((self._node(cells[0]), self._node(cell), None) for cell in cells[1:])
        elif self.section == "*matrix":
            u, columns = self._node(str(self.rows + 1)), range(self.first_mode, len(self.names))
            if len(cells) != len(columns):
                raise ValueError(f"the matrix row has {len(cells)} values, not {len(columns)}.")
            weights = zip(columns, map(float, cells), strict=True)
            yield from ((u, v, weight) for v, weight in weights if weight)

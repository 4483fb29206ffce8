"""Pajek files. igraph's parser rejects many that networkx writes, such as one with a node q."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

from dgraphon.errors import InputError
from dgraphon.readers.edges import write_triples
from dgraphon.readers.files import File
from dgraphon.readers.ingest import Ingest
from dgraphon.readers.text.blocks import blocks
from dgraphon.readers.words import Cells
from dgraphon.storage.graph import GraphStore, check_size

EDGE_SECTIONS = ("*arcs", "*edges", "*arcslist", "*edgeslist", "*matrix")


def read_pajek(ingest: Ingest, file: File) -> GraphStore:
    reader = _Pajek(ingest, file)
    edges = reader.edges()
    # The vertices come before the first edge.
    first = list(itertools.islice(edges, 1))
    names, n = reader.names, len(reader.names)
    if len(set(names)) < n:
        ingest.notes.append("Some vertices share a label, so the ids are the vertex numbers.")
        names = list(map(str, range(1, n + 1)))
    directed = not reader.section.startswith("*edges")
    return write_triples(ingest, n, itertools.chain(first, edges), names, directed)


class _Pajek:
    def __init__(self, ingest: Ingest, file: File) -> None:
        self.ingest, self.file = ingest, file
        self.names: list[str] = []
        self.section, self.rows = "", 0
        self.first_mode = 0

    def edges(self) -> Iterator[tuple[int, int, float | None]]:
        for block in blocks(self.file):
            for line, cells, marked in block.rows(" "):
                try:
                    if cells[0].startswith("*"):
                        self._begin(cells)
                    elif not marked:
                        yield from self._row(cells)
                        self.rows += 1
                except (IndexError, ValueError) as error:
                    cause = "the row is truncated" if isinstance(error, IndexError) else error
                    raise InputError(f"At {block.place(line)}: {cause}") from None
        short = self.section == "*matrix" and self.rows < (self.first_mode or len(self.names))
        if short or self.section == "*vertices":
            raise InputError(f"{self.file.name} is truncated: it ends within {self.section}.")

    def _begin(self, cells: Cells) -> None:
        section = cells[0].lower()
        if section == "*vertices" and self.section in ("", "*network"):
            if self.names:
                raise ValueError("a second network starts. Save each in a file of its own.")
            n, self.first_mode = int(cells[1]), int(cells[2]) if len(cells) > 2 else 0
            check_size(n)
            self.ingest.require_names(n)
            self.names = list(map(str, range(1, n + 1)))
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

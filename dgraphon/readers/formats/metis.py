"""METIS graph files: a line of sizes, then each node's neighbours on a line of its own."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from dgraphon.errors import InputError
from dgraphon.readers.arrow import from_numpy, from_texts, lengths, numbers, to_numpy
from dgraphon.readers.edges import refuse_other_count
from dgraphon.readers.files import File
from dgraphon.readers.formats.delimited import read_delimited
from dgraphon.readers.formats.graphs import write_declared
from dgraphon.readers.formats.numbered import indices
from dgraphon.readers.ingest import Ingest
from dgraphon.readers.text.blocks import Block, Row, first_blocks, first_rows
from dgraphon.readers.weights import Pairs
from dgraphon.storage.graph import GraphStore, check_size


class _Header(NamedTuple):
    line: int
    nodes: int
    edges: int
    leading: int
    """The numbers on a node's line before its neighbours: a size, and weights."""
    step: int
    """2 if a weight follows each neighbour, else 1."""


def read_metis(ingest: Ingest, file: File) -> GraphStore:
    head, every = first_blocks(ingest, [file])
    rows = [row for row in first_rows(head, " ", 1) if not row.marked]
    header = _header(rows[0]) if rows else None
    is_open = ingest.options.format is None and file.suffix == ".graph"
    if is_open and (header is None or _is_edge_list(header, rows)):
        return read_delimited(ingest, [file])
    if header is None:
        raise InputError(f"{file.name} does not start with a METIS line 'NODES EDGES [FORMAT]'.")
    check_size(header.nodes)
    ingest.directed = False
    pairs = _pairs(ingest, file, every, header)
    return write_declared(ingest, ingest.numbered(header.nodes), pairs)


def _header(row: Row) -> _Header | None:
    if not (2 <= len(row.cells) <= 4 and "".join(row.cells).isdecimal()):
        return None
    nodes, edges, code, constraints = [*map(int, row.cells), *(0, 1)[len(row.cells) - 2 :]]
    if not re.fullmatch("[01]{3}", digits := f"{code:03}"):
        return None
    has_sizes, has_node_weights, has_weights = map(int, digits)
    leading = has_sizes + has_node_weights * constraints
    return _Header(row.line, nodes, edges, leading, 1 + has_weights)


def _is_edge_list(header: _Header, rows: list[Row]) -> bool:
    """Edge lists are named .graph too. Their rows are alike, as only a regular graph's are."""
    are_alike = len({len(row.cells) for row in rows}) == 1
    fits = len(rows) - 1 <= min(header.nodes, 2 * header.edges) and header.edges <= 2 * header.nodes
    return are_alike and not fits


def _pairs(ingest: Ingest, file: File, every: Iterable[Block], header: _Header) -> Iterator[Pairs]:
    """Each edge is on the lines of both its nodes, and is taken from the first."""
    top, upward, downward = 0, 0, 0
    for block in every:
        numbered = enumerate(map(str.strip, block.lines()), block.line)
        lines = {k: text for k, text in numbered if k > header.line and text[:1] != "%"}
        pairs, entries = _neighbours(ingest, block, lines, top, header)
        top, upward, downward = top + len(lines), upward + entries[0], downward + entries[1]
        yield pairs
    # Some files count each edge twice.
    if upward + downward != header.edges:
        name = f"{file.name}, read as METIS (see --format),"
        refuse_other_count(2 * header.edges, upward + downward, name)
    if upward != downward:
        raise InputError(f"{file.name} lists some edge for only one of its nodes, unlike METIS.")


def _neighbours(
    ingest: Ingest, block: Block, lines: dict[int, str], top: int, header: _Header
) -> tuple[Pairs, tuple[int, int]]:
    """The edges of the nodes from ``top``, and the counts of entries to later and earlier nodes."""
    places, texts = list(lines), from_texts(list(lines.values()))
    # A blank line is a node without neighbours.
    filled = np.flatnonzero(lengths(texts))
    split = pc.ascii_split_whitespace(texts.take(from_numpy(filled)))
    counts, cells = to_numpy(pc.list_value_length(split)), split.flatten()
    listed = counts - header.leading
    if (wrong := (listed < 0) | (listed % header.step > 0) | (top + filled >= header.nodes)).any():
        raise InputError(
            f"The METIS header does not allow for {block.place(places[filled[wrong.argmax()]])}. "
            "If this is a list of edges, give --format edgelist."
        )
    column = np.arange(len(cells)) - np.repeat(counts.cumsum() - listed, counts)
    at = np.flatnonzero((column >= 0) & (column % header.step == 0))
    rows = np.repeat(filled, counts)[at]

    def where(k: int) -> str:
        return block.place(places[rows[k]])

    u, v = top + rows, indices(cells.take(from_numpy(at)), header.nodes, where)
    once = np.flatnonzero(u <= v)
    weights = numbers(cells.take(from_numpy(at + 1)), where)[once] if header.step == 2 else None
    pairs = ingest.rule.listed(u[once], v[once], weights, lambda k: where(once[k]))
    return pairs, (int((u < v).sum()), int((u > v).sum()))

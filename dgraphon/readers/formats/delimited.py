"""Delimited text: an edge list, a SNAP file or a matrix."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator
from functools import partial

from dgraphon.errors import InputError
from dgraphon.readers.edge_table import Columns, EdgeTable
from dgraphon.readers.edges import refuse_shortfall
from dgraphon.readers.files import File
from dgraphon.readers.formats.matrix import Grid
from dgraphon.readers.guess.columns import choose_columns
from dgraphon.readers.guess.doubts import check_first_row, check_sides
from dgraphon.readers.guess.layout import sniff
from dgraphon.readers.guess.words import usual_pairs
from dgraphon.readers.ingest import Ingest
from dgraphon.readers.text.blocks import Block, blocks, first_blocks
from dgraphon.readers.text.table import Table
from dgraphon.storage.graph import GraphStore, check_size

SNAP_SIZES = re.compile(rb"^#\s*Nodes:\s*(\d+),?\s+Edges:\s*(\d+)", re.MULTILINE)


def read_delimited(ingest: Ingest, files: list[File]) -> GraphStore:
    head, every = first_blocks(ingest, files)
    opening, options = head[0].data, ingest.options
    if snap := SNAP_SIZES.search(opening):
        check_size(int(snap[1]))
    # A first part may hold nothing but the header that the next one repeats.
    model = next((b for b in head if b.data.startswith(opening) and b.data != opening), head[0])
    model = model if model.line == 1 else head[0]
    # Excel reads the delimiter from a first line such as sep=;
    hint = re.match(rb'"?sep=(.)"?\s*\n', opening)
    start, stated = 1 + max(options.skip_rows or 0, bool(hint)), hint[1].decode() if hint else None
    top = [block for block in head if block.file == model.file]
    table = sniff(top, options, start, options.separator or stated)
    if table.width < 2:
        raise InputError(
            f"{files[0].name} has one cell a row, but an edge needs two endpoints. Give "
            "--delimiter if it is not a comma, semicolon, tab, bar or space."
        )
    preview = table.preview(head)
    if titles := [
        cells for cells in table.preamble if cells != table.header and cells[0][:1] != "#"
    ]:
        ingest.notes.append(
            f"{len(titles)} row(s) were no edges, such as {' '.join(titles[0])!r:.60}."
        )
    if not snap and preview.rows and (grid := Grid(table, preview)).is_matrix(ingest):
        ingest.format = "xlsx" if ingest.format == "xlsx" else "matrix"
        return grid.read(ingest, every)
    if table.header and not snap:
        ingest.notes.append(f"The header is {', '.join(table.header)[:80]!r}.")
    if files[0].partitions and options.columns is None and not usual_pairs(preview.names):
        problem = (
            f"An endpoint may be the folders' {min(files[0].partitions)!r}, which is not read."
        )
        raise preview.refusal(problem, preview.endpoints((0, 1)))
    ingest.format = "snap" if snap else "xlsx" if ingest.format == "xlsx" else "edgelist"
    if opening.startswith(b"# Directed graph"):
        ingest.directed = True
    edges = read_edges(ingest, files, table, choose_columns(options, preview), every)
    if snap:
        refuse_shortfall(int(snap[2]), edges.rows, files[0].name)
        if not options.bipartite:
            edges.declare(int(snap[1]))
        return edges.write()
    if options.columns is None:
        check_sides(edges)
    if not table.header and options.header is None:
        check_first_row(edges, table.delimiter == " ", table.may_have_header)
    return edges.write()


def read_edges(
    ingest: Ingest, files: list[File], table: Table, columns: Columns, begun: Iterator[Block]
) -> EdgeTable:
    """The first pass goes on from the blocks already ``begun``; any other starts again."""
    again = ((b for file in files for b in blocks(ingest, file)) for _ in itertools.count())
    passes = itertools.chain([begun], again)
    return EdgeTable(
        ingest, columns, lambda: (partial(table.batch, b, columns.used) for b in next(passes))
    )

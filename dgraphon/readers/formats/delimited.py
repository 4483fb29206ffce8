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
    options, is_text = ingest.options, ingest.format != "xlsx"
    if snap := SNAP_SIZES.search(head[0].data):
        check_size(int(snap[1]))
    table = _layout(ingest, head)
    preview = table.preview(head)
    if not snap and preview.rows and (grid := Grid(table, preview)).is_matrix(ingest):
        ingest.format = "matrix" if is_text else ingest.format
        return grid.read(ingest, every)
    if is_text:
        ingest.format = "snap" if snap else "edgelist"
    if table.header and not snap:
        ingest.notes.append(f"The header is {', '.join(table.header)[:80]!r}.")
    if (keys := files[0].partitions) and options.columns is None and not usual_pairs(preview.names):
        problem = f"An endpoint may be the {min(keys)!r} of the folders' names, which is not read."
        raise preview.refusal(problem, preview.endpoints((0, 1)))
    if head[0].data.startswith(b"# Directed graph"):
        ingest.directed = True
    edges = read_edges(ingest, files, table, choose_columns(options, preview), every)
    if snap:
        refuse_shortfall(int(snap[2]), edges.rows, files[0].name)
        edges.declare(0 if options.bipartite else int(snap[1]))
        return edges.write()
    if options.columns is None:
        check_sides(edges)
    if not table.header and options.header is None:
        check_first_row(edges, table.delimiter == " ", table.may_have_header)
        pairs = list(zip(*preview.columns[:2], strict=True))
        if table.delimiter != " " and pairs[0] == ("0", "1") and pairs.count(pairs[0]) == 1:
            ingest.notes.append(
                "The first row, 0 and 1, was read as an edge. If it is a header, give --header."
            )
    return edges.write()


def _layout(ingest: Ingest, head: list[Block]) -> Table:
    opening, options = head[0].data, ingest.options
    # A first part may hold nothing but the header that the next one repeats.
    longer = (b for b in head if b.line == 1 and b.data.startswith(opening) and b.data != opening)
    model = next(longer, head[0]).file
    # Excel reads the delimiter from a first line such as sep=;
    hint = re.match(rb'"?sep=(.)"?\s*\n', opening)
    start, stated = 1 + max(options.skip_rows or 0, bool(hint)), hint[1].decode() if hint else None
    table = sniff([b for b in head if b.file == model], options, start, options.separator or stated)
    if table.width < 2:
        raise InputError(
            f"{model.name} has one cell a row, but an edge needs two endpoints. Give "
            "--delimiter if it is not a comma, semicolon, tab, bar or space."
        )
    titles = [" ".join(cells) for cells in table.preamble if cells != table.header]
    if titles := [title.strip() for title in titles if title[:1] not in "#%"]:
        ingest.notes.append(f"{len(titles)} title row(s) were skipped, from {titles[0][:60]!r}.")
    return table


def read_edges(
    ingest: Ingest, files: list[File], table: Table, columns: Columns, begun: Iterator[Block]
) -> EdgeTable:
    """The first pass goes on from the blocks already ``begun``; any other starts again."""
    again = ((b for file in files for b in blocks(ingest, file)) for _ in itertools.count())
    passes = itertools.chain([begun], again)
    return EdgeTable(
        ingest, columns, lambda: (partial(table.batch, b, columns.used) for b in next(passes))
    )

"""Delimited text: telling an edge list from a matrix, and reading the former."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dgraphon.errors import InputError
from dgraphon.readers.arrow import Batch
from dgraphon.readers.columns import Columns, choose_columns
from dgraphon.readers.edge_table import EdgeTable
from dgraphon.readers.files import File
from dgraphon.readers.ingest import Ingest
from dgraphon.readers.names import integer_names
from dgraphon.readers.sample import SAMPLE_ROWS, is_numeric
from dgraphon.readers.text.blocks import BLOCK_BYTES, Block, blocks
from dgraphon.readers.text.matrix import is_matrix, read_matrix
from dgraphon.readers.text.sniff import first_rows, sniff
from dgraphon.readers.text.table import Table
from dgraphon.readers.words import Cells
from dgraphon.storage.graph import GraphStore, check_size

SNAP = re.compile(rb"^#\s*Nodes:\s*(\d+),?\s+Edges:\s*(\d+)", re.MULTILINE)
KONECT = re.compile(rb"% ?(sym|asym|bip) +\w+.*\n(?:% *(\d+)[ \t]+(\d+)[ \t]+(\d+))?")


def open_text(files: list[File]) -> tuple[list[Block], Iterator[Block]]:
    """Enough blocks to judge by, and all the blocks."""
    every = itertools.chain.from_iterable(map(blocks, files))
    head, size, lines = [], 0, 0
    for block in every:
        head.append(block)
        size, lines = size + len(block.data), lines + block.data.count(b"\n")
        if lines > SAMPLE_ROWS or (size > BLOCK_BYTES and lines > 20) or size > 16 * BLOCK_BYTES:
            break
    if not head:
        raise InputError(f"{files[0].name} is empty.")
    return head, itertools.chain(head, every)


def read_delimited(ingest: Ingest, files: list[File]) -> GraphStore:
    head, every = open_text(files)
    opening = head[0].data
    snap, konect = SNAP.search(opening), KONECT.match(opening)
    if snap:
        check_size(int(snap[1]))
    # A first part may hold nothing but the header that the next one repeats.
    model = next((b for b in head if b.data.startswith(opening) and b.data != opening), head[0])
    model = model if model.line == 1 else head[0]
    table = sniff([block for block in head if block.file == model.file], ingest.options)
    if table.width < 2:
        raise InputError(
            f"{files[0].name} has one cell a row, but an edge needs two endpoints. Give "
            "--delimiter if it is not a comma, semicolon, tab, bar or space."
        )
    sample = [row.cells for row in first_rows(row for b in head for row in table.rows(b))]
    if table.header and not (snap or konect):
        ingest.notes.append(f"The header is {', '.join(table.header)[:80]!r}.")
    if not (snap or konect) and is_matrix(ingest, table, sample):
        ingest.format = "matrix"
        return read_matrix(ingest, table, sample, every)
    if konect:
        return _read_konect(ingest, table, sample, every, konect)
    ingest.format = "snap" if snap else "edgelist"
    columns = choose_columns(ingest, _aligned(table, sample), _by_column(sample))
    edges = EdgeTable(ingest, columns, (partial(table.batch, b, columns.used) for b in every))
    if snap:
        refuse_shortfall(int(snap[2]), edges.rows, files[0].name)
        return edges.write(_declared(edges, int(snap[1])))
    if not table.header and ingest.options.header is None:
        _refuse_size_line(edges, sample)
        if not is_numeric(sample[0], 0.01):
            ingest.notes.append(f"The first row, {', '.join(sample[0])[:80]!r}, is an edge.")
    return edges.write()


def _aligned(table: Table, sample: list[Cells]) -> Cells | None:
    """A name for each column; none if a name is missing, as it may be the first or the last."""
    if table.header is None or any(any(row[len(table.header) :]) for row in sample):
        return None
    return (table.header + [""] * table.width)[: table.width]


def _by_column(sample: list[Cells]) -> list[Cells]:
    return [list(cells) for cells in zip(*sample, strict=True)]


def refuse_shortfall(declared: int, found: int, name: str) -> None:
    if found < declared:
        raise InputError(
            f"{name} declares {declared:,} entries but holds {found:,}, so {declared - found:,} "
            "are missing. It is truncated, or its header needs correcting."
        )


def _refuse_size_line(edges: EdgeTable, sample: list[Cells]) -> None:
    """Some tools put "nodes edges" or "nodes nodes edges" above the rows, with no other sign."""
    first = sample[0]
    if not (all(cell.isdecimal() for cell in first) and len(set(first[:-1])) == 1):
        return
    unique = not any(first[-1] in row for row in sample[1:]) or edges.rows > 100
    counts = unique and int(first[-1]) == edges.rows - 1
    if counts and int(first[0]) >= len(edges.numbering.mentioned()) - 2:
        raise InputError(
            f"The first row ({' '.join(first)}) may be an edge, or the numbers of nodes and "
            "edges. Give --no-header to read it as an edge, or --header to skip it."
        )


def _declared(edges: EdgeTable, n: int) -> pa.Array | None:
    """Ids for the nodes that a header counts but no edge names, if ids run from 0 or 1."""
    mentioned = edges.numbering.mentioned()
    if n <= len(mentioned):
        return None
    edges.ingest.require_names(n)
    for first in (1, 0):
        names = integer_names(np.arange(first, first + n))
        if pc.all(pc.is_in(mentioned, value_set=names)).as_py():
            return names
    raise InputError(
        f"The header declares {n:,} nodes, but the edges name {len(mentioned):,} and the ids do "
        "not run from 0 or 1, so the others have no names. Correct or remove that line."
    )


def _read_konect(
    ingest: Ingest,
    table: Table,
    sample: list[Cells],
    every: Iterable[Block],
    banner: re.Match[bytes],
) -> GraphStore:
    ingest.format = "konect"
    bipartite = banner[1] == b"bip"
    entries, left, right = (int(size or 0) for size in banner.groups()[1:])
    if left:
        check_size(left + right if bipartite else left)
    columns = Columns(tuple(range(min(table.width, 3))))
    if ingest.options.columns is not None:
        columns = choose_columns(ingest, None, _by_column(sample))

    def load(block: Block) -> Batch:
        batch = table.batch(block, columns.used)
        if bipartite:
            batch.columns[:2] = _sided(batch.columns[:2])
        return batch

    edges = EdgeTable(ingest, columns, (partial(load, block) for block in every))
    refuse_shortfall(entries, edges.rows, "The KONECT file")
    if not bipartite:
        return edges.write(_declared(edges, left), directed=banner[1] == b"asym")
    ingest.notes.append("The graph is bipartite, so ids are prefixed with left: and right:.")
    ingest.require_names(left + right)
    sides = _sided([integer_names(np.arange(1, size + 1)) for size in (left, right)])
    return edges.write(pa.concat_arrays(sides), directed=False)


def _sided(ends: list[pa.Array]) -> list[pa.Array]:
    sides = zip(ends, ("left:", "right:"), strict=True)
    return [pc.binary_replace_slice(names, 0, 0, prefix) for names, prefix in sides]

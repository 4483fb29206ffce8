"""Matrix Market and DIMACS, whose headers declare nodes numbered from 1."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from dgraphon.common import Array
from dgraphon.errors import InputError
from dgraphon.readers.arrow import numbers
from dgraphon.readers.edge_table import JOB_BYTES
from dgraphon.readers.edges import refuse_other_count, write_entries
from dgraphon.readers.files import File
from dgraphon.readers.formats.graphs import write_declared
from dgraphon.readers.ingest import Ingest
from dgraphon.readers.text.blocks import Block, first_blocks
from dgraphon.readers.text.table import Table
from dgraphon.readers.weights import Pairs, Where
from dgraphon.storage.graph import GraphStore, check_size

# Comments, and the values of nodes.
DIMACS_IGNORED = "cnvdx"


def read_matrix_market(ingest: Ingest, file: File) -> GraphStore:
    head, every = first_blocks(ingest, [file])
    banner = head[0].data.lstrip().partition(b"\n")[0].decode().lower().split()
    if "matrixmarket" not in "".join(banner):
        banner = []
    if {"complex", "skew-symmetric"} & set(banner):
        raise InputError(f"{file.name} is complex or skew-symmetric, so its values are no weights.")
    rows = (row for block in head for row in block.rows(" ", ignored="%#"))
    size, example = next(rows, None), next(rows, None)
    dense = "array" in banner
    if size is None or len(size.cells) != 3 - dense or not "".join(size.cells).isdecimal():
        raise InputError(
            f"{file.name} has no Matrix Market size line (rows, columns, entries). If it is a "
            "plain list of edges, give --format edgelist."
        )
    shape = int(size.cells[0]), int(size.cells[1])
    ingest.matrix_nodes(shape)
    nodes = ingest.matrix_nodes(
        shape, *map(ingest.numbered, shape[: 1 + bool(ingest.options.bipartite)])
    )
    if {"symmetric", "hermitian"} & set(banner):
        if shape[0] != shape[1]:
            raise InputError(f"{file.name} is declared symmetric, but its shape is {shape}.")
        ingest.directed = False
    width = 1 if dense else max(len(example.cells), 2) if example else 2
    table = Table(" ", width, size.line + 1, file.path, ignored="%")
    if dense:
        return write_entries(ingest, nodes, _array_pairs(ingest, table, every, shape), True)
    used = tuple(range(min(width, 3)))
    return write_entries(
        ingest, nodes, _pairs(ingest, table, every, used, shape, int(size.cells[2]))
    )


def read_dimacs(ingest: Ingest, file: File) -> GraphStore:
    head, every = first_blocks(ingest, [file])
    rows = (row for block in head for row in block.rows(" ", ignored="c"))
    problem = next((row for row in rows if row.cells[0] in ("p", "e", "a")), None)
    cells = problem.cells if problem else []
    if not problem or cells[0] != "p" or len(cells) < 4 or not "".join(cells[-2:]).isdecimal():
        raise InputError(f"{file.name} has no DIMACS line 'p edge NODES EDGES' above its edges.")
    n, declared = map(int, cells[-2:])
    check_size(n)
    # The lines of nodes may fill many blocks before the first edge.
    peeked, every = itertools.tee(every)
    rows = (
        row for block in peeked for row in block.rows(" ", problem.line + 1, False, DIMACS_IGNORED)
    )
    example = next((row.cells for row in rows), ["e", "1", "2"])
    del peeked, rows
    ingest.directed = example[0] == "a"
    # The value of an arc is a length or a cost, which may be zero, unless it is a capacity.
    ingest.rule.zero_is_edge = cells[1] in ("sp", "asn", "min")
    table = Table(" ", max(len(example), 3), problem.line + 1, file.path, ignored=DIMACS_IGNORED)
    # An arc of a flow problem is: a, tail, head, lower bound, capacity, cost.
    weight = 4 if cells[1] == "min" and table.width > 4 else 3
    used = (1, 2, weight) if table.width > 3 else (1, 2)
    # Some files list both directions of the edges that they count, and some count both.
    also = () if ingest.directed else (2 * declared, declared / 2)
    pairs = _pairs(ingest, table, every, used, (n, n), declared, also)
    return write_declared(ingest, ingest.numbered(n), pairs)


def _pairs(
    ingest: Ingest,
    table: Table,
    every: Iterable[Block],
    used: tuple[int, ...],
    shape: tuple[int, int],
    declared: int,
    also: tuple[float, ...] = (),
) -> Iterator[Pairs]:
    def load(block: Block) -> tuple[str, int, Pairs]:
        (rows, columns, *rest), where = table.batch(block, used)
        u, v = indices(rows, shape[0], where), indices(columns, shape[1], where)
        weights = _weights(ingest, rest[0], where, u, v) if rest else None
        return block.file.name, len(u), ingest.rule.listed(u, v, weights, where)

    name, found = "", 0
    for name, count, pairs in ingest.map(load, every, 2 * JOB_BYTES):  # noqa: B007
        found += count
        yield pairs
    if found not in also:
        refuse_other_count(declared, found, name)


def _weights(ingest: Ingest, texts: pa.Array, where: Where, u: Array, v: Array) -> Array:
    return numbers(texts, where, loops=None if ingest.options.bipartite else lambda: u == v)


def indices(column: pa.Array, n: int, where: Where) -> Array:
    values = numbers(column, where)
    wrong = ~((values >= 1) & (values <= n) & (values == np.floor(values)))
    if wrong.any():
        k = int(wrong.argmax())
        raise InputError(
            f"The node {column[k].as_py()} at {where(k)} is not one of the declared 1 to {n:,}."
        )
    return values.astype(np.int32) - 1


def _array_pairs(
    ingest: Ingest, table: Table, every: Iterable[Block], shape: tuple[int, int]
) -> Iterator[Pairs]:
    """Values come column by column; if symmetric, from the diagonal down."""
    height, width = shape
    heights = np.arange(height, 0, -1) if ingest.directed is False else np.full(width, height)
    ends, found, name = heights.cumsum(), 0, ""
    for block in every:
        (texts,), where = table.batch(block, (0,))
        at = np.arange(found, found + len(texts))
        found, name = found + len(texts), block.file.name
        if found <= ends[-1]:
            v = ends.searchsorted(at, "right")
            u = height - (ends[v] - at)
            yield ingest.rule.listed(u, v, _weights(ingest, texts, where, u, v), where)
    refuse_other_count(int(ends[-1]), found, name)

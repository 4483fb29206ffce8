"""Matrix Market and DIMACS, whose headers declare nodes numbered from 1."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from dgraphon.common import Array
from dgraphon.errors import InputError
from dgraphon.readers.arrow import numbers
from dgraphon.readers.dense import square_size
from dgraphon.readers.edge_table import JOB_BYTES
from dgraphon.readers.edges import Pairs, kept, write_pairs
from dgraphon.readers.files import File
from dgraphon.readers.ingest import Ingest
from dgraphon.readers.text.blocks import Block, Row
from dgraphon.readers.text.delimited import open_text, refuse_shortfall
from dgraphon.readers.text.table import Table
from dgraphon.readers.weights import Where
from dgraphon.storage.graph import GraphStore, check_size


def read_matrix_market(ingest: Ingest, file: File) -> GraphStore:
    head, every = open_text([file])
    banner = head[0].data.lstrip().partition(b"\n")[0].decode().lower().split()
    if "matrixmarket" not in "".join(banner):
        banner = []
    if {"complex", "skew-symmetric"} & set(banner):
        raise InputError(f"{file.name} is complex or skew-symmetric, so its values are no weights.")
    rows = (row for block in head for row in block.rows(" ") if not row.marked)
    size, example = next(rows, None), next(rows, None)
    dense = "array" in banner
    if size is None or len(size.cells) != 3 - dense or not "".join(size.cells).isdecimal():
        raise InputError(
            f"{file.name} has no Matrix Market size line (rows, columns, entries). If it is a "
            "plain list of edges, give --format edgelist."
        )
    n = square_size((int(size.cells[0]), int(size.cells[1])))
    symmetric = bool({"symmetric", "hermitian"} & set(banner))
    if dense:
        table = Table(" ", 1, size.line + 1, file.path)
        pairs = _array_pairs(ingest, table, every, n, symmetric)
    else:
        width = max(len(example.cells), 2) if example else 2
        table = Table(" ", width, size.line + 1, file.path)
        used = tuple(range(min(width, 3)))
        pairs = _pairs(ingest, table, every, used, n, int(size.cells[2]))
    return write_pairs(ingest, n, pairs, _names(ingest, n), directed=not symmetric)


def read_dimacs(ingest: Ingest, file: File) -> GraphStore:
    head, every = open_text([file])
    problem: Row | None = None
    example = ["e", "1", "2"]
    numbered = (pair for block in head for pair in enumerate(block.lines(), block.line))
    for line, text in numbered:
        cells = text.split()
        if cells[:1] == ["p"] and problem is None:
            problem = Row(line, cells, False)
        elif cells[:1] in (["e"], ["a"]):
            example = cells
            break
    if problem is None or len(problem.cells) < 4 or not "".join(problem.cells[-2:]).isdecimal():
        raise InputError(f"{file.name} has no DIMACS line 'p edge NODES EDGES' above its edges.")
    n, declared = map(int, problem.cells[-2:])
    check_size(n)
    width = max(len(example), 3)
    table = Table(" ", width, problem.line + 1, file.path, ignored=("c", "n", "v", "d", "x"))
    used = tuple(range(1, min(width, 4)))
    # Many DIMACS files list both directions of the edges that they count.
    pairs = _pairs(ingest, table, map(_unquoted, every), used, n, declared, also=2 * declared)
    return write_pairs(ingest, n, pairs, _names(ingest, n), directed=example[0] == "a")


def _unquoted(block: Block) -> Block:
    """Quotes occur only in comments, where they need not balance."""
    return Block(block.file, block.line, block.data.replace(b'"', b""))


def _names(ingest: Ingest, n: int) -> list[str]:
    ingest.require_names(n)
    return list(map(str, range(1, n + 1)))


def _pairs(
    ingest: Ingest,
    table: Table,
    every: Iterable[Block],
    used: tuple[int, ...],
    n: int,
    declared: int,
    also: int | None = None,
) -> Iterator[Pairs]:
    def load(block: Block) -> tuple[str, int, Pairs]:
        (u, v, *rest), where = table.batch(block, used)
        weights = numbers(rest[0], where) if rest else None
        pairs = kept(ingest, _indices(u, n, where), _indices(v, n, where), weights, where)
        return block.file.name, len(u), pairs

    name, found = "", 0
    for name, count, pairs in ingest.map(load, every, 2 * JOB_BYTES):  # noqa: B007
        found += count
        yield pairs
    if found != also:
        _whole(declared, found, name)


def _whole(declared: int, found: int, name: str) -> None:
    refuse_shortfall(declared, found, name)
    if found > declared:
        raise InputError(f"{name} declares {declared:,} entries but holds {found:,}.")


def _indices(column: pa.Array, n: int, where: Where) -> Array:
    values = numbers(column, where)
    wrong = ~((values >= 1) & (values <= n) & (values == np.floor(values)))
    if wrong.any():
        k = int(wrong.argmax())
        raise InputError(
            f"The node {column[k].as_py()} at {where(k)} is not one of the declared 1 to {n:,}."
        )
    return values.astype(np.int32) - 1


def _array_pairs(
    ingest: Ingest, table: Table, every: Iterable[Block], n: int, symmetric: bool
) -> Iterator[Pairs]:
    """Values come column by column; if symmetric, from the diagonal down."""
    heights = range(n, 0, -1) if symmetric else itertools.repeat(n, n)
    ends, found, name = np.fromiter(heights, np.int64).cumsum(), 0, ""
    for block in every:
        (texts,), where = table.batch(block, (0,))
        at = np.arange(found, found + len(texts))
        found, name = found + len(texts), block.file.name
        if found <= ends[-1]:
            column = ends.searchsorted(at, "right")
            yield kept(ingest, n - (ends[column] - at), column, numbers(texts, where), where)
    _whole(int(ends[-1]), found, name)

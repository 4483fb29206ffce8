"""METIS graph files: a line of sizes, then each node's neighbours on a line of its own."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow.compute as pc

from dgraphon.common import Array
from dgraphon.errors import InputError
from dgraphon.readers.arrow import from_numpy, from_texts, lengths, numbers, to_numpy
from dgraphon.readers.edges import refuse_other_count
from dgraphon.readers.files import File
from dgraphon.readers.formats.delimited import read_delimited
from dgraphon.readers.formats.graphs import write_declared
from dgraphon.readers.formats.numbered import indices
from dgraphon.readers.ingest import Ingest
from dgraphon.readers.text.blocks import Block, first_blocks, first_rows
from dgraphon.readers.weights import Pairs
from dgraphon.storage.graph import GraphStore, check_size


def read_metis(ingest: Ingest, file: File) -> GraphStore:
    head, every = first_blocks(ingest, [file])
    rows = [row for row in first_rows(head, " ", 1) if not row.marked]
    sizes = rows.pop(0) if rows else None
    cells = sizes.cells if sizes else []
    code = "".join(cells[2:3]).zfill(3)
    is_valid = 2 <= len(cells) <= 4 and "".join(cells).isdecimal() and set(code) <= {"0", "1"}
    n, m = map(int, cells[:2]) if is_valid else (0, 0)
    if ingest.options.format is None and file.suffix == ".graph":
        # Edge lists go by this name too. Their rows are all alike, as only a regular graph's are.
        widths = {len(row.cells) for row in rows}
        is_listing = widths == {len(cells)} and (min(n, 2 * m) < len(rows) or m > 2 * n)
        if not is_valid or is_listing:
            return read_delimited(ingest, [file])
    if not (sizes and is_valid):
        raise InputError(f"{file.name} does not start with a METIS line 'NODES EDGES [FORMAT]'.")
    check_size(n)
    # The three digits announce a size for each node, weights for each node, and weights of edges.
    skipped = int(code[-3]) + int(code[-2]) * int("".join(cells[3:]) or 1)
    ingest.directed = False
    pairs = _pairs(ingest, every, sizes.line, (n, m), skipped, 1 + int(code[-1]))
    return write_declared(ingest, ingest.numbered(n), pairs)


def _pairs(
    ingest: Ingest,
    every: Iterable[Block],
    after: int,
    sizes: tuple[int, int],
    skipped: int,
    step: int,
) -> Iterator[Pairs]:
    """A blank line is a node without neighbours. Each edge is on the lines of both its nodes."""
    (n, m), top, entries, balance, name = sizes, 0, 0, 0, ""
    for block in every:
        lines = [(k, x.strip()) for k, x in enumerate(block.lines(), block.line) if k > after]
        lines = [(k, text) for k, text in lines if not text.startswith("%")]
        texts, name = from_texts([text for _, text in lines]), block.file.name
        split = pc.ascii_split_whitespace(texts)
        counts, cells = to_numpy(pc.list_value_length(split)), split.flatten()
        rows = np.repeat(np.arange(len(lines)), counts)
        place = np.arange(len(cells)) - (counts.cumsum() - counts)[rows] - skipped
        listed = np.where(lengths(texts) > 0, counts - skipped, 0)
        beyond = (lengths(texts) > 0) & (top + np.arange(len(lines)) >= n)
        if (wrong := (listed < 0) | (listed % step > 0) | beyond).any():
            raise InputError(
                f"The METIS header does not allow for {block.place(lines[wrong.argmax()][0])}. If "
                "this is a list of edges, give --format edgelist."
            )
        at = np.flatnonzero((place >= 0) & (place % step == 0) & (listed[rows] > 0))

        def where(k: int, lines: Array = np.array([k for k, _ in lines])[rows[at]]) -> str:  # noqa: B008
            return block.place(lines[k])  # noqa: B023

        u, v = top + rows[at], indices(cells.take(from_numpy(at)), n, where)
        weights = numbers(cells.take(from_numpy(at + 1)), where) if step == 2 else None
        top, entries, balance = (
            top + len(lines),
            entries + len(u),
            balance + int(np.sign(v - u).sum()),
        )
        once = np.flatnonzero(u <= v)
        yield ingest.rule.listed(
            u[once],
            v[once],
            None if weights is None else weights[once],
            lambda k: where(once[k]),  # noqa: B023
        )
    # Some files count each edge twice.
    if entries != m or balance:
        refuse_other_count(2 * m, entries, f"{name}, read as METIS (see --format),")
    if balance:
        raise InputError(f"{name} lists some edge for only one of its nodes, which METIS forbids.")

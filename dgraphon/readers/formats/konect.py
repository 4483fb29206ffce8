"""KONECT files, whose first line declares sides or directions, and what the weights mean."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np

from dgraphon.common import Array
from dgraphon.errors import InputError
from dgraphon.readers.arrow import Batch, from_numpy, numbers
from dgraphon.readers.edge_table import Columns, EdgeTable
from dgraphon.readers.edges import refuse_shortfall, write_pairs
from dgraphon.readers.files import File
from dgraphon.readers.formats.delimited import read_edges
from dgraphon.readers.guess.columns import choose_columns
from dgraphon.readers.ingest import Ingest
from dgraphon.readers.preview import NO_EDGES
from dgraphon.readers.strongest import by_entry, ends
from dgraphon.readers.text.blocks import Block, blocks, first_blocks
from dgraphon.readers.text.table import Table
from dgraphon.readers.weights import Pairs
from dgraphon.storage.graph import GraphStore, check_size

BANNER = re.compile(rb"% ?(sym|asym|bip)\s+(\w+).*\n(?:% *(\d+)[ \t]+(\d+)[ \t]+(\d+))?")
# Added to a time so that it is positive, and its sign can say what happened then.
EPOCH = 2.0**40


def read_konect(ingest: Ingest, files: list[File]) -> GraphStore:
    head, every = first_blocks(ingest, files)
    options, rule, banner = ingest.options, ingest.rule, BANNER.match(head[0].data)
    if banner is None:
        raise InputError(f"{files[0].name} does not start with a line such as '% sym unweighted'.")
    entries, n_left, n_right = (int(size or 0) for size in banner.groups()[2:])
    sided = banner[1] == b"bip" or bool(options.bipartite)
    if n_left:
        check_size(n_left + n_right if sided else n_left)
    if banner[1] == b"sym" and sided:
        raise InputError(f"{files[0].name} declares one kind of node, so --bipartite cannot apply.")
    ingest.directed = banner[1] == b"asym"
    # These weights are ratings, on a scale where zero is a value like any other.
    rule.zero_is_edge = banner[2] in (b"weighted", b"multiweighted")
    example = next((row for block in head for row in block.rows(" ", ignored="%")), None)
    if example is None or len(example.cells) < 2:
        raise InputError(NO_EDGES)
    table = Table(" ", len(example.cells), first_path=files[0].path, ignored="%")
    columns = Columns(table.preview(head), (0, 1), 2 if table.width > 2 else None)
    is_dynamic = banner[2] == b"dynamic" and table.width > 2 and options.columns is None
    if is_dynamic:
        edges = _read_events(ingest, files, table, columns)
    else:
        columns = columns if options.columns is None else choose_columns(options, columns.table)
        edges = read_edges(ingest, files, table, columns, every)
    refuse_shortfall(entries, edges.rows, "The KONECT file")
    if banner[1] == b"bip":
        edges.declare(n_left, 0)
        edges.declare(n_right, 1)
        names, *sides = edges.names
        left, right = (names.filter(from_numpy(side)).to_pylist() for side in sides)
        ids = [f"left:{name}" for name in left] + [f"right:{name}" for name in right]
        nodes = ingest.two_sides(ids, len(left))
    else:
        edges.declare(0 if sided else n_left)
        nodes = edges.nodes()
    pairs = edges.numbering.pairs(edges.names, sided)
    if is_dynamic:
        rule.waits, pairs = False, _standing(ingest, nodes.n, pairs)
    return write_pairs(ingest, nodes, pairs)


def _read_events(ingest: Ingest, files: list[File], table: Table, columns: Columns) -> EdgeTable:
    """Each row adds an edge (+1) or removes it (-1). Its weight becomes its signed time."""
    if ingest.rule.cut or ingest.rule.sums:
        raise InputError(
            "A dynamic KONECT file adds and removes edges, and has no weights. To count its rows, "
            "give --columns 1,2,none."
        )

    def load(block: Block) -> Batch:
        (u, v, change, *time), where = table.batch(block, range(min(table.width, 4)))
        moment = EPOCH + numbers(time[0], where) if time else 1
        return Batch([u, v, from_numpy(np.sign(numbers(change, where)) * moment)], where)

    ingest.rule.waits = True
    ingest.notes.append("Edges are added and removed, and the graph is the one left at the end.")
    return EdgeTable(
        ingest, columns, lambda: (partial(load, b) for file in files for b in blocks(ingest, file))
    )


def _standing(ingest: Ingest, n: int, events: Iterable[Pairs]) -> Iterator[Pairs]:
    """The pairs whose latest event added them. At equal times, the later row is the later event."""

    def latest(times: Array, starts: Array) -> Array:
        last = np.maximum.reduceat(abs(times), starts).repeat(np.diff(starts, append=len(times)))
        return times[np.maximum.reduceat(np.arange(len(times)) * (abs(times) == last), starts)]

    for keys, times in by_entry(ingest, n, events, latest):
        yield Pairs(*ends(keys[times > 0]))

"""Two graphs on the nodes that they share, in one order, as blocks of rows on disk.

Either graph is read once, in its own order, and its rows are dealt to the blocks' files. So the
time follows the edges however the nodes are numbered, and one block is in memory at a time.
"""

import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from dgraphon.common import Array
from dgraphon.planning.structure import BLOCK_LINKS, block_bounds
from dgraphon.storage.folder import Folder
from dgraphon.storage.graph import GraphStore, offsets
from dgraphon.storage.graph_writer import seal, write_rows

# A row is later scored against every cell, and weighs as much as this many links.
_ROW_LINKS = 64
# Each block that is read adds to each that is written, so their number is held down.
_MOST_BLOCKS = 512


def _cuts(degrees: Array) -> list[slice]:
    work = degrees + _ROW_LINKS
    bounds = block_bounds(work, max(BLOCK_LINKS, int(work.sum()) // _MOST_BLOCKS))
    return [slice(*pair) for pair in itertools.pairwise(bounds)]


def _rows(starts: Array, columns: Array, width: int) -> Any:
    entries = np.ones(len(columns), np.int32), columns, starts.astype(np.int32)
    return sparse.csr_array(entries, shape=(len(starts) - 1, width))


def induced(graph: GraphStore, nodes: Array) -> Iterator[tuple[Array, Any]]:
    """The subgraph on `nodes`, numbered in their order: some of those numbers, and their rows."""
    place = np.full(graph.n_nodes, -1, np.int32)
    place[nodes] = np.arange(len(nodes))
    if graph.kind == "directed":
        place = np.append(place, np.where(place < 0, -1, place + len(nodes))).astype(np.int32)
    ascending, width = np.sort(nodes), len(nodes) * graph.n_columns // graph.n_nodes
    for cut in _cuts(graph.degrees[ascending]) if len(nodes) else ():
        starts, columns = graph.lists(ascending[cut])
        columns = place[columns]
        if not (inside := columns >= 0).all():
            starts, columns = offsets(inside)[starts], columns[inside]
        yield place[ascending[cut]], _rows(starts, columns, width)


def store_rows(
    like: GraphStore, nodes: Array, rows: Iterator[Any], links: int, at: Folder
) -> GraphStore:
    """Store a graph on ascending nodes of another, from about so many links in sorted rows."""
    n, blocks = len(nodes), ((block.indptr, block.indices) for block in rows)
    content = write_rows(at, n, blocks, links, n * like.n_columns // like.n_nodes)
    n_left = None if like.n_left is None else int(np.count_nonzero(nodes < like.n_left))
    return seal(at, content, None, {}, kind=like.kind, n_left=n_left)


class Alignment:
    """`kept[0][k]` of the old graph is `kept[1][k]` of the new, and is node k here."""

    def __init__(
        self, graphs: tuple[GraphStore, GraphStore], kept: tuple[Array, Array], folder: Path
    ) -> None:
        self._folder, self.size = folder, len(kept[0])
        self.width = self.size * graphs[0].n_columns // graphs[0].n_nodes
        self.cuts = _cuts(graphs[0].degrees[kept[0]] + graphs[1].degrees[kept[1]])
        self.degrees = np.zeros((2, self.size), np.int64)
        for run in (0, 1):
            self._deal(run, graphs[run], kept[run])
        self.common = 0  # links that both have
        for k in range(len(self.cuts)):
            old, new = (self._gather(run, k) for run in (0, 1))
            self.common += old.multiply(new).nnz

    def __iter__(self) -> Iterator[tuple[slice, Any, Any]]:
        for k, cut in enumerate(self.cuts):
            parts = (self._read(run, k) for run in (0, 1))
            old, new = (_rows(starts, columns, self.width) for starts, columns in parts)
            yield cut, old, new

    def _deal(self, run: int, graph: GraphStore, nodes: Array) -> None:
        ends = [cut.stop for cut in self.cuts]
        for numbers, rows in induced(graph, nodes):
            self.degrees[run, numbers] = np.diff(rows.indptr)
            blocks = np.searchsorted(ends, numbers, "right")
            order = np.argsort(blocks, kind="stable")
            for part in np.split(order, np.flatnonzero(np.diff(blocks[order])) + 1):
                self._write(run, blocks[part[0]], "ab", numbers[part], rows[part].indices)

    def _gather(self, run: int, k: int) -> Any:
        pieces = self._read(run, k)
        numbers, columns = np.concatenate(pieces[::2]), np.concatenate(pieces[1::2])
        rows = _rows(offsets(self.degrees[run, numbers]), columns, self.width)[np.argsort(numbers)]
        rows.sort_indices()
        self._write(run, k, "wb", rows.indptr, rows.indices)
        return rows

    def _write(self, run: int, k: int, mode: str, *arrays: Array) -> None:
        with (self._folder / f"{run}-{k}").open(mode) as file:
            for array in arrays:
                np.save(file, array)

    def _read(self, run: int, k: int) -> list[Array]:
        arrays = []
        with (self._folder / f"{run}-{k}").open("rb") as file:
            while file.peek(1):
                arrays.append(np.load(file))
        return arrays


def links_among(graph: GraphStore, nodes: Array) -> Array:
    """For each of `nodes`, its links to the others."""
    counts = np.zeros(len(nodes), np.int64)
    for numbers, rows in induced(graph, nodes):
        counts[numbers] = np.diff(rows.indptr)
    return counts


def piece_sizes(graph: GraphStore, nodes: Array) -> Array:
    """The sizes of the connected pieces of the subgraph on `nodes`."""
    from scipy.sparse.csgraph import connected_components

    n, pieces = len(nodes), np.arange(len(nodes))
    for numbers, rows in induced(graph, nodes):
        ends = pieces[np.repeat(numbers, np.diff(rows.indptr))], pieces[rows.indices % n]
        joined = sparse.coo_array((np.ones(rows.nnz, bool), ends), shape=(n, n))
        pieces = connected_components(joined, directed=False)[1][pieces]
    return np.bincount(pieces)

"""The null model of any kind of graph: independent edges, and the same expected degrees.

With two sides, edges run only between them. With directions, the out- and in-degrees are kept: the
graph is then one of two sides, the nodes as tails and the nodes as heads.
"""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from dgraphon.common import Array, Mapper
from dgraphon.jobs.matrices import sparse_rows
from dgraphon.models import write_null
from dgraphon.models.rank_one import fit_two_sides, rank_one
from dgraphon.models.sampler import write_sample
from dgraphon.storage.folder import Folder
from dgraphon.storage.graph import GraphStore
from dgraphon.storage.graph_writer import seal, write_rows

_BLOCK_ENTRIES = 1 << 22


def draw_null(graph: GraphStore, seed: int, run: Mapper, folder: Folder) -> GraphStore:
    if graph.kind == "undirected":
        return write_null(graph.degrees, folder, seed, run)
    n, n_left, degrees = graph.n_nodes, graph.n_left or graph.n_nodes, graph.degrees
    if graph.kind == "directed":
        out = [np.diff(sparse_rows(graph, rows)[:, :n].indptr) for rows in _runs(degrees)]
        degrees = np.concatenate([*out, degrees - np.concatenate(out)])
    weights = fit_two_sides(degrees[:n_left], degrees[n_left:])
    # Drawn as one side; that costs twice the edges that are kept.
    model = rank_one(lambda *_: weights, "null")
    drawn = write_sample(model, folder / "draw", len(weights), seed, run=run)
    runs = _runs(drawn.degrees.reshape(-1, n).sum(axis=0))
    keep = _arcs if graph.kind == "directed" else _crossing
    blocks = ((m.indptr, m.indices) for m in (keep(drawn, rows, n_left) for rows in runs))
    content = write_rows(folder, n, blocks, 2 * graph.n_edges, graph.n_columns)
    folder.remove("draw")
    return seal(folder, content, None, {}, kind=graph.kind, n_left=graph.n_left)


def _runs(degrees: Array) -> Iterator[range]:
    """Consecutive rows, few enough to hold."""
    cuts = np.flatnonzero(np.diff(np.cumsum(degrees) // _BLOCK_ENTRIES)) + 1
    return itertools.starmap(range, itertools.pairwise([0, *cuts.tolist(), len(degrees)]))


def _crossing(drawn: GraphStore, rows: range, n_left: int) -> Any:
    block = sparse_rows(drawn, rows).tocoo()
    return _only(block, (block.row + rows.start < n_left) != (block.col < n_left))


def _arcs(drawn: GraphStore, rows: range, n: int) -> Any:
    from scipy.sparse import hstack

    as_heads = range(n + rows.start, n + rows.stop)
    block = hstack([sparse_rows(drawn, rows)[:, n:], sparse_rows(drawn, as_heads)[:, :n]]).tocoo()
    return _only(block, block.col % n != block.row + rows.start)


def _only(block: Any, kept: Array) -> Any:
    block.data = kept
    block.eliminate_zeros()
    return block.tocsr()

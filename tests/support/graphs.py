"""Graphs with two sides or directions, written straight to a store."""

import numpy as np
import scipy.sparse

import dgraphon as dg
from dgraphon.storage.folder import Folder
from dgraphon.storage.graph_writer import seal, write_rows


def stored(folder, kind, matrix, ids=None):
    """`matrix` is left against right, or has the arc from i to j at (i, j)."""
    m = scipy.sparse.csr_array(matrix)
    blocks = [[m, m.T]] if kind == "directed" else [[None, m], [m.T, None]]
    rows = scipy.sparse.block_array(blocks, format="csr").sorted_indices()
    folder, (n, width) = Folder(folder), rows.shape
    content = write_rows(folder, n, [(rows.indptr, rows.indices)], rows.nnz, width)
    seal(folder, content, ids, {}, kind=kind, n_left=len(matrix) if kind == "bipartite" else None)
    return dg.open_graph(folder.url)


def planted(kind, rows, columns, chances, seed=0):
    """Node i is of kind i mod K, on either side."""
    k, rng = len(chances), np.random.default_rng(seed)
    chance = np.asarray(chances)[np.ix_(np.arange(rows) % k, np.arange(columns) % k)]
    matrix = rng.random(chance.shape) < chance
    return matrix & ~np.eye(rows, dtype=bool) if kind == "directed" else matrix

"""Graphs with two sides or directions."""

import numpy as np

import dgraphon as dg


def stored(folder, kind, matrix):
    """`matrix` is left against right, or has the arc from i to j at (i, j)."""
    return dg.open_graph(matrix, store=folder, **{kind: True})


def planted(kind, rows, columns, chances, seed=0):
    """Node i is of kind i mod K, on either side."""
    k, rng = len(chances), np.random.default_rng(seed)
    chance = np.asarray(chances)[np.ix_(np.arange(rows) % k, np.arange(columns) % k)]
    matrix = rng.random(chance.shape) < chance
    return matrix & ~np.eye(rows, dtype=bool) if kind == "directed" else matrix

"""What degrees alone predict of a graph, and how large a mode chance can add to that.

The matrix that is searched is S (A − P) S. P joins i and j with probability min(1, w_i w_j), where
the w give every node its degree. S = (degree + mean degree)^(−1/2) tames hubs and leaves alike.
"""

from typing import NamedTuple

import numpy as np

from dgraphon.common import Array
from dgraphon.stages.structure.matrix import Matrix

# Nodes whose degrees are within this factor share a row of P, up to their degrees.
_CLASS_WIDTH = 1.1
_FIT_STEPS, _FIT_TOLERANCE = 300, 1e-4
_EDGE_STEPS, _EDGE_GRID = 80, 24
# Below this mean degree, chance makes trees, whose modes the average over degrees misses.
_FOREST_DEGREE = 4


class Chance(NamedTuple):
    """P[i, j] = ratios[i] · table[classes[i], classes[j]] · ratios[j]."""

    classes: Array  # uint32[node]
    ratios: Array  # float32[node]
    scales: Array  # float32[node], S²
    table: Array  # float64[class, class]
    edge: float  # the largest mode of noise
    removed: float  # the mode that P takes away
    length: float  # of that mode's vector, S times the degrees, on the analysed side


def fit_chance(matrix: Matrix, degrees: Array) -> Chance:
    far = np.full(len(degrees), matrix.two_sided)
    far[matrix.side.start : matrix.side.stop] = False
    # Class 0 of each side has the isolated nodes.
    steps = np.ceil(np.log1p(degrees, dtype=np.float32) / np.log(_CLASS_WIDTH)).astype(np.int32)
    codes = 2 * steps + far
    (used,) = np.nonzero(counts := np.bincount(codes))
    counts, classes = counts[used], np.searchsorted(used, np.arange(len(counts)))[codes]
    means, sides = np.bincount(classes, degrees) / counts, used % 2
    linked = np.maximum(np.bincount(sides, counts * (means > 0)), 1)
    typical = np.maximum(np.bincount(sides, counts * means) / linked, 1)[sides]
    allowed = (sides[:, None] != sides) | (not matrix.two_sided)
    table, scales = _fit_table(means, counts, allowed), 1 / (means + typical)
    edge = _noise_edge(np.outer(scales, scales * counts) * table * (1 - table), means)
    # No forest has a mode above 1 / √(1 + mean degree). A has no loops, though P has.
    forest = (1 + typical.max()) ** -0.5 if typical.max() < _FOREST_DEGREE else 0
    loops = float((scales * table.diagonal()).max())
    node_scales = (1 / (degrees + typical[classes])).astype(np.float32)
    side = slice(matrix.side.start, matrix.side.stop)
    return Chance(
        classes.astype(np.uint32),
        (degrees / np.maximum(means, 1)[classes]).astype(np.float32),
        node_scales,
        table,
        max(edge + loops, forest, 1e-3),
        float(scales * counts @ means**2 / max(float(counts @ means), 1)),
        float(np.sqrt(np.sum(node_scales[side] * np.square(degrees[side], dtype=np.float64)))),
    )


def _fit_table(means: Array, counts: Array, allowed: Array) -> Array:
    """Hubs cannot be joined twice, so plain products of degrees would make them a group."""
    weights = means / np.sqrt(max(float(means @ counts), 1))
    for _ in range(_FIT_STEPS):
        table = np.minimum(1, np.outer(weights, weights)) * allowed
        shortfall = np.where(means > 0, means / np.maximum(table @ counts, 1e-12), 1)
        if np.abs(shortfall - 1).max() < _FIT_TOLERANCE:
            break
        weights *= np.sqrt(shortfall)
    return np.asarray(table)


def _noise_edge(variances: Array, degrees: Array) -> float:
    """The least z for which g = 1 / (z − V g) has a positive solution (the cavity equation).

    A message leaves out the link that it travels on, which matters when degrees are small.
    """
    variances = variances * (1 - 1 / np.maximum(degrees, 1))[:, None]
    low, high = 0.0, 2.01 * float(variances.sum(axis=1).max()) ** 0.5 + 1e-9
    for _ in range(2):
        z = np.linspace(low, high, _EDGE_GRID)
        g, holds = np.zeros((len(degrees), _EDGE_GRID)), np.ones(_EDGE_GRID, bool)
        for _ in range(_EDGE_STEPS):
            rest = z - variances @ g
            holds &= rest.min(axis=0) > 0
            g = holds / np.where(holds, rest, 1)
        first = max(1, int(np.argmax(holds)))
        low, high = z[first - 1], z[first]
    return float(high)

"""Compiled loops of the samplers.

Randomness is a hash of per-node keys, so no draw depends on the order or grouping of the work.
"""

import math

import numpy as np

from dgraphon.common import Array
from dgraphon.kernels.hashing import mix
from dgraphon.kernels.jit import kernel


@kernel
def _uniform(counter: np.uint64) -> float:
    return float(np.int64(mix(counter) >> np.uint64(11))) * 2.0**-53


@kernel
def squared_distances(x: Array, y_by_axis: Array, period: float) -> Array:
    """From (r, d) points to (d, c) points, on a torus of the given period (inf for flat space)."""
    out = np.empty((x.shape[0], y_by_axis.shape[1]))
    for i in range(x.shape[0]):
        row = out[i]
        row[:] = 0.0
        for axis in range(x.shape[1]):
            here, there = x[i, axis], y_by_axis[axis]
            for j in range(row.size):
                gap = abs(here - there[j])
                gap = min(gap, period - gap)
                row[j] += gap * gap
    return out


@kernel
def draw_block(
    probability: Array, rho: float, row_keys: Array, column_keys: Array, out: Array
) -> int:
    """Fill `out` with edges; return how many probabilities lie outside [0, 1] or are NaN."""
    invalid = 0
    for i in range(row_keys.size):
        key, chances, edges = row_keys[i], probability[i], out[i]
        for j in range(column_keys.size):
            edges[j] = _uniform(key + column_keys[j]) < rho * chances[j]
            invalid += not ((chances[j] >= 0.0) & (chances[j] <= 1.0))
    return invalid


@kernel
def draw_rank_one(weights: Array, rho: float, keys: Array, start: int, stop: int) -> Array:
    """Edges (i, j), i < j, of rows start to stop, with probability rho min(1, w_i w_j).

    The weights descend, so the last probability bounds all later ones and a geometric jump
    skips the pairs that fail it. The cost is that of the edges (Miller and Hagberg, 2011).
    """
    n = weights.size
    found = np.empty((1024, 2), np.int64)
    count = 0
    step = np.uint64(0x9E3779B97F4A7C15)
    for i in range(start, min(stop, n - 1)):
        counter = keys[i]
        j = i + 1
        bound = rho * min(1.0, weights[i] * weights[j])
        while j < n and bound > 0.0:
            counter += step
            if bound < 1.0:
                j += int(min(math.log1p(-_uniform(counter)) / math.log1p(-bound), n))
            if j >= n:
                break
            chance = rho * min(1.0, weights[i] * weights[j])
            counter += step
            if _uniform(counter) * bound < chance:
                if count == found.shape[0]:
                    found = np.concatenate((found, found))
                found[count, 0], found[count, 1] = i, j
                count += 1
            bound = chance
            j += 1
    return found[:count]

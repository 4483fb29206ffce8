"""Compiled loops of the samplers.

Randomness is a hash of per-node keys, so no draw depends on the order or grouping of the work.
"""

import math
from typing import NamedTuple

import numpy as np

from dgraphon.common import Array
from dgraphon.kernels.hashing import mix
from dgraphon.kernels.jit import kernel

_STEP = np.uint64(0x9E3779B97F4A7C15)
_LEAF = 8


class Tree(NamedTuple):
    """A k-d tree as a heap: the children of box b are 2b and 2b + 1, and box 1 holds all points."""

    order: Array  # int64[point], the points as the boxes hold them
    spans: Array  # int64[box, 2], each box's stretch of `order`
    corners: Array  # float64[box, 2, axis], lowest and highest; the weight is the last axis


@kernel
def _uniform(counter: np.uint64) -> float:
    return float(np.int64(mix(counter) >> np.uint64(11))) * 2.0**-53


@kernel
def _failures(chance: float, counter: np.uint64, most: int) -> int:
    """How many trials fail before the first success."""
    return (
        0 if chance >= 1 else int(min(math.log1p(-_uniform(counter)) / math.log1p(-chance), most))
    )


@kernel
def thinned(pairs: Array, rho: float, keys: Array) -> Array:
    """Which of these certain pairs are kept: the very ones that `draw_block` would keep."""
    kept = np.empty(len(pairs), np.bool_)
    for k in range(len(pairs)):
        kept[k] = _uniform(keys[pairs[k, 0]] + keys[pairs[k, 1]]) < rho
    return kept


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
    for i in range(start, min(stop, n - 1)):
        counter = keys[i]
        j = i + 1
        bound = rho * min(1.0, weights[i] * weights[j])
        while j < n and bound > 0.0:
            counter += _STEP
            j += _failures(bound, counter, n)
            if j >= n:
                break
            chance = rho * min(1.0, weights[i] * weights[j])
            counter += _STEP
            if _uniform(counter) * bound < chance:
                if count == found.shape[0]:
                    found = np.concatenate((found, found))
                found[count, 0], found[count, 1] = i, j
                count += 1
            bound = chance
            j += 1
    return found[:count]


def build_tree(points: Array) -> Tree:
    """`points` is float64[point, axis], with each point's weight on the last axis.

    NumPy halves all boxes of a level at once: as a kernel, this took seconds to compile.
    """
    n, axes = points.shape
    size = 4 * (n // _LEAF + 1)
    tree = Tree(np.arange(n), np.zeros((size, 2), np.int64), np.empty((size, 2, axes)))
    ranks, boxes = np.argsort(np.argsort(points[:, :-1], axis=0), axis=0), np.array([1])
    tree.spans[1, 1] = n
    while len(boxes):
        low, high = tree.spans[boxes].T
        box = np.repeat(np.arange(len(boxes)), high - low)
        starts = np.cumsum(high - low) - (high - low)
        places = np.arange(len(box)) + (low - starts)[box]
        members, split = tree.order[places], high - low > _LEAF
        values = points[members]
        lowest, highest = np.minimum.reduceat(values, starts), np.maximum.reduceat(values, starts)
        tree.corners[boxes] = np.stack([lowest, highest], axis=1)
        widest = np.argmax((highest - lowest)[:, :-1], axis=1)
        keys = np.where(split[box], ranks[members, widest[box]], places)
        tree.order[places] = members[np.argsort(box * n + keys)]
        halves = np.stack([low, (low + high) // 2, (low + high) // 2, high], axis=1)[split]
        boxes = (2 * boxes[split, None] + [0, 1]).ravel()
        tree.spans[boxes] = halves.reshape(-1, 2)
    return tree


@kernel
def _hyperbolic(points: Array, i: int, low: Array, high: Array, alpha: float) -> float:
    """The most that W can be between point i and a point of this box that is no heavier."""
    axes, square = points.shape[1] - 1, 0.0
    for axis in range(axes):
        gap = abs(points[i, axis] - (low[axis] + high[axis]) / 2)
        square += max(0.0, min(gap, 1 - gap) - (high[axis] - low[axis]) / 2) ** 2
    weights = points[i, axes] * min(points[i, axes], high[axes])
    return float(1 / (1 + (square ** (axes / 2) / weights) ** alpha))


@kernel
def draw_hyperbolic(
    points: Array, tree: Tree, alpha: float, rho: float, keys: Array, rows: Array
) -> Array:
    """The edges from `rows` to lighter points, at 1 / (1 + (r^d / w w′)^alpha) on the unit torus.

    A box is split until few of its points could be joined, and those are then reached by jumps.
    """
    found, count, stack = np.empty((1024, 2), np.int64), 0, np.empty(128, np.int64)
    for i in rows:
        counter, stack[0], depth = keys[i], 1, 1
        while depth:
            depth -= 1
            box = stack[depth]
            at, stop = tree.spans[box]
            bound = rho * _hyperbolic(points, i, tree.corners[box, 0], tree.corners[box, 1], alpha)
            if stop - at > _LEAF and bound * (stop - at) > 2:
                stack[depth], stack[depth + 1], depth = 2 * box, 2 * box + 1, depth + 2
                continue
            while bound > 0:
                counter += _STEP
                at += _failures(bound, counter, stop) + 1
                if at > stop:
                    break
                j, counter = tree.order[at - 1], counter + _STEP
                chance = rho * _hyperbolic(points, i, points[j], points[j], alpha)
                lighter = (points[j, -1], j) < (points[i, -1], i)
                if lighter and _uniform(counter) * bound < chance:
                    if count == len(found):
                        found = np.concatenate((found, found))
                    found[count, 0], found[count, 1] = i, j
                    count += 1
    return found[:count]

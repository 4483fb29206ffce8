"""Clusters and distances among a thousand points.

SciPy has both, but importing them takes longer than the whole analysis of a small graph.
"""

import numpy as np

from dgraphon.common import Array
from dgraphon.kernels.jit import float_kernel, tight_kernel


@float_kernel
def square_distances(points: Array, out: Array) -> None:
    """By differences, so that equal points are exactly 0 apart."""
    for i in range(len(points)):
        for j in range(i + 1):
            total = 0.0
            for k in range(points.shape[1]):
                total += (points[i, k] - points[j, k]) * (points[i, k] - points[j, k])
            out[i, j] = out[j, i] = total


@tight_kernel
def ward(costs: Array, sizes: Array, chain: Array, parents: Array, heights: Array) -> None:
    """Ward's tree, by chains of nearest neighbours, from squared distances and sizes of 1.

    Each cluster goes by its first point, and joins that of parents[point] at heights[point].
    Point 0 joins none. `costs` and `sizes` are used up, and `chain` is room.
    """
    n, length = len(sizes), 0
    for _ in range(n - 1):
        if not length:
            chain[0], length = 0, 1
        while True:
            a, b, least = chain[length - 1], -1, np.inf
            if length > 1:
                b, least = chain[length - 2], costs[a, chain[length - 2]]
            for other in range(n):
                if costs[a, other] < least and sizes[other] and other != a:
                    b, least = other, costs[a, other]
            if length > 1 and b == chain[length - 2]:
                break
            chain[length], length = b, length + 1
        a, b, length = min(a, b), max(a, b), length - 2
        for other in range(n):
            if sizes[other]:
                # Lance and Williams's update.
                cost = (sizes[a] + sizes[other]) * costs[a, other] - sizes[other] * least
                cost += (sizes[b] + sizes[other]) * costs[b, other]
                costs[a, other] = costs[other, a] = cost / (sizes[a] + sizes[b] + sizes[other])
        parents[b], heights[b], sizes[a], sizes[b] = a, least, sizes[a] + sizes[b], 0


@tight_kernel
def shorten_paths(near: Array, lengths: Array, distances: Array) -> None:
    """Lower the distances along the links from each point to near[point], taken either way."""
    changed = True
    while changed:
        changed = False
        for i in range(len(near)):
            for k in range(near.shape[1]):
                j, length = near[i, k], lengths[i, k]
                if distances[j] + length < distances[i]:
                    distances[i], changed = distances[j] + length, True
                elif distances[i] + length < distances[j]:
                    distances[j], changed = distances[i] + length, True

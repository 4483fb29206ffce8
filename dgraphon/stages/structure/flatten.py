"""Coordinates from distances."""

from collections.abc import Callable

import numpy as np

from dgraphon.common import Array
from dgraphon.kernels.landmarks import shorten_paths

_PIVOTS = 24
_NEAREST = 12


def flattened(distances_from: Callable[[int], Array], size: int, dimensions: int) -> Array:
    """Classical scaling from a few rows of the distances (Brandes and Pich's pivot MDS, 2006)."""
    inner = np.empty((min(max(_PIVOTS, 2 * dimensions), size), size))
    nearest, pivots = np.arange(size) + 1e9, []
    for row in inner:
        # Each pivot is the point farthest from those before it.
        pivots.append(int(np.argmax(nearest)))
        distances = distances_from(pivots[-1])
        row[:], nearest = distances**2 / -2, np.minimum(nearest, distances)
    inner -= inner.mean(axis=0)
    inner -= inner.mean(axis=1, keepdims=True)
    axes = np.linalg.eigh(inner @ inner.T)[1][:, ::-1][:, :dimensions]
    places = inner.T @ axes
    # In flat space each column is a coordinate, times the pivots' spread along it.
    at_pivots = places[pivots] - places[pivots].mean(axis=0)
    places /= np.maximum(np.linalg.norm(at_pivots, axis=0), 1e-3) ** 0.5
    return np.pad(places, [(0, 0), (0, dimensions - places.shape[1])])


def unrolled(points: Array, dimensions: int) -> Array | None:
    """Points of length 1 on a curved surface, by their distances along it; None if it has gaps."""
    squares, count = 2 - 2 * points @ points.T, min(_NEAREST + 1, len(points))
    near = np.argpartition(squares, count - 1, axis=1)[:, :count].copy()
    lengths = np.sqrt(np.take_along_axis(squares, near, axis=1).clip(1e-9), dtype=np.float64)

    def distances_from(source: int) -> Array:
        distances = np.where(np.arange(len(points)) == source, 0, np.inf)
        shorten_paths(near, lengths, distances)
        return distances

    if np.isinf(distances_from(0)).any():
        return None
    return flattened(distances_from, len(points), dimensions)

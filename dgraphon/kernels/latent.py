"""How many free directions a small cloud of points has, once its curvature is allowed for."""

import numpy as np

from dgraphon.common import Array
from dgraphon.kernels.jit import float_kernel

_POWER_STEPS = 6
# With fewer degrees of freedom left than this, a spread cannot be told from the last.
_LEAST_FREEDOM = 8


@float_kernel
def _dot(a: Array, b: Array) -> np.float32:
    total = np.float32(0)
    for k in range(len(a)):
        total += a[k] * b[k]
    return total


@float_kernel
def _remove(direction: Array, rows: Array) -> None:
    """Take from each row its part along a direction of length 1."""
    for row in range(len(rows)):
        along = np.float32(0)
        for k in range(len(direction)):
            along += rows[row, k] * direction[k]
        for k in range(len(direction)):
            rows[row, k] -= along * direction[k]


@float_kernel
def _normalise(vector: Array) -> np.float32:
    length = np.sqrt(_dot(vector, vector))
    for k in range(len(vector)):
        vector[k] /= max(length, np.float32(1e-30))
    return np.float32(length)


@float_kernel
def _widest(columns: Array, scores: Array) -> np.float32:
    """The first principal component of [column, point]: its unit scores, and its sum of squares."""
    pulled, most = np.empty_like(scores), np.float32(-1)
    for row in range(len(columns)):
        square = _dot(columns[row], columns[row])
        if square > most:
            most = square
            for k in range(len(scores)):
                scores[k] = columns[row, k]
    _normalise(scores)
    for _ in range(_POWER_STEPS):
        pulled[:] = 0
        for row in range(len(columns)):
            along = _dot(columns[row], scores)
            for k in range(len(scores)):
                pulled[k] += along * columns[row, k]
        most = _normalise(pulled)
        for k in range(len(scores)):
            scores[k] = pulled[k]
    return most


@float_kernel
def new_spreads(columns: Array, out: Array) -> None:
    """out[k] is the widest variance that no quadratic in the k earlier directions explains.

    `columns` is float32[column, point], and is used up. Points on a smooth surface of d dimensions
    are quadratic in d coordinates, so their spreads collapse after the first d.
    """
    points, count = columns.shape[1], len(out)
    scores = np.empty((count, points), np.float32)
    # Row 0 is the constant. Each direction adds itself and its products with those before it.
    terms = np.ones((1 + count * (count + 3) // 2, points), np.float32)
    _normalise(terms[0])
    _remove(terms[0], columns)
    used = 1
    for d in range(count):
        if d and points - used < _LEAST_FREEDOM:
            out[d] = out[d - 1]
            continue
        out[d] = _widest(columns, scores[d]) / max(points - used, 1)
        for other in range(-1, d + 1) if d + 1 < count else range(0, 0):
            for k in range(points):
                terms[used, k] = scores[d, k] * (scores[other, k] if other >= 0 else 1)
            _normalise(terms[used])
            for earlier in range(used):
                _remove(terms[earlier], terms[used : used + 1])
            # What is left of a term that repeats the others is rounding.
            if _normalise(terms[used]) > 1e-3:
                _remove(terms[used], columns)
                used += 1

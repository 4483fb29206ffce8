"""The estimated distance, equation (11). Plain NumPy, so that any layer can import it."""

from typing import Any

import numpy as np

from dgraphon.common import Array


def distance(norm: Any, other_norm: Any, common: Any) -> Any:
    """D(i,j) = q(i) + q(j) − 2 G[i,j], of numbers or of arrays that broadcast. It may be negative.

    The arguments must have a signed type. Compiled loops use this same function.
    """
    return norm + other_norm - 2 * common


def to_radius(distances: Array, n: int, rho: float) -> Array:
    """The distance r̂ = √(D / (n ρ²)) that D stands for, clipped at 0."""
    return np.asarray(np.sqrt(np.maximum(distances, 0) / (n * rho**2)))

"""What a ladder looks like in a flat space of known dimension.

If the number of nodes within D grows like D^(d/2), the k-th nearest lies on average at
Γ(k + p) / Γ(k), with p = 2/d, times a scale. Over the ranks below K those sum to
Γ(K + p) / Γ(K − 1), up to a factor.
"""

import functools
import math

import numpy as np

from dgraphon.common import Array
from dgraphon.stages.profile import EDGES

# Finer than the narrowest posterior, whose mean therefore does not snap to the grid.
DIMENSIONS = np.geomspace(0.3, 30, 460)


@functools.cache
def log_steps() -> Array:
    """[window, dimension]: the log of the rise from the window before, or for the first from 0."""
    sums = np.zeros((len(EDGES), len(DIMENSIONS)))
    powers = (2 / DIMENSIONS).tolist()
    for row, edge in zip(sums[1:], EDGES[1:].tolist(), strict=True):
        row[:] = np.exp(np.array([math.lgamma(edge + p) for p in powers]) - math.lgamma(edge - 1))
    means = np.diff(sums, axis=0) / np.diff(EDGES)[:, None]
    return np.asarray(np.log(np.diff(means, axis=0, prepend=0)))

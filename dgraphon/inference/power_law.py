"""What a ladder looks like in a flat space of known dimension.

If the number of nodes within D grows like D^(d/2), the k-th nearest lies on average at
Γ(k + p) / Γ(k) times a scale, with the *power* p = 2/d. Over the ranks below K those sum to
Γ(K + p) / Γ(K − 1), up to a factor.
"""

import math

import numpy as np

from dgraphon.common import Array
from dgraphon.stages.profile import EDGES

# The middle rank of each window.
RANKS = (EDGES[:-1] + EDGES[1:] - 1) / 2
# The powers of dimensions 30 and 0.3.
POWERS = (2 / 30, 2 / 0.3)
_UPPER_EDGES, _WIDTHS = EDGES[1:].tolist(), np.diff(EDGES)
# Takes the sums below each window's upper edge to the windows' means, and those to their rises.
_DIFFERENCES = np.eye(len(RANKS)) - np.eye(len(RANKS), k=-1)
_TO_STEPS = _DIFFERENCES / _WIDTHS @ _DIFFERENCES


def log_steps(power: float) -> Array:
    """For each window, the log of the rise from the one before, or for the first from 0."""
    sums = [math.exp(math.lgamma(edge + power) - math.lgamma(edge - 1)) for edge in _UPPER_EDGES]
    return np.asarray(np.log(_TO_STEPS @ sums))

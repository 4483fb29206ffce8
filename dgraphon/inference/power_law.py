"""What sorted distances look like in a flat space of known dimension, seen through noise.

If the number of nodes within D grows like D^(dim/2), and each D is observed with standard
Gaussian noise, the expected number observed below t is proportional to
C(t) = E[max(t + Z, 0)^(dim/2)]. The k-th smallest distance is where C reaches k.
"""

import functools

import numpy as np

from dgraphon.common import Array
from dgraphon.inference.profile import RANKS

DIMENSIONS = np.geomspace(0.25, 24, 77)
# The density of nodes enters through the distance, in noise units, of a reference rank.
REFERENCE_RANK = 64
REFERENCE_DISTANCES = np.concatenate(
    [np.arange(-3.8, 2, 0.08), 2 * 1.12 ** np.arange(16), 12 * 1.4 ** np.arange(1, 14)]
)
# Above this distance C is its asymptotic series; below, it is integrated.
ASYMPTOTIC = 8.0


def _log_counts() -> tuple[Array, Array]:
    """Distances t, and log C(t) for each dimension."""
    half = DIMENSIONS[:, None] / 2
    near, width = np.arange(-6, ASYMPTOTIC, 0.1), 0.1
    edges = np.arange(0, 2 * ASYMPTOTIC, width)
    integrals = np.diff(edges ** (half + 1)) / (half + 1)
    density = np.exp(-((edges[1:, None] - width / 2 - near) ** 2) / 2) / np.sqrt(2 * np.pi)
    far = ASYMPTOTIC * np.exp(np.concatenate([np.arange(0, 2, 0.05), np.geomspace(2, 150, 20)]))
    second = half * (half - 1) / 2 / far**2
    series = half * np.log(far) + np.log1p(second * (1 + (half - 2) * (half - 3) / 4 / far**2))
    return np.concatenate([near, far]), np.hstack([np.log(integrals @ density), series])


@functools.cache
def log_steps(rungs: int) -> Array:
    """Log of the expected steps of a ladder, by (step, dimension, reference distance)."""
    distances, log_counts = _log_counts()
    # arcsinh is linear in the noise and logarithmic in the power law: both interpolate well.
    stretched = np.arcsinh(distances / 3)
    ladders = np.empty((len(DIMENSIONS), len(REFERENCE_DISTANCES), rungs))
    for ladder, dimension, counts in zip(ladders, DIMENSIONS, log_counts, strict=True):
        # The k-th point of a Poisson process has E[x^p] = Γ(k + p) / Γ(k), near (k + (p-1)/2)^p.
        ranks = RANKS[:rungs] - 0.5 + min(1 / dimension, 1)
        reference = np.interp(np.arcsinh(REFERENCE_DISTANCES / 3), stretched, counts)
        ladder[:] = np.interp(
            reference[:, None] + np.log(ranks / REFERENCE_RANK), counts, stretched
        )
    steps = np.diff(3 * np.sinh(ladders)).transpose(2, 0, 1)
    return np.log(np.maximum(steps, 1e-9)).astype(np.float32, order="C")

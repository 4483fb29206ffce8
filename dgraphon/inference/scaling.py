"""The dimension of a set of probes, from how their k-th smallest distance grows with k.

The data are the logs of the steps of the mean ladder, so a shift of D drops out and a change of
scale is a constant. They are compared with `power_law.log_steps`. Every known departure from that
ideal enters the covariance of the residuals, which gives each scale its weight and puts the
systematic error in the posterior. The constants were tuned on simulated graphs.
"""

from dataclasses import dataclass

import numpy as np

from dgraphon.common import Array
from dgraphon.inference.power_law import DIMENSIONS, log_steps
from dgraphon.inference.profile import Profile

H = {
    "b1": 0.1,
    "b2": 1.0,
    "b3": 5.0,
    "d": 1.35,
    "x1": 0.2,
    "x2": 1.0,
    "dx": 0.04,
    "r": 0.1,
    "nz": 0.03,
    "nzw": 0.03,
    "sk": 0.3,
    "mu": 0.85,
    "sd": 0.1,
    "m1": 0.0,
    "m2": -0.4,
    "mx": 0.16,
    "ms": -0.1,
    "smin": 0.3,
    "pw": 1.5,
    "cap": 3.0,
    "samp": 1.0,
}
# Fractals ripple around their power law. The size of the ripple is averaged over.
RIPPLES = np.array([0.003, 0.03, 0.1, 0.3, 1.0])
FIRST_RANK = 3
# Steps beyond these shares of the diameter and of the nodes say nothing about small scales.
MAX_REACH, MAX_SHARE = 0.7, 0.6


@dataclass(frozen=True)
class Scaling:
    """A dimension, the standard deviation of its log, and what the fit saw."""

    value: float
    spread: float
    ripple: float
    clear_steps: int
    distances: tuple[float, float]


def fit_scaling(profile: Profile, members: Array | slice = slice(None)) -> Scaling | None:
    """Fit the probes in `members`; None when they have no range of scales."""
    nodes, ladders = profile.nodes, profile.ladder[members]
    ranks, size = nodes.ranks, len(nodes.distinct)
    if len(ranks) < 2 * FIRST_RANK:
        return None
    # A few outlying probes must not carry the mean.
    spans = ladders[:, ranks.searchsorted(size / 10)] - ladders[:, 0] + 1
    weights = np.minimum(1, H["cap"] * np.median(spans) / spans)
    ladder, noise, far = (
        np.asarray(np.average(values, axis=0, weights=weights))
        for values in (ladders, profile.noise[members], profile.far[members])
    )
    steps = np.diff(ladder)
    signal = steps / np.diff(np.log2(ranks)) / noise
    reach = np.maximum(ladder[1:] + ladder[:-1], 0) / 2 / np.maximum(far, 1)
    used = np.flatnonzero(
        (ranks[:-1] >= FIRST_RANK)
        & (ranks[1:] < MAX_SHARE * size)
        & (reach < MAX_REACH)
        & (steps > 0)
        & (np.maximum.accumulate(signal) > H["smin"])
    )
    if len(used) < 3:
        return None
    t, k = reach[used], np.sqrt(ranks[used] * ranks[used + 1])
    x, nz = k / size, 1 / (1 + signal[used] ** 2)
    sk = nz * noise / np.maximum(far, 1) * np.log(k / k.mean())
    F = np.array(
        [
            H["b1"] * t,
            H["b2"] * t * t,
            H["b3"] * t**4,
            H["x1"] * x**0.5,
            H["x2"] * x,
            H["r"] / k,
            H["nz"] * nz,
            H["sk"] * sk,
        ]
    )
    sampling = (1 / len(ladders)) * (1 + len(profile.probes) / size) / np.diff(ranks)[used]
    sd = H["sd"] + 0.5 * np.mean(nodes.copied[profile.probes])
    C = (
        F.T @ F
        + np.diag(
            H["samp"] ** 2 * sampling
            + (H["nzw"] * nz) ** 2
            + (H["d"] * t**3) ** 2
            + (H["dx"] * x) ** 2
        )
        + sd**2
    )
    observed = (
        np.log(steps[used] / (H["mu"] * noise))
        - H["m1"] * t
        - H["m2"] * t * t
        - H["mx"] * x
        - H["ms"] * sk
    )
    posterior = _posterior(observed, log_steps(len(ranks))[used], C)
    weights, logs = posterior.sum(axis=0), np.log(DIMENSIONS)
    mean = weights @ logs
    return Scaling(
        value=float(np.exp(mean)),
        spread=float(np.sqrt(weights @ (logs - mean) ** 2)),
        ripple=float(posterior.sum(axis=1) @ RIPPLES),
        clear_steps=int(np.sum(signal[used] > 1)),
        distances=(float(ladder[used[0]]), float(ladder[used[-1] + 1])),
    )


def _posterior(observed: Array, expected: Array, covariance: Array) -> Array:
    """Probabilities by (ripple, dimension), under Gaussian residuals."""
    variances, axes = np.linalg.eigh(covariance)
    variances = variances + RIPPLES[:, None] ** 2
    residuals = expected.reshape(len(observed), -1) - observed.astype(np.float32)[:, None]
    deviance = (1 / variances).astype(np.float32) @ (axes.T.astype(np.float32) @ residuals) ** 2
    deviance += (np.log(variances).sum(axis=1) + 2 * H["pw"] * np.arange(len(RIPPLES)))[:, None]
    likelihood = np.exp(np.maximum((deviance.min() - deviance) / 2, -60))
    posterior = likelihood.reshape(len(RIPPLES), len(DIMENSIONS), -1).sum(axis=2).astype(float)
    return np.asarray(posterior / posterior.sum())

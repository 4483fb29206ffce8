"""Graphons W = min(1, w_i w_j), in which a node is described by its degree alone."""

import numpy as np

from dgraphon.common import Array
from dgraphon.models.model import LatentSampler, Model

FIT_STEPS = 500
FIT_TOLERANCE = 1e-4


def rank_one(latent: LatentSampler, name: str, dimension: float | None = None) -> Model:
    """The model whose latent positions are the weights."""

    def w(x: Array, y: Array) -> Array:
        product = np.multiply.outer(x, y)
        return np.minimum(product, 1.0, out=product)

    return Model(w, latent, name, dimension, weights=np.asarray)


def expected_degrees(weights: Array, counts: Array) -> Array:
    """Sum over j != i of min(1, w_i w_j), for ascending weights held by `counts` nodes each."""
    with np.errstate(divide="ignore"):
        first_certain = np.searchsorted(weights, 1 / weights)
    mass = np.concatenate([[0], np.cumsum(weights * counts)])[first_certain]
    certain = counts.sum() - np.concatenate([[0], np.cumsum(counts)])[first_certain]
    return np.asarray(weights * mass + certain - np.minimum(1.0, weights**2))


def scale_to_mean_degree(weights: Array, mean_degree: float) -> Array:
    """The multiple of the weights that has this expected mean degree."""
    ordered, ones = np.sort(weights), np.ones(len(weights))
    scale = np.sqrt(mean_degree / len(weights)) / ordered.mean()
    for _ in range(FIT_STEPS):
        shortfall = mean_degree / expected_degrees(scale * ordered, ones).mean()
        if abs(shortfall - 1) < FIT_TOLERANCE:
            break
        scale *= np.sqrt(shortfall)
    return np.asarray(scale * weights)


def fit_weights(degrees: Array) -> Array:
    """Weights with these expected degrees.

    The usual w = degree / sqrt(sum of degrees) leaves hubs short once products pass 1, so it is
    only the start of a fixed-point iteration.
    """
    values, index, counts = np.unique(degrees, return_inverse=True, return_counts=True)
    weights = values / np.sqrt(max(values @ counts, 1))
    for _ in range(FIT_STEPS):
        expected = expected_degrees(weights, counts)
        shortfall = np.divide(values, expected, out=np.ones(len(values)), where=expected > 0)
        if np.abs(shortfall - 1).max() < FIT_TOLERANCE:
            break
        weights = np.maximum.accumulate(weights * np.sqrt(shortfall))
    return np.asarray(weights[index])

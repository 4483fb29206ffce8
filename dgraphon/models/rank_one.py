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


def _expected_edges(weights: Array, others: Array, counts: Array) -> Array:
    """Per weight w, the sum of min(1, w w′) over ascending `others`, of `counts` nodes each."""
    with np.errstate(divide="ignore"):
        first_certain = np.searchsorted(others, 1 / weights)
    mass = np.concatenate([[0], np.cumsum(others * counts)])[first_certain]
    certain = counts.sum() - np.concatenate([[0], np.cumsum(counts)])[first_certain]
    return np.asarray(weights * mass + certain)


def expected_degrees(weights: Array, counts: Array) -> Array:
    """The same among the nodes themselves, none of which is joined to itself."""
    return np.asarray(_expected_edges(weights, weights, counts) - np.minimum(1.0, weights**2))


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
        better, error = _step(weights, values, expected_degrees(weights, counts))
        if error < FIT_TOLERANCE:
            break
        weights = better
    return np.asarray(weights[index])


def fit_two_sides(left: Array, right: Array) -> Array:
    """The same where edges only join the two sides: the left weights, then the right ones."""
    sides = [np.unique(side, return_inverse=True, return_counts=True) for side in (left, right)]
    weights = [degrees / np.sqrt(max(left.sum(), 1)) for degrees, _, _ in sides]
    errors = [0.0, 0.0]
    for _ in range(FIT_STEPS):
        for own, other in ((0, 1), (1, 0)):
            expected = _expected_edges(weights[own], weights[other], sides[other][2])
            weights[own], errors[own] = _step(weights[own], sides[own][0], expected)
        if max(errors) < FIT_TOLERANCE:
            break
    return np.concatenate([w[index] for w, (_, index, _) in zip(weights, sides, strict=True)])


def _step(weights: Array, degrees: Array, expected: Array) -> tuple[Array, float]:
    """Weights that come nearer to the ascending degrees, and the worst relative miss so far."""
    shortfall = np.divide(degrees, expected, out=np.ones(len(degrees)), where=expected > 0)
    return np.maximum.accumulate(weights * np.sqrt(shortfall)), np.abs(shortfall - 1).max()

"""The built-in models. Each function's keyword arguments are the model's parameters."""

import inspect
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from dgraphon.common import Array
from dgraphon.errors import InputError, whole
from dgraphon.kernels.sampling import squared_distances
from dgraphon.models.checks import check_number
from dgraphon.models.model import LatentSampler, Model
from dgraphon.models.rank_one import rank_one, scale_to_mean_degree
from dgraphon.models.shortcuts import ball_volume, by_blocks, by_boxes, by_distance

# The finest term of the Hölder series has period 2^-23, below the spacing of any sample.
HOLDER_TERMS = 24


def erdos_renyi(p: float = 0.3) -> Model:
    """Every pair is joined with probability p."""
    check_number("p", p, 0, 1, closed=True)
    return replace(
        block_model(probabilities=[[p]]),
        name="erdos-renyi",
        weights=lambda labels: np.full(len(labels), math.sqrt(p)),
    )


def block_model(
    blocks: int | None = None,
    p_in: float = 0.7,
    p_out: float = 0.3,
    sizes: Sequence[float] | None = None,
    probabilities: Sequence[Sequence[float]] | None = None,
) -> Model:
    """Blocks of relative `sizes`, joined by p_in and p_out or by a matrix of `probabilities`."""
    shares = None if sizes is None else _numbers("sizes", sizes, 1)
    if probabilities is None:
        if blocks is None:
            blocks = 2 if shares is None else len(shares)
        whole("blocks", blocks, 1)
        check_number("p_in", p_in, 0, 1, closed=True)
        check_number("p_out", p_out, 0, 1, closed=True)
        table = np.where(np.eye(blocks, dtype=bool), float(p_in), float(p_out))
    else:
        table = _numbers("probabilities", probabilities, 2)
        if not np.array_equal(table, table.T) or table.min() < 0 or table.max() > 1:
            raise InputError("probabilities must be a symmetric matrix with entries in [0, 1].")
        if blocks not in (None, len(table)):
            raise InputError(f"blocks is {blocks}, but probabilities has {len(table)} rows.")
    if shares is None:
        shares = np.ones(len(table))
    if len(shares) != len(table) or shares.min() <= 0:
        raise InputError(f"sizes must be {len(table)} positive numbers, not {sizes!r}.")
    return Model(
        lambda x, y: table.take(y, axis=1)[x] if len(table) < len(x) else table[x].take(y, axis=1),
        lambda rng, n: rng.choice(len(table), n, p=shares / shares.sum()),
        "blocks",
        dimension=0.0,
        blocks=len(np.unique(table, axis=0)),
    )


def geometric(latent_dim: int = 1, delta: float | None = None, torus: bool = False) -> Model:
    """Points of the unit cube or torus, joined within distance delta. Dimension 2 latent_dim.

    By default the ball of radius delta has volume 0.2, so delta is 0.1 on a line.
    """
    latent = _cube(latent_dim)
    if delta is None:
        volume = math.log(0.2) + math.lgamma(latent_dim / 2 + 1)
        delta = round(math.exp(volume / latent_dim) / math.sqrt(math.pi), 3)
    check_number("delta", delta, 0, math.sqrt(latent_dim) / (2 if torus else 1))

    def w(x: Array, y: Array) -> Array:
        return _squared_distances(x, y, torus) <= delta**2

    shortcut = partial(by_distance, radius=delta, torus=torus)
    truth: dict[str, Any] = {"dimension": 2.0 * latent_dim, "latent_dimension": latent_dim}
    return Model(w, latent, "geometric", shortcut=shortcut, **truth)


def sparse_geometric(latent_dim: int = 2, mean_degree: float = 12.0) -> Model:
    """Points joined within distance 1, in a cube that grows with n. Its border has fewer edges."""
    unit = _cube(latent_dim)
    check_number("mean_degree", mean_degree, 0, math.inf)

    def latent(rng: np.random.Generator, n: int) -> Array:
        volume = n * ball_volume(latent_dim) / mean_degree
        return np.asarray(unit(rng, n) * volume ** (1 / latent_dim))

    return Model(
        lambda x, y: _squared_distances(x, y, False) <= 1,
        latent,
        "sparse-geometric",
        2.0 * latent_dim,
        shortcut=partial(by_distance, radius=1, torus=False),
        latent_dimension=latent_dim,
    )


def hyperbolic(
    latent_dim: int = 2, mean_degree: float = 12.0, exponent: float = 2.7, alpha: float = 2.5
) -> Model:
    """W = 1 / (1 + (r^d / w w′)^alpha) on the unit torus. A position ends with its weight."""
    unit = _cube(latent_dim)
    check_number("alpha", alpha, 1, math.inf)
    _check_tail(exponent, mean_degree)
    # In endless space, weights w and w′ are joined over this volume times w w′.
    reach = ball_volume(latent_dim) * math.pi / alpha / math.sin(math.pi / alpha)

    def latent(rng: np.random.Generator, n: int) -> Array:
        weights = _pareto(rng, n, exponent, mean_degree) / math.sqrt(reach)
        return np.column_stack([unit(rng, n), weights])

    def w(x: Array, y: Array) -> Array:
        volumes = _squared_distances(x[:, :-1], y[:, :-1], True) ** (latent_dim / 2)
        return np.asarray(1 / (1 + (volumes / np.outer(x[:, -1], y[:, -1])) ** alpha))

    shortcut = partial(by_boxes, alpha=float(alpha), mean_degree=mean_degree)
    return Model(w, latent, "hyperbolic", shortcut=shortcut, latent_dimension=latent_dim)


def degree_blocks(
    blocks: int = 5, mean_degree: float = 20.0, exponent: float = 3.0, mixing: float = 0.2
) -> Model:
    """Degree-corrected, with a share `mixing` of edges between. A position is (block, weight)."""
    whole("blocks", blocks, 2)
    check_number("mixing", mixing, 0, 1, closed=True)
    _check_tail(exponent, mean_degree)
    inside, between = (1 - mixing) * blocks, mixing * blocks / (blocks - 1)

    def latent(rng: np.random.Generator, n: int) -> Array:
        return np.column_stack([rng.integers(0, blocks, n), _pareto(rng, n, exponent, mean_degree)])

    def w(x: Array, y: Array) -> Array:
        factors = np.where(x[:, :1] == y[:, 0], inside, between)
        return np.asarray(np.minimum(1, factors * np.outer(x[:, 1], y[:, 1])))

    shortcut = partial(by_blocks, inside=inside, between=between)
    groups = 1 if math.isclose(inside, between) else blocks
    return Model(w, latent, "degree-blocks", shortcut=shortcut, groups=groups)


def gaussian(latent_dim: int = 1, sigma: float = 0.2, torus: bool = False) -> Model:
    """W = exp(-|x - y|² / 2 sigma²) on the unit cube or torus. Dimension latent_dim."""
    check_number("sigma", sigma, 0, math.inf)

    def w(x: Array, y: Array) -> Array:
        squares = _squared_distances(x, y, torus)
        squares *= -0.5 / sigma**2
        return np.exp(squares, out=squares)

    return Model(w, _cube(latent_dim), "gaussian", float(latent_dim), latent_dimension=latent_dim)


def product() -> Model:
    """W = x y on [0, 1]. Dimension 1."""
    return rank_one(lambda rng, n: rng.random(n), "product", 1.0)


def holder(alpha: float = 0.5) -> Model:
    """W = 1/2 + c sum_j 2^(-j alpha) cos(2 pi 2^j (x - y)) on [0, 1]. Dimension 1 / alpha."""
    check_number("alpha", alpha, 0, 1)
    octaves = 2.0 ** np.arange(HOLDER_TERMS)
    amplitudes = np.tile(octaves**-alpha / (2 * np.sum(octaves**-alpha)), 2)

    def waves(x: Array) -> Array:
        # Squaring doubles a frequency, at a fraction of the cost of a sine.
        terms = [np.exp(2j * np.pi * x)]
        while len(terms) < HOLDER_TERMS:
            terms.append(terms[-1] ** 2)
        return np.vstack([np.real(terms), np.imag(terms)])

    def w(x: Array, y: Array) -> Array:
        return np.asarray(np.clip(0.5 + (waves(x).T * amplitudes) @ waves(y), 0.0, 1.0))

    return Model(w, lambda rng, n: rng.random(n), "holder", 1 / alpha)


def power_law(exponent: float = 2.5, mean_degree: float = 50.0) -> Model:
    """Chung-Lu graph whose expected degrees have a Pareto tail. Dimension 1."""
    _check_tail(exponent, mean_degree)
    return rank_one(partial(_pareto, exponent=exponent, mean_degree=mean_degree), "power-law", 1.0)


MODELS: dict[str, Callable[..., Model]] = {
    "erdos-renyi": erdos_renyi,
    "blocks": block_model,
    "geometric": geometric,
    "gaussian": gaussian,
    "product": product,
    "holder": holder,
    "power-law": power_law,
    "sparse-geometric": sparse_geometric,
    "hyperbolic": hyperbolic,
    "degree-blocks": degree_blocks,
}


def make_model(name: str, **parameters: Any) -> Model:
    """A built-in model by name.

    >>> make_model("geometric", latent_dim=2).dimension
    4.0
    """
    if name not in MODELS:
        raise InputError(f"Unknown model {name!r}. Choose from {', '.join(MODELS)}.")
    known = inspect.signature(MODELS[name]).parameters
    if unknown := [key for key in parameters if key not in known]:
        takes = ", ".join(known) or "none"
        raise InputError(f"The {name} model has no parameter {unknown[0]}. It takes {takes}.")
    model = MODELS[name](**parameters)
    return replace(model, parameters={k: np.asarray(v).tolist() for k, v in parameters.items()})


def _cube(latent_dim: int) -> LatentSampler:
    whole("latent_dim", latent_dim, 1)
    return lambda rng, n: rng.random((n, latent_dim))


def _check_tail(exponent: float, mean_degree: float) -> None:
    check_number("exponent", exponent, 1, math.inf)
    check_number("mean_degree", mean_degree, 0, math.inf)


def _pareto(rng: np.random.Generator, n: int, exponent: float, mean_degree: float) -> Array:
    """Weights for which min(1, w w′) gives this mean degree."""
    if mean_degree >= n - 1:
        raise InputError(f"mean_degree {mean_degree:g} needs more than {n} nodes.")
    # The cap keeps heavy tails from overflowing; such weights saturate W anyway.
    logs = np.minimum(rng.standard_exponential(n) / (exponent - 1), 100.0)
    return scale_to_mean_degree(np.exp(logs), mean_degree)


def _squared_distances(x: Array, y: Array, torus: bool) -> Array:
    return squared_distances(np.array(x), np.array(y.T, order="C"), 1.0 if torus else math.inf)


def _numbers(name: str, value: Any, ndim: int) -> Array:
    try:
        array = np.array(value, dtype=float)
    except (TypeError, ValueError):
        array = np.empty(0)
    if array.ndim != ndim or not array.size or not np.isfinite(array).all():
        raise InputError(f"{name} must be a {('list', 'matrix')[ndim - 1]} of finite numbers.")
    return array

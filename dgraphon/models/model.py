"""A graphon: a distribution of latent positions and a connection probability."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from dgraphon.common import Array, Mapper

LatentSampler = Callable[[np.random.Generator, int], Array]


class Shortcut(NamedTuple):
    """A way to draw the graph on some positions at the cost of its edges."""

    edges: float  # about how many to expect, before rho
    # (rho, a random word for each node, where tasks run) to arrays of pairs, each pair once.
    draw: Callable[[float, Array, Mapper], Iterable[Array]]
    thins_cheaply: bool = True


@dataclass(frozen=True)
class Model:
    """A graphon to sample from, with its true answer where that is known.

    Args:
        w: ``w(x, y)`` takes r and c latent positions and returns the r x c matrix of their
            connection probabilities. It must be symmetric, with values in [0, 1].
        latent: ``latent(rng, n)`` draws n positions, as an array of shape (n,) or (n, d).
        dimension: The true Minkowski dimension.
        blocks: The true number of blocks, for a block model.
        weights: Only where W = min(1, w_i w_j): maps positions to the w_i. A sparse graph is
            then drawn at the cost of its edges.
        shortcut: The same for any other W: maps positions to a `Shortcut`.
        latent_dimension: The true latent dimension.
        groups: The true number of groups beyond degree.

    >>> Model(np.minimum.outer, lambda rng, n: rng.random(n)).name
    'custom'
    """

    w: Callable[[Array, Array], Array]
    latent: LatentSampler
    name: str = "custom"
    dimension: float | None = None
    blocks: int | None = None
    parameters: Mapping[str, Any] = field(default_factory=dict)
    weights: Callable[[Array], Array] | None = None
    shortcut: Callable[[Array], Shortcut] | None = None
    latent_dimension: int | None = None
    groups: int | None = None

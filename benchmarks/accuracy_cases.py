"""The graphons of the accuracy benchmark."""

import math
from dataclasses import replace

import numpy as np
from scipy.spatial.distance import cdist

from dgraphon.models import Model, make_model


def case(name, rho=1.0, **parameters):
    """A label, a model and a thinning rate."""
    shown = parameters | ({"rho": rho} if rho < 1 else {})
    words = (key if value is True else f"{key}={value}" for key, value in shown.items())
    return " ".join([name, *words]), make_model(name, **parameters), rho


def on(label, latent, dimension, **kernel):
    """The geometric (delta) or Gaussian (sigma) kernel on another space of this dimension."""
    name = "geometric" if "delta" in kernel else "gaussian"
    base = make_model(name, latent_dim=3, **kernel)
    model = replace(base, latent=latent, dimension=base.dimension / 3 * dimension)
    ((key, value),) = kernel.items()
    return f"{label}, {name} {key}={value}", model, 1.0


def sphere(dimension):
    def latent(rng, n):
        points = rng.normal(size=(n, dimension + 1))
        return points / np.linalg.norm(points, axis=1, keepdims=True)

    return latent


def fractal(corners, ratio):
    """A sampler of the self-similar set that shrinks towards these corners, and its dimension."""
    corners = np.array(corners, float)

    def latent(rng, n):
        picks = corners[rng.integers(len(corners), size=(n, 30))]
        return (1 - ratio) * ratio ** np.arange(30) @ picks

    return latent, math.log(len(corners)) / -math.log(ratio)


def line_and_square(rng, n):
    points = rng.random((n, 2))
    on_line = rng.random(n) < 0.5
    points[on_line, 1] = -3
    return points


def swiss_roll(rng, n):
    angle = rng.uniform(1.5 * np.pi, 4.5 * np.pi, n)
    return np.c_[angle * np.cos(angle), angle * np.sin(angle), rng.uniform(0, 30, n)] / 10


def blocks(count, equal):
    """Well separated at 5,000 nodes. Unequal blocks range from 1 to 3 in size."""
    sizes = np.ones(count) if equal else np.linspace(1, 3, count)
    return make_model("blocks", sizes=sizes, p_in=0.8, p_out=0.1)


TRIANGLE = fractal([[0, 0], [1, 0], [0.5, 0.866]], 1 / 2)
CARPET = fractal([[x / 2, y / 2] for x in range(3) for y in range(3) if x != 1 or y != 1], 1 / 3)
CANTOR = fractal([[0], [1]], 1 / 3)
HEXAFLAKE = fractal(
    [[0, 0], *([math.cos(a), math.sin(a)] for a in np.arange(6) * np.pi / 3)], 1 / 3
)

# The fit's constants were tuned on settings like these, with other seeds.
TUNED = [
    *(case("geometric", latent_dim=d) for d in (1, 2, 3)),
    case("geometric", latent_dim=2, delta=0.2, torus=True),
    case("geometric", latent_dim=3, delta=0.3, torus=True),
    *(case("gaussian", latent_dim=d) for d in (1, 2, 3)),
    case("product"),
    *(case("geometric", 0.3, latent_dim=d) for d in (1, 2)),
]
HELD_OUT = [
    case("geometric", latent_dim=1, delta=0.04),
    case("geometric", latent_dim=1, delta=0.22, torus=True),
    case("geometric", latent_dim=2, delta=0.35),
    case("geometric", latent_dim=2, delta=0.33, torus=True),
    case("geometric", latent_dim=3, delta=0.28),
    case("geometric", latent_dim=3, delta=0.42, torus=True),
    case("geometric", 0.6, latent_dim=2, delta=0.3),
    case("gaussian", latent_dim=1, sigma=0.12),
    case("gaussian", latent_dim=2, sigma=0.15),
    case("gaussian", latent_dim=2, sigma=0.19, torus=True),
    case("gaussian", latent_dim=3, sigma=0.26),
]
OTHER_SPACES = [
    on("Sphere", sphere(2), 2, delta=0.7),
    on("Sphere", sphere(2), 2, sigma=0.45),
    on("3-sphere", sphere(3), 3, delta=0.9),
    on("Sierpiński triangle", *TRIANGLE, delta=0.25),
    on("Sierpiński triangle", *TRIANGLE, sigma=0.12),
    on("Sierpiński carpet", *CARPET, delta=0.2),
    on("Cantor set", *CANTOR, sigma=0.1),
    on("Beta(2, 4) square", lambda rng, n: rng.beta(2, 4, (n, 2)), 2, delta=0.2),
    on("Normal line", lambda rng, n: rng.normal(size=(n, 1)), 1, sigma=0.4),
    on("Normal plane", lambda rng, n: rng.normal(size=(n, 2)), 2, sigma=0.6),
]
HELD_OUT_SPACES = [
    on("Swiss roll", swiss_roll, 2, delta=0.5),
    on("Hexaflake", *HEXAFLAKE, delta=0.45),
    on("Exponential quadrant", lambda rng, n: rng.exponential(size=(n, 2)), 2, delta=0.6),
    (
        "Square, W = 1 / (1 + 25 squared distance)",
        Model(
            lambda x, y: 1 / (1 + 25 * cdist(x, y, "sqeuclidean")),
            lambda rng, n: rng.random((n, 2)),
            dimension=2,
        ),
        1,
    ),
]
HOLDER = [case("holder", alpha=alpha) for alpha in (0.85, 0.75, 0.5, 0.33)]
MIXED = [
    on("Line and square", line_and_square, 2, delta=0.2),
    on("Line and square", line_and_square, 2, sigma=0.17),
]

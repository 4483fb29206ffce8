"""Families of graphons whose Minkowski dimension is known.

A kernel with a jump has twice the dimension of its space, and a smooth one that dimension.
`calibrate.py` fits the constants on FITTED alone, and judges each term on `accuracy_checked`.
"""

import math

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import softmax

from dgraphon.models import Model, make_model


def named(name, rho=1.0, **parameters):
    """A built-in model, with each edge kept with probability rho."""
    return thinned(make_model(name, **parameters), rho)


def thinned(model, rho):
    if rho == 1:
        return model
    return Model(lambda x, y: rho * model.w(x, y), model.latent, dimension=model.dimension)


def radial(latent, dimension, kernel):
    """W is a function of the distance between two points."""
    return Model(lambda x, y: kernel(cdist(x, y)), latent, dimension=dimension)


def sharp(latent, dimension, delta):
    return radial(latent, 2 * dimension, lambda r: r <= delta)


def smooth(latent, dimension, sigma):
    return radial(latent, dimension, lambda r: np.exp(-(r**2) / (2 * sigma**2)))


def sharp_at_density(latent, dimension, density):
    points = latent(np.random.default_rng(0), 600)
    return sharp(latent, dimension, np.quantile(cdist(points, points), density))


def dot_product(latent, dimension, scale):
    return Model(lambda x, y: 0.05 + 0.9 * scale * x @ y.T, latent, dimension=dimension)


def on_line(w, dimension):
    return Model(lambda x, y: w(x[:, None], y), lambda rng, n: rng.random(n), dimension=dimension)


def cube(*sides):
    return lambda rng, n: rng.random((n, len(sides))) * sides


def unit_cube(dimension):
    return cube(*[1] * dimension)


def lattice(dimension):
    def latent(rng, n):
        side = math.ceil(n ** (1 / dimension))
        return np.indices([side] * dimension).reshape(dimension, -1).T[:n] / side

    return latent


def sheared(shear):
    return lambda rng, n: lattice(2)(rng, n) @ [[1, 0], [shear, 0.866]]


def cloud(dimension):
    return lambda rng, n: rng.normal(size=(n, dimension))


def beta(a, b, dimension):
    return lambda rng, n: rng.beta(a, b, (n, dimension))


def dirichlet(alpha, parts):
    return dot_product(lambda rng, n: rng.dirichlet([alpha] * parts, n), parts - 1, 1)


def softened(parts, spread):
    return lambda rng, n: softmax(spread * rng.normal(size=(n, parts)), axis=1)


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


def clumps(count, spread):
    centers = np.random.default_rng(count).random((count, 2))
    return lambda rng, n: centers[rng.integers(count, size=n)] + spread * rng.normal(size=(n, 2))


def swiss_roll(rng, n):
    angle = rng.uniform(1.5 * np.pi, 4.5 * np.pi, n)
    return np.c_[angle * np.cos(angle), angle * np.sin(angle), rng.uniform(0, 30, n)] / 10


def tailed(share):
    """The unit square, with this share of the points on a line that leaves it."""

    def latent(rng, n):
        points = rng.random((n, 2))
        return np.where(rng.random((n, 1)) < share, points * [2, 0] + [1, 0.5], points)

    return latent


def quadrant(rng, n):
    return rng.exponential(size=(n, 2))


def beside(first, second, share=0.5):
    """Two graphons with no edge between them. `share` of the nodes belong to the first."""
    widths = [model.latent(np.random.default_rng(0), 1).shape[1] for model in (first, second)]

    def latent(rng, n):
        return np.c_[rng.random(n) < share, first.latent(rng, n), second.latent(rng, n)]

    def w(x, y):
        one, two = slice(1, 1 + widths[0]), slice(1 + widths[0], None)
        inside = np.where(x[:, :1], first.w(x[:, one], y[:, one]), second.w(x[:, two], y[:, two]))
        return inside * (x[:, :1] == y[:, 0])

    return Model(w, latent, dimension=max(first.dimension, second.dimension))


def weighted(model, lightest):
    """Each node scales its probabilities by a weight of its own, which is one more dimension."""

    def w(x, y):
        return x[:, :1] * y[:, 0] * model.w(x[:, 1:], y[:, 1:])

    def latent(rng, n):
        return np.c_[rng.uniform(lightest, 1, n), model.latent(rng, n)]

    return Model(w, latent, dimension=model.dimension + 1)


def rank_one(latent):
    return Model(np.multiply.outer, latent, dimension=1)


def surface(place, parameters=2):
    """The image of uniform parameters in [0, 1]."""
    return lambda rng, n: np.column_stack(place(*rng.random((parameters, n))))


def turn(u):
    return np.cos(2 * np.pi * u), np.sin(2 * np.pi * u)


def ball(dimension):
    return lambda rng, n: sphere(dimension + 1)(rng, n)[:, :dimension]


def both(latent, dimension, delta, sigma):
    return [sharp(latent, dimension, delta), smooth(latent, dimension, sigma)]


def kernels(kernel, *dimensions, factor=1):
    return [radial(unit_cube(d), factor * d, kernel) for d in dimensions]


TRIANGLE = fractal([[0, 0], [1, 0], [0.5, 0.866]], 1 / 2)
CARPET = fractal([[x / 2, y / 2] for x in range(3) for y in range(3) if x != 1 or y != 1], 1 / 3)
CANTOR = fractal([[0], [1]], 1 / 3)
DUST = fractal([[0, 0], [0, 1], [1, 0], [1, 1]], 0.4)
HEXAFLAKE = fractal(
    [[0, 0], *([math.cos(a), math.sin(a)] for a in np.arange(6) * np.pi / 3)], 1 / 3
)
LINE, SQUARE = unit_cube(1), unit_cube(2)

REFERENCE = {
    "Geometric, cube": [named("geometric", latent_dim=d) for d in (1, 2, 3)],
    "Geometric, torus": [
        named("geometric", latent_dim=2, delta=0.2, torus=True),
        named("geometric", latent_dim=3, delta=0.3, torus=True),
    ],
    "Gaussian, cube": [named("gaussian", latent_dim=d) for d in (1, 2, 3)],
    "Product": [named("product")],
    "Geometric, 30% of edges kept": [named("geometric", 0.3, latent_dim=d) for d in (1, 2)],
}
FITTED = REFERENCE | {
    "Geometric, narrow or wide": [
        named("geometric", latent_dim=d, delta=delta)
        for d, delta in [(1, 0.02), (1, 0.3), (2, 0.08), (2, 0.45), (3, 0.2)]
    ],
    "Geometric, sparse": [
        named("sparse-geometric", latent_dim=d, mean_degree=degree)
        for d, degree in [(1, 25), (2, 20), (2, 40), (3, 50)]
    ],
    "Geometric, most edges kept": [
        named("geometric", rho, latent_dim=d)
        for d, rho in [(1, 0.95), (2, 0.97), (2, 0.8), (3, 0.97)]
    ],
    "Gaussian, narrow or wide": [
        named("gaussian", latent_dim=d, sigma=sigma)
        for d, sigma in [(1, 0.04), (1, 0.4), (2, 0.08), (2, 0.4), (3, 0.3)]
    ],
    "Gaussian, torus": [named("gaussian", latent_dim=d, sigma=0.17, torus=True) for d in (1, 2, 3)],
    "Hölder": [named("holder", alpha=alpha) for alpha in (0.85, 0.75, 0.5, 0.33)],
    "Sphere": [sharp(sphere(2), 2, 0.7), smooth(sphere(2), 2, 0.45), sharp(sphere(3), 3, 0.9)],
    "Sierpiński triangle": [sharp(*TRIANGLE, 0.25), smooth(*TRIANGLE, 0.12)],
    "Sierpiński carpet": [sharp(*CARPET, 0.2), smooth(*CARPET, 0.15)],
    "Cantor set and dust": [smooth(*CANTOR, 0.1), smooth(*DUST, 0.15)],
    "Beta(2, 4) square": [sharp(beta(2, 4, 2), 2, 0.2), smooth(beta(2, 4, 2), 2, 0.12)],
    "Normal cloud": [smooth(cloud(1), 1, 0.4), smooth(cloud(2), 2, 0.6), sharp(cloud(2), 2, 1)],
    "Clumps in the plane": [smooth(clumps(6, 0.06), 2, 0.12), sharp(clumps(9, 0.05), 2, 0.2)],
    "Lattice": [
        sharp(lattice(2), 2, 0.25),
        sharp(lattice(3), 3, 0.35),
        smooth(lattice(2), 2, 0.2),
        *(
            sharp(sheared(shear), 2, delta)
            for shear, delta in [(0.3, 0.2), (0.5, 0.3), (0.7, 0.25)]
        ),
    ],
    "Strip": [sharp(cube(4, 0.5), 2, 0.35), smooth(cube(3, 0.6), 2, 0.2)],
    "Line beside a square": [
        beside(sharp(LINE, 1, 0.2), sharp(SQUARE, 2, 0.2)),
        beside(smooth(LINE, 1, 0.17), smooth(SQUARE, 2, 0.17)),
        beside(sharp(LINE, 1, 0.1), sharp(SQUARE, 2, 0.3), 0.75),
    ],
    "Geometric, torus of 4 to 10 dimensions": [
        named("geometric", latent_dim=d, torus=True) for d in (4, 6, 10)
    ],
    "Geometric, uneven cloud of 4 to 6 dimensions": [
        sharp_at_density(beta(*shape, d), d, 0.2)
        for d, shape in [(4, (1, 1.5)), (5, (0.8, 0.8)), (5, (1.5, 1.5)), (6, (1, 1.5))]
    ],
    "Gaussian, cube of 4 to 12 dimensions": [
        smooth(unit_cube(d), d, sigma) for d, sigma in [(4, 0.3), (6, 0.45), (12, 0.8)]
    ],
    "Dot product, cube": [dot_product(unit_cube(d), d, 1 / d) for d in (2, 3, 5)],
    "Dot product, mass near the corners": [
        dot_product(beta(0.3, 0.3, 2), 2, 1 / 2),
        dot_product(beta(0.2, 0.4, 4), 4, 1 / 4),
        dot_product(beta(0.1, 0.1, 3), 3, 1 / 3),
        dot_product(beta(0.6, 0.6, 3), 3, 1 / 3),
    ],
    "Dot product, softmax": [
        dot_product(softened(parts, spread), parts - 1, 1)
        for parts, spread in [(3, 1.5), (4, 1.5), (4, 2.5), (6, 2), (8, 4)]
    ],
    "Exponential kernel": [radial(unit_cube(d), d, lambda r: np.exp(-4 * r)) for d in (1, 2)],
    "Node weights times a kernel": [
        weighted(sharp(LINE, 1, 0.15), 0.3),
        weighted(smooth(LINE, 1, 0.15), 0.3),
        weighted(smooth(SQUARE, 2, 0.25), 0.4),
    ],
    "Thin box": [
        sharp(cube(2, 0.2), 2, 0.25),
        sharp(cube(1, 1, 0.3), 3, 0.3),
        smooth(cube(1, 0.2), 2, 0.12),
        smooth(cube(1, 1, 0.4), 3, 0.2),
    ],
    "Steep ramp": [
        radial(unit_cube(d), d, lambda r, width=width: np.clip(0.5 + (0.3 - r) / width, 0, 1))
        for d, width in [(1, 0.05), (2, 0.25), (2, 0.08), (3, 0.2), (2, 0.14), (2, 0.04)]
    ],
    "Kernel on a background": [
        radial(LINE, 1, lambda r: 0.3 + 0.6 * np.exp(-30 * r**2)),
        radial(SQUARE, 2, lambda r: 0.2 + 0.7 * np.exp(-12 * r**2)),
        radial(unit_cube(3), 3, lambda r: 0.95 - 0.9 * np.exp(-6 * r**2)),
        radial(unit_cube(3), 6, lambda r: r > 0.6),
    ],
    "Threshold": [on_line(lambda x, y: x + y > 1, 2), on_line(lambda x, y: x * y > 0.3, 2)],
    "Rank one, uneven weights": [
        rank_one(lambda rng, n: rng.beta(2, 2, n)),
        rank_one(lambda rng, n: rng.random(n) ** 2),
    ],
}
# The families whose regions differ in dimension.
MIXED = {
    "Line beside a square",
    "Noisy line beside a square",
    "A square with a tail",
    "Smooth line beside a smooth solid",
}
# Those whose nodes keep to the simple parts of their space.
CROWDED = {"Dot product, mass near the corners", "Dot product, softmax", "Dirichlet mixtures"}

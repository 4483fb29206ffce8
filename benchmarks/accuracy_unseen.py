"""Families that shaped no constant and no rule of the verdict. They only measure it.

Whoever changes the verdict because of one should move it to `accuracy_families.CHECKED`.
"""

import numpy as np
from accuracy_families import (
    LINE,
    SQUARE,
    beside,
    cloud,
    dot_product,
    fractal,
    on_line,
    radial,
    sharp,
    sharp_at_density,
    smooth,
    sphere,
    thinned,
    unit_cube,
)
from scipy.spatial.distance import cdist
from scipy.special import ndtr

from dgraphon.models import Model


def surface(place, parameters=2):
    """The image of uniform parameters in [0, 1]."""
    return lambda rng, n: np.column_stack(place(*rng.random((parameters, n))))


def turn(u):
    return np.cos(2 * np.pi * u), np.sin(2 * np.pi * u)


def moebius(u, v):
    radius = 1 + (v - 0.5) * np.cos(np.pi * u)
    return *(radius * np.array(turn(u))), (v - 0.5) * np.sin(np.pi * u)


def doughnut(u, v):
    return *((1 + 0.45 * turn(v)[0]) * np.array(turn(u))), 0.45 * turn(v)[1]


def ball(dimension):
    return lambda rng, n: sphere(dimension + 1)(rng, n)[:, :dimension]


def both(latent, dimension, delta, sigma):
    return [sharp(latent, dimension, delta), smooth(latent, dimension, sigma)]


def kernels(kernel, *dimensions, factor=1):
    return [radial(unit_cube(d), factor * d, kernel) for d in dimensions]


def poincare(x, y):
    """The hyperbolic distance between points of the unit disc."""
    room = np.outer(1 - (x**2).sum(axis=1), 1 - (y**2).sum(axis=1))
    return np.arccosh(1 + 2 * cdist(x, y, "sqeuclidean") / room)


DISC = surface(lambda u, v: 0.8 * np.sqrt(v) * np.array(turn(u)))
VICSEK = fractal([[0, 0], [0, 1], [1, 0], [1, 1], [0.5, 0.5]], 1 / 3)
TETRAHEDRON = fractal([[0, 0, 0], [0, 1, 1], [1, 0, 1], [1, 1, 0]], 1 / 2)

UNSEEN = {
    "Helix": both(surface(lambda u: (*turn(2 * u), 2 * u), 1), 1, 1.2, 0.6),
    "Annulus": both(surface(lambda u, v: (1 + v) * np.array(turn(u))), 2, 0.9, 0.6),
    "Cylinder": both(surface(lambda u, v: (*turn(u), 3 * v)), 2, 1.1, 0.7),
    "Möbius band": both(surface(moebius), 2, 0.8, 0.45),
    "Doughnut": both(surface(doughnut), 2, 0.85, 0.5),
    "Cone": both(surface(lambda u, v: (*(v * np.array(turn(u))), v)), 2, 0.5, 0.3),
    "Saddle": both(surface(lambda u, v: (u, v, 2 * (u - 0.5) * (v - 0.5))), 2, 0.3, 0.2),
    "Solid ball": both(ball(3), 3, 0.65, 0.45),
    "Triangle": both(surface(lambda u, v: (np.minimum(u, v), np.maximum(u, v))), 2, 0.2, 0.13),
    "Log-normal cloud": both(lambda rng, n: np.exp(0.5 * cloud(2)(rng, n)), 2, 0.5, 0.35),
    "Figure of eight": both(surface(lambda u: (turn(u)[1], turn(2 * u)[1]), 1), 1, 0.4, 0.25),
    "Simplex": both(lambda rng, n: rng.dirichlet([1] * 4, n), 3, 0.33, 0.22),
    "Sparse disc": [sharp(ball(2), 2, 0.25), thinned(sharp(ball(2), 2, 0.35), 0.9)],
    "Vicsek fractal": both(*VICSEK, 0.3, 0.15),
    "Sierpiński tetrahedron": both(*TETRAHEDRON, 0.5, 0.3),
    "Hyperbolic disc": [
        Model(lambda x, y: poincare(x, y) < 1.6, DISC, dimension=4),
        Model(lambda x, y: 1 / np.cosh(poincare(x, y)) ** 2, DISC, dimension=2),
    ],
    "Parabolic kernel": kernels(lambda r: np.maximum(0, 1 - 6 * r**2), 1, 2),
    "Wavy kernel": kernels(lambda r: 0.5 + 0.5 * np.sinc(4 * r), 1, 2),
    "Gravity kernel": kernels(lambda r: np.minimum(1, 0.12 / (r + 1e-9)), 1, 2),
    "Kernel with two steps": kernels(lambda r: 0.5 * (r < 0.15) + 0.5 * (r < 0.35), 1, 2, factor=2),
    "Kernel that is cut off": kernels(lambda r: (1 - r) * (r < 0.3), 1, 2, factor=2),
    "Gaussian, 60% of edges kept": [thinned(smooth(unit_cube(d), d, 0.2), 0.6) for d in (1, 2)],
    "Probit of a sum or product": [
        on_line(lambda x, y: ndtr(3 * (x + y - 1)), 1),
        on_line(lambda x, y: ndtr(12 * (x - 0.5) * (y - 0.5)), 1),
    ],
    "Half-planes": [
        Model(lambda x, y: x @ y.T > 0.5, SQUARE, dimension=4),
        Model(lambda x, y: x @ y.T > 0.6, cloud(2), dimension=4),
    ],
    "Smooth line beside a smooth solid": [
        beside(smooth(LINE, 1, 0.15), smooth(unit_cube(3), 3, 0.3), 0.4),
        beside(smooth(LINE, 1, 0.1), smooth(sphere(2), 2, 0.5), 0.6),
    ],
    "Geometric, normal cloud of 3 or 12 dimensions": [
        sharp_at_density(cloud(d), d, 0.2) for d in (3, 12)
    ],
    "Dot product, sparse features": [
        dot_product(lambda rng, n, d=d: rng.random((n, d)) ** 4, d, 1 / d) for d in (2, 5)
    ],
}

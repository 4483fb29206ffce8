"""Families that shaped no constant and no rule of the verdict. They only measure it.

Whoever changes the verdict because of one should move it to `accuracy_checked`.
"""

import numpy as np
from accuracy_families import (
    SQUARE,
    ball,
    beside,
    both,
    cube,
    fractal,
    kernels,
    sharp,
    smooth,
    sphere,
    surface,
    thinned,
    turn,
    unit_cube,
)
from scipy.spatial.distance import cdist

from dgraphon.models import Model


def trefoil(u):
    (c, s), (c2, s2) = turn(u), turn(2 * u)
    return s + 2 * s2, c - 2 * c2, -turn(3 * u)[1]


def letter_l(rng, n):
    return rng.random((n, 2)) + np.array([[0, 0], [1, 0], [0, 1]])[rng.integers(3, size=n)]


def moons(u, v, side):
    sign = np.where(side < 0.5, 1, -1)
    return sign * ((0.7 + 0.6 * v) * np.array(turn(u / 2)) - [[0.5], [0.2]])


def koch(rng, n):
    starts = np.array([0, 1 / 3, 1 / 2 + 1j * 3**0.5 / 6, 2 / 3, 1])
    points = np.zeros(n, complex)
    for piece in rng.integers(4, size=(20, n)):
        points = starts[piece] + np.diff(starts)[piece] * points
    return np.c_[points.real, points.imag]


def two_sided(model):
    """Edges join only nodes of opposite sides."""

    def latent(rng, n):
        return np.c_[rng.integers(2, size=n), model.latent(rng, n)]

    def w(x, y):
        return (x[:, :1] != y[:, 0]) * model.w(x[:, 1:], y[:, 1:])

    return Model(w, latent, dimension=model.dimension)


def minima(x, y):
    return np.minimum(x[:, None], y).prod(axis=2) ** 0.5


PENTAFLAKE = fractal(np.transpose(turn(np.arange(5) / 5)), 0.382)
KOCH = koch, np.log(4) / np.log(3)

UNSEEN = {
    "Trefoil knot": both(surface(trefoil, 1), 1, 1.7, 1.2),
    "Spiral": both(surface(lambda u: (1 + 2 * u) * np.array(turn(1.5 * u)), 1), 1, 1.1, 0.8),
    "Ellipsoid": both(lambda rng, n: sphere(2)(rng, n) * [1.5, 1, 0.7], 2, 0.8, 0.5),
    "Hemisphere": both(
        surface(lambda u, v: (*((1 - v**2) ** 0.5 * np.array(turn(u))), v)), 2, 0.55, 0.35
    ),
    "Bowl": both(surface(lambda u, v: (*(v**0.5 * np.array(turn(u))), v)), 2, 0.6, 0.35),
    "Letter L": both(letter_l, 2, 0.45, 0.28),
    "Two moons": both(surface(moons, 3), 2, 0.45, 0.25),
    "Flat torus of two radii": both(
        surface(lambda u, v: (*turn(u), *(0.6 * np.array(turn(v))))), 2, 1, 0.6
    ),
    "Solid cylinder": both(
        surface(lambda u, v, z: (*(v**0.5 * np.array(turn(u))), 2 * z), 3), 3, 0.75, 0.45
    ),
    "Student cloud": both(lambda rng, n: rng.standard_t(5, (n, 2)), 2, 1, 0.7),
    "Koch curve": both(*KOCH, 0.15, 0.08),
    "Pentaflake": both(*PENTAFLAKE, 0.5, 0.3),
    "Diamond kernel": [
        Model(lambda x, y: cdist(x, y, "cityblock") < 0.4, unit_cube(d), dimension=2 * d)
        for d in (2, 3)
    ],
    "Oblong kernel": both(cube(1.6, 0.7), 2, 0.28, 0.18),
    "Tent kernel": kernels(lambda r: np.maximum(0, 1 - r / 0.45), 1, 2),
    "Matérn kernel": kernels(lambda r: (1 + 9 * r) * np.exp(-9 * r), 1, 2, 3),
    "Cosine kernel": kernels(lambda r: np.cos(np.minimum(r / 0.5, 1) * np.pi / 2) ** 2, 1, 2),
    "Kernel of two scales": kernels(
        lambda r: 0.6 * np.exp(-50 * r**2) + 0.4 * np.exp(-3 * r**2), 1, 2
    ),
    "Radius that varies": [
        Model(
            lambda x, y: cdist(x, y) < 0.12 + 0.1 * (x[:, :1] + y[:, 0]),
            unit_cube(d),
            dimension=2 * d,
        )
        for d in (1, 2)
    ],
    "Intervals that overlap": [
        Model(lambda x, y: abs(x[:, :1] - y[:, 0]) < x[:, 1:] + y[:, 1], cube(1, top), dimension=4)
        for top in (0.15, 0.3)
    ],
    "Power of a cosine": [
        Model(lambda x, y: np.minimum((1 + x @ y.T) / 2, 1) ** 6, sphere(d), dimension=d)
        for d in (1, 2, 3, 10)
    ],
    "Two sides": [*map(two_sided, both(SQUARE, 2, 0.35, 0.22))],
    "Product of minima": [Model(minima, unit_cube(d), dimension=d) for d in (1, 2)],
    "Circle beside a solid": [
        beside(sharp(sphere(1), 1, 0.6), sharp(unit_cube(3), 3, 0.4), 0.4),
        beside(smooth(sphere(1), 1, 0.4), smooth(ball(2), 2, 0.35), 0.4),
    ],
    "Geometric, 70% of edges kept": [thinned(sharp(ball(d), d, 0.5), 0.7) for d in (1, 2)],
}

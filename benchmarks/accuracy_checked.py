"""Hard families that stay out of the fit, but shaped the rules and decide which terms to keep."""

import numpy as np
from accuracy_families import (
    HEXAFLAKE,
    LINE,
    SQUARE,
    ball,
    beside,
    both,
    cloud,
    cube,
    dirichlet,
    dot_product,
    fractal,
    kernels,
    named,
    on_line,
    quadrant,
    radial,
    sharp,
    sharp_at_density,
    sheared,
    smooth,
    sphere,
    surface,
    swiss_roll,
    tailed,
    thinned,
    turn,
    unit_cube,
    weighted,
)
from scipy.spatial.distance import cdist
from scipy.special import expit, ndtr

from dgraphon.models import Model


def moebius(u, v):
    radius = 1 + (v - 0.5) * np.cos(np.pi * u)
    return *(radius * np.array(turn(u))), (v - 0.5) * np.sin(np.pi * u)


def doughnut(u, v):
    return *((1 + 0.45 * turn(v)[0]) * np.array(turn(u))), 0.45 * turn(v)[1]


def poincare(x, y):
    """The hyperbolic distance between points of the unit disc."""
    room = np.outer(1 - (x**2).sum(axis=1), 1 - (y**2).sum(axis=1))
    return np.arccosh(1 + 2 * cdist(x, y, "sqeuclidean") / room)


DISC = surface(lambda u, v: 0.8 * np.sqrt(v) * np.array(turn(u)))
VICSEK = fractal([[0, 0], [0, 1], [1, 0], [1, 1], [0.5, 0.5]], 1 / 3)
TETRAHEDRON = fractal([[0, 0, 0], [0, 1, 1], [1, 0, 1], [1, 1, 0]], 1 / 2)

CHECKED = {
    "Geometric, cube of 5 to 100 dimensions": [
        sharp_at_density(unit_cube(d), d, 0.2) for d in (5, 8, 20, 100)
    ],
    "Geometric, sphere of 5 or 8 dimensions": [sharp_at_density(sphere(d), d, 0.2) for d in (5, 8)],
    "Dirichlet mixtures": [
        dirichlet(*setting)
        for setting in [(0.1, 8), (0.3, 5), (1, 3), (0.05, 4), (0.2, 3), (0.5, 4), (0.5, 6)]
    ],
    "Minimum and maximum": [
        on_line(np.minimum, 1),
        on_line(lambda x, y: 1 - np.maximum(x, y) ** 2, 1),
    ],
    "Noisy line beside a square": [
        beside(thinned(sharp(LINE, 1, 0.15), 0.5), sharp(SQUARE, 2, 0.25)),
        beside(smooth(LINE, 1, 0.2), sharp(SQUARE, 2, 0.2)),
    ],
    "Swiss roll": [sharp(swiss_roll, 2, 0.5), smooth(swiss_roll, 2, 0.3)],
    "Hexaflake": [sharp(*HEXAFLAKE, 0.45), smooth(*HEXAFLAKE, 0.25)],
    "Exponential quadrant": [sharp(quadrant, 2, 0.6), smooth(quadrant, 2, 0.5)],
    "Cauchy kernel": [radial(unit_cube(d), d, lambda r: 1 / (1 + 25 * r**2)) for d in (1, 2)],
    "Logistic kernel": [radial(unit_cube(d), d, lambda r: expit(4 - 10 * r)) for d in (1, 2, 3)],
    "Ring kernel": [radial(unit_cube(d), 2 * d, lambda r: abs(r - 0.35) < 0.12) for d in (1, 2)],
    "Unlike nodes attract": [
        radial(SQUARE, 4, lambda r: r > 0.5),
        radial(SQUARE, 2, lambda r: 1 - np.exp(-8 * r**2)),
    ],
    "Geometric with random edges": [
        radial(unit_cube(d), 2 * d, lambda r: 0.1 + 0.7 * (r < 0.25)) for d in (1, 2)
    ],
    "Strip narrower than the kernel": [sharp(cube(1, w), 2, 0.15) for w in (0.14, 0.12, 0.1)],
    "Steep logistic kernel": [
        radial(unit_cube(d), d, lambda r, k=k: expit(k * (0.3 - r)))
        for d, k in [(1, 60), (2, 25), (2, 60), (2, 150)]
    ],
    "Heavy-tailed degrees": [
        named("power-law", mean_degree=150),
        Model(lambda x, y: expit(x[:, None] + y), lambda rng, n: rng.normal(size=n), dimension=1),
        weighted(sharp(SQUARE, 2, 0.3), 0.2),
    ],
    "A square with a tail": [sharp(tailed(0.6), 2, 0.2), smooth(tailed(0.4), 2, 0.15)],
    "Sparse sphere, or sheared lattice": [
        sharp(sphere(2), 2, 0.18),
        sharp(sphere(2), 2, 0.25),
        sharp(sheared(0.5), 2, 0.25),
    ],
    "Square kernel": [
        Model(lambda x, y: cdist(x, y, "chebyshev") < 0.25, unit_cube(d), dimension=2 * d)
        for d in (2, 3)
    ],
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

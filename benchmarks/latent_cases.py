"""Graphs whose latent dimension or groups are known, drawn without dgraphon's own samplers."""

import itertools
import math

import numpy as np
import scipy.sparse as sp
from scipy.spatial import Delaunay, cKDTree


def from_pairs(pairs, n, rng):
    """A simple graph, with its nodes in random order."""
    pairs = np.asarray(pairs)
    i, j = rng.permutation(n)[pairs[pairs[:, 0] != pairs[:, 1]]].T
    a = sp.coo_array((np.ones(len(i), bool), (i, j)), shape=(n, n)).tocsr()
    return (a + a.T).astype(np.int8)


def points(space, d, n, rng):
    x = rng.random((n, d))
    if space == "sphere":
        x = rng.normal(size=(n, d + 1))
        return x / np.linalg.norm(x, axis=1, keepdims=True)
    if space == "ball":
        return points("sphere", d - 1, n, rng) * x[:, :1] ** (1 / d)
    if space == "cloud":
        return rng.normal(size=(n, d))
    if space == "brick":
        return x * np.linspace(1, 2.5, d)
    if space == "roll":
        turn = 1.5 * np.pi * np.sqrt(1 + 3 * x[:, :1])
        return np.hstack([turn * np.cos(turn), turn * np.sin(turn), 30 * x[:, 1:]])
    if space == "islands":
        return x + 2 * rng.integers(0, 3, (n, 1))
    return x


def _tree(space, d, n, rng):
    return cKDTree(points(space, d, n, rng), boxsize=1 if space == "torus" else None)


def _near_pairs(tree, degree):
    """The pairs within the radius that gives this mean degree."""
    count = int(4 * degree) + 2
    distances = tree.query(tree.data[:500], count + 1)[0][:, 1:]
    return tree.query_pairs(np.quantile(distances, degree / count), output_type="ndarray")


def radius(rng, n, d, degree, space="cube", kept=1.0, random=0.0):
    pairs = _near_pairs(_tree(space, d, n, rng), degree / kept)
    pairs = pairs[rng.random(len(pairs)) < kept]
    return from_pairs(np.vstack([pairs, rng.integers(0, n, (int(random * len(pairs)), 2))]), n, rng)


def nearest(rng, n, d, k, space="cube"):
    tree = _tree(space, d, n, rng)
    near = tree.query(tree.data, k + 1)[1][:, 1:]
    return from_pairs(np.c_[np.repeat(np.arange(n), k), near.ravel()], n, rng)


def lattice(rng, n, d, wrap=False, reach=1, rewired=0.0):
    side = round(n ** (1 / d))
    index, pairs = np.arange(side**d).reshape((side,) * d), []
    for axis, step in itertools.product(range(d), range(1, reach + 1)):
        ends = np.stack([index, np.roll(index, -step, axis)], axis=-1)
        pairs.append(ends.take(range(side if wrap else side - step), axis).reshape(-1, 2))
    pairs = np.vstack(pairs)
    moved = rng.random(len(pairs)) < rewired
    pairs[moved, 1] = rng.integers(0, side**d, moved.sum())
    return from_pairs(pairs, side**d, rng)


def triangulation(rng, n, d, space="cube"):
    cells = Delaunay(points(space, d, n, rng)).simplices
    pairs = [cells[:, pair] for pair in itertools.combinations(range(d + 1), 2)]
    return from_pairs(np.vstack(pairs), n, rng)


def roads(rng, n, extra, bends=0):
    """The shortest tree on uneven points in a plane, and a share `extra` of the other near pairs.

    Each road then gets so many nodes along its way.
    """
    x = rng.normal(size=(n // (1 + bends), 2))
    cells = Delaunay(x).simplices
    near = np.unique(np.sort(np.vstack([cells[:, [k, k - 1]] for k in range(3)])), axis=0)
    lengths = np.linalg.norm(x[near[:, 0]] - x[near[:, 1]], axis=1)
    spine = sp.csgraph.minimum_spanning_tree(sp.coo_array((lengths, near.T), (len(x),) * 2))
    short = near[(rng.random(len(near)) < extra) & (lengths < np.quantile(lengths, 0.95))]
    ends = np.unique(np.sort(np.vstack([np.transpose(spine.nonzero()), short])), axis=0)
    along = len(x) + np.arange(len(ends) * bends).reshape(len(ends), bends)
    ways = np.column_stack([ends[:, 0], along, ends[:, 1]])
    return from_pairs(np.c_[ways[:, :-1].ravel(), ways[:, 1:].ravel()], len(x) + along.size, rng)


def two_sided(rng, n, d, degree):
    """Users near items. Nodes of one side are never joined."""
    pairs = _near_pairs(_tree("cube", d, n, rng), degree / 0.375)
    return from_pairs(pairs[(pairs % 4 == 0).sum(axis=1) == 1], n, rng)


def opposite(rng, n, d, degree):
    """On a sphere, each node is joined to those near its antipode."""
    x = points("sphere", d, n, rng)
    near = cKDTree(x).query(-x, round(0.8 * degree))[1]
    return from_pairs(np.c_[np.repeat(np.arange(n), near.shape[1]), near.ravel()], n, rng)


def _pareto(rng, n, exponent):
    weights = np.minimum(rng.random(n) ** (-1 / (exponent - 1)), n ** (1 / (exponent - 1)))
    return weights / weights.mean()


def _by_pairs(rng, n, chance):
    """`chance(rows)` gives the probabilities between these rows and all nodes."""
    pairs = []
    for start in range(0, n, 100):
        p = chance(slice(start, start + 100))
        i, j = np.nonzero(rng.random(p.shape, np.float32) < p)
        pairs.append(np.c_[i + start, j][i + start < j])
    return from_pairs(np.vstack(pairs), n, rng)


def _squares(x, rows, wrap):
    total = np.float32(0)
    for axis in x.T.astype(np.float32):
        gap = np.abs(axis[rows, None] - axis)
        total = total + (np.minimum(gap, 1 - gap) if wrap else gap) ** 2
    return total


def hyperbolic(rng, n, d, degree, exponent, alpha):
    """P(edge) = 1 / (1 + (n r^d / (μ w w′))^α), on a torus."""
    x, w = rng.random((n, d)), _pareto(rng, n, exponent).astype(np.float32)
    ball = math.pi ** (d / 2) / math.gamma(d / 2 + 1)
    mu = degree * math.sin(math.pi / alpha) * alpha / math.pi / ball

    def chance(rows):
        ratio = _squares(x, rows, True) ** (d / 2) * (n / mu / w) / w[rows, None]
        return 1 / (1 + ratio**alpha)

    return _by_pairs(rng, n, chance)


def gravity(rng, n, degree, exponent, alpha):
    """As flights or commuting are: unequal places that cluster on a plane, joined by their pull."""
    x = rng.random((6, 2))
    for spread, count in ((0.12, n // 40), (0.03, n)):
        x = x[rng.integers(0, len(x), count)] + rng.normal(0, spread, (count, 2))
    w = _pareto(rng, n, exponent)
    ratios = (_squares(x, slice(None), False) / np.outer(w, w)) ** alpha
    scale = np.quantile(ratios[:300], 0.6 * degree / n)
    return _by_pairs(rng, n, lambda rows: 1 / (1 + ratios[rows] / scale))


def graphon(rng, n, d, kernel, space="cube", width=0.5):
    """Dense. `width` is the kernel's reach, as a share of the typical distance."""
    x = points(space, d, n, rng)
    unit = width**2 * np.median(_squares(x, slice(0, 50), space == "torus"))
    profile = {
        "sharp": lambda s: s < 1,
        "gaussian": lambda s: np.exp(-s),
        "exponential": lambda s: 0.9 * np.exp(-np.sqrt(s)),
        "logistic": lambda s: 0.05 + 0.7 / (1 + s**3),
        "avoiding": lambda s: 0.8 - 0.75 * np.exp(-s),
    }[kernel]
    return _by_pairs(rng, n, lambda rows: profile(_squares(x, rows, space == "torus") / unit))


def blocks(rng, n, k, degree, mixing=0.2, exponent=None, uneven=False):
    """Degree-corrected. An edge leaves its block with probability `mixing`; k = 1 is Chung–Lu."""
    w = np.ones(n) if exponent is None else _pareto(rng, n, exponent)
    shares = np.linspace(1, 3 if uneven else 1, k)
    group = np.sort(rng.choice(k, n, p=shares / shares.sum()))
    total = np.cumsum(w)
    ends = np.r_[0, np.cumsum(np.bincount(group, w))]
    i = total.searchsorted(rng.random(round(n * degree / 2)) * total[-1])
    to = (group[i] + (rng.random(len(i)) < mixing) * rng.integers(1, max(k, 2), len(i))) % k
    j = total.searchsorted(rng.uniform(ends[to], ends[to + 1])).clip(max=n - 1)
    return from_pairs(np.c_[i, j], n, rng)


def attachment(rng, n, m, triads=0.0):
    """Preferential attachment; with `triads`, Holme and Kim's clustered kind."""
    import networkx as nx

    graph = nx.powerlaw_cluster_graph(n, m, triads, seed=int(rng.integers(1 << 30)))
    return from_pairs(list(graph.edges), n, rng)


def cliques(rng, n, size, per_node):
    members = rng.integers(0, n, (round(n * per_node / size), size))
    pairs = [members[:, pair] for pair in itertools.combinations(range(size), 2)]
    return from_pairs(np.vstack(pairs), n, rng)


def unlike_parts(rng, n, d, other, degree):
    """Two spaces of different dimensions, side by side and lightly joined."""
    parts = [radius(rng, n // 2, k, degree) for k in (d, other)]
    pairs = np.transpose(sp.block_diag(parts).nonzero())
    return from_pairs(np.vstack([pairs, rng.integers(0, n // 2 * 2, (20, 2))]), n, rng)


def tree(rng, n, branches=None):
    """Each node hangs from a random earlier one, or the tree is regular."""
    child = np.arange(1, n)
    parent = rng.integers(0, child) if branches is None else (child - 1) // branches
    return from_pairs(np.c_[child, parent], n, rng)

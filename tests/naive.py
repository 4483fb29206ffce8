"""The method as its definitions state it, on dense matrices. Nothing here imports dgraphon."""

import numpy as np


class Oracle:
    def __init__(self, a, hub_guard=True, nodes=None, rho=1.0, n=None):
        """The rows `nodes` of any matrix of zeros and ones, with n its columns unless given."""
        self.nodes = np.arange(len(a)) if nodes is None else np.asarray(nodes)
        rows = np.asarray(a[self.nodes], float)
        self.n, self.rho = n or rows.shape[1], rho
        g = self.gram = (rows @ rows.T).astype(np.int64)
        everyone = np.arange(len(g))
        self.m = np.empty(len(g), int)
        for i in everyone:
            differences = np.abs(g - g[i])
            differences[:, i] = differences[everyone, everyone] = 0
            f = differences.max(axis=1)
            f[i] = f.max() + 1
            self.m[i] = f.argmin()
        q = self.unguarded = g[everyone, self.m]
        floor = np.diag(g) ** 2 // self.n
        if hub_guard:
            q = np.where((floor > q) & ((floor - q) ** 2 > 16 * floor), floor, q)
        self.d = q[:, None] + q - 2 * g
        self.neighbors = self.nodes[self.m]
        self.distances = np.sqrt(np.maximum(self.d, 0) / (self.n * rho**2))

    def balls(self, radius):
        return self.d <= np.floor(self.n * self.rho**2 * radius**2 + 1e-9)

    def picks(self, radius):
        balls = self.balls(radius)
        gains, uncovered, picks = balls.sum(axis=1), np.ones(len(balls), bool), []
        while uncovered.any():
            picks.append(gains.argmax())
            newly = balls[picks[-1]] & uncovered
            gains -= balls[newly].sum(axis=0)
            uncovered &= ~newly
        return picks

    def centers(self, radius):
        return self.nodes[self.picks(radius)]

    def labels(self, radius):
        return self.d[:, self.picks(radius)].argmin(axis=1)


def symmetric(a):
    upper = np.triu(a, 1).astype(bool)
    return upper | upper.T


def random_graph(kind, n, seed=0):
    rng = np.random.default_rng(seed)
    x, draws = rng.random(n), rng.random((n, n))
    if kind == "twins":
        of = rng.integers(0, max(2, n // 5), n)
        return symmetric((symmetric(draws < 0.4) | np.diag(x < 0.5))[np.ix_(of, of)])
    if kind == "sorted":
        x.sort()
    if kind == "tree":  # each node hangs on an earlier one, and the earliest are hubs
        return symmetric(np.arange(n)[:, None] == (np.arange(n) * x**3).astype(int))
    group, index = (4 * x).astype(int), np.arange(n)
    probabilities = {
        "empty": 0,
        "complete": 1,
        "star": (index == seed % n)[:, None] | (index == seed % n),
        "dense": 0.5,
        "sparse": 1.5 / n,
        "isolated": 0.3 * np.outer(x < 0.4, x < 0.4),
        "geometric": np.abs(x[:, None] - x) < 0.15,
        "sorted": np.abs(x[:, None] - x) < 0.1,
        "hub": (np.abs(x[:, None] - x) < 0.1) | (index == 0)[:, None],
        "blocks": np.where(group[:, None] == group, 0.7, 0.2),
        "disconnected": 0.6 * (group[:, None] == group),
        "power-law": 1.5 / n / np.outer(x, x) ** 0.6,
        # A dense half before a sparse one: late nodes tie with none of the early ones.
        "mixed": np.where(np.maximum.outer(index, index) < n // 2, 12 / n, 1.2 / n),
        "ring": np.isin(np.abs(index[:, None] - index), (1, n - 1)),
    }
    return symmetric(draws < probabilities[kind])


KINDS = (
    *("empty", "complete", "star", "dense", "sparse", "isolated", "geometric", "sorted", "hub"),
    *("blocks", "disconnected", "power-law", "ring", "twins", "tree", "mixed"),
)

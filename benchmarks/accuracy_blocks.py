"""Families of block models."""

import numpy as np

from dgraphon.models import Model, make_model


def planted(count, p_in, p_out, largest=1):
    return make_model("blocks", sizes=np.linspace(1, largest, count), p_in=p_in, p_out=p_out)


def random_table(count, levels):
    """Each pair of blocks has one of these probabilities."""
    upper = np.triu(np.random.default_rng(count).choice(levels, (count, count)))
    return make_model("blocks", probabilities=upper + np.triu(upper, 1).T)


def ordered(count, sigma):
    """Evenly spaced points of a line, under a Gaussian kernel."""
    apart = np.subtract.outer(*[np.arange(count) / count] * 2)
    return make_model("blocks", probabilities=np.exp(-(apart**2) / (2 * sigma**2)))


def correlations(length, loading, cut, spread=0.0, modules=7):
    """Series are joined if correlated above the cut. Each is its module's signal plus noise."""

    def latent(rng, n):
        signals = rng.normal(size=(modules, length))[rng.integers(modules, size=n)]
        loadings = loading * rng.uniform(1 - spread, 1 + spread, (n, 1))
        series = loadings * signals + rng.normal(size=(n, length))
        series -= series.mean(axis=1, keepdims=True)
        return series / np.linalg.norm(series, axis=1, keepdims=True)

    return Model(lambda x, y: x @ y.T > cut, latent, dimension=0.0, blocks=modules)


FAMILIES = {
    "Erdős–Rényi": [make_model("erdos-renyi", p=p) for p in (0.05, 0.1, 0.3, 0.5, 0.98)],
    "Planted, 2 to 20 blocks": [planted(count, 0.8, 0.1) for count in (2, 3, 5, 12, 20)],
    "Planted, sizes from 1 to 6": [planted(count, 0.7, 0.15, 6) for count in (2, 4, 8)],
    "Planted, weak": [
        planted(2, 0.5, 0.35),
        planted(3, 0.6, 0.3),
        planted(5, 0.6, 0.3),
        planted(10, 0.5, 0.3),
        planted(4, 0.2, 0.05),
    ],
    "Blocks that avoid themselves": [planted(2, 0, 0.4), planted(4, 0.1, 0.6)],
    "Core and periphery": [
        make_model("blocks", sizes=[1, 4], probabilities=[[0.8, 0.4], [0.4, 0.1]]),
        make_model("blocks", probabilities=np.outer([0.3, 0.6, 0.9], [0.3, 0.6, 0.9])),
    ],
    "Random probabilities, 6 to 100 blocks": [
        random_table(count, np.linspace(0.05, 0.95, 10)) for count in (6, 30, 100)
    ],
    "Twins, 10 to 150 classes": [random_table(count, [0.0, 1.0]) for count in (10, 60, 150)],
    "Cliques with stray edges": [planted(7, 1, 1e-5), planted(40, 0.999, 1e-4)],
    "Blocks along a line": [ordered(8, 0.3), ordered(12, 0.2), ordered(25, 0.06)],
    "Correlation matrices": [
        correlations(length, loading, cut)
        for length, loading in [(100, 1), (200, 1), (300, 0.8), (500, 0.7)]
        for cut in (0.2, 0.25, 0.3)
    ],
    "Correlation matrices, uneven loadings": [
        correlations(length, 1, cut, 0.2) for length in (100, 200) for cut in (0.2, 0.25, 0.3)
    ],
}

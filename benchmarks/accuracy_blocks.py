"""Families of block models. No constant is fitted on them."""

import numpy as np

from dgraphon.models import make_model


def planted(count, p_in, p_out, largest=1):
    return make_model("blocks", sizes=np.linspace(1, largest, count), p_in=p_in, p_out=p_out)


def random_table(count, levels):
    """Each pair of blocks has one of these probabilities."""
    upper = np.triu(np.random.default_rng(count).choice(levels, (count, count)))
    return make_model("blocks", probabilities=upper + np.triu(upper, 1).T)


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
}

"""How often `compare` alarms on fresh draws of one model, and on draws of two.

python -m tests.api.alarm_rates NODES [FIRST_SEED]
"""

import itertools
import sys

import numpy as np
import scipy.sparse

import dgraphon as dg


def model(name, **parameters):
    return lambda n, seed: dg.sample_graph(name, n, seed=seed, **parameters)


def random_graph(degree):
    return lambda n, seed: dg.sample_graph("erdos-renyi", n, seed=seed, p=degree / n)


def altered(draw, copies=1, isolated=0.0):
    def draw_altered(n, seed):
        graph = draw(n // copies, seed)
        starts, members = graph.store.lists(np.arange(graph.n_nodes))
        matrix = scipy.sparse.csr_array((np.ones(len(members)), members, starts))
        matrix.resize((int(graph.n_nodes * (1 + isolated)),) * 2)
        return scipy.sparse.kron(matrix, np.ones((copies, copies)), "csr")

    return draw_altered


MODELS = {
    "line": model("geometric"),
    "line, thinned": model("geometric", rho=0.7),
    "line, twins": altered(model("geometric"), copies=3),
    "line, isolated nodes": altered(model("geometric"), isolated=0.25),
    "square": model("geometric", latent_dim=2),
    "square, sparse": model("geometric", latent_dim=2, delta=0.05),
    "square, less sparse": model("geometric", latent_dim=2, delta=0.065),
    "cube": model("geometric", latent_dim=3),
    "gaussian": model("gaussian"),
    "product": model("product"),
    "holder": model("holder"),
    "2 blocks": model("blocks"),
    "2 blocks, sharper": model("blocks", p_in=0.9, p_out=0.1),
    "3 blocks": model("blocks", blocks=3, p_in=0.8, p_out=0.2),
    "4 blocks, sparse": model("blocks", blocks=4, p_in=0.05, p_out=0.002),
    "random, p 0.3": model("erdos-renyi"),
    "random, p 0.1": model("erdos-renyi", p=0.1),
    "random, degree 2": random_graph(2),
    "random, degree 4": random_graph(4),
    "random, degree 10": random_graph(10),
    "random, isolated nodes": altered(random_graph(10), isolated=0.25),
    "power law, degree 10": model("power-law", mean_degree=10),
    "power law, degree 20": model("power-law", mean_degree=20),
    "power law, lighter": model("power-law", mean_degree=10, exponent=3.5),
    "power law, twins": altered(model("power-law", mean_degree=10), copies=3),
}
CHANGES = [
    ("line", "square"),
    ("line", "line, thinned"),
    ("square", "cube"),
    ("square, sparse", "square, less sparse"),
    ("2 blocks", "3 blocks"),
    ("2 blocks", "2 blocks, sharper"),
    ("random, p 0.3", "random, p 0.1"),
    ("random, degree 2", "random, degree 4"),
    ("random, degree 10", "4 blocks, sparse"),
    ("random, degree 10", "power law, degree 10"),
    ("power law, degree 10", "power law, degree 20"),
]


def draws(name, n, first_seed, growths=(1, 1, 1.05, 1.1)):
    sizes = enumerate((int(n * growth) for growth in growths), first_seed)
    return [dg.analyze(MODELS[name](size, seed)) for seed, size in sizes]


def main(n, first_seed=100):
    results = {name: draws(name, n, first_seed) for name in MODELS}
    pairs = [(name, pair) for name in MODELS for pair in itertools.combinations(results[name], 2)]
    alarms = [(name, dg.compare(pair).rows[1]["changes"]) for name, pair in pairs]
    alarms = [(name, changes) for name, changes in alarms if changes]
    print(f"One model: {len(alarms)} alarms in {len(pairs)} pairs", *alarms, sep="\n  ")
    for old, new in CHANGES:
        changed = [dg.compare(p).changed for p in itertools.product(results[old], results[new])]
        print(f"{old} -> {new}: {sum(changed)} of {len(changed)}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

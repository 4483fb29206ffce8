"""How often the interval of `complexity()` holds the true difference.

    python -m benchmarks.changes_complexity [--pairs 24] [--seed 10]

The two networks of a pair differ in size and degree, and every third pair is equally complex.
"""

import argparse

import numpy as np

import dgraphon as dg
from benchmarks import latent_cases as cases
from dgraphon.inference.changes.complexity import GROUP_COUNT

# How to draw a network of some complexity, the complexities to try, and whether it is a space.
FAMILIES = [
    (lambda rng, n, d, degree: cases.radius(rng, n, d, degree), (1, 2, 3), True),
    (lambda rng, n, k, degree: cases.blocks(rng, n, k, degree, 0.2, 2.5), (2, 3, 6), False),
    (lambda rng, n, d, degree: cases.radius(rng, n, d, degree, "sphere", 0.5), (1, 2, 3), True),
    (lambda rng, n, d, degree: cases.graphon(rng, n, d, "gaussian"), (1, 2, 3), True),
]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=24)
    parser.add_argument("--seed", type=int, default=10)
    args, outcomes = parser.parse_args(), []
    for k in range(args.pairs):
        rng, (draw, choices, space) = np.random.default_rng([args.seed, k]), FAMILIES[k % 4]
        truths = rng.choice(choices, 2, replace=False)[[0, int(k % 3 > 0)]]
        graphs = [draw(rng, rng.integers(1000, 1800), t, rng.integers(15, 50)) for t in truths]
        found = dg.compare(dg.analyze(graph, progress=False) for graph in graphs).complexity()
        print(f"{truths}: {found}", flush=True)
        if found.measure is not None:
            true = truths[1] - truths[0] if space != (found.measure == GROUP_COUNT) else np.nan
            low, high = np.nan_to_num(np.array([found.low, found.high], float), nan=true)
            right = {-1: "first", 0: None, 1: "second"}[np.sign(truths[1] - truths[0])]
            wrong = found.more_complex not in (right, None)
            outcomes.append((low <= true <= high, found.more_complex == right, wrong))
    covered, right, wrong = np.sum(outcomes, axis=0)
    print(f"{len(outcomes)} answered: {covered} covered, {right} ranked rightly, {wrong} wrongly")


if __name__ == "__main__":
    main()

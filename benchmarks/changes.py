"""How often `compare` rings when nothing has changed, and when something has.

    python -m benchmarks.changes NODES [--rounds 1] [--seed 0] [--families NAME...]

Every graph is analysed once, and every pair of a family's quiet nights is compared.
"""

import argparse
import itertools
from collections import defaultdict
from dataclasses import replace
from functools import partial

import numpy as np

import dgraphon as dg
from tests.support.nights import World, named, rewired, thinned, with_ring

FAMILIES = {
    "heavy groups": lambda rng, n: World.make(rng, n, 20, 5, 2.5),
    "heavier groups": lambda rng, n: World.make(rng, n, 30, 12, 2.2),
    "dense groups": lambda rng, n: World.make(rng, n, min(n / 5, 1000), 4),
    "heavy plane": lambda rng, n: World.make(rng, n, 20, exponent=2.5, space=2),
    "dense line": lambda rng, n: World.make(rng, n, min(n / 6, 500), space=1),
    "heavy random": lambda rng, n: World.make(rng, n, 10, 1, 2.3),
    "sparse groups": lambda rng, n: World.make(rng, n, 8, 5, 2.5),
}
RING = 200


def quiet_nights(rng, world, other):
    """Pairs of these differ by fresh draws, by numbering, by growth, or by new hidden positions."""
    n = world.n
    yield named(first := world.draw(rng), np.arange(round(n / 1.1)))
    yield named(first)
    yield named(world.draw(rng), np.arange(round(n / 1.05)))
    yield world.draw(rng)
    order = rng.permutation(n)
    yield first[order][:, order]
    yield other.draw(rng)


def changes(rng, world, base, fresh):
    """(name, graph, the kept nodes that changed). The night before lacks the last 5% of nodes."""
    n, kept = world.n, round(world.n / 1.05)
    after = world.draw(rng) if fresh else base
    p = 0.3 if world.degree < 100 else 0.8
    yield "ring of new nodes", with_ring(rng, after, np.arange(kept, n)[:RING], p), None
    ring = rng.choice(kept, RING, replace=False)
    yield "ring of kept nodes", with_ring(rng, after, ring, p), ring
    yield "30% of edges lost", thinned(rng, after, 0.7), None
    yield "degrees doubled", replace(world, degree=2 * world.degree).draw(rng), None
    if world.places.max() == 0:
        return
    yield "community deleted", named(after, np.flatnonzero(~world.community())), None
    movers = rng.choice(kept, kept // 20, replace=False)
    moved = world.moved(rng, movers).draw(rng)
    yield "5% moved", moved if fresh else rewired(base, moved, movers), movers
    if world.places.ndim == 1:
        yield "groups merged", world.merged().draw(rng), None
        yield "group split", world.split(rng).draw(rng), None


def measure(family, seed, args, counts, accuracy):
    n, analyze = args.nodes, partial(dg.analyze, sample=args.sample, progress=False)
    rng = np.random.default_rng([seed, n, list(FAMILIES).index(family)])
    world, other = (FAMILIES[family](rng, n) for _ in range(2))
    quiet = [analyze(graph) for graph in quiet_nights(rng, world, other)]
    for (k, old), (m, new) in itertools.combinations(enumerate(quiet), 2):
        found = dg.compare([old, new]).rows[1]["changes"]
        counts["no change"].append(bool(found))
        if found:
            print(f"false alarm: {family}, seed {seed}, nights {k} and {m}: {found}", flush=True)
    base = world.draw(rng)
    old = analyze(named(base, np.arange(round(n / 1.05))))
    for name, graph, truth in changes(rng, world, base, fresh=seed % 2 == 0):
        comparison = dg.compare([old, analyze(graph)])
        counts[name].append(comparison.changed)
        if args.verbose or not comparison.changed:
            print(f"{family}, seed {seed}, {name}: {comparison.rows[1]['changes'] or 'MISSED'}")
        if truth is not None:
            nodes = comparison.nodes().query("status == 'kept'")
            real, said = nodes["id"].astype(int).isin(truth), nodes["changed"]
            accuracy[family, name] += np.array([(real & said).sum(), said.sum(), real.sum()])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nodes", type=int)
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--seed", type=int, default=0, help="even: fresh draws; odd: edges kept")
    parser.add_argument("--families", nargs="+", default=FAMILIES, choices=FAMILIES)
    parser.add_argument("--sample", type=int, help="nodes for the covers; the rest sees all")
    parser.add_argument("--verbose", action="store_true")
    args = parser.parse_args()
    counts, accuracy = defaultdict(list), defaultdict(int)
    for seed, family in itertools.product(range(args.rounds), args.families):
        measure(family, args.seed + seed, args, counts, accuracy)
    for name, rang in counts.items():
        print(f"{name}: rang in {sum(rang)} of {len(rang)}")
    for (family, name), (right, said, real) in accuracy.items():
        print(f"{family}, {name}: precision {right / max(said, 1):.2f}, recall {right / real:.2f}")


if __name__ == "__main__":
    main()

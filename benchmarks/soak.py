"""Kill workers and whole jobs at seeded moments, and check that nothing but time is lost.

    python -m benchmarks.soak [--kills 60] [--seed 0] [--nodes 6000]

Each job is a real `dgraphon analyze --null --workers 2`, started again whenever it is killed.
Its result must equal an undisturbed run's, and no task's `done` file may be written a second time.
"""

import argparse
import itertools
import random
import tempfile
import time
from collections import Counter
from pathlib import Path

import dgraphon as dg
from tests.support.kills import STAGES, Job, strike
from tests.support.runs import answer


def soak(folder: Path, kills: int, seed: int, nodes: int) -> Counter:
    import scipy.sparse

    rng, tally = random.Random(seed), Counter()
    graphs = {
        "dense": dg.sample_graph("geometric", nodes, latent_dim=2, seed=seed),
        "sparse": dg.sample_graph("power-law", 3 * nodes, mean_degree=12, seed=seed),
        # Its shape is read by walking; from 40,000 nodes, on a coarsened graph.
        "spatial": dg.sample_graph(
            "geometric", 8 * nodes, latent_dim=2, delta=(2 * nodes) ** -0.5, seed=seed
        ),
    }
    sources = []
    for name, graph in graphs.items():
        matrix = graph.to_scipy().astype(bool)
        scipy.sparse.save_npz(path := folder / f"{name}.npz", matrix, compressed=False)
        arguments = [path, "--null", "--workers", 2, "--chunk-size", nodes // 12]
        calm = Job(arguments, folder / name)
        calm.watch()
        sources.append((arguments, answer(calm.output), calm))
    for number, (arguments, expected, calm) in enumerate(itertools.cycle(sources)):
        if tally.total() >= kills:
            return tally
        job, start = Job(arguments, folder / f"run-{number}"), time.monotonic()
        for stage in STAGES:
            victims = ["job"] if stage == "commit" else rng.sample(["worker", "job"], 2)
            moments = sorted(rng.randint(0, calm.finished_tasks(stage) * 3 // 4) for _ in victims)
            for victim, tasks in zip(victims, moments, strict=True):
                if hit := strike(job, stage, victim, tasks, rng):
                    tally[hit, victim] += 1
        job.check(expected)
        seconds = time.monotonic() - start
        print(f"job {number}: identical, none of {len(job.done)} tasks redone, {seconds:.0f} s")
    return tally


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    for option, default in (("kills", 60), ("seed", 0), ("nodes", 6000)):
        parser.add_argument(f"--{option}", type=int, default=default)
    with tempfile.TemporaryDirectory() as work:
        counts = soak(Path(work), **vars(parser.parse_args()))
    print("\n| Stage | Workers killed | Jobs killed |\n| --- | --- | --- |")
    for name in STAGES:
        print(f"| {name} | {counts[name, 'worker']} | {counts[name, 'job']} |")
    print(f"\n{counts.total()} kills")

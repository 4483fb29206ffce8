"""The sparse sections of docs/performance.md, which `performance.py` runs.

    python benchmarks/sparse_graphs.py

refits the sparse path's rates in dgraphon/planning/sparse_costs.py, and tries them on other shapes.
"""

import itertools
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
import scipy.optimize
import scipy.sparse
from baseline import timed
from page import table
from runs import RESOURCES, STAGE_HEADER, WORKERS, command, number, resources, stage_seconds
from watch import watch

import dgraphon as dg
from dgraphon.execution.runner import Runner
from dgraphon.inference.radii import default_radii, thresholds
from dgraphon.planning.planner import plan_path
from dgraphon.planning.sparse_costs import RATES, Rate
from dgraphon.planning.workload import Machines
from dgraphon.stages import pipeline
from dgraphon.stages.selection import Selection
from dgraphon.storage.folder import Folder
from dgraphon.storage.scratch import Scratch

MODELS = {
    "sparse-geometric": {"latent_dim": 2, "mean_degree": 12},
    "hyperbolic": {"mean_degree": 12},
    "degree-blocks": {"blocks": 20, "exponent": 3, "mean_degree": 20},
}
# SciPy's product is taken in blocks of rows, so that its result need not fit in memory.
SCIPY_PATHS = 3e8
# So that the fit extrapolates to denser graphs: no stage beats so many passes at this rate.
PASSES, FASTEST_PATH = {"gram": 0, "neighbors": 3, "cover": 1.5}, 1.3e-9


def draw(model, n, seed=11, **changes):
    return dg.sample_graph(model, n, seed=seed, **MODELS.get(model, {}) | changes)


def scipy_seconds(graph):
    a, degrees = graph.to_scipy().astype(np.int32).tocsr(), graph.store.degrees
    before = np.cumsum(a @ degrees) // SCIPY_PATHS
    cuts = [0, *np.flatnonzero(np.diff(before)) + 1, len(degrees)]
    blocks = (a[start:stop] for start, stop in itertools.pairwise(cuts))
    return sum(timed(block.__matmul__, a)[0] for block in blocks)


def _against_scipy(cases):
    rows = []
    for model, n in cases:
        graph = draw(model, n)
        run, theirs, plan = command(graph), scipy_seconds(graph), dg.plan(graph)
        figures = *stage_seconds(run.output), run.seconds, plan.seconds, theirs
        rows.append([model, f"{n:,}", *map(number, figures), f"{run.seconds / theirs:.1f}×"])
        print(rows[-1], flush=True)
    return table(["Model", "Nodes", *STAGE_HEADER, "Command", "Planned", "SciPy", "Ratio"], rows)


def geometric():
    return _against_scipy(("sparse-geometric", n) for n in (100_000, 1_000_000))


def heavy_tails():
    return _against_scipy((model, 200_000) for model in ("hyperbolic", "degree-blocks"))


def heavy_millions():
    return _against_scipy((model, 1_000_000) for model in ("hyperbolic", "degree-blocks"))


def write_parquet(sources, targets, path):
    import pyarrow as pa
    import pyarrow.parquet as pq

    pq.write_table(pa.table({"source": sources, "target": targets}), path)


def hubs():
    rows, n = [], 200_000
    for name, count in (("Star", 1), ("K(20, 199980)", 20)):
        with tempfile.TemporaryDirectory() as folder:
            edges, store = Path(folder, "edges.parquet"), Path(folder, "store")
            leaves = np.arange(count, n)
            write_parquet(np.repeat(np.arange(count), len(leaves)), np.tile(leaves, count), edges)
            ingest, run = command(edges, store, verb="ingest").seconds, command(store)
        figures = *stage_seconds(run.output), run.seconds, ingest
        rows.append([name, *map(number, figures), f"{run.seconds / ingest:.1f}×"])
    return table(["Graph", *STAGE_HEADER, "Command", "Ingest", "Ratio"], rows)


def out_of_core():
    graph = draw("sparse-geometric", 500_000, mean_degree=200)
    rows = [
        resources(f"2 workers of {limit}", graph, command(graph, *WORKERS[:3], limit), limit=limit)
        for limit in ("2GB", "1GB")
    ]
    return table(RESOURCES, rows)


def ten_million(n=10_000_000, sample=1_000_000):
    import igraph

    def edges_of(size):
        return scipy.sparse.triu(draw("sparse-geometric", size, mean_degree=20).to_scipy()).coords

    smaller = igraph.Graph(n // 10, np.column_stack(edges_of(n // 10)))
    leiden = 10 * timed(smaller.community_leiden, "modularity")[0]
    with tempfile.TemporaryDirectory() as folder:
        write_parquet(*edges_of(n), edges := Path(folder, "edges.parquet"))
        run = command(edges, *WORKERS, "--sample", sample)
    seconds = run.output["provenance"]["seconds"]["read"], *stage_seconds(run.output), run.seconds
    row = [*map(number, (*seconds, leiden)), f"{run.seconds / leiden:.1f}×"]
    header = ["Read", *STAGE_HEADER, "Command", "Leiden", "Ratio", "Worker peak, MB"]
    return table(header, [[*row, run.worker_bytes // 10**6]])


def questions():
    columns = []
    for n in (10_000, 1_000_000):
        with tempfile.TemporaryDirectory() as folder:
            run, graph = Path(folder, "run"), draw("sparse-geometric", n)
            radius = dg.analyze(graph, output=run).radii[0]
            asked = {
                "groups": lambda result: result.groups(),
                "embedding": lambda result: result.embedding(),
                "labels": lambda result, radius=radius: result.labels(radius),
                "report": lambda result: dg.write_report(result, Path(folder, "a.html")),
                "compare": lambda result: dg.compare([result, result]).nodes(),
            }
            found = {name: timed(ask, dg.load_result(run))[0] for name, ask in asked.items()}
            commands = {
                "report": ("-o", Path(folder, "b.html")),
                "export": ("nodes", Path(folder, "nodes.parquet"), "--radius", radius),
                "compare": (run,),
            }
            for verb, options in commands.items():
                program = sys.executable, "-m", "dgraphon", verb, run, *options, "--json"
                found[f"`dgraphon {verb}`"] = watch(*program).seconds
        columns.append([f"{n:,}", *map(number, found.values())])
    return table(["Nodes", *found], columns)


def core_seconds(graph):
    """The sparse path's sizes, and the processor time of its stages, on one thread."""
    selection, spent = Selection.of(graph.store), Counter()
    plan = plan_path(
        pipeline.workload(graph.store, selection), Machines(1, 2, 1 << 33), sparse=True
    )

    def run(function, items, label):
        start = time.process_time()
        results = [(item, function(item)) for item in items]
        spent[label.partition("-")[0]] += time.process_time() - start
        return iter(results)

    with tempfile.TemporaryDirectory() as folder:
        runner = Runner(graph.store, Scratch(Folder(folder)), plan.tiling, run)
        nearest = pipeline.find_nearest(runner, selection)
        norms = pipeline.find_norms(runner, selection, nearest, hub_guard=True)
        radii = default_radii(norms.reach, selection.degrees, norms.values, selection.n, 1.0)
        levels = np.unique(thresholds(radii, selection.n, 1.0))
        pipeline.find_covers(runner, selection, norms, levels)
    return plan, spent


def refit():
    core_seconds(draw("hyperbolic", 1000))  # loads the kernels
    fitted = [
        draw("sparse-geometric", 200_000, mean_degree=5),
        draw("sparse-geometric", 300_000),
        draw("sparse-geometric", 10_000, mean_degree=200),
        draw("erdos-renyi", 15_000, p=0.006),
        draw("degree-blocks", 20_000, exponent=2.6, mean_degree=30),
        draw("hyperbolic", 100_000),
        draw("degree-blocks", 60_000),
        draw("power-law", 100_000, exponent=2.6, mean_degree=4),
    ]
    plans, spent = zip(*map(core_seconds, fitted), strict=True)
    sizes = np.array([list(vars(plan.work.distinct).values()) for plan in plans])
    fit = {}
    for stage in RATES:
        seconds = np.array([[found[stage]] for found in spent])
        least = np.array([0, 0, PASSES[stage] * FASTEST_PATH, 0])
        rates = (
            scipy.optimize.lsq_linear(
                sizes / seconds * 1e-9, np.ones(len(sizes)), (least * 1e9, np.inf), "bvls"
            ).x
            * 1e-9
        )
        fit[stage] = Rate(*rates)
        print(f'"{stage}": Rate({", ".join(f"{rate:.2g}" for rate in rates)}),')
    others = {
        "geometric in 4 dimensions": draw(
            "sparse-geometric", 100_000, latent_dim=4, mean_degree=30
        ),
        "hyperbolic, exponent 2.3": draw("hyperbolic", 40_000, exponent=2.3),
        "blocks of low degree": draw("degree-blocks", 200_000, exponent=4, mean_degree=6),
        "power law of degree 40": draw("power-law", 15_000, exponent=2.5, mean_degree=40),
        "Erdős–Rényi": draw("erdos-renyi", 30_000, p=0.0015),
    }
    for name, graph in others.items():
        plan, found = core_seconds(graph)
        planned = sum(rate.seconds(plan.work.distinct) for rate in fit.values())
        print(f"{name}: {found.total():.1f} s, and {planned:.1f} s by these rates")


if __name__ == "__main__":
    refit()

"""The sparse sections of docs/performance.md, which `performance.py` runs.

Their inputs take minutes to draw. If BENCHMARK_INPUTS names a folder, they are kept there.
"""

import itertools
import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import scipy.sparse
from baseline import timed
from page import table
from runs import WORKERS, command, number
from watch import watch

import dgraphon as dg
from dgraphon.common import format_bytes

MODELS = {
    "sparse-geometric": {"latent_dim": 2, "mean_degree": 12},
    "hyperbolic": {"mean_degree": 12},
    "degree-blocks": {"blocks": 20, "exponent": 3, "mean_degree": 20},
}
# SciPy's product is taken in blocks of rows, so that its result need not fit in memory. Of more
# blocks than this, so many are timed, and stand for the rest.
SCIPY_PATHS, SCIPY_BLOCKS = 3e8, 2
_temporary = tempfile.TemporaryDirectory()
INPUTS = Path(os.environ.get("BENCHMARK_INPUTS", _temporary.name))


def kept(name, make):
    """The path of an input, which `make(path)` writes unless it is there."""
    if not (path := INPUTS / name).exists():
        make(partial := INPUTS / f"partial-{name}")
        partial.rename(path)
        os.sync()
    return path


def draw(model, n, **changes):
    parameters = MODELS.get(model, {}) | changes
    name = "-".join([model, str(n), *(f"{k}={v}" for k, v in sorted(parameters.items()))])
    return dg.open_graph(
        kept(name, lambda path: dg.sample_graph(model, n, seed=11, store=path, **parameters))
    )


def users_and_items(users, items=200):
    """Each user likes about five items, and the popular ones most (Zipf's law, exponent 0.8)."""

    def make(path):
        rng, popularity = np.random.default_rng(11), np.arange(1, items + 1) ** -0.8
        who = np.repeat(np.arange(users), 1 + rng.poisson(4, users))
        what = rng.choice(items, len(who), p=popularity / popularity.sum())
        likes = scipy.sparse.coo_array((np.ones(len(who), bool), (who, what)), (users, items))
        dg.open_graph(likes, bipartite=True, store=path)

    return dg.open_graph(kept(f"users-{users}-items-{items}", make))


def scipy_seconds(graph):
    """A Aᵀ on one core."""
    a = graph.to_scipy().astype(np.int32).tocsr()
    if graph.store.kind == "bipartite" and a.shape[0] == a.shape[1]:
        a = a[: graph.store.n_left]
    transposed = a.T.tocsr()
    paths = np.cumsum(a @ np.diff(transposed.indptr).astype(np.int64))
    cuts = [0, *np.flatnonzero(np.diff(paths // SCIPY_PATHS)) + 1, len(paths)]
    cuts = cuts[: SCIPY_BLOCKS + 1]
    blocks = (a[start:stop] for start, stop in itertools.pairwise(cuts))
    seconds = sum(timed(block.__matmul__, transposed)[0] for block in blocks)
    return seconds * paths[-1] / paths[cuts[-1] - 1]


def _graphs():
    for model in MODELS:
        for n in (100_000 if model == "sparse-geometric" else 200_000, 1_000_000):
            yield model, draw(model, n)
    yield "users of 200 items", users_and_items(200_000)


def against_scipy():
    rows = []
    for name, graph in _graphs():
        run, theirs, plan = command(graph), scipy_seconds(graph), dg.plan(graph)
        figures, ratio = map(number, (run.seconds, plan.seconds, theirs)), run.seconds / theirs
        rows.append([name, f"{plan.work.rows:,}", *figures, f"{ratio:.1f}×"])
        print(rows[-1], run.output["provenance"]["seconds"], flush=True)
    return table(["Model", "Nodes", "Command", "Planned", "SciPy", "Ratio"], rows)


def write_parquet(sources, targets, path):
    import pyarrow as pa
    import pyarrow.parquet as pq

    pq.write_table(pa.table({"source": sources, "target": targets}), path)


def hubs():
    ratios, n = [], 200_000
    for count in (1, 20):
        with tempfile.TemporaryDirectory() as folder:
            edges, store = Path(folder, "edges.parquet"), Path(folder, "store")
            leaves = np.arange(count, n)
            write_parquet(np.repeat(np.arange(count), len(leaves)), np.tile(leaves, count), edges)
            ingest = command(edges, store, verb="ingest").seconds
            ratios.append(command(store).seconds / ingest)
    return (
        "- A star of 200,000 nodes takes {:.1f} times as long as its ingest from Parquet, and "
        "K(20, 199980) {:.1f} times."
    ).format(*ratios)


def out_of_core():
    graph = draw("sparse-geometric", 500_000, mean_degree=200)
    plan, run = dg.plan(graph, workers=2, memory_limit="2GB"), command(graph, *WORKERS)
    assert plan.tiling.sparse
    return (
        f"- 500,000 nodes of degree 200 take {number(run.seconds)} s ({number(plan.seconds)} "
        f"planned), with a worker peak of {format_bytes(run.worker_bytes)} and "
        f"{format_bytes(run.scratch_bytes)} of scratch."
    )


def edges_of(n):
    """Of a geometric graph of degree 20, each once, in random order."""
    pairs = scipy.sparse.triu(draw("sparse-geometric", n, mean_degree=20).to_scipy()).coords
    order = np.random.default_rng(0).permutation(len(pairs[0]))
    return [ends[order] for ends in pairs]


def ten_million(n=10_000_000, sample=100_000):
    """Leiden's time is ten times what it takes on a tenth of the nodes."""
    import igraph

    edges = kept(f"edges-{n}.parquet", lambda path: write_parquet(*edges_of(n), path))
    run = command(edges, *WORKERS, "--sample", sample)
    smaller = igraph.Graph(n // 10, np.column_stack(edges_of(n // 10)))
    leiden = 10 * timed(smaller.community_leiden, "modularity")[0]
    print(run.output["provenance"]["seconds"], flush=True)
    return (
        f"- Ten million nodes and 100 million edges, from Parquet with `--sample {sample}`, take "
        f"{number(run.seconds)} s: {run.seconds / leiden:.1f} times igraph's Leiden (ten times its "
        f"time on a million). The dimension reads {run.output['latent']['value']:.2f}, and a "
        f"worker peaks at {format_bytes(run.worker_bytes)}."
    )


def questions(sizes=(10_000, 1_000_000)):
    """Of a stored run. It is compared with one whose graph has kept 95% of its edges."""
    columns = []
    for n in sizes:
        run, other = (_stored_run(n, rho) for rho in (1, 0.95))
        radius = dg.load_result(run).radii[0]
        with tempfile.TemporaryDirectory() as folder:
            asked = {
                "groups": lambda result: result.groups(10),
                "embedding": lambda result: result.embedding(),
                "labels": lambda result, radius=radius: result.labels(radius),
                "report": lambda result: dg.write_report(result, Path(folder, "a.html")),
                "table": lambda result, radius=radius: result.node_table(radius),
                "compare": lambda result, other=other: dg.compare([result, other]).nodes(),
            }
            found = {name: timed(ask, dg.load_result(run))[0] for name, ask in asked.items()}
            commands = {
                "report": ("-o", Path(folder, "b.html")),
                "export nodes": ("nodes", Path(folder, "nodes.parquet"), "--radius", radius),
                "export groups": ("groups", Path(folder, "groups.csv")),
                "compare": (other,),
            }
            for name, options in commands.items():
                program = sys.executable, "-m", "dgraphon", name.split()[0], run, *options, "--json"
                found[f"`dgraphon {name}`"] = watch(*program).seconds
        columns.append([f"{n:,}", *map(number, found.values())])
    return table(["Nodes", *found], columns)


def _stored_run(n, rho):
    graph = draw("sparse-geometric", n, **({"rho": rho} if rho < 1 else {}))
    return kept(f"run-{n}-{rho}", lambda path: dg.analyze(graph, output=path))

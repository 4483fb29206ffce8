"""Measure everything in docs/performance.md, and rewrite its tables.

    python benchmarks/performance.py [SECTION ...]

All sections take about an hour on two cores, and 40 GB in the temporary folder. Linux only.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import baseline
import cpuinfo
import numpy as np
import sparse_graphs as sparse
from page import rewrite, table
from runs import RESOURCES, STAGE_HEADER, WORKERS, command, number, resources, stage_seconds
from watch import watch

import dgraphon as dg
from dgraphon.common import format_bytes

HERE = Path(__file__).parent
PAGE = HERE.parent / "docs" / "performance.md"
MODELS = {
    "geometric": {"latent_dim": 2},
    "blocks": {"blocks": 5},
    "erdos-renyi": {"p": 0.3},
}
# The first call pays for imports and loads the kernels, as earlier cells of a notebook have.
LIBRARY = """
import json, sys, time, dgraphon as dg
dg.analyze(dg.sample_graph("blocks", 2500))
start = time.perf_counter()
result = dg.analyze(sys.argv[1], output=sys.argv[2], memory_limit="4GB")
print(json.dumps({"seconds": time.perf_counter() - start, "provenance": result.provenance}))
"""


def draw(model, n, **parameters):
    graph = dg.sample_graph(model, n, seed=11, **(parameters or MODELS[model]))
    os.sync()
    return graph


def kernel():
    found, rows = watch(sys.executable, HERE / "kernel.py").output, []
    for density, ours, blas, numkong in found["rates"]:
        figures = [f"{rate / 1e12:.3f}" for rate in (ours, blas, numkong)]
        rows.append([density, *figures, f"{ours / blas:.0f}×", f"{ours / numkong:.1f}×"])
    header = ["Density", "dgraphon", f"BLAS ({found['blas']})", "NumKong", "vs BLAS", "vs NumKong"]
    return table(header, rows)


def small():
    rows = []
    for model in MODELS:
        bits = draw(model, 1000).store.bits(np.arange(1000)).view(np.uint8)
        a = np.unpackbits(bits, axis=1, count=1000, bitorder="little")
        radii = dg.analyze(a).radii
        ours = min(baseline.timed(dg.analyze, a)[0] for _ in range(5))
        theirs = min(baseline.timed(baseline.pipeline, a, radii)[0] for _ in range(5))
        with tempfile.NamedTemporaryFile(suffix=".npy") as file:
            np.save(file.name, a)
            script = sys.executable, HERE / "baseline.py", file.name, ",".join(map(str, radii))
            runs = [(command(file.name).seconds, watch(*script).seconds) for _ in range(3)]
        rows.append([model, *(f"{x:.2f}" for x in (ours, theirs, *np.min(runs, axis=0)))])
    return table(["Model", "Library", "Baseline", "Command", "Baseline script"], rows)


def medium():
    rows = []
    for model in MODELS:
        graph = draw(model, 20_000)
        with tempfile.TemporaryDirectory() as folder:
            library = watch(sys.executable, "-c", LIBRARY, graph.store.folder.url, folder).output
            result = dg.load_result(folder)
        run = command(graph)
        assert run.output["covering_numbers"] == result.covering_numbers.tolist()
        theirs, planned = baseline.extrapolated(result), dg.plan(graph, memory_limit="4GB").seconds
        figures = library["seconds"], run.seconds, planned, theirs[0]
        rows.append([model, *map(number, figures), number(sum(theirs))])
    header = ["Model", "Library", "Command", "Planned", "BLAS", "Baseline"]
    return table(header, rows)


def large():
    rows = []
    for model, n in (("blocks", 60_000), ("blocks", 100_000), ("geometric", 100_000)):
        graph = draw(model, n)
        run, blas = command(graph, *WORKERS), n**3 / 2 / baseline.blas_rate(n)
        plan = dg.plan(graph, workers=2, memory_limit="2GB")
        figures = map(number, (*stage_seconds(run.output), run.seconds, plan.seconds, blas))
        sizes = map(format_bytes, (run.worker_bytes, run.scratch_bytes))
        rows.append([model, f"{n:,}", *figures, f"1/{blas / run.seconds:.1f}", *sizes])
        print(rows[-1], flush=True)
    times = [*STAGE_HEADER, "Command", "Planned", "BLAS"]
    return table(["Model", "Nodes", *times, "Ratio", "Worker peak", "Scratch"], rows)


def scaling():
    graph, cores = draw("geometric", 40_000), sorted(os.sched_getaffinity(0))

    def on(k):
        return command(graph, "--workers", k, "--memory-limit", "1GB", cores=cores[:k])

    rounds = [(on(1), on(2)) for _ in range(3)]
    runs = [min(tries, key=lambda run: run.seconds) for tries in zip(*rounds, strict=True)]
    rows = [
        resources(f"{k} worker(s) on {k} core(s)", graph, runs[k - 1], k, "1GB") for k in (1, 2)
    ]
    whole = runs[0].seconds / runs[1].seconds
    stages = sum(stage_seconds(runs[0].output)) / sum(stage_seconds(runs[1].output))
    summary = f"The command is {whole:.2f}× as fast on two, and its stages {stages:.2f}×."
    return f"{table(RESOURCES, rows)}\n\n{summary}"


def sampled():
    dense = draw("geometric", 300_000)
    run = command(dense, *WORKERS, "--sample", 20_000)
    rows = [resources("Sample of 20,000 in 300,000", dense, run, sample=20_000)]
    found = "{value:.2f}, in {low:.2f} to {high:.2f}".format(**run.output["dimension"])
    return f"{table(RESOURCES, rows)}\n\nThe sample's dimension is {found}; the truth is 4."


def projection():
    found = watch(sys.executable, HERE / "projection.py").output
    rows = [
        [
            name,
            f"{tasks:,}",
            *map(format_bytes, sizes),
            number(seconds),
            number(sizes[2] / 64 / 3.125e9),
        ]
        for name, tasks, *sizes, seconds in found["stages"]
    ]
    header = ["Stage", "Tasks", "Worker peak", "Scratch", "Traffic", "Compute, s", "Traffic, s"]
    held = found["held"]
    return (
        f"{table(header, rows)}\n\nMeasured: a real "
        f"client and scheduler took all {held['tasks']:,} Gram tasks at once in "
        f"{held['seconds']:.0f} s, and held them in {format_bytes(held['bytes'])}."
    )


def ingest():
    return subprocess.check_output([sys.executable, HERE / "ingest.py"], text=True).strip()


def machine():
    cpu = cpuinfo.get_cpu_info()
    return (
        f"{cpu['brand_raw']} (family {cpu['family']}, model {cpu['model']}), "
        f"{len(os.sched_getaffinity(0))} cores, dgraphon {dg.__version__}."
    )


SECTIONS = [
    machine,
    *(sparse.against_scipy, sparse.hubs, sparse.out_of_core, sparse.ten_million, sparse.questions),
    *(kernel, large, medium, small, projection, ingest),
]

if __name__ == "__main__":
    rewrite(PAGE, SECTIONS, on_request=[scaling, sampled])

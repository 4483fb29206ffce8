"""Refit the constants of the dense path. Times are CPU seconds, so other work hardly moves them.

    python benchmarks/dense_fit.py seconds    # SCALES in planning/dense_costs.py
    python benchmarks/dense_fit.py markers    # MARKERS in planning/dense_tiling.py
    python benchmarks/dense_fit.py balls      # BALL_BYTES, likewise

Each takes a few minutes.
"""

import contextlib
import sys
import time
from unittest import mock

import numpy as np
from page import table
from performance import MODELS

import dgraphon as dg
from dgraphon.execution.runner import Runner
from dgraphon.planning import dense_tiling
from dgraphon.planning.dense_costs import SCALES

UNSEEN = [
    ("gaussian", 16_000, {"latent_dim": 2}, None),
    ("blocks", 14_000, {"blocks": 40, "p_in": 0.9, "p_out": 0.6}, None),
    ("power-law", 18_000, {"mean_degree": 900}, None),
    ("geometric", 40_000, {"latent_dim": 3}, 10_000),
]


def stage_seconds(graph, sample=None):
    found, timed = {}, Runner.timed

    @contextlib.contextmanager
    def on_cpu(runner, name):
        start = time.process_time()
        with timed(runner, name):
            yield
        found[name] = time.process_time() - start

    with mock.patch.object(Runner, "timed", on_cpu):
        dg.analyze(graph, sample=sample, memory_limit="4GB", progress=False)
    return found


def planned(plan):
    return {stage.name: stage.core_seconds for stage in plan.exact_stages}


def seconds():
    graphs = [dg.sample_graph(m, n, **MODELS[m]) for m in MODELS for n in (10_000, 24_000)]
    runs = [(dg.plan(graph, memory_limit="4GB"), stage_seconds(graph)) for graph in graphs]
    print(
        f"This machine adds {np.median([plan.gram_rate for plan, _ in runs]):.2g} lines a second."
    )
    for stage in SCALES:
        errors = [np.log(spent[stage] / planned(plan)[stage]) for plan, spent in runs]
        SCALES[stage] = round(SCALES[stage] * float(np.exp(np.mean(errors))), 2)
    print(f"{SCALES = }")
    rows = []
    for model, n, parameters, sample in UNSEEN:
        graph = dg.sample_graph(model, n, **parameters)
        plan = planned(dg.plan(graph, sample=sample, memory_limit="4GB"))
        spent = stage_seconds(graph, sample)
        ratios = [plan[stage] / spent[stage] for stage in SCALES]
        ratios.append(sum(plan.values()) / sum(spent[stage] for stage in SCALES))
        rows.append([f"{model}, {n:,}", *(f"{ratio:.2f}" for ratio in ratios)])
    print(table(["Planned over spent, on other shapes", *SCALES, "all"], rows))


def sweep(name, stage, models):
    values, rows = np.array([0.5, 1, 2]) * getattr(dense_tiling, name), []
    for model in models:
        graph, row = dg.sample_graph(model, 24_000, **MODELS[model]), [model]
        for value in values:
            with mock.patch.object(dense_tiling, name, value):
                row.append(f"{stage_seconds(graph)[stage]:.1f}")
        rows.append(row)
    print(table([name, *(f"{value:.3g}" for value in values)], rows))


def markers():
    sweep("MARKERS", "neighbors", ["blocks", "erdos-renyi"])


def balls():
    sweep("BALL_BYTES", "cover", MODELS)


if __name__ == "__main__":
    dg.analyze(dg.sample_graph("blocks", 2500))  # loads the kernels
    for name in sys.argv[1:]:
        {"seconds": seconds, "markers": markers, "balls": balls}[name]()

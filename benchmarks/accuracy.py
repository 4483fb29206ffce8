"""Measure everything in docs/accuracy.md and docs/latent.md, and rewrite their tables.

    python benchmarks/accuracy.py [SECTION ...]

The sections of this file take about 15 minutes on one core, less once the graphs are cached.
`by_family` only prints, and only when named. The `latent_*` sections are in
`latent_accuracy.py`; the last two of those need $DGRAPHON_NETWORKS.
"""

import functools
import itertools
import os
import sys
from collections import Counter
from pathlib import Path

import accuracy_blocks
import accuracy_families as families
import latent_accuracy
import numpy as np
from accuracy_checked import CHECKED
from accuracy_graphs import LARGE, SIZES, cases, profile_of
from accuracy_unseen import UNSEEN
from page import rewrite, table

import dgraphon as dg
from dgraphon.inference.dimension import estimate_dimension
from dgraphon.inference.packing import BOUNDS
from dgraphon.models import make_model

PAGE = Path(__file__).parents[1] / "docs" / "accuracy.md"
# `calibrate.py` has draws 0 to 7.
DRAWS = (10, 11, 12)
FAMILIES = families.FITTED | CHECKED | UNSEEN
# The families that are measured at the large size too, with their numbers of draws.
LARGE_DRAWS = dict.fromkeys(families.REFERENCE, 3) | {"Hölder": 1}


def verdict(profile):
    """As `analyze` gives it. The covers would only add the paper's ratio and the radii."""
    return estimate_dimension(profile, np.ones(1), np.ones(1, int), rho=1.0)


@functools.cache
def judged(case):
    return case.model.dimension, verdict(case.profile())


def large(names):
    return [c for name in names for c in cases([name], [LARGE], DRAWS[: LARGE_DRAWS.get(name, 0)])]


def graphs_of(names):
    chosen = []
    for name in names:
        chosen += cases([name], SIZES, DRAWS[:1]) + cases([name], SIZES[:2], DRAWS[1:2])
        chosen += cases([name], [2000], DRAWS[2:]) if name in families.REFERENCE else []
        chosen += large([name])
    return chosen


def percent(values, average=np.mean, digits=1):
    values = list(values)
    return f"{average(values):.{digits}%}" if values else "–"


def score(chosen, digits=1):
    """The number of graphs and of values, the mean error, and the share of intervals that hold."""
    given = [(truth, d) for truth, d in map(judged, chosen) if d.value is not None]
    errors = percent((abs(d.value / truth - 1) for truth, d in given), digits=digits)
    held = percent((d.low <= truth <= d.high for truth, d in given), digits=digits)
    return [len(chosen), len(given), errors, held]


SCORES = ["Graphs", "Values", "Mean error", "Intervals that hold"]


def summary():
    groups = {
        f"All {len(FAMILIES)} families": graphs_of(FAMILIES),
        f"{len(families.FITTED)} fitted": graphs_of(families.FITTED),
        f"{len(CHECKED)} checked": graphs_of(CHECKED),
        f"{len(UNSEEN)} unseen": graphs_of(UNSEEN),
        "Reference, 2,000 nodes": cases(families.REFERENCE, [2000], DRAWS),
        "Reference, 10,000 nodes": large(families.REFERENCE),
        "The same with Hölder": large(families.FITTED),
    }
    rows = []
    for name, chosen in groups.items():
        found = list(map(judged, chosen))
        given = [(truth, d) for truth, d in found if d.value is not None]
        bounds = [d.low <= truth for truth, d in found if d.value is None and d.low]
        widths = ((d.high - d.low) / 2 / d.value for _, d in given if d.value)
        far_off = sum(abs(d.value / truth - 1) > 0.25 for truth, d in given)
        true_bounds = f"{sum(bounds)} of {len(bounds)}" if bounds else "–"
        rows.append([name, *score(chosen), percent(widths, np.median), far_off, true_bounds])
    return table(["", *SCORES, "Median half-width", "Off by over 25%", "True bounds"], rows)


def by_family(names=FAMILIES):
    return table(["Family", *SCORES], [[name, *score(graphs_of([name]), 0)] for name in names])


def weakest():
    def held(name):
        found = map(judged, graphs_of([name]))
        return np.mean([d.low <= t <= d.high for t, d in found if d.value is not None] or [1])

    return by_family([name for name in FAMILIES if held(name) < 0.75])


def blocks():
    found = Counter()
    for case in cases(accuracy_blocks.FAMILIES, SIZES[:2], DRAWS[:1]):
        own = judged(case)[1]
        outcome = "other" if own.blocks != case.blocks() else "right"
        found["none" if own.low is None else outcome] += 1
        if outcome == "other" and own.low is not None:
            print(case, own.reason)
    row = [found.total(), found["right"], found["none"], found["other"]]
    return table(["Graphs", "Right count", "No answer", "Another count, value or bound"], [row])


def in_words(found):
    if found.value is None:
        return f"at least {found.low}" if found.low else "none"
    return f"{found.value:.2f} ± {(found.high - found.low) / 2:.2f}"


def growth():
    models = [make_model(name, latent_dim=2) for name in ("geometric", "gaussian")]
    rows = []
    for nodes, rho in (1000, 1), (4000, 1), (10_000, 1), (30_000, 1), (4000, 0.5), (4000, 0.15):
        graphs = [dg.sample_graph(m, nodes, seed=1, rho=rho, progress=False) for m in models]
        for sample in (None, 1000) if nodes == LARGE else (None,):
            label = f"{nodes:,}" + ", `sample=1000`" * bool(sample) + f", ρ = {rho}" * (rho < 1)
            rows.append([label, *(in_words(verdict(profile_of(g, sample))) for g in graphs)])
    return table(["Nodes", "Geometric (4)", "Gaussian (2)"], rows)


def paper():
    chosen = cases(families.REFERENCE, [2000], DRAWS[:1])
    found = [(c.model.dimension, dg.analyze(c.graph(), progress=False).dimension) for c in chosen]
    pairs = [(d.value / t, d.paper / t) for t, d in found if d.value and d.paper]
    ours, theirs = np.abs(np.array(pairs) - 1).mean(axis=0)
    return (
        f"On {len(pairs)} reference graphs of 2,000 nodes, the paper's ratio at its plateau is off "
        f"by {theirs:.0%},\nand the value by {ours:.0%}."
    )


def packing():
    two = make_model("blocks", blocks=2)
    # Each model and its nodes, with its tests as (K, radius).
    models = [
        ("Erdős–Rényi, p = 0.3", make_model("erdos-renyi"), 1000, [(1, 0.001)]),
        ("Erdős–Rényi, p = 0.002", make_model("erdos-renyi", p=0.002), 1000, [(1, 0.001)]),
        ("Two blocks", two, 1000, [(2, 0.001), (1, 0.401), (1, 0.05)]),
        *(("Two blocks", two, n, [(1, 0.05)]) for n in (2000, 3000)),
    ]
    rows = []
    for label, model, n, tests in models:
        rejections = Counter()
        for seed in range(600, 640):
            graph = dg.sample_graph(model, n, seed=seed, progress=False)
            result = dg.analyze(graph, radii=[radius for _, radius in tests], progress=False)
            for test, bound in itertools.product(tests, BOUNDS):
                rejections[test, bound] += dg.packing_test(result, *test, bound=bound).reject
        for k, radius in tests:
            # Two blocks of 0.7 and 0.3 lie 0.4 apart.
            null = "true" if k >= model.blocks or radius > 0.4 else "false"
            counts = (rejections[(k, radius), bound] for bound in BOUNDS)
            rows.append([label, f"{n:,}", k, radius, null, *counts])
    return table(
        ["Model", "Nodes", "K", "Radius", "Null", "Rejected", "By the paper's bound"], rows
    )


if __name__ == "__main__":
    rewrite(PAGE, [summary, weakest, blocks, paper, growth, packing], on_request=[by_family])
    has_networks = "DGRAPHON_NETWORKS" in os.environ or len(sys.argv) > 1
    rewrite(latent_accuracy.PAGE, latent_accuracy.SECTIONS[: None if has_networks else -2])

"""Measure everything in docs/accuracy.md and docs/latent.md, and rewrite their tables.

    python benchmarks/accuracy.py [SECTION ...]

The sections of this file take about 15 minutes on one core, less once the graphs are cached. The
`latent_*` ones are in `latent_accuracy.py`; the last two of those need $DGRAPHON_NETWORKS.
"""

import functools
import os
import sys
from collections import Counter
from pathlib import Path

import accuracy_blocks
import accuracy_families as families
import latent_accuracy
import numpy as np
from accuracy_graphs import LARGE, SIZES, cases, profile_of
from page import rewrite, table

import dgraphon as dg
from dgraphon.inference.dimension import estimate_dimension
from dgraphon.models import make_model

PAGE = Path(__file__).parents[1] / "docs" / "accuracy.md"
# `calibrate.py` has draws 0 to 2.
DRAWS = (10, 11, 12)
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
        chosen += cases([name], SIZES, DRAWS[: 2 if name in families.HELD_OUT else 1])
        chosen += cases([name], [2000], DRAWS[1:]) if name in families.REFERENCE else []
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
        "All families": graphs_of(families.FITTED | families.HELD_OUT),
        "Fitted families": graphs_of(families.FITTED),
        "Held-out families": graphs_of(families.HELD_OUT),
        "Reference models, 2,000 nodes": cases(families.REFERENCE, [2000], DRAWS),
        "Reference models, 10,000 nodes": large(families.REFERENCE),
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


def by_family(names):
    return table(["Family", *SCORES], [[name, *score(graphs_of([name]), 0)] for name in names])


def fitted():
    return by_family(families.FITTED)


def held_out():
    return by_family(families.HELD_OUT)


def blocks():
    rows = []
    for name in accuracy_blocks.FAMILIES:
        chosen = cases([name], SIZES, DRAWS[:1])
        found = [(case.model.blocks, judged(case)[1]) for case in chosen]
        right = sum(d.blocks == truth for truth, d in found)
        silent = sum(d.low is None for _, d in found)
        rows.append([name, len(found), right, silent, len(found) - right - silent])
    return table(["Family", "Graphs", "Right count", "No answer", "Other"], rows)


def growth():
    model, rows = make_model("geometric", latent_dim=2), []
    for nodes, sample in (1000, None), (10_000, None), (10_000, 1000), (20_000, None):
        found = verdict(profile_of(dg.sample_graph(model, nodes, seed=1, progress=False), sample))
        analysed = f"{nodes:,}" + (f", a sample of {sample:,}" if sample else "")
        rows.append([analysed, f"{found.value:.2f}", f"{found.low:.2f} to {found.high:.2f}"])
    return table(["Nodes", "Value", "Interval"], rows)


def packing():
    two = make_model("blocks", blocks=2)
    tests = [
        ("Erdős–Rényi, p = 0.3", make_model("erdos-renyi"), 1000, 1, 1, 0.001),
        ("Erdős–Rényi, mean degree 20", make_model("erdos-renyi", p=0.02), 1000, 1, 1, 0.001),
        ("Erdős–Rényi, mean degree 2", make_model("erdos-renyi", p=0.002), 1000, 1, 1, 0.001),
        ("Two blocks", two, 1000, 1, 2, 0.001),
        ("Two blocks, ρ = 0.05", two, 1000, 0.05, 2, 0.001),
        ("Two blocks", two, 1000, 1, 1, 0.401),
        ("Five blocks (0.8 and 0.1)", accuracy_blocks.planted(5, 0.8, 0.1, 3), 1000, 1, 5, 0.001),
        *(("Two blocks", two, n, 1, 1, 0.05) for n in (1000, 2000, 3000)),
    ]
    rows, repeats = [], 40
    for label, model, n, rho, k, radius in tests:
        rejections = Counter()
        for seed in range(600, 600 + repeats):
            graph = dg.sample_graph(model, n, seed=seed, rho=rho, progress=False)
            result = dg.analyze(graph, radii=[radius], progress=False)
            for bound in ("binomial", "paper"):
                rejections[bound] += dg.packing_test(result, k, radius, rho=rho, bound=bound).reject
        # Two blocks of 0.7 and 0.3 lie 0.4 apart.
        true = k >= model.blocks or radius > 0.4
        counts = (f"{count} of {repeats}" for count in rejections.values())
        rows.append([label, f"{n:,}", k, radius, "true" if true else "false", *counts])
    header = ["Model", "Nodes", "K", "Radius", "Null", "Rejected", "Rejected, paper's bound"]
    return table(header, rows)


if __name__ == "__main__":
    rewrite(PAGE, [summary, fitted, held_out, blocks, growth, packing])
    has_networks = "DGRAPHON_NETWORKS" in os.environ or len(sys.argv) > 1
    rewrite(latent_accuracy.PAGE, latent_accuracy.SECTIONS[: None if has_networks else 3])

"""Measure everything in docs/accuracy.md, and rewrite its tables.

    python benchmarks/accuracy.py [SECTION ...]

All sections take about 10 minutes on one core.
"""

import functools
from collections import Counter
from pathlib import Path

import accuracy_cases as cases
import numpy as np
from page import rewrite, table
from scipy.optimize import linear_sum_assignment

import dgraphon as dg

PAGE = Path(__file__).parents[1] / "docs" / "accuracy.md"
SEEDS = range(600, 605)
SIZES = (2000, 10_000)
GROUPS = {
    "Reference models": cases.TUNED,
    "Reference models, held out": cases.HELD_OUT,
    "Other spaces": cases.OTHER_SPACES,
    "Other spaces, held out": cases.HELD_OUT_SPACES,
}
MODELS = {
    label: (model, rho)
    for group in (*GROUPS.values(), cases.HOLDER, cases.MIXED)
    for label, model, rho in group
}


def analyze(model, n, seed, rho=1.0, **options):
    """The analysis is never told rho."""
    graph = dg.sample_graph(model, n, seed=seed, rho=rho, progress=False)
    return dg.analyze(graph, progress=False, **options)


@functools.cache
def runs(label, n):
    """(truth, estimate) for each seed. Here rho is given, which only the paper's ratio needs."""
    model, rho = MODELS[label]
    graphs = (dg.sample_graph(model, n, seed=seed, rho=rho, progress=False) for seed in SEEDS)
    return [(model.dimension, dg.analyze(g, rho=rho, progress=False).dimension) for g in graphs]


def valued(found):
    return [(truth, d) for truth, d in found if d.value is not None]


def percent(values, average=np.mean):
    values = list(values)
    return f"{average(values):.1%}" if values else "–"


def held(found):
    return f"{sum(d.low <= truth <= d.high for truth, d in valued(found))} of {len(valued(found))}"


def mean(found, field="value"):
    values = [getattr(d, field) for _, d in found if getattr(d, field) is not None]
    return f"{np.mean(values):.2f}" if values else "–"


def verdicts(dimensions):
    return ", ".join(
        f"{k} {verdict}" for verdict, k in Counter(d.verdict for d in dimensions).most_common()
    )


def summary():
    header = ["Graphs", "Nodes", "Runs", "With a value", "Mean error", "Paper's ratio"]
    header += ["Interval holds the truth", "Median half-width", "Called mixed"]
    rows = []
    for name, group in GROUPS.items():
        for n in SIZES:
            found = [run for label, _, _ in group for run in runs(label, n)]
            given = valued(found)
            rows.append(
                [
                    name,
                    f"{n:,}",
                    len(found),
                    percent(d.value is not None for _, d in found),
                    percent(abs(d.value / truth - 1) for truth, d in given),
                    percent(abs(d.paper / truth - 1) for truth, d in given if d.paper),
                    percent(d.low <= truth <= d.high for truth, d in given),
                    percent(
                        ((d.high - d.low) / 2 / d.value for _, d in given if d.value), np.median
                    ),
                    sum(d.verdict == "mixed" for _, d in found),
                ]
            )
    return table(header, rows)


def by_model(group, extra):
    header = ["Model", "Truth"]
    for n in SIZES:
        header += [f"Value, n = {n:,}", "Held", extra[0]]
    rows = []
    for label, model, _ in group:
        cells = (
            [mean(found), held(found), extra[1](found)] for found in (runs(label, n) for n in SIZES)
        )
        rows.append([label, f"{model.dimension:.3g}", *(cell for part in cells for cell in part)])
    return table(header, rows)


def models():
    paper = "Paper", functools.partial(mean, field="paper")
    return "\n\n".join(f"### {name}\n\n{by_model(group, paper)}" for name, group in GROUPS.items())


VERDICTS = "Verdicts", lambda found: verdicts(d for _, d in found)


def holder():
    return by_model(cases.HOLDER, VERDICTS)


def mixed():
    return by_model(cases.MIXED, VERDICTS)


def recovered(graph, result):
    """The share of nodes whose label is their block, under the best matching of the two."""
    labels = result.labels(result.dimension.block_radius)
    counts = np.zeros((graph.latent.max() + 1, labels.max() + 1))
    np.add.at(counts, (graph.latent, labels), 1)
    return counts[linear_sum_assignment(counts, maximize=True)].sum() / graph.n_nodes


def blocks():
    rows = []
    for count in (1, 2, 3, 5, 8, 12, 16, 20):
        rows.append([count])
        for equal in (True, False):
            graphs = [dg.sample_graph(cases.blocks(count, equal), 5000, seed=s) for s in SEEDS]
            results = [(graph, dg.analyze(graph, progress=False)) for graph in graphs]
            right = [recovered(*pair) for pair in results if pair[1].blocks == count]
            rows[-1] += [f"{len(right)} of {len(graphs)}", percent(right, np.min)]
    labels = "Labels right, worst run"
    return table(["Blocks", "Found, equal sizes", labels, "Found, unequal sizes", labels], rows)


def erdos_renyi():
    sizes, rows = (500, 2000, 5000), []
    for setting in (2, 5, 20, 0.02, 0.05, 0.1, 0.3, 0.7, 0.98):
        rows.append([f"mean degree {setting}" if setting > 1 else f"p = {setting}"])
        for n in sizes:
            model = cases.make_model("erdos-renyi", p=setting / n if setting > 1 else setting)
            found = [analyze(model, n, seed).dimension for seed in SEEDS]
            wrong = sum(d.blocks not in (None, 1) for d in found)
            rows[-1].append(verdicts(found) + (f" ({wrong} with over one block)" if wrong else ""))
    return table(["Density", *(f"n = {n:,}" for n in sizes)], rows)


STRESSED = [
    cases.case("geometric", latent_dim=1),
    cases.case("geometric", latent_dim=2),
    cases.case("gaussian", latent_dim=2),
]


def stress(title, settings, estimate):
    """One row per setting and one column per model, from `estimate(model, setting, seed)`."""
    rows = []
    for setting in settings:
        rows.append([setting])
        for _, model, _ in STRESSED:
            found = [(model.dimension, estimate(model, setting, seed)) for seed in SEEDS]
            rows[-1].append(f"{mean(found)} ({held(found)})" if valued(found) else "unresolved")
    return table([title, *(f"{label}: {m.dimension:g}" for label, m, _ in STRESSED)], rows)


def thinning():
    rates = (1, 0.7, 0.5, 0.35, 0.25, 0.15, 0.1, 0.05, 0.01)
    return stress("ρ", rates, lambda model, rho, seed: analyze(model, 4000, seed, rho).dimension)


def samples():
    def estimate(model, size, seed):
        return analyze(model, 20_000, seed, sample=size).dimension

    return stress("Sample", (250, 500, 2000), estimate)


CHANGES = {
    "none": lambda a: a,
    "25% isolated nodes": lambda a: np.pad(a, (0, len(a) // 4)),
    "five copies of each node": lambda a: a.repeat(5, axis=0).repeat(5, axis=1),
    "a universal hub": lambda a: np.pad(a, (0, 1), constant_values=True),
}


def changes():
    rows = []
    for label, model, _ in STRESSED:
        inside = Counter()
        for seed in SEEDS:
            rng = np.random.default_rng(seed)
            latent = model.latent(rng, 2000)
            upper = np.triu(rng.random((2000, 2000)) < model.w(latent, latent), 1)
            before, *after = (dg.analyze(f(upper | upper.T)).dimension for f in CHANGES.values())
            for name, d in zip(list(CHANGES)[1:], after, strict=True):
                inside[name] += d.value is not None and before.low <= d.value <= before.high
        rows.append([label, *(f"{count} of {len(SEEDS)}" for count in inside.values())])
    return table(["Model", *list(CHANGES)[1:]], rows)


def packing():
    two = cases.make_model("blocks", blocks=2)
    tests = [
        ("Erdős–Rényi, p = 0.3", cases.make_model("erdos-renyi"), 1000, 1, 1, 0.001),
        ("Erdős–Rényi, mean degree 20", cases.make_model("erdos-renyi", p=0.02), 1000, 1, 1, 0.001),
        ("Erdős–Rényi, mean degree 2", cases.make_model("erdos-renyi", p=0.002), 1000, 1, 1, 0.001),
        ("Two blocks", two, 1000, 1, 2, 0.001),
        ("Two blocks, ρ = 0.05", two, 1000, 0.05, 2, 0.001),
        ("Two blocks", two, 1000, 1, 1, 0.401),
        ("Five blocks (0.8 and 0.1)", cases.blocks(5, False), 1000, 1, 5, 0.001),
        *(("Two blocks", two, n, 1, 1, 0.05) for n in (1000, 2000, 3000)),
    ]
    rows, repeats = [], 40
    for label, model, n, rho, k, radius in tests:
        rejections = Counter()
        for seed in range(SEEDS[0], SEEDS[0] + repeats):
            result = analyze(model, n, seed, rho, radii=[radius])
            for bound in ("binomial", "paper"):
                rejections[bound] += dg.packing_test(result, k, radius, rho=rho, bound=bound).reject
        # Two blocks of 0.7 and 0.3 lie 0.4 apart.
        true = k >= model.blocks or radius > 0.4
        counts = (f"{count} of {repeats}" for count in rejections.values())
        rows.append([label, f"{n:,}", k, radius, "true" if true else "false", *counts])
    header = ["Model", "Nodes", "K", "Radius", "Null", "Rejected", "Rejected, paper's bound"]
    return table(header, rows)


if __name__ == "__main__":
    rewrite(
        PAGE,
        [summary, models, holder, mixed, blocks, erdos_renyi, thinning, samples, changes, packing],
    )

"""Refit the constants of the latent dimension on the tuning graphs, and print them.

    python benchmarks/latent_fit.py CACHE

Each graph is measured once, into the folder CACHE; delete it when the stage itself changes.
"""

import dataclasses
import pickle
import sys
from pathlib import Path

import numpy as np
from latent_suite import TUNING

import dgraphon as dg
from dgraphon.inference.groups import count_modes
from dgraphon.inference.latent_constants import LATENT
from dgraphon.inference.structure import conclude
from dgraphon.jobs.questions import on_threads
from dgraphon.jobs.structure import Search

# A wrong answer costs this many missing ones. A constant moves only for more than the least gain.
WRONG, LEAST_GAIN = 5, 0.75
FACTORS = (0.7, 0.85, 1.2, 1.4)
COVERAGE = 0.9


def measure(case, cache):
    """The evidence, and every view that the verdict could ask for."""
    path = Path(cache, f"{case.name}.pickle")
    if not path.exists():
        store = dg.open_graph(case.graph()).store

        def work(runner):
            search = Search(runner, store.side(None), 0, 8)
            evidence = search.evidence()
            return evidence, {way: search.view(way) for way in evidence.ways}

        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(pickle.dumps(on_threads(store, work)))
    return pickle.loads(path.read_bytes())


def verdicts(measured, constants):
    return [conclude(evidence, views.get, constants)[0] for _, evidence, views in measured]


def loss(measured, constants):
    total = 0.0
    for (case, evidence, _), latent in zip(measured, verdicts(measured, constants), strict=True):
        if latent.value is not None:
            error = abs(latent.value / case.dimension - 1) if case.dimension else 1
            total += WRONG * min(1, error / 0.25) ** 2
        elif case.dimension:
            total += (case.dimension < 5 or latent.low is None) + WRONG * (
                (latent.low or 0) > case.dimension
            )
        if case.groups:
            total += 1 + count_modes(evidence.nodes, evidence.strengths, constants) != case.groups
            total += latent.verdict not in ("groups", "none")
    return total


def coverage(measured, constants):
    """How often the doubt alone covers an error above the least. Real networks have such errors."""
    bare = dataclasses.replace(constants, least_error=0)
    pairs = zip(measured, verdicts(measured, bare), strict=True)
    valued = [(case.dimension, x) for (case, *_), x in pairs if case.dimension and x.value]
    hard = [(d, x) for d, x in valued if abs(x.value / d - 1) > constants.least_error]
    return np.mean([x.low <= d <= x.high for d, x in hard])


def fit(measured):
    constants, least = LATENT, loss(measured, LATENT)
    names = [f.name for f in dataclasses.fields(LATENT) if not f.name.endswith("_error")]
    for name in names:
        for value in [round(getattr(constants, name) * factor, 3) for factor in FACTORS]:
            trial = dataclasses.replace(constants, **{name: value})
            if (found := loss(measured, trial)) < least - LEAST_GAIN:
                constants, least = trial, found
    # The narrowest intervals that hold often enough.
    for share in np.arange(0.3, 1.5, 0.05):
        constants = dataclasses.replace(constants, doubt_error=round(float(share), 2))
        if coverage(measured, constants) >= COVERAGE:
            break
    return constants


if __name__ == "__main__":
    measured = [(case, *measure(case, sys.argv[1])) for case in TUNING]
    for constants in (LATENT, fit(measured)):
        print(constants)
        print(f"loss {loss(measured, constants):.1f}, coverage {coverage(measured, constants):.1%}")

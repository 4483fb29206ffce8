"""Refit the constants of the dimension, and rewrite dgraphon/inference/constants.py.

    python benchmarks/calibrate.py            # refit, starting from the present values
    python benchmarks/calibrate.py --ablate   # what the loss becomes without each term

The fit sees the families of `accuracy_families.FITTED` alone. It minimises the log loss of the
true dimension under each graph's value and error, then sets the intervals so that each
family and each size is covered.
Drawing the graphs takes about 8 minutes the first time, and the fit about 2.
"""

import dataclasses
import re
import sys
from pathlib import Path

import accuracy_families as families
import numpy as np
from accuracy_graphs import LARGE, SIZES, cases
from scipy.optimize import least_squares

from dgraphon.inference import constants as module
from dgraphon.inference.constants import CONSTANTS
from dgraphon.inference.neighborhoods import Neighborhoods
from dgraphon.inference.readings import Evidence, read
from dgraphon.inference.smoothing import Pool
from dgraphon.inference.verdict import obstacle, too_little

SOURCE = Path(module.__file__)
FITTED = re.findall(r"(\w+): float", SOURCE.read_text("utf-8").partition("# End of fitted")[0])
TERMS = [name for name in FITTED if name not in ("error_unseen", "interval_width")]
UNSEEN = (0.0, 0.15, 0.3, 0.45)
# Errors have heavier tails than a Gaussian: those of Student's t with this many degrees.
FREEDOM = 6
# Aim above the nominal 90%, since families that the fit has not seen do worse.
COVERAGE, GROUP_COVERAGE = 0.985, 0.9
# The reference models at full size have a target of their own.
REFERENCE_WEIGHT = 2.5
BIAS_PRIOR = 0.3


def training():
    return [
        *cases(families.FITTED, (400, *SIZES, LARGE), [0]),
        *cases(families.REFERENCE, (2000, LARGE), [1, 2]),
    ]


def gather(chosen):
    """(case, evidence, distinct nodes) of the graphs that have one dimension throughout."""
    for case in chosen:
        profile = case.profile()
        pool = Pool.of(profile) if len(profile.counts) else None
        if "beside" not in case.family and not too_little(profile, pool):
            evidence = Evidence.of(pool, Neighborhoods.of(pool), np.arange(len(pool.counts)))
            yield case, evidence, len(profile.sizes)


def answerable(graphs):
    """Leave out graphs so far from getting a value that they would only steer the fit."""
    lenient = dataclasses.replace(CONSTANTS, max_error=2 * CONSTANTS.max_error)
    return [g for g in graphs if read(g[1]) and not obstacle(read(g[1]), g[2], lenient)]


def misses(graphs, constants):
    """For each graph, the miss in errors, and the error."""
    fits = [read(evidence, constants).fit for _, evidence, _ in graphs]
    logs = np.log([fit.value / g[0].model.dimension for fit, g in zip(fits, graphs, strict=True)])
    errors = np.array([fit.error for fit in fits])
    return logs / errors, errors


def residuals(graphs, constants):
    """Their squares sum to twice the log loss."""
    z, errors = misses(graphs, constants)
    heavy = [case.family in families.REFERENCE and case.nodes == LARGE for case, _, _ in graphs]
    misfit = np.sign(z) * np.sqrt((FREEDOM + 1) * np.log1p(z**2 / FREEDOM))
    terms = np.array([misfit, np.sqrt(2 * np.log(errors / constants.error_floor))])
    return (terms * np.sqrt(np.where(heavy, REFERENCE_WEIGHT, 1))).ravel()


def refit(graphs):
    # All but the biases and the odds are positive, and are fitted by their logs.
    signed = [name.startswith(("bias", "exact")) for name in TERMS]

    def with_values(x, digits=12):
        values = np.where(signed, x, np.exp(x)).round(digits).tolist()
        return dataclasses.replace(
            CONSTANTS, error_unseen=0, **dict(zip(TERMS, values, strict=True))
        )

    now = np.array([getattr(CONSTANTS, name) for name in TERMS])
    start = np.where(signed, now, np.log(np.abs(now) + 1e-3))
    # The features are much alike, so each bias is held near zero unless the graphs insist.
    held = np.array([name.startswith("bias") for name in TERMS]) / BIAS_PRIOR

    def loss(x):
        return np.append(residuals(graphs, with_values(x)), held * x)

    found = least_squares(loss, start, max_nfev=12)
    fitted = with_values(found.x, digits=3)
    tried = [with_intervals(graphs, fitted, unseen) for unseen in UNSEEN]
    return min(tried, key=lambda pair: pair[0])[1]


def with_intervals(graphs, constants, unseen):
    """The width that gives the coverage, and by how much single families and sizes fall short."""
    constants = dataclasses.replace(constants, error_unseen=unseen)
    given = [g for g in graphs if not obstacle(read(g[1], constants), g[2], constants)]
    z, errors = misses(given, constants)
    width = float(np.quantile(np.abs(z), COVERAGE).round(3))
    cost = width * errors.mean()
    for field in ("family", "nodes"):
        group = np.unique([getattr(g[0], field) for g in given], return_inverse=True)[1]
        held = np.bincount(group, np.abs(z) <= width) / np.bincount(group)
        cost += np.maximum(GROUP_COVERAGE - held, 0).sum()
    return cost, dataclasses.replace(constants, interval_width=width)


def rewrite(constants):
    text = SOURCE.read_text("utf-8")
    for name in FITTED:
        print(f"{name}: {getattr(CONSTANTS, name)} -> {getattr(constants, name)}")
        text = re.sub(rf"\b({name}: float = )\S+", rf"\g<1>{getattr(constants, name)}", text)
    SOURCE.write_text(text, "utf-8")


def ablate(*sets):
    """The rise in the log loss when a term is set to zero and the others stay."""
    print(f"{'Term':20}{'Fitted':>10}{'Held out':>10}")
    for name in FITTED[:-1]:
        pair = CONSTANTS, dataclasses.replace(CONSTANTS, **{name: 0.0})
        losses = [[np.sum(residuals(graphs, c) ** 2) / 2 for c in pair] for graphs in sets]
        print(f"{name:20}" + "".join(f"{without - full:10.1f}" for full, without in losses))


if __name__ == "__main__":
    fitted_graphs = answerable(gather(training()))
    if "--ablate" in sys.argv:
        ablate(fitted_graphs, answerable(gather(cases(families.HELD_OUT, SIZES, [0]))))
    else:
        rewrite(refit(fitted_graphs))

"""Fit the constants of the dimension, and rewrite dgraphon/inference/constants.py.

    python benchmarks/calibrate.py            # fit, from the starting values below
    python benchmarks/calibrate.py --ablate   # what the CHECKED families lose without each term

The fit sees `accuracy_families.FITTED` and the block models alone. Values and errors minimise a log
loss; limits minimise the price of the verdicts. On one core the fit takes 2 minutes, and
drawing the graphs 4 more the first time.
"""

import re
import sys
from dataclasses import replace
from pathlib import Path

import accuracy_blocks
import accuracy_families as families
import numpy as np
from accuracy_checked import CHECKED
from accuracy_graphs import LARGE, SIZES, cases
from scipy.optimize import least_squares

from dgraphon.inference import constants as module
from dgraphon.inference.blocks import find_blocks
from dgraphon.inference.constants import CONSTANTS
from dgraphon.inference.scaling import fit_scaling
from dgraphon.inference.verdict import decide, read

# Fitted by least squares, from these values. Without a term, its constant is 0.
LADDERS = {
    "bias_boundary": 1.0,
    "bias_scarcity": 15.0,
    "spread_boundary": 1.5,
    "spread_saturation": 0.5,
    "scatter_reach": 2.0,
    "scatter_noise": 1.0,
    "drift": 0.06,
    "bend_penalty": 2.0,
    "exact_odds": 4.0,
}
DOUBTS = {
    "weight_angles": 0.3,
    "error_angles": 0.1,
    "error_fraction": 8.0,
    "error_dissent": 1.0,
}
# Chosen among these values, from the middle one. The first sets no limit.
STEP_LIMITS = {"min_signal": (0, 0.5, 0.75, 1, 1.5), "min_growth": (0, 1.5, 2, 3, 4)}
VERDICT_LIMITS = {
    "line_directions": (1, 1.3, 1.4, 1.5, 1.6),
    "sharp_level": (1, 0.97, 0.94, 0.9, 0.85),
    "error_crowding": (0, 0.25, 0.5, 0.75, 1),
    "parts_errors": (0, 1, 1.5, 2, 3),
}
BLOCK_LIMITS = {
    "min_drop": (1, 1.15, 1.3, 1.5, 2),
    "max_between": (1, 0.1, 0.05, 0.03, 0.01),
    "max_stray_edges": (1, 0.3, 0.2, 0.15, 0.1),
}
LIMITS = STEP_LIMITS | VERDICT_LIMITS | BLOCK_LIMITS

# What each outcome costs, against 0 for no answer.
PRICES = {"right": -1, "outside": 2, "false": 15, "true bound": -0.3}
# Limits whose costs differ by less are equally good.
TIE = 1.5
# Errors have heavier tails than a Gaussian: those of Student's t with this many degrees.
FREEDOM = 5
# The loss does not reward errors far below the first, and no fit counts as one with the second.
LEAST_ERROR, NO_FIT = 0.002, 0.5
# Above the nominal 90%, since families that the fit has not seen do worse.
COVERAGE = 0.965
# The reference models have targets of their own at 2,000 and 10,000 nodes.
REFERENCE_WEIGHT = 2
SMALL = 500
MISLEADING = families.MIXED | families.CROWDED


class Graphs:
    """Simulated graphs with their evidence. The fits of the ladders are the slow part."""

    def __init__(self, chosen):
        found = [(case, case.evidence()) for case in chosen]
        self.cases, self.evidence = zip(*(pair for pair in found if pair[1]), strict=True)
        self.truths = [case.model.dimension for case in self.cases]
        self.stakes = [REFERENCE_WEIGHT if _is_reference(case) else 1 for case in self.cases]
        # No constant helps where the dimension is 0, or far too high for the graph.
        truths, nodes = np.array(self.truths), [case.nodes for case in self.cases]
        self.weights = np.where((truths > 0) & (truths < np.log2(nodes)), self.stakes, 0)

    def fits(self, constants):
        return [[fit_scaling(part, constants) for part in parts] for parts in self.evidence]

    def residuals(self, estimates):
        """Of (value, error) pairs. Their squares sum to twice the log loss."""
        rows = zip(estimates, self.truths, self.weights, strict=True)
        miss, error, weight = np.array(
            [(np.log(e[0] / t), e[1], w) if e and w else (NO_FIT, NO_FIT, w) for e, t, w in rows]
        ).T
        misfit = np.sign(miss) * np.sqrt((FREEDOM + 1) * np.log1p((miss / error) ** 2 / FREEDOM))
        return (np.sqrt(weight) * [misfit, np.sqrt(2 * np.log1p(error / LEAST_ERROR))]).ravel()

    def of_ladders(self, constants):
        """The residuals of the ladders alone, where they can see one dimension throughout."""
        fits = [
            fit_scaling(parts[0], constants) if weight and case.family not in MISLEADING else None
            for case, parts, weight in zip(self.cases, self.evidence, self.weights, strict=True)
        ]
        return self.residuals([fit and (fit.value, fit.error) for fit in fits])

    def of_readings(self, fits, constants):
        """The residuals of the readings that only their error could keep from giving a value."""
        lenient = replace(constants, max_error=np.inf)
        readings = [decide(read(own, lenient), lenient).reading for own in fits]
        return self.residuals([one and (one.value, one.error) for one in readings])

    def values(self, fits, constants):
        """The miss of each value that is given, in errors."""
        found = [decide(read(own, constants), constants).reading for own in fits]
        pairs = zip(found, self.truths, strict=True)
        return [abs(np.log(one.value / t)) / one.error for one, t in pairs if one and t]

    def price(self, fits, constants):
        found = [decide(read(own, constants), constants) for own in fits]
        prices = [price(*pair, constants) for pair in zip(found, self.cases, strict=True)]
        return np.dot(prices, self.stakes)


def _is_reference(case):
    return case.family in families.REFERENCE and case.nodes in (2000, LARGE)


def price(found, case, constants):
    truth = case.model.dimension
    if found.reading is None:
        return PRICES["true bound" if found.at_least <= truth else "false"] if found.at_least else 0
    low, high = found.reading.interval(constants)
    if abs(found.reading.value - truth) > (constants.max_miss - 1) * truth:
        return PRICES["false"]
    is_mixed = case.family in families.MIXED
    is_right = low <= truth <= high and is_mixed == bool(found.reading.simpler)
    return PRICES["right" if is_right else "outside"]


def loss(residuals):
    return residuals @ residuals / 2


def solve(constants, names, residuals, rounds=8):
    def with_values(x):
        return replace(constants, **dict(zip(names, map(float, x), strict=True)))

    start = np.array([getattr(constants, name) for name in names])
    found = least_squares(
        lambda x: residuals(with_values(x)),
        start,
        bounds=(0, np.inf),
        x_scale=np.abs(start) + 0.01,
        diff_step=1e-3,
        ftol=1e-4,
        max_nfev=rounds,
    )
    return with_values(found.x.round(3))


def best_of(name, costs):
    """The middle one of the values that are as good as the best."""
    print(f"{name:24}", *(f"{v}: {c:.1f} " for v, c in zip(LIMITS[name], costs, strict=True)))
    good = np.flatnonzero(np.array(costs) <= min(costs) + TIE)
    return float(LIMITS[name][good[(len(good) - 1) // 2]])


def choose(constants, limits, cost):
    for name, values in limits.items():
        costs = [cost(replace(constants, **{name: value})) for value in values]
        constants = replace(constants, **{name: best_of(name, costs)})
    return constants


def count_of(pool, constants):
    blocks = find_blocks(*pool, constants)
    return blocks.count if blocks and blocks.inside != "structure" else None


def fit_blocks(constants):
    """Each limit is varied alone, so that a graph is loaded once."""
    costs = {name: np.zeros(len(values)) for name, values in BLOCK_LIMITS.items()}
    # A few dozen points of a space have gaps by chance, and must not pass for blocks.
    sharp = [name for name in families.FITTED if name.startswith(("Geometric, n", "Threshold"))]
    spaces = cases(families.FITTED, [SMALL], [0]) + cases(sharp, [40, 60, 100, 160], range(8))
    for case in cases(accuracy_blocks.FAMILIES, [SMALL, 1000], [0]) + spaces:
        pool, truth = case.pool(), case.blocks()
        for name, values in BLOCK_LIMITS.items():
            counts = (count_of(pool, replace(constants, **{name: value})) for value in values)
            costs[name] += [PRICES["right" if k == truth else "false"] if k else 0 for k in counts]
    return replace(constants, **{name: best_of(name, own) for name, own in costs.items()})


def with_width(graphs, fits, constants):
    width = np.quantile(graphs.values(fits, constants), COVERAGE)
    return replace(constants, interval_width=round(float(width), 3))


def training(constants):
    """The spaces, and the block models whose blocks are not found."""
    models = cases(accuracy_blocks.FAMILIES, [SMALL, 1000], [0])
    return Graphs(
        cases(families.FITTED, [SMALL, *SIZES], [0])
        + cases([*families.REFERENCE, "Hölder"], [LARGE], [0])
        + cases(families.REFERENCE, [2000, LARGE], [1])
        + cases(["Geometric, sparse"], [LARGE], [0, 1, 2])
        + [case for case in models if not count_of(case.pool(), constants)]
    )


def fit():
    middles = {name: values[len(values) // 2] for name, values in LIMITS.items()}
    constants = fit_blocks(replace(CONSTANTS, **LADDERS, **DOUBTS, **middles))
    graphs = training(constants)
    constants = choose(constants, STEP_LIMITS, lambda c: loss(graphs.of_ladders(c)))
    constants = solve(constants, LADDERS, graphs.of_ladders)
    fits = graphs.fits(constants)
    # Doubts and limits depend on each other.
    for _ in range(2):
        constants = solve(constants, DOUBTS, lambda c: graphs.of_readings(fits, c))
        constants = with_width(graphs, fits, constants)
        constants = choose(constants, VERDICT_LIMITS, lambda c: graphs.price(fits, c))
    return with_width(graphs, fits, constants)


def rewrite(constants):
    source = Path(module.__file__)
    text = source.read_text("utf-8")
    for name in re.findall(r"(\w+): float", text.partition("# End of fitted")[0]):
        assert name in {*LADDERS, *DOUBTS, *LIMITS, "interval_width"}, f"{name} is not fitted"
        print(f"{name}: {getattr(CONSTANTS, name)} -> {getattr(constants, name)}")
        text = re.sub(rf"\b({name}: float = )\S+", rf"\g<1>{getattr(constants, name)}", text)
    source.write_text(text, "utf-8")


def ablate():
    """Take each term out, refit its group, and see what that costs on the CHECKED families."""
    fitted, checked = training(CONSTANTS), Graphs(cases(CHECKED, [SMALL, *SIZES], [0]))
    own_fits = fitted.fits(CONSTANTS)

    def scores(constants):
        fits = checked.fits(constants)
        return np.array(
            [loss(checked.of_readings(fits, constants)), checked.price(fits, constants)]
        )

    whole, limits = scores(CONSTANTS), STEP_LIMITS | VERDICT_LIMITS
    print(f"{'Without':24}{'Log loss':>10}{'Price':>10}")
    nothing = dict.fromkeys(LADDERS | DOUBTS, 0)
    for name, value in (nothing | {name: values[0] for name, values in limits.items()}).items():
        without = replace(CONSTANTS, **{name: value})
        if name in LADDERS:
            without = solve(without, [k for k in LADDERS if k != name], fitted.of_ladders, 3)
        elif name in DOUBTS:
            others = [k for k in DOUBTS if k != name]
            without = solve(without, others, lambda c: fitted.of_readings(own_fits, c), 3)
        print(f"{name:24}" + "".join(f"{rise:+10.1f}" for rise in scores(without) - whole))


if __name__ == "__main__":
    ablate() if "--ablate" in sys.argv else rewrite(fit())

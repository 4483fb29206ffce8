"""Refit the thresholds of `compare`, and rewrite dgraphon/inference/changes/thresholds.py.

    python -m benchmarks.changes_refit [--runs FOLDER] [--only NAME...]

Each family gives its nights at 2,000 nodes, on seeds that `benchmarks.changes` is not reported on.
One threshold at a time moves a step up or down for as long as that lowers the loss. A value's loss
includes part of its neighbours', so that it keeps away from where errors begin.
"""

import argparse
import math
import re
import tempfile
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.changes_cases import FAMILIES
from benchmarks.changes_trials import QUIET, hits, status_of, trials
from dgraphon.inference.changes import thresholds
from dgraphon.inference.changes.measure import Growth
from dgraphon.jobs.comparison import GROWTH, judge, overlap_of
from dgraphon.jobs.overlap import Run

SOURCE = Path(thresholds.__file__)
NAMES = re.findall(r"^(\w+) =", SOURCE.read_text("utf-8"), re.MULTILINE)
SLOW = NAMES[NAMES.index("FAINT_MARGIN") :]
STEP, MOST_STEPS, NEIGHBOURS = 1.3, 3, 0.25
# The targets allow 1 false alarm in 100, and 5 misses. To reassure falsely is worse than to miss.
QUIET_LOSS = {"changed": 5, "cannot tell": 0.02, "no change": 0}
CHANGE_LOSS = {"changed": 0, "cannot tell": 0.5, "no change": 1.5}
# At a precision of 0.9, one wrong name goes with nine right ones. Half of that leaves a margin.
WRONG_NAME = 4.5
# A smaller gain may be the luck of a single pair.
LEAST_GAIN = 0.6
# The slow thresholds are tried on one pair in so many.
SLOW_SAMPLE = 6


def loss(trial, overlap):
    found = judge(overlap, Growth(GROWTH))
    statuses = {one.name: one.status for one in found.measures}
    status = status_of(trial.change, statuses)
    total = (QUIET_LOSS if trial.change == QUIET else CHANGE_LOSS)[status]
    if trial.who is not None:
        right, said, real = hits(found.node_columns(), trial.who)
        total += min(1, (real - right + WRONG_NAME * (said - right)) / real)
    words = {"groups merged": "merged", "group split": "split", "ring of kept nodes": "formed"}
    return total + 0.3 * (words.get(trial.change, "") not in found.measures[2].text)


def refit(name, pairs):
    start = getattr(thresholds, name)

    def value(steps):
        return float(f"{start * STEP**steps:.2g}") if steps else start

    @cache
    def total(steps):
        setattr(thresholds, name, value(steps))
        for _, overlap in pairs if name in SLOW else ():
            vars(overlap).pop("own_cells" if name == "FAINT_MARGIN" else "tested", None)
        return sum(loss(*pair) for pair in pairs)

    def cost(steps):
        return total(steps) + NEIGHBOURS * (total(steps - 1) + total(steps + 1))

    best = 0
    for _ in range(MOST_STEPS):
        to = min((best - 1, best + 1), key=total)
        # Most thresholds lie on a plateau, and need no look at a second step.
        if max(total(best), total(2 * best - to)) - total(to) < LEAST_GAIN:
            break
        if cost(to) > cost(best) - LEAST_GAIN:
            break
        best = to
    losses = ", ".join(f"{total(k):.1f} at {value(k)}" for k in (-1, 0, 1))
    print(f"{name} = {value(best)}; loss {losses}", flush=True)
    setattr(thresholds, name, value(best))
    text = re.sub(rf"(?m)^{name} = .*$", f"{name} = {value(best)}", SOURCE.read_text("utf-8"))
    SOURCE.write_text(text, "utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs")
    parser.add_argument("--only", nargs="+", default=NAMES, choices=NAMES)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        pairs = []
        for k, family in enumerate(FAMILIES):
            for trial in trials(family, 2000, k % 2, args.runs or folder):
                runs = (Run(result, result.graph.store) for result in (trial.old, trial.new))
                place = Path(tempfile.mkdtemp(dir=folder))
                pairs.append((trial, overlap_of(*runs, Growth(GROWTH), place)))
        order = np.random.default_rng(0).permutation(len(pairs))
        some = [pairs[k] for k in order[: math.ceil(len(pairs) / SLOW_SAMPLE)]]
        for name in sorted(args.only, key=NAMES.index):
            refit(name, some if name in SLOW else pairs)


if __name__ == "__main__":
    main()

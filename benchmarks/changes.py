"""How often `compare` rings when nothing has changed, and when something has.

    python -m benchmarks.changes NODES [--rounds 1] [--seed 0] [--families NAME_OR_FILE...]

Every night is analysed once, and every pair of a family's quiet nights is compared. With
`--runs FOLDER`, the analyses are kept for the next time.
"""

import argparse
import itertools
import tempfile
from collections import defaultdict

import numpy as np

import dgraphon as dg
from benchmarks.changes_cases import MAIN, OTHERS
from benchmarks.changes_trials import QUIET, hits, status_of, trials


def measure(trial, counts, accuracy, verbose):
    comparison = dg.compare([trial.old, trial.new])
    row = comparison.rows[1]
    status = status_of(trial.change, {one["name"]: one["status"] for one in row["measures"]})
    counts[trial.change].append(status)
    wrong, note = (status == "changed") == (trial.change == QUIET), ""
    if trial.who is not None:
        right, said, real = found = hits(comparison.nodes(), trial.who)
        accuracy[trial.family, trial.change, trial.fresh].append([*found, *trial.oracle()])
        note = f", {right} right of {said} named and {real} changed"
    if wrong or verbose:
        words = [text[:150] for text in row["changes"]]
        print(f"{'WRONG ' * wrong}{trial.label}: {status}{note} {words}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nodes", type=int)
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--seed", type=int, default=0, help="even: fresh draws; odd: edges kept")
    parser.add_argument("--families", nargs="+", default=["main"], help="or main, or others")
    parser.add_argument("--only", nargs="+", help="the nights and changes to try")
    parser.add_argument("--sample", type=int, help="nodes for the covers; the rest sees all")
    parser.add_argument("--runs")
    parser.add_argument("--verbose", action="store_true")
    args = parser.parse_args()
    sets = {"main": MAIN, "others": OTHERS}
    families = [family for name in args.families for family in sets.get(name, [name])]
    counts, accuracy = defaultdict(list), defaultdict(list)
    for seed, family in itertools.product(range(args.seed, args.seed + args.rounds), families):
        with tempfile.TemporaryDirectory() as folder:
            for trial in trials(
                family, args.nodes, seed, args.runs or folder, args.only, args.sample
            ):
                measure(trial, counts, accuracy, args.verbose)
    for name, statuses in counts.items():
        rang, unsure = statuses.count("changed"), statuses.count("cannot tell")
        print(f"{name}: rang in {rang} of {len(statuses)}, and could not tell in {unsure}")
    for (family, name, fresh), found in sorted(accuracy.items()):
        right, said, real, *oracle = np.sum(found, axis=0)
        least = min(one[0] / one[1] if one[1] else 1 for one in found)
        line = (
            f"precision {right / max(said, 1):.2f} (least {least:.2f}), recall {right / real:.2f}"
        )
        line += "".join(f", oracle {best / real:.2f}" for best in oracle)
        print(f"{family}, {name}, {'fresh draws' if fresh else 'edges kept'}: {line}")


if __name__ == "__main__":
    main()

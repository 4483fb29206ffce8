"""The CPU time and peak memory of `nodes()` after a move, each in a process of its own (Linux).

python -m benchmarks.changes_cost FAMILY NODES... [--seed 10] [--runs FOLDER]
"""

import argparse
import subprocess
import sys
import tempfile

from benchmarks.changes_trials import trials

# The high-water mark starts afresh with a program, as `ru_maxrss` does not.
CHILD = """
import pathlib, sys, time, dgraphon as dg
start = time.process_time()
changed = dg.compare(sys.argv[1:]).nodes()["changed"].sum()
peak = int(pathlib.Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])
print(f"{time.process_time() - start:.1f} CPU seconds, {peak // 1024} MiB, {changed} named")
"""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("family")
    parser.add_argument("nodes", type=int, nargs="+")
    parser.add_argument("--seed", type=int, default=10)
    parser.add_argument("--runs")
    args = parser.parse_args()
    for n in args.nodes:
        with tempfile.TemporaryDirectory() as folder:
            (trial,) = trials(args.family, n, args.seed, args.runs or folder, ["5% moved"], 1000)
            print(f"{args.family}, {n:,} nodes, {trial.new.n_edges:,} edges: ", end="", flush=True)
            runs = [str(run.folder) for run in (trial.old, trial.new)]
            subprocess.run([sys.executable, "-c", CHILD, *runs], check=True)


if __name__ == "__main__":
    main()

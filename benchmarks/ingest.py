"""Ingest a large CSV edge list, beside networkx.read_edgelist on a slice of it.

    python benchmarks/ingest.py [--edges 50000000] [--nodes 1000000] [--text-ids]

Each reading runs in a fresh process, whose peak resident memory is reported. Times leave out the
start of Python and the imports, for both libraries.
"""

import argparse
import multiprocessing
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

STEP = 1_000_000


def write_edges(path, edges, nodes, prefix):
    import numpy as np
    import pyarrow as pa
    import pyarrow.compute as pc
    import pyarrow.csv

    rng = np.random.default_rng(0)
    options = pyarrow.csv.WriteOptions(include_header=False, quoting_style="none")
    with open(path, "wb") as file:
        for start in range(0, edges, STEP):
            ends = rng.integers(0, nodes, (2, min(STEP, edges - start)))
            ids = [pc.binary_replace_slice(pa.array(x).cast("string"), 0, 0, prefix) for x in ends]
            pyarrow.csv.write_csv(pa.table(ids, names=["u", "v"]), file, options)


def measured(read):
    start = time.perf_counter()
    edges = read()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return time.perf_counter() - start, peak * (1 if sys.platform == "darwin" else 1024), edges


def with_dgraphon(path, limit):
    from dgraphon.execution.threads import Threads
    from dgraphon.readers import ReadOptions, read_graph
    from dgraphon.storage.folder import Folder

    def read(source):
        with tempfile.TemporaryDirectory(dir=path.parent) as work:
            options, run = ReadOptions(memory_limit=limit), Threads(limit, progress=False)
            return read_graph(source, Folder(work) / "graph", options, Path(work), run).n_edges

    read(path.with_name("tiny.csv"))
    return measured(lambda: read(path))


def with_networkx(path):
    import networkx as nx

    return measured(lambda: nx.read_edgelist(path, delimiter=",").number_of_edges())


def in_fresh_process(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--edges", type=int, default=50_000_000)
    parser.add_argument("--nodes", type=int, default=1_000_000)
    parser.add_argument("--memory-limit", type=float, default=2e9, help="in bytes")
    parser.add_argument("--text-ids", action="store_true", help="ids such as n123")
    given = parser.parse_args()
    limit, prefix = int(given.memory_limit), "n" * given.text_ids
    cases = [
        ("networkx.read_edgelist, on a slice", given.edges // 25, with_networkx, ()),
        ("dgraphon", given.edges // 10, with_dgraphon, (limit,)),
        ("dgraphon", given.edges, with_dgraphon, (limit,)),
    ]
    print("| Reader | Rows | Edges | Seconds | ns per row | Peak memory, MB |")
    print("| --- | --: | --: | --: | --: | --: |")
    costs = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "edges.csv")
        in_fresh_process(write_edges, path.with_name("tiny.csv"), 1000, 1000, prefix)
        for name, rows, reader, arguments in cases:
            in_fresh_process(write_edges, path, rows, given.nodes, prefix)
            seconds, peak, edges = in_fresh_process(reader, path, *arguments)
            costs.append(1e9 * seconds / rows)
            figures = f"{seconds:.2f} | {costs[-1]:,.0f} | {peak / 1e6:,.0f}"
            print(f"| {name} | {rows:,} | {edges:,} | {figures} |", flush=True)
    print(
        f"\nOver {given.nodes:,} nodes, under a limit of {limit / 1e6:,.0f} MB, dgraphon is "
        f"{costs[0] / costs[2]:.1f} times as fast per edge as networkx. Ten times the edges took "
        f"{10 * costs[2] / costs[1]:.1f} times as long."
    )


if __name__ == "__main__":
    main()

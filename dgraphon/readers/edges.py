"""Listed pairs of node numbers to a graph store, by an external sort.

Each pair (u, v) becomes two 64-bit keys, one for the row of u and one for the row of v, so one
sort brings rows, repeats and opposite directions together. Memory is a few runs of keys, and disk
at most 24 bytes a pair.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import numpy as np

from dgraphon.common import Array
from dgraphon.errors import InputError
from dgraphon.readers.ingest import Ingest, Nodes
from dgraphon.readers.runs import ROW_SHIFT, Runs, distinct, joined, regroup
from dgraphon.readers.strongest import cut
from dgraphon.readers.weights import Pairs
from dgraphon.storage.graph import GraphStore, check_size
from dgraphon.storage.graph_writer import write_rows

BYTES_PER_KEY = 32
# Larger arrays are paged in anew at each allocation.
LONGEST_RUN = 2**21


def write_pairs(
    ingest: Ingest, nodes: Nodes, batches: Iterable[Pairs], is_dense: bool = False
) -> GraphStore:
    """``batches`` come from ``ingest.rule.listed``. With two sides, u is on the left."""
    n, rule, as_arcs = nodes.n, ingest.rule, bool(ingest.options.directed)
    check_size(n)
    if rule.waits:
        batches = cut(ingest, nodes, batches)
    if as_arcs and ingest.directed is False:
        ingest.notes.append("The source is undirected, so each edge was read as two arcs.")
        batches = both_ways(batches)
    ordered = ingest.directed is not False and nodes.n_left is None
    run_size = min(max(ingest.spare // (4 * BYTES_PER_KEY), 2**10), LONGEST_RUN)
    runs, task_bytes = Runs(ingest.work / "runs", run_size), run_size * BYTES_PER_KEY
    looped = np.zeros(n, bool)

    def sort_run(item: tuple[int, list[Pairs]]) -> None:
        u, v, _ = joined(item[1])
        if (loops := u == v).any():
            looped[u[loops]] = True
            u, v = u[~loops], v[~loops]
        rule.count(self_loop_records=len(loops) - len(u), records=len(u))
        if not (ordered or as_arcs):
            u, v = np.minimum(u, v), np.maximum(u, v)
        # A key is a row, a column, and whether the entry is the mirror of a listed one.
        back = u + n if as_arcs else u
        keys = np.concatenate([u << ROW_SHIFT | v << 1, v << ROW_SHIFT | back << 1 | 1])
        keys.sort()
        runs.spill(item[0], distinct(keys))

    list(ingest.map(sort_run, enumerate(regroup(batches, run_size // 2)), task_bytes))
    bounds = runs.divide(ROW_SHIFT, n)

    def merge(k: int) -> Array:
        keys = runs.gather(k)
        if len(runs.spans) > 1:
            keys.sort()
            keys = distinct(keys)
        rule.count(keys=len(keys))
        keys >>= 1
        keys = distinct(keys)
        starts = np.searchsorted(keys, np.arange(bounds[k], bounds[k + 1] + 1) << (ROW_SHIFT - 1))
        keys &= 2 ** (ROW_SHIFT - 1) - 1
        (ingest.work / f"rows-{k}").write_bytes(keys.astype(np.int32).data)
        return starts

    starts = list(ingest.map(merge, range(len(bounds) - 1), task_bytes))
    runs.remove()
    edges, arcs = sum(int(ends[-1]) for ends in starts) // 2, rule.counts["keys"] // 2
    rule.count(self_loops=looped.sum(), repeats=rule.counts["records"] - arcs)
    if ordered and not as_arcs:
        rule.count(both_ways=arcs - edges, one_way=2 * edges - arcs)
    rows = ((at, np.fromfile(ingest.work / f"rows-{k}", np.int32)) for k, at in enumerate(starts))
    content = write_rows(ingest.folder, n, rows, 2 * edges, 2 * n if as_arcs else n)
    return ingest.finish(content, nodes, is_dense)


def both_ways(batches: Iterable[Pairs]) -> Iterator[Pairs]:
    for u, v, weights in batches:
        yield Pairs(u, v, weights)
        apart = u != v
        yield Pairs(v[apart], u[apart], None if weights is None else weights[apart])


def write_entries(
    ingest: Ingest, nodes: Nodes, batches: Iterable[Pairs], is_dense: bool = False
) -> GraphStore:
    """The entries of a matrix, by row and column. With two sides, the columns follow the rows."""
    if (shift := nodes.n_left) is not None:
        batches = both_ways(batches) if ingest.directed is False else batches
        batches = (Pairs(u, v + shift, weights) for u, v, weights in batches)
    return write_pairs(ingest, nodes, batches, is_dense)


def refuse_shortfall(declared: int, found: int, name: str) -> None:
    if found < declared:
        raise InputError(
            f"{name} declares {declared:,} entries but holds {found:,}, so {declared - found:,} "
            "are missing. It is truncated, or its header needs correcting."
        )


def refuse_other_count(declared: int, found: int, name: str) -> None:
    refuse_shortfall(declared, found, name)
    if found > declared:
        raise InputError(f"{name} declares {declared:,} entries but holds {found:,}.")

"""Listed pairs of node numbers to a graph store, by an external sort.

Each pair (u, v) becomes two 64-bit keys, (u, v, 0) and (v, u, 1), so one sort brings rows,
repeats and opposite directions together. Runs of keys are sorted and spilled; then each range of
rows is gathered from all runs. Memory is a few runs, and disk at most 24 bytes a pair.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from dgraphon.common import Array
from dgraphon.errors import InputError
from dgraphon.readers.ingest import Ingest, NodeIds
from dgraphon.readers.weights import Where
from dgraphon.storage.graph import GraphStore, check_size
from dgraphon.storage.graph_writer import write_rows

Pairs = tuple[Array, Array]
Triples = Iterable[tuple[int, int, Any]]
TRIPLES_PER_BATCH = 2**16
ROW_SHIFT = 32
BYTES_PER_KEY = 32
# Larger arrays are paged in anew at each allocation.
LONGEST_RUN = 2**21
SAMPLES_PER_RUN = 2**12
# A weighted triangle is a fair edge list, though it joins every pair.
FEWEST_SIMILAR = 6


def kept(ingest: Ingest, u: Array, v: Array, weights: Array | None, where: Where) -> Pairs:
    keep = ingest.rule.listed(weights, len(u), where)
    return u[keep], v[keep]


def write_pairs(
    ingest: Ingest, n: int, pairs: Iterable[Pairs], node_ids: NodeIds = None, directed: bool = True
) -> GraphStore:
    """Unless ``directed``, the order within a pair means nothing, so (v, u) repeats (u, v)."""
    check_size(n)
    run_size = min(max(ingest.spare // (4 * BYTES_PER_KEY), 2**10), LONGEST_RUN)
    task_bytes = run_size * BYTES_PER_KEY
    looped = np.zeros(n, bool)

    def sort_run(item: tuple[int, list[Pairs]]) -> tuple[Path, Array]:
        u, v = (np.concatenate(side, dtype=np.int64) for side in zip(*item[1], strict=True))
        if (loops := u == v).any():
            looped[u[loops]] = True
            u, v = u[~loops], v[~loops]
        ingest.rule.count(self_loop_records=len(loops) - len(u), records=len(u))
        if not directed:
            u, v = np.minimum(u, v), np.maximum(u, v)
        keys = np.concatenate([u << ROW_SHIFT | v << 1, v << ROW_SHIFT | u << 1 | 1])
        keys.sort()
        keys = _distinct(keys)
        path = ingest.work / f"run-{item[0]}"
        path.write_bytes(keys.data)
        return path, keys[:: max(run_size // SAMPLES_PER_RUN, 1)] >> ROW_SHIFT

    runs = list(ingest.map(sort_run, enumerate(_regroup(pairs, run_size // 2)), task_bytes))
    samples = np.sort(np.concatenate([np.zeros(1, np.int64), *(rows for _, rows in runs)]))
    cuts = _distinct(np.append(samples[:: min(SAMPLES_PER_RUN, run_size)], n))
    spans = {
        path: np.searchsorted(np.memmap(path, np.int64, "r"), cuts << ROW_SHIFT)
        for path, rows in runs
        if len(rows)
    }

    def merge(k: int) -> Array:
        keys = np.empty(sum(at[k + 1] - at[k] for at in spans.values()), np.int64)
        free = keys
        for path, at in spans.items():
            size = at[k + 1] - at[k]
            free[:size] = np.fromfile(path, np.int64, size, offset=8 * at[k])
            free = free[size:]
        if len(spans) > 1:
            keys.sort()
            keys = _distinct(keys)
        ingest.rule.count(keys=len(keys))
        keys >>= 1
        keys = _distinct(keys)
        indptr = np.searchsorted(keys, np.arange(cuts[k], cuts[k + 1] + 1) << (ROW_SHIFT - 1))
        keys &= 2 ** (ROW_SHIFT - 1) - 1
        (ingest.work / f"rows-{k}").write_bytes(keys.astype(np.int32).data)
        return indptr

    indptrs = list(ingest.map(merge, range(len(cuts) - 1), task_bytes))
    for path, _ in runs:
        path.unlink()
    edges, arcs = sum(int(ends[-1]) for ends in indptrs) // 2, ingest.rule.counts["keys"] // 2
    ingest.rule.count(self_loops=looped.sum(), repeats=ingest.rule.counts["records"] - arcs)
    if directed:
        ingest.rule.count(both_ways=arcs - edges, one_way=2 * edges - arcs)
    if n >= FEWEST_SIMILAR:
        ingest.rule.refuse_similarities(n, edges)
    blocks = (
        (indptr, np.fromfile(ingest.work / f"rows-{k}", np.int32))
        for k, indptr in enumerate(indptrs)
    )
    return ingest.finish(write_rows(ingest.folder, n, blocks, 2 * edges), node_ids)


def write_triples(
    ingest: Ingest, n: int, edges: Triples, node_ids: NodeIds, directed: bool
) -> GraphStore:
    """Edges one at a time, as (u, v, weight). One whose weight is None counts as 1."""
    return write_pairs(ingest, n, _batched(ingest, edges, node_ids), node_ids, directed)


def _batched(ingest: Ingest, edges: Triples, ids: NodeIds) -> Iterator[Pairs]:
    remaining, weighted, count = iter(edges), False, 0
    while batch := list(itertools.islice(remaining, TRIPLES_PER_BATCH)):
        u, v, given = zip(*batch, strict=True)

        def where(k: int, ends: tuple[Any, Any] = (u, v)) -> str:
            return "the edge " + " - ".join(str(ids[end[k]] if ids else end[k]) for end in ends)

        weighted, count = weighted or any(w is not None for w in given), count + len(batch)
        try:
            weights = np.array([1.0 if weight is None else float(weight) for weight in given])
        except (TypeError, ValueError) as error:
            raise InputError(f"An edge's weight is not a number: {error}") from None
        yield kept(ingest, np.array(u), np.array(v), weights, where)
    if not weighted:
        ingest.rule.listed(None, count, str)


def _distinct(ordered: Array) -> Array:
    first = np.ones(len(ordered), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=first[1:])
    return ordered if first.all() else ordered[first]


def _regroup(pairs: Iterable[Pairs], size: int) -> Iterator[list[Pairs]]:
    """The same pairs in groups of ``size``."""
    group: list[Pairs] = []
    held = 0
    for u, v in pairs:
        bounds = [0, *range(size - held, len(u), size), len(u)]
        for start, stop in itertools.pairwise(bounds):
            group.append((u[start:stop], v[start:stop]))
            held += stop - start
            if held == size:
                yield group
                group, held = [], 0
    if held:
        yield group

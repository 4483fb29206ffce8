"""Shortlists from exact one-sided bounds: by the pivots alone, or with a node's own witnesses."""

import numpy as np

from dgraphon.common import Array, aligned, ceil_div, round_up
from dgraphon.execution.runner import Runner, Task
from dgraphon.kernels.neighbors import WITNESS_STEP, scan
from dgraphon.planning.tiling import CANDIDATES, LANES, PIVOTS, Tiling
from dgraphon.stages.gram import Columns, pivot_columns
from dgraphon.stages.neighbors.evaluation import (
    FIRST_ROUND,
    Search,
    cuts,
    offered_witnesses,
    save_shortlist,
)
from dgraphon.storage.scratch import Arrays

# Nodes whose pivot values stay in the L2 cache while all strips go by.
_NODE_BLOCK = 512


def shortlist_by_pivots(runner: Runner) -> list[Arrays]:
    return runner.run(f"{FIRST_ROUND}-shortlist", _scan_pivots)


def shortlist_by_witnesses(
    runner: Runner, name: str, search: Search, nodes: Array, size: int
) -> list[Arrays]:
    runner.share(name, nodes=nodes, best=search.best[nodes])
    runner.run(f"{name}-witnesses", _choose_witnesses, name)
    runner.run(f"{name}-scan", _scan_columns, name, size)
    shortlists = runner.run(f"{name}-shortlist", _merge_heaps, name)
    for step in ("witnesses", "scan"):
        runner.scratch.release(f"{name}-{step}")
    return shortlists


def _scan(tiling: Tiling, first: int, strips: Array, *state: Array) -> None:
    """`state` is the nodes, their witnesses, the tops of their heaps, and the heaps."""
    # In a sorted graph the bounds fall from strip to strip, and each would enter the heaps.
    visits = np.argsort(np.arange(len(strips)) * 0.6180339887 % 1)
    lanes = np.arange(2 * LANES, dtype=tiling.dtype)
    nodes, witnesses, tops, heaps = state
    scan(strips, visits, first, tiling.rows, tiling.skip, nodes, witnesses, tops, heaps, lanes)


def _pivot_witnesses(nodes: Array, values: Array, pivots: Array, rows: Array, void: int) -> Array:
    """The pivots, found in `rows` of the strips, as witnesses; a node's own column is the void."""
    return np.where(nodes[:, None] == pivots, void << 24, rows << 24 | values)


def _scan_pivots(task: Task) -> Arrays:
    tiling, here = task.tiling, task.tiling.part_rows(task.index)
    pivots, columns = task.shared("rows")["pivots"], pivot_columns(task)
    table = np.full((round_up(tiling.rows, LANES), PIVOTS + 1), tiling.skip, tiling.dtype)
    table[: tiling.rows, :PIVOTS] = columns
    table[pivots, np.arange(PIVOTS)] = tiling.skip
    strips = aligned((len(table) // LANES, PIVOTS + 1, LANES), tiling.dtype)
    strips[:] = table.reshape(-1, LANES, PIVOTS + 1).transpose(0, 2, 1)
    heaps = np.full((here.stop - here.start, CANDIDATES + 1), tiling.skip << 32)
    for start in range(0, len(heaps), _NODE_BLOCK):
        block = heaps[start : start + _NODE_BLOCK]
        nodes = here.start + start + np.arange(len(block))
        witnesses = _pivot_witnesses(nodes, columns[nodes], pivots, np.arange(PIVOTS), PIVOTS)
        _scan(tiling, 0, strips, nodes, witnesses, block[:, 0].copy(), block)
    return save_shortlist(task, heaps)


def _choose_witnesses(task: Task, name: str) -> None:
    """Per open node of this part: its strongest witnesses, as many as fit, and the pivots."""
    tiling, everyone = task.tiling, task.shared(name)["nodes"]
    nodes, void = everyone[cuts(tiling, everyone)[task.index]], tiling.height - 1
    count = min(tiling.offers * tiling.parts, tiling.witness_room // len(everyone) - PIVOTS)
    own = np.full((len(nodes), round_up(count, WITNESS_STEP)), void << 24)
    pivots = task.shared("rows")["pivots"]
    shared = np.empty((0, PIVOTS), np.int64)
    if len(nodes):
        at = nodes - tiling.part_rows(task.index).start
        offers = [
            offered_witnesses(task, part, task.index)[:, at].T for part in range(tiling.parts)
        ]
        own[:, :count] = np.sort(np.hstack(offers), axis=1)[:, ::-1][:, :count]
        shared = _pivot_witnesses(nodes, pivot_columns(task)[nodes], pivots, pivots, void)
    # The two kinds take turns, as either may be the one that refutes a strip early.
    places = np.r_[np.arange(PIVOTS), np.arange(own.shape[1])]
    task.save("witnesses", witnesses=np.hstack([shared, own])[:, np.argsort(places, kind="stable")])


def _scan_columns(task: Task, name: str, size: int) -> None:
    """Bound each open node's pairs with this part's columns."""
    tiling, state = task.tiling, task.shared(name)
    nodes, tops = state["nodes"], state["best"]
    # A list as long as the graph must turn nothing away.
    width = tiling.part_size + 1 if size == tiling.rows else max(2, ceil_div(size, tiling.parts))
    heaps = np.repeat(tops[:, None], width, axis=1)
    witnesses = np.concatenate(task.gather(f"{name}-witnesses", "witnesses", "witnesses"))
    for first, strips in Columns(task):
        _scan(tiling, first, strips, nodes, witnesses, tops, heaps)
    for part, cut in enumerate(cuts(tiling, nodes)):
        task.save(part, heaps=heaps[cut])


def _merge_heaps(task: Task, name: str) -> Arrays:
    heaps = task.gather(f"{name}-scan", task.index, "heaps")
    return save_shortlist(task, np.hstack(heaps), np.min([heap[:, 0] for heap in heaps], axis=0))

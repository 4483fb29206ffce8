"""Shortlists from exact one-sided bounds: by the pivots alone, or with a node's own witnesses."""

from functools import partial

import numpy as np

from dgraphon.common import Array, aligned, ceil_div, round_up
from dgraphon.execution.runner import Runner, Task
from dgraphon.kernels.neighbors import FIELD, WITNESS_STEP, scan
from dgraphon.kernels.simd import LANES
from dgraphon.planning.tiling import CANDIDATES, PEAKS, PIVOTS, Tiling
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
    runner.release(f"{name}-witnesses", f"{name}-scan")
    return shortlists


def _scan(tiling: Tiling, first: int, strips: Array, *state: Array) -> None:
    """`state` is the nodes, their witnesses, the tops of their heaps, and the heaps."""
    # In a sorted graph the bounds fall from strip to strip, and each would enter the heaps.
    visits = np.argsort(np.arange(len(strips)) * 0.6180339887 % 1)
    lanes = np.arange(2 * LANES, dtype=tiling.dtype)
    nodes, witnesses, tops, heaps = state
    scan(strips, visits, first, tiling.rows, tiling.skip, nodes, witnesses, tops, heaps, lanes)


def _pivot_witnesses(nodes: Array, columns: Array, pivots: Array, rows: Array, void: int) -> Array:
    """The pivots, found in `rows` of the strips, as witnesses; a node's own column is the void.

    Those on which the node differs most from other nodes come first, to end a strip soonest.
    """
    values, others = columns[nodes], columns[:: 1 + len(columns) // 256]
    spread = np.abs(values - others.mean(axis=0)) + others.std(axis=0)
    witnesses = np.where(nodes[:, None] == pivots, void << 24, rows << 24 | values)
    return np.take_along_axis(witnesses, np.argsort(-spread, axis=1), axis=1)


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
        witnesses = _pivot_witnesses(nodes, columns, pivots, np.arange(PIVOTS), PIVOTS)
        _scan(tiling, 0, strips, nodes, witnesses, block[:, 0].copy(), block)
    return save_shortlist(task, heaps)


def _choose_witnesses(task: Task, name: str) -> None:
    """Per open node of this part: the pivots, its peaks, and as many witnesses as fit."""
    tiling, everyone = task.tiling, task.shared(name)["nodes"]
    nodes, void = everyone[cuts(tiling, everyone)[task.index]], tiling.height - 1
    room = tiling.witness_room // len(everyone) - PIVOTS - PEAKS
    counts = PIVOTS, PEAKS, round_up(min(tiling.offers * tiling.parts, room), WITNESS_STEP)
    kinds = [np.full((len(nodes), count), void << 24) for count in counts]
    if len(nodes):
        pivots, at = task.shared("rows")["pivots"], nodes - tiling.part_rows(task.index).start
        kinds[0] = _pivot_witnesses(nodes, pivot_columns(task), pivots, pivots, void)
        read = partial(offered_witnesses, task, part=task.index)
        offers = np.stack([o[:, at] for o in task.scratch.folder.each(read, range(tiling.parts))])
        local, peaks = np.split(offers, [tiling.offers], axis=1)
        for kind, found in ((kinds[1], peaks), (kinds[2], local)):
            ranked = np.sort(found.reshape(-1, len(nodes)).T, axis=1)[:, ::-1]
            kind[:, : ranked.shape[1]] = ranked[:, : kind.shape[1]]
    # The kinds take turns, as any may be the one that ends a strip early.
    turns = np.argsort(np.concatenate([np.arange(count) for count in counts]), kind="stable")
    task.save("witnesses", witnesses=np.hstack(kinds)[:, turns])


def _scan_columns(task: Task, name: str, size: int) -> None:
    """Bound each open node's pairs with this part's columns."""
    tiling, state = task.tiling, task.shared(name)
    nodes, tops = state["nodes"], state["best"]
    # A list as long as the graph must turn nothing away.
    width = tiling.part_size + 1 if size == tiling.rows else max(2, ceil_div(size, tiling.parts))
    heaps = np.repeat(tops[:, None], width, axis=1)
    witnesses = np.concatenate(task.gather(f"{name}-witnesses", "witnesses", "witnesses"))
    few = witnesses.size < tiling.rows
    for first, strips in Columns(task, witnesses >> 24 & FIELD if few else None):
        _scan(tiling, first, strips, nodes, witnesses, tops, heaps)
    for part, cut in enumerate(cuts(tiling, nodes)):
        task.save(part, heaps=heaps[cut])


def _merge_heaps(task: Task, name: str) -> Arrays:
    heaps = task.gather(f"{name}-scan", task.index, "heaps")
    return save_shortlist(task, np.hstack(heaps), np.min([heap[:, 0] for heap in heaps], axis=0))

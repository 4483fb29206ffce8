"""Shortlists from exact one-sided bounds: by the pivots alone, or with a node's own markers."""

from functools import partial

import numpy as np

from dgraphon.common import Array, aligned, ceil_div, round_up
from dgraphon.execution.runner import Runner, Task
from dgraphon.kernels.neighbors import MARKER_STEP, Heaps, scan
from dgraphon.kernels.simd import LANES
from dgraphon.kernels.strips import Strips
from dgraphon.planning.tiling import CANDIDATES, PEAKS, PIVOTS
from dgraphon.stages.gram import Columns, seated_pivots, seating
from dgraphon.stages.neighbors.evaluation import (
    FIRST_ROUND,
    Keys,
    Markers,
    OpenNodes,
    Search,
    Shortlisted,
    cuts,
    offered_markers,
    save_shortlist,
)
from dgraphon.stages.records import collect, gather, joined, save, save_bundle, share, shared

# Nodes whose pivot values stay in the L2 cache while all strips go by.
_NODE_BLOCK = 512


def shortlist_by_pivots(runner: Runner) -> list[Shortlisted]:
    return collect(runner, f"{FIRST_ROUND}-shortlist", Shortlisted, _scan_pivots)


def shortlist_by_markers(
    runner: Runner, name: str, search: Search, nodes: Array, size: int
) -> list[Shortlisted]:
    share(runner, name, OpenNodes(nodes, search.best[nodes]))
    runner.run(f"{name}-markers", _choose_markers, name)
    runner.run(f"{name}-scan", _scan_columns, name, size)
    shortlists = collect(runner, f"{name}-shortlist", Shortlisted, _merge_heaps, name)
    runner.release(f"{name}-markers", f"{name}-scan")
    return shortlists


def _scan(strips: Strips, heaps: Heaps) -> None:
    # In a sorted graph the bounds fall from strip to strip, and each would enter the heaps.
    visits = np.argsort(np.arange(len(strips.counts)) * 0.6180339887 % 1)
    scan(strips, visits, heaps, np.arange(2 * LANES, dtype=strips.counts.dtype))


def _pivot_markers(nodes: Array, columns: Array, pivots: Array, rows: Array, void: int) -> Array:
    """The pivots, found in `rows` of the strips, as markers; a node's own column is the void.

    Those on which the node differs most from other nodes come first, to end a strip soonest.
    """
    values, others = columns[nodes], columns[:: 1 + len(columns) // 256]
    spread = np.abs(values - others.mean(axis=0)) + others.std(axis=0)
    markers = np.where(nodes[:, None] == pivots, void << 24, rows << 24 | values)
    return np.take_along_axis(markers, np.argsort(-spread, axis=1), axis=1)


def _scan_pivots(task: Task) -> Shortlisted:
    tiling, here = task.tiling, task.tiling.part_rows(task.index)
    pivots, columns = seated_pivots(task)
    table = np.full((round_up(tiling.rows, LANES), PIVOTS + 1), tiling.skip, tiling.dtype)
    table[: tiling.rows, :PIVOTS] = columns
    table[pivots, np.arange(PIVOTS)] = tiling.skip
    counts = aligned((len(table) // LANES, PIVOTS + 1, LANES), tiling.dtype)
    counts[:] = table.reshape(-1, LANES, PIVOTS + 1).transpose(0, 2, 1)
    strips = Strips(counts, 0, tiling.rows, tiling.skip, seating(task).positions)
    heaps = np.full((here.stop - here.start, CANDIDATES + 1), tiling.skip << 32)
    for start in range(0, len(heaps), _NODE_BLOCK):
        block = heaps[start : start + _NODE_BLOCK]
        nodes = here.start + start + np.arange(len(block))
        markers = _pivot_markers(nodes, columns, pivots, np.arange(PIVOTS), PIVOTS)
        _scan(strips, Heaps(nodes, markers, block, block[:, 0].copy()))
    return save_shortlist(task, heaps)


def _choose_markers(task: Task, name: str) -> None:
    """Per open node of this part: the pivots, its peaks, and as many markers as fit."""
    tiling, everyone = task.tiling, shared(task, name, OpenNodes).nodes
    nodes, void = everyone[cuts(tiling, everyone)[task.index]], tiling.height - 1
    room = tiling.marker_room // len(everyone) - PIVOTS - PEAKS
    counts = PIVOTS, PEAKS, round_up(min(tiling.offers * tiling.parts, room), MARKER_STEP)
    kinds = [np.full((len(nodes), count), void << 24) for count in counts]
    if len(nodes):
        (pivots, columns), at = seated_pivots(task), nodes - tiling.part_rows(task.index).start
        kinds[0] = _pivot_markers(nodes, columns, pivots, pivots, void)
        read = partial(offered_markers, task, part=task.index)
        offers = np.stack([o[at] for o in task.scratch.folder.each(read, range(tiling.parts))], 1)
        local, peaks = np.split(offers, [tiling.offers], axis=2)
        for kind, found in ((kinds[1], peaks), (kinds[2], local)):
            ranked = np.sort(found.reshape(len(nodes), -1), axis=1)[:, ::-1]
            kind[:, : ranked.shape[1]] = ranked[:, : kind.shape[1]]
    # The kinds take turns, as any may be the one that ends a strip early.
    turns = np.argsort(np.concatenate([np.arange(count) for count in counts]), kind="stable")
    save(task, "markers", Markers(np.hstack(kinds)[:, turns]))


def _scan_columns(task: Task, name: str, size: int) -> None:
    """Bound each open node's pairs with this part's columns."""
    tiling, (nodes, tops) = task.tiling, shared(task, name, OpenNodes)
    # A list as long as the graph must turn nothing away.
    width = tiling.part_size + 1 if size == tiling.rows else max(2, ceil_div(size, tiling.parts))
    heaps = np.repeat(tops[:, None], width, axis=1)
    markers = joined(gather(task, f"{name}-markers", "markers", Markers)).markers
    for strips in Columns(task):
        _scan(strips, Heaps(nodes, markers, heaps, tops))
    save_bundle(task, "keys", (Keys(heaps[cut]) for cut in cuts(tiling, nodes)))


def _merge_heaps(task: Task, name: str) -> Shortlisted:
    heaps = [found.keys for found in gather(task, f"{name}-scan", "keys", Keys, task.index)]
    return save_shortlist(task, np.hstack(heaps), np.min([heap[:, 0] for heap in heaps], axis=0))

"""The exact nearest neighbour m(i) under the proxy f, equation (10), without the n³ scan.

Any column k ≠ i, j bounds f(i,j) from below. Each round shortlists every open node's lowest-bounded
pairs, and evaluates in full those whose bound is below the node's best so far. The node is settled
when its *frontier*, a bound on all pairs off the shortlist, is not below its best. The first round
bounds by pivot columns that all nodes share, the later ones by both nodes' witnesses. Nodes that
stay open get longer shortlists, fewer nodes at a time, so memory is bounded on any graph.
"""

import itertools
from dataclasses import dataclass

import numpy as np

from dgraphon.common import Array, aligned, ceil_div, round_up
from dgraphon.execution.runner import Runner, Task
from dgraphon.kernels import neighbors as kernels
from dgraphon.kernels.neighbors import INDEX
from dgraphon.planning.tiling import CANDIDATES, LANES, PIVOTS, Tiling
from dgraphon.stages.gram import Columns, pivot_columns
from dgraphon.storage.graph import offsets
from dgraphon.storage.scratch import Arrays

_WITNESSES = "neighbors-witnesses"
# Nodes whose pivot values stay in the L2 cache while all strips go by.
_NODE_BLOCK = 512


@dataclass
class _Search:
    best: Array  # key of the best pair evaluated so far
    common: Array  # G at that pair
    frontier: Array


def find_neighbors(runner: Runner) -> tuple[Array, Array]:
    """Return m(i) as positions, and G[i, m(i)]."""
    tiling = runner.tiling
    search = _Search(np.full(tiling.rows, tiling.skip << 32), *np.zeros((2, tiling.rows), np.int64))
    shortlists = runner.run("neighbors-0-shortlist", _shortlist_by_pivots)
    _settle(runner, search, "neighbors-0", np.arange(tiling.rows), shortlists)
    failures = np.zeros(tiling.rows, np.int64)
    for number in itertools.count(1):
        (nodes,) = np.nonzero(search.frontier < search.best)
        if not len(nodes):
            break
        if number == 1:
            runner.run(_WITNESSES, _merge_witnesses)
            runner.scratch.release("neighbors-0-evaluate-0")
        fewest = int(failures[nodes].min())
        nodes = nodes[failures[nodes] == fewest]
        groups, room = [nodes[cut] for cut in _cuts(tiling, nodes)], tiling.part_size
        growth = max(4**fewest, room // max(map(len, groups)))
        nodes = np.concatenate([group[: max(1, room // growth)] for group in groups])
        name, size = f"neighbors-{number}", min(growth * tiling.survivors, tiling.rows)
        runner.share(name, nodes=nodes, best=search.best[nodes])
        runner.run(f"{name}-scan", _scan, name, size)
        shortlists = runner.run(f"{name}-shortlist", _join, name, size)
        runner.scratch.release(f"{name}-scan")
        _settle(runner, search, name, nodes, shortlists)
        failures[nodes] += 1
    return search.best & INDEX, search.common


def _settle(runner: Runner, search: _Search, name: str, nodes: Array, lists: list[Arrays]) -> None:
    """Evaluate the shortlists in waves, lowest bounds first, as each wave may prune the next."""

    def merged(results: list[Arrays], field: str) -> Array:
        return np.concatenate([result[field] for result in results])

    search.frontier[nodes] = np.maximum(search.frontier[nodes], merged(lists, "frontier"))
    start, waiting = 0, merged(lists, "next") < search.best[nodes]
    while waiting.any():
        share = CANDIDATES if start == 0 else 4 * CANDIDATES
        stop = start + share * runner.tiling.rows // int(waiting.sum())
        wave = _Wave(name, start, stop)
        runner.share(wave.stage, nodes=nodes, best=search.best[nodes])
        runner.run(wave.stage, _evaluate, wave)
        results = runner.run(f"{name}-reduce-{start}", _reduce, wave)
        best, common = merged(results, "best"), merged(results, "common")
        better = best < search.best[nodes]
        search.best[nodes[better]], search.common[nodes[better]] = best[better], common[better]
        start, waiting = stop, merged(results, "next") < search.best[nodes]
        if name != "neighbors-0":
            runner.scratch.release(wave.stage)


def _cuts(tiling: Tiling, nodes: Array) -> list[slice]:
    """Each part's stretch of an ascending list of nodes."""
    edges = np.searchsorted(nodes, tiling.part_starts).tolist()
    return [slice(*pair) for pair in itertools.pairwise(edges)]


def _save_shortlist(task: Task, heaps: Array, unseen: Array | None = None) -> Arrays:
    """Each heap's top is left off the list, and bounds the pairs that the heap turned away."""
    heaps.sort(axis=1)
    task.save("keys", keys=heaps[:, :-1])
    frontier = heaps[:, -1] if unseen is None else np.minimum(heaps[:, -1], unseen)
    return {"frontier": frontier.copy(), "next": heaps[:, 0].copy()}


class _Scanner:
    """Holds what `kernels.scan` needs besides strips and witnesses."""

    def __init__(self, tiling: Tiling, column_slots: Array, column_heaps: Array) -> None:
        self._tiling = tiling
        lanes = np.resize(np.arange(LANES, dtype=tiling.dtype), 3 * LANES)
        self._rest = column_slots, column_heaps, lanes, np.empty(LANES, np.uint32)

    def __call__(self, first: int, strips: Array, first_node: int, *nodes: Array) -> None:
        # In a sorted graph the bounds fall from strip to strip, and each would enter the heaps.
        visits = np.argsort(np.arange(len(strips)) * 0.6180339887 % 1)
        tiling = self._tiling
        kernels.scan(
            strips, visits, first, tiling.rows, tiling.skip, first_node, *nodes, *self._rest
        )


def _shortlist_by_pivots(task: Task) -> Arrays:
    tiling, here = task.tiling, task.tiling.part_rows(task.index)
    pivots, columns = task.shared("rows")["pivots"], pivot_columns(task)
    table = np.full((round_up(tiling.rows, LANES), PIVOTS + 1), tiling.skip, tiling.dtype)
    table[: tiling.rows, :PIVOTS] = columns
    table[pivots, np.arange(PIVOTS)] = tiling.skip
    strips = aligned((len(table) // LANES, PIVOTS + 1, LANES), tiling.dtype)
    strips[:] = table.reshape(-1, LANES, PIVOTS + 1).transpose(0, 2, 1)
    values = table[here, :PIVOTS]
    witnesses = np.where(values == tiling.skip, PIVOTS << 24, np.arange(PIVOTS) << 24 | values)
    heaps = np.full((len(values), CANDIDATES + 1), tiling.skip << 32)
    scanner = _Scanner(tiling, np.full(tiling.height, -1), np.empty((0, 1), np.int64))
    for start in range(0, len(heaps), _NODE_BLOCK):
        block = slice(start, start + _NODE_BLOCK)
        tops, slots = heaps[block, 0].copy(), np.arange(len(heaps))[block]
        scanner(0, strips, here.start + start, witnesses[block], tops, slots, heaps)
    return _save_shortlist(task, heaps)


@dataclass(frozen=True)
class _Wave:
    """Places `start` to `stop` of a round's shortlists."""

    name: str
    start: int
    stop: int

    @property
    def stage(self) -> str:
        return f"{self.name}-evaluate-{self.start}"

    def keys(self, task: Task, part: int) -> Array:
        return task.scratch.load(f"{self.name}-shortlist", part, "keys")["keys"]


def _evaluate(task: Task, wave: _Wave) -> None:
    """Evaluate every pair of the wave on this part's columns."""
    tiling, state = task.tiling, task.shared(wave.stage)
    cuts = _cuts(tiling, state["nodes"])
    counts, partners = np.zeros(len(state["nodes"]), np.int64), []
    for part, cut in enumerate(cuts):
        if cut.stop > cut.start:
            keys = wave.keys(task, part)[:, wave.start : wave.stop]
            live = keys < state["best"][cut, None]
            counts[cut] = live.sum(axis=1)
            partners.append((keys[live] & INDEX).astype(np.uint32))
    pairs = state["nodes"][counts > 0], offsets(counts[counts > 0]), np.concatenate(partners)
    values = np.zeros((2, len(pairs[2])), tiling.dtype)
    # Twice the witnesses needed, since each stretch of columns offers only its best.
    offers = ceil_div(2 * tiling.witnesses, tiling.parts) * (wave.name == "neighbors-0")
    witnesses = np.full((offers, tiling.rows), (tiling.height - 1) << 24)
    for first, strips in Columns(task):
        kernels.evaluate(strips, first, tiling.skip, *pairs, *values, witnesses)
    starts = offsets(counts)
    for part, cut in enumerate(cuts):
        if cut.stop > cut.start:
            task.save(part, values=values[:, starts[cut.start] : starts[cut.stop]])
        if offers:
            task.save(f"witnesses-{part}", witnesses=witnesses[:, cut])


def _reduce(task: Task, wave: _Wave) -> Arrays:
    """Combine the parts' columns into this part's nodes' best pairs."""
    state, shortlist = task.shared(wave.stage), wave.keys(task, task.index)
    best = state["best"][_cuts(task.tiling, state["nodes"])[task.index]]
    if not len(best):
        return dict.fromkeys(("best", "common", "next"), best)
    keys = shortlist[:, wave.start : wave.stop]
    live = keys < best[:, None]
    values = np.zeros((2, int(live.sum())), np.int64)
    for part in range(task.tiling.parts):
        np.maximum(values, task.scratch.load(wave.stage, part, task.index)["values"], out=values)
    found, common = np.repeat(best[:, None], keys.shape[1], axis=1), np.zeros(keys.shape, np.int64)
    found[live], common[live] = values[0] << 32 | keys[live] & INDEX, values[1]
    winners = np.arange(len(best)), found.argmin(axis=1)
    following = shortlist[:, wave.stop].copy() if wave.stop < shortlist.shape[1] else best
    return {"best": found[winners], "common": common[winners], "next": following}


def _merge_witnesses(task: Task) -> None:
    offers = np.concatenate(
        task.gather("neighbors-0-evaluate-0", f"witnesses-{task.index}", "witnesses")
    )
    offers = np.ascontiguousarray(offers.T)
    offers.sort(axis=1)
    task.save("witnesses", witnesses=offers[:, ::-1][:, : task.tiling.witnesses])


def _scan(task: Task, name: str, size: int) -> None:
    """Bound each pair of an open node and any node, one of which is among this part's columns."""
    tiling, state = task.tiling, task.shared(name)
    nodes, best, cuts = state["nodes"], state["best"], _cuts(task.tiling, state["nodes"])
    mine = cuts[task.index]
    forward = np.repeat(best[:, None], max(2, ceil_div(size, tiling.parts)), axis=1)
    backward = np.repeat(best[mine, None], size, axis=1)
    tops, slots = np.zeros((2, tiling.rows), np.int64)
    tops[nodes], slots[nodes] = best, np.arange(len(nodes))
    column_slots = np.full(tiling.height, -1)
    column_slots[nodes[mine]] = np.arange(len(backward))
    witnesses = aligned((tiling.rows, tiling.witnesses), np.int64)
    for part in range(tiling.parts):
        found = task.scratch.load(_WITNESSES, part, "witnesses")
        witnesses[tiling.part_rows(part)] = found["witnesses"]
    scanner = _Scanner(tiling, column_slots, backward)
    for first, strips in Columns(task):
        scanner(first, strips, 0, witnesses, tops, slots, forward)
    task.save("backward", heaps=backward)
    for part, cut in enumerate(cuts):
        if cut.stop > cut.start:
            task.save(part, heaps=forward[cut])


def _join(task: Task, name: str, size: int) -> Arrays:
    tiling, state = task.tiling, task.shared(name)
    best = state["best"][_cuts(tiling, state["nodes"])[task.index]]
    heaps = np.repeat(best[:, None], ceil_div(size, 1 if size == tiling.rows else 4) + 1, axis=1)
    if not len(best):
        return _save_shortlist(task, heaps)
    forward = np.stack(task.gather(f"{name}-scan", task.index, "heaps"))
    backward = task.scratch.load(f"{name}-scan", task.index, "backward")["heaps"]
    part_of = np.repeat(np.arange(tiling.parts), np.diff(tiling.part_starts))
    kernels.join(best, forward, backward, part_of, np.zeros(tiling.rows, np.int64), heaps)
    return _save_shortlist(task, heaps, np.maximum(forward[:, :, 0].min(axis=0), backward[:, 0]))

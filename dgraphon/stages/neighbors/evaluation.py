"""Evaluating shortlisted pairs in full: each part takes its own columns, then maxima are merged."""

import itertools
from dataclasses import dataclass

import numpy as np

from dgraphon.common import Array
from dgraphon.execution.runner import Runner, Task
from dgraphon.kernels.heap import INDEX
from dgraphon.kernels.neighbors import evaluate
from dgraphon.planning.tiling import CANDIDATES, Tiling
from dgraphon.stages.gram import Columns
from dgraphon.storage.graph import offsets
from dgraphon.storage.scratch import Arrays

FIRST_ROUND = "neighbors-0"


def cuts(tiling: Tiling, nodes: Array) -> list[slice]:
    """Each part's stretch of an ascending list of nodes."""
    edges = np.searchsorted(nodes, tiling.part_starts).tolist()
    return [slice(*pair) for pair in itertools.pairwise(edges)]


def save_shortlist(task: Task, keys: Array, frontier: Array | None = None) -> Arrays:
    """Each row's largest key is left off the list, and bounds the pairs that were turned away."""
    keys.sort(axis=1)
    task.save("keys", keys=keys[:, :-1])
    frontier = keys[:, -1].copy() if frontier is None else np.minimum(frontier, keys[:, -1])
    return {"frontier": frontier, "next": keys[:, 0].copy()}


def offered_witnesses(task: Task, source: int, part: int) -> Array:
    """[offers, then peaks; node]: among the columns of part `source`, for the nodes of `part`."""
    return task.scratch.load(f"{FIRST_ROUND}-evaluate-0", source, f"witnesses-{part}")["witnesses"]


class Search:
    """The driver's state, per node: its best pair's key, G at that pair, and its frontier."""

    def __init__(self, runner: Runner) -> None:
        self._runner, rows = runner, runner.tiling.rows
        self.best = np.full(rows, runner.tiling.skip << 32)
        self.common, self._frontier = np.zeros((2, rows), np.int64)

    def open_nodes(self) -> Array:
        return np.flatnonzero(self._frontier < self.best)

    def settle(self, name: str, nodes: Array, shortlists: list[Arrays]) -> None:
        """Evaluate a round's shortlists in waves, lowest bounds first: each may prune the next."""
        runner = self._runner
        self._frontier[nodes] = np.maximum(self._frontier[nodes], _merged(shortlists, "frontier"))
        start, waiting = 0, _merged(shortlists, "next") < self.best[nodes]
        while waiting.any():
            # A pass over G costs about as much as this many pairs for every node.
            share = CANDIDATES if start == 0 else 4 * CANDIDATES
            wave = _Wave(name, start, start + share * runner.tiling.rows // int(waiting.sum()))
            runner.share(wave.stage, nodes=nodes, best=self.best[nodes])
            runner.run(wave.stage, _evaluate, wave)
            results = runner.run(f"{name}-reduce-{start}", _reduce, wave)
            best, common = _merged(results, "best"), _merged(results, "common")
            better = best < self.best[nodes]
            self.best[nodes[better]], self.common[nodes[better]] = best[better], common[better]
            start, waiting = wave.stop, _merged(results, "next") < self.best[nodes]
            if name != FIRST_ROUND:
                runner.release(wave.stage)
        runner.release(f"{name}-shortlist")


def _merged(results: list[Arrays], field: str) -> Array:
    return np.concatenate([result[field] for result in results])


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
    tiling, state = task.tiling, task.shared(wave.stage)
    stretches = list(enumerate(cuts(tiling, state["nodes"])))
    stretches = [(part, cut) for part, cut in stretches if cut.stop > cut.start]
    counts, partners = np.zeros(len(state["nodes"]), np.int64), []
    for part, cut in stretches:
        keys = wave.keys(task, part)[:, wave.start : wave.stop]
        live = keys < state["best"][cut, None]
        counts[cut] = live.sum(axis=1)
        partners.append((keys[live] & INDEX).astype(np.uint32))
    pairs = state["nodes"][counts > 0], offsets(counts[counts > 0]), np.concatenate(partners)
    values = np.zeros((2, len(pairs[2])), tiling.dtype)
    offers = tiling.offers + tiling.peaks if wave.name == FIRST_ROUND else 0
    witnesses = np.full((offers, tiling.rows), (tiling.height - 1) << 24)
    local, peaks = np.split(witnesses, [tiling.offers])
    for first, strips in Columns(task, None if offers else np.append(pairs[0], pairs[2])):
        evaluate(strips, first, tiling.skip, *pairs, values[0], values[1], local, peaks)
    starts = offsets(counts)
    for part, cut in stretches:
        task.save(part, values=values[:, starts[cut.start] : starts[cut.stop]])
        if offers:
            task.save(f"witnesses-{part}", witnesses=witnesses[:, cut])


def _reduce(task: Task, wave: _Wave) -> Arrays:
    """Combine the parts' columns into this part's nodes' best pairs."""
    state = task.shared(wave.stage)
    best = state["best"][cuts(task.tiling, state["nodes"])[task.index]]
    if not len(best):
        return dict.fromkeys(("best", "common", "next"), best)
    shortlist = wave.keys(task, task.index)
    keys = shortlist[:, wave.start : wave.stop]
    live = keys < best[:, None]
    values = np.zeros((2, int(live.sum())), np.int64)
    pieces = ((part, task.index) for part in range(task.tiling.parts))
    for piece in task.scratch.load_each(wave.stage, pieces):
        np.maximum(values, piece["values"], out=values)
    found, common = np.repeat(best[:, None], keys.shape[1], axis=1), np.zeros(keys.shape, np.int64)
    found[live], common[live] = values[0] << 32 | keys[live] & INDEX, values[1]
    winners = np.arange(len(best)), found.argmin(axis=1)
    following = shortlist[:, wave.stop].copy() if wave.stop < shortlist.shape[1] else best
    return {"best": found[winners], "common": common[winners], "next": following}

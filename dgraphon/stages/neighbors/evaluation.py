"""Evaluating shortlisted pairs in full: each part takes its own columns, then maxima are merged."""

import itertools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dgraphon.common import Array
from dgraphon.execution.runner import Runner, Task
from dgraphon.kernels.heap import INDEX
from dgraphon.kernels.neighbors import Pairs, evaluate
from dgraphon.planning.tiling import CANDIDATES, Tiling
from dgraphon.stages.gram import Columns, seating
from dgraphon.stages.records import (
    collect,
    joined,
    load,
    load_each,
    save,
    save_bundle,
    share,
    shared,
)
from dgraphon.storage.graph import offsets

FIRST_ROUND = "neighbors-0"


class OpenNodes(NamedTuple):
    nodes: Array  # ascending
    best: Array  # [node], the key of its best pair so far


class Keys(NamedTuple):
    keys: Array  # [node, place]


class Markers(NamedTuple):
    markers: Array


class Shortlisted(NamedTuple):
    """What the driver learns of each open node's shortlist."""

    frontier: Array  # a bound on the pairs that are not on it
    lowest: Array  # its lowest key


class _Values(NamedTuple):
    """Per pair, over one part's columns."""

    proxies: Array
    commons: Array


class _Winners(NamedTuple):
    best: Array  # [node], a key
    commons: Array  # [node], G at that pair
    waiting: Array  # [node], the pairs further down its shortlist that could still beat that


def cuts(tiling: Tiling, nodes: Array) -> list[slice]:
    """Each part's stretch of an ascending list of nodes."""
    edges = np.searchsorted(nodes, tiling.part_starts).tolist()
    return [slice(*pair) for pair in itertools.pairwise(edges)]


def save_shortlist(task: Task, keys: Array, frontier: Array | None = None) -> Shortlisted:
    """Each row's largest key is left off the list, and bounds the pairs that were turned away."""
    keys.sort(axis=1)
    save(task, "keys", Keys(keys[:, :-1]))
    frontier = keys[:, -1].copy() if frontier is None else np.minimum(frontier, keys[:, -1])
    return Shortlisted(frontier, keys[:, 0].copy())


def offered_markers(task: Task, source: int, part: int) -> Array:
    """[node; offers, then peaks]: among the columns of part `source`, for the nodes of `part`."""
    return load(task, f"{FIRST_ROUND}-evaluate-0", source, "markers", Markers, part).markers


class Search:
    """The driver's state, per seat: its best pair's key, G at that pair, and its frontier."""

    def __init__(self, runner: Runner) -> None:
        self._runner, rows = runner, runner.tiling.rows
        self.best = np.full(rows, runner.tiling.skip << 32)
        self.common, self._frontier = np.zeros((2, rows), np.int64)

    def open_nodes(self) -> Array:
        return np.flatnonzero(self._frontier < self.best)

    def settle(self, name: str, nodes: Array, shortlists: list[Shortlisted]) -> None:
        """Evaluate a round's shortlists in waves, lowest bounds first: each may prune the next."""
        runner, (frontier, lowest) = self._runner, joined(shortlists)
        self._frontier[nodes] = np.maximum(self._frontier[nodes], frontier)
        # Until the first wave has counted them, a list is taken to be as long as any can be.
        start, waiting = 0, (lowest < self.best[nodes]) * runner.tiling.rows
        while waiting.any():
            # A pass over G costs about as much as this many pairs for every node.
            pairs = CANDIDATES if start == 0 else 4 * CANDIDATES
            wave = _Wave(name, start, start + _places(waiting, pairs * runner.tiling.rows))
            share(runner, wave.stage, OpenNodes(nodes, self.best[nodes]))
            runner.run(wave.stage, _evaluate, wave)
            winners = collect(runner, f"{name}-reduce-{start}", _Winners, _reduce, wave)
            best, common, waiting = joined(winners)
            better = best < self.best[nodes]
            self.best[nodes[better]], self.common[nodes[better]] = best[better], common[better]
            start = wave.stop
            if name != FIRST_ROUND:
                runner.release(wave.stage)
        runner.release(f"{name}-shortlist")


def _places(waiting: Array, pairs: int) -> int:
    """How far down lists of these lengths one can go with so many pairs."""
    longer = np.bincount(waiting)[:0:-1].cumsum()[::-1]
    return int(longer.cumsum().searchsorted(pairs, "right"))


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
        return load(task, f"{self.name}-shortlist", part, "keys", Keys).keys


def _evaluate(task: Task, wave: _Wave) -> None:
    tiling, state = task.tiling, shared(task, wave.stage, OpenNodes)
    stretches, seats = cuts(tiling, state.nodes), seating(task).seats
    counts, partners = np.zeros(len(state.nodes), np.int64), []
    for part, cut in enumerate(stretches):
        if cut.start == cut.stop:
            continue
        keys = wave.keys(task, part)[:, wave.start : wave.stop]
        live = keys < state.best[cut, None]
        counts[cut] = live.sum(axis=1)
        partners.append(seats[keys[live] & INDEX])
    others = np.concatenate(partners)
    values = np.zeros((2, len(others)), tiling.dtype)
    pairs = Pairs(state.nodes[counts > 0], offsets(counts[counts > 0]), others, *values)
    slots = tiling.slots + tiling.peaks if wave.name == FIRST_ROUND else 0
    markers = np.full((slots, tiling.rows), (tiling.height - 1) << 24)
    local, peaks = np.split(markers, [tiling.slots])
    for strips in Columns(task):
        evaluate(strips, pairs, local, peaks)
    starts = offsets(counts)
    found = (_Values(*values[:, starts[cut.start] : starts[cut.stop]]) for cut in stretches)
    save_bundle(task, "values", found)
    if slots:
        offers = (_offer(local[:, cut], peaks[:, cut], tiling.offers) for cut in stretches)
        save_bundle(task, "markers", offers)


def _offer(local: Array, peaks: Array, count: int) -> Markers:
    """The best of the slots' markers. They prune as much as half as many again, unchosen."""
    best = np.sort(np.ascontiguousarray(local.T), axis=1)[:, -count:]
    return Markers(np.hstack([best, peaks.T]))


def _reduce(task: Task, wave: _Wave) -> _Winners:
    """Combine the parts' columns into this part's nodes' best pairs."""
    state = shared(task, wave.stage, OpenNodes)
    best = state.best[cuts(task.tiling, state.nodes)[task.index]]
    if not len(best):
        return _Winners(best, best, best)
    shortlist = wave.keys(task, task.index)
    keys = shortlist[:, wave.start : wave.stop]
    live = keys < best[:, None]
    proxies, commons = np.zeros((2, int(live.sum())), np.int64)
    pieces = ((part, "values") for part in range(task.tiling.parts))
    for values in load_each(task, wave.stage, pieces, _Values, task.index):
        np.maximum(proxies, values.proxies, out=proxies)
        np.maximum(commons, values.commons, out=commons)
    found, common = np.repeat(best[:, None], keys.shape[1], axis=1), np.zeros(keys.shape, np.int64)
    found[live], common[live] = proxies << 32 | keys[live] & INDEX, commons
    winners = np.arange(len(best)), found.argmin(axis=1)
    waiting = np.sum(shortlist[:, wave.stop :] < found[winners][:, None], axis=1)
    return _Winners(found[winners], common[winners], waiting)

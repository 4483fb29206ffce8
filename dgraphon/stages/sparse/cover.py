"""The greedy covers of a sparse graph.

One pass over the rows of G finds the first ball at every threshold, and keeps the near lists that
are short. Each threshold is then covered by sequential greedy, in one task. A node's exceptions are
visited twice: to count it in the gains, and to take it out again.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from dgraphon.common import Array, ceil_div
from dgraphon.execution.runner import Runner, Task
from dgraphon.kernels import sparse_cover as kernels
from dgraphon.kernels.heap import INDEX
from dgraphon.kernels.paths import Lists, Paths, new_row
from dgraphon.kernels.sparse_cover import BLOCK, MAX_LEVELS, Greedy, Levels, Source, Survey
from dgraphon.planning.tiling import NEAR_PER_EDGE, NEAR_PER_NODE
from dgraphon.stages.blocked import BlockedLists
from dgraphon.stages.products import fitting
from dgraphon.stages.records import collect, keyed, save, share, shared
from dgraphon.stages.sparse.lists import node_ids
from dgraphon.stages.sparse.source import PathSource
from dgraphon.storage.graph import offsets


class _Surveyed(NamedTuple):
    first_keys: Array  # [level]
    sizes: Array  # [node], of its near list
    served: Array  # [node], the levels at which that is complete


class _Covers(NamedTuple):
    sizes: Array
    centers: Array


def find_covers(runner: Runner, norms: Array, weights: Array, thresholds: Array) -> list[Array]:
    """The centres for each ascending threshold, all by id. Id i stands for weights[i] nodes."""
    ids, groups = (
        node_ids(runner),
        np.array_split(thresholds, ceil_div(len(thresholds), MAX_LEVELS)),
    )
    levels = (_levels(ids, norms[ids], weights[ids], group) for group in groups)
    return [cover for some in levels for cover in _cover(runner, some)]


def _levels(ids: Array, norms: Array, weights: Array, thresholds: Array) -> Levels:
    distances = np.arange(min(thresholds[-1], 2 * norms.max()) + 2)
    below = np.searchsorted(thresholds, distances).astype(np.uint8)
    up_to = np.bincount(norms, weights).cumsum().astype(np.int64)
    norms, weights = norms.astype(np.uint32), weights.astype(np.uint32)
    return Levels(ids, norms, weights, thresholds, below, up_to, int(norms.min()))


def _cover(runner: Runner, levels: Levels) -> list[Array]:
    inputs = levels.norms, levels.weights, levels.thresholds
    survey, greedy = keyed("cover-0-survey", *inputs), keyed("cover-1-greedy", *inputs)
    share(runner, survey, levels)
    first_keys, *lists = zip(*collect(runner, survey, _Surveyed, _survey), strict=True)
    share(runner, greedy, _Surveyed(np.max(first_keys, axis=0), *map(np.concatenate, lists)))
    count = len(levels.thresholds)
    tasks = min(count, runner.tiling.parts)
    found = collect(runner, greedy, _Covers, _pick, survey, tasks, tasks=tasks)
    runner.release(survey)
    covers = [np.split(part.centers.astype(np.int64), part.sizes.cumsum()) for part in found]
    return [covers[level % tasks][level // tasks] for level in range(count)]


def _survey(task: Task) -> _Surveyed:
    source, levels = PathSource(task), shared(task, task.stage, Levels)
    nodes, row, count = source.own_nodes, new_row(source.size), len(levels.thresholds)
    sizes = NEAR_PER_EDGE * source.degrees[nodes] + NEAR_PER_NODE
    near, written = np.empty(int(sizes.sum()) + 1, np.uint32), 0
    first_keys, steps = np.zeros(count, np.int64), np.zeros((3, count + 1), np.int64)
    served = np.empty(len(nodes), np.uint8)
    for batch, paths in source.each(nodes):
        out = Survey(first_keys, near[written:], sizes[batch], served[batch], steps)
        written += kernels.survey_rows(paths, nodes[batch], levels, row, out)
    save(task, task.index, Lists(offsets(sizes), near[:written]))
    return _Surveyed(first_keys, sizes, served)


def _pick(task: Task, survey: str, tasks: int) -> _Covers:
    levels, surveyed = shared(task, survey, Levels), shared(task, task.stage, _Surveyed)
    balls = _Balls(task, survey, levels, surveyed)
    covers = [
        _greedy(balls, level, int(INDEX - (surveyed.first_keys[level] & INDEX)))
        for level in range(task.index, len(levels.thresholds), tasks)
    ]
    return _Covers(np.array([len(cover) for cover in covers]), np.concatenate(covers))


class _Balls:
    """Holds the exceptions of some nodes: their near lists, or else their paths."""

    def __init__(self, task: Task, survey: str, levels: Levels, surveyed: _Surveyed) -> None:
        self.levels, self.sizes, self.served = levels, surveyed.sizes, surveyed.served
        total = int(self.sizes.sum())
        # The near lists serve most nodes at most thresholds, so they have the first claim.
        self._room = min(total, task.tiling.held_entries * 3 // 4)
        self._is_whole = total == self._room
        self._task, self._paths = task, PathSource(task, task.tiling.held_entries - self._room)
        self._near = BlockedLists(survey, tuple(self._paths.cuts.tolist()), task.tiling.parts)
        self.by_id = self._paths.by_id
        self._row = new_row(self._paths.size)
        self.is_whole = self._is_whole and self._paths.is_whole

    def shares(self, nodes: Array, usable: Array) -> Array:
        """The most of the room that each node takes. Its near list serves if it is `usable`."""
        if self.is_whole:
            return np.zeros(len(nodes))
        listed = 0 if self._is_whole else 2 * self.sizes[nodes] / max(self._room, 1)
        return np.where(usable[nodes], listed, self._paths.shares(nodes))

    def hold(self, nodes: Array, usable: Array, level: int) -> Source:
        return self._source(self._paths.hold(nodes[~usable[nodes]]), nodes, usable, level)

    def each(self, nodes: Array, usable: Array, level: int) -> Iterator[tuple[Array, Source]]:
        """The nodes in batches, in the order that reads the fewest blocks."""
        nodes = np.sort(nodes)
        listed, others = nodes[usable[nodes]], nodes[~usable[nodes]]
        for batch in fitting(self.shares(listed, usable)):
            yield listed[batch], self.hold(listed[batch], usable, level)
        for batch, paths in self._paths.each(others):
            yield others[batch], self._source(paths, others[batch], usable, level)

    def _source(self, paths: Paths, nodes: Array, usable: Array, level: int) -> Source:
        if self._is_whole:
            near, listed = self._all_near, usable
        else:
            listed = np.zeros_like(usable)
            listed[nodes] = usable[nodes]
            near = self._near.hold(self._task, self.sizes, listed)
        threshold = int(self.levels.thresholds[level])
        return Source(paths, near, listed, self.levels.norms, threshold, level, self._row)

    @cached_property
    def _all_near(self) -> Lists:
        return self._near.hold(self._task, self.sizes)


def _greedy(balls: _Balls, level: int, first_id: int) -> Array:
    """The centres at one level, given the first."""
    ids, norms, weights, thresholds, *_, least_norm = balls.levels
    threshold, size, first = int(thresholds[level]), len(norms), int(balls.by_id[first_id])
    picks = [np.array([first_id], np.uint32)]
    uncovered = weights * (norms > threshold - int(norms[first]))
    if uncovered.any():
        source = balls.hold(np.array([first]), np.zeros(size, bool), level)
        uncovered[source.row.nodes[: kernels.list_exceptions(source, first)]] = 0
        del source
    pending, sign = np.flatnonzero(uncovered).astype(np.uint32), 1
    if not len(pending):
        return picks[0]
    low = pending[norms[pending] <= threshold - least_norm]
    # A near list has every exception of a high node, but of any other only those that are high.
    usable = (balls.served > level) & ((norms > threshold - least_norm) | (len(low) == 0))
    by_norm = np.bincount(norms[low], weights[low]).astype(np.int64)
    gains, slack = np.zeros((2, size), np.uint32)
    state = Greedy(
        ids,
        balls.by_id,
        weights,
        uncovered,
        gains,
        slack,
        low[np.argsort(norms[low], kind="stable")],
        by_norm,
        np.cumsum(by_norm),
        np.empty(ceil_div(size, BLOCK), np.int64),
        *np.empty((3, size + 1), np.uint32),
    )
    while uncovered.any():
        for nodes, source in balls.each(pending, usable, level):
            kernels.add_gains(source, nodes, weights, sign, gains)
        source = balls.hold(_likely_centers(balls, state, usable, threshold), usable, level)
        # Each block starts with a bound that no gain reaches, in falling order.
        state.heap[:] = ((1 << 30) - np.arange(len(state.heap))) << 32 | INDEX - ids[::BLOCK]
        picked, waiting = kernels.pick_centers(source, state)
        picks.append(state.picks[:picked].copy())
        pending, sign = state.pending[:waiting], -1
        gains += slack
        slack.fill(0)
    return np.concatenate(picks)


def _likely_centers(balls: _Balls, state: Greedy, usable: Array, threshold: int) -> Array:
    """The centres of the best balls, as many as fit; none need be named if everything is held."""
    if balls.is_whole:
        return np.empty(0, np.int64)
    room = threshold + 1 - balls.levels.norms.astype(np.int64)
    gains = state.gains + offsets(state.by_norm).take(room, mode="clip")
    (useful,) = np.nonzero(gains)
    keys = np.sort(gains[useful] << 32 | INDEX - state.ids[useful])[::-1]
    ranked = state.by_id[INDEX - (keys & INDEX)]
    return np.asarray(ranked[next(fitting(balls.shares(ranked, usable)))])

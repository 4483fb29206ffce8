"""The greedy covers of a sparse graph.

One pass over the rows of G finds the first ball at every threshold, and keeps the near lists that
are short. Each threshold is then covered by sequential greedy, in one task. A node's exceptions are
visited twice: to count it in the gains, and to take it out again.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from dgraphon.common import Array, ceil_div
from dgraphon.execution.runner import Runner, Task
from dgraphon.kernels import sparse_cover as kernels
from dgraphon.kernels.heap import INDEX
from dgraphon.kernels.paths import Lists, new_row
from dgraphon.kernels.sparse_cover import BLOCK, MAX_LEVELS, Greedy, Levels, Source, Survey
from dgraphon.planning.tiling import NEAR_PER_EDGE, NEAR_PER_NODE
from dgraphon.stages.products import fitting
from dgraphon.stages.records import collect, keyed, save, share, shared
from dgraphon.stages.sparse.lists import BlockedLists, Items, PathSource
from dgraphon.storage.graph import offsets


class _Surveyed(NamedTuple):
    first_keys: Array  # [level]
    sizes: Array  # [node], of its near list
    served: Array  # [node], the levels at which that is complete


class _Covers(NamedTuple):
    sizes: Array
    centers: Array


def find_covers(runner: Runner, norms: Array, weights: Array, thresholds: Array) -> list[Array]:
    """The centres for each ascending threshold. Node i stands for weights[i] nodes."""
    groups = np.array_split(thresholds, ceil_div(len(thresholds), MAX_LEVELS))
    return [cover for group in groups for cover in _cover(runner, _levels(norms, weights, group))]


def _levels(norms: Array, weights: Array, thresholds: Array) -> Levels:
    distances = np.arange(min(thresholds[-1], 2 * norms.max()) + 2)
    below = np.searchsorted(thresholds, distances).astype(np.uint8)
    up_to = np.bincount(norms, weights).cumsum().astype(np.int64)
    norms, weights = norms.astype(np.uint32), weights.astype(np.uint32)
    return Levels(norms, weights, thresholds, below, up_to, int(norms.min()))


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
    save(task, "items", Items(near[:written]))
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
        self._paths = PathSource(task, task.tiling.held_entries - self._room)
        self._near = BlockedLists(task, survey, self.sizes, self._paths.cuts)
        self._row = new_row(self._paths.size)
        self.is_whole = self._is_whole and self._paths.is_whole

    def shares(self, nodes: Array, usable: Array) -> Array:
        """The most of the room that each node takes. Its near list serves if it is `usable`."""
        if self.is_whole:
            return np.zeros(len(nodes))
        listed = 0 if self._is_whole else 2 * self.sizes[nodes] / max(self._room, 1)
        return np.where(usable[nodes], listed, self._paths.shares(nodes))

    def hold(self, nodes: Array, usable: Array, level: int) -> Source:
        if self._is_whole:
            near, listed = self._all_near, usable
        else:
            listed = np.zeros_like(usable)
            listed[nodes] = usable[nodes]
            near = self._near.hold(listed)
        paths, threshold = self._paths.hold(nodes[~usable[nodes]]), self.levels.thresholds[level]
        return Source(paths, near, listed, self.levels.norms, int(threshold), level, self._row)

    @cached_property
    def _all_near(self) -> Lists:
        return self._near.hold()


def _greedy(balls: _Balls, level: int, first: int) -> Array:
    """The centres at one level, given the first."""
    norms, weights, thresholds, *_, least_norm = balls.levels
    threshold, size, picks = int(thresholds[level]), len(norms), [np.array([first], np.uint32)]
    uncovered = weights * (norms > threshold - int(norms[first]))
    if uncovered.any():
        source = balls.hold(picks[0], np.zeros(size, bool), level)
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
        for batch in fitting(balls.shares(pending, usable)):
            source = balls.hold(pending[batch], usable, level)
            kernels.add_gains(source, pending[batch], weights, sign, gains)
        source = balls.hold(_likely_centers(balls, state, usable, threshold), usable, level)
        state.heap[:] = (1 << 62) + INDEX - np.arange(0, size, BLOCK)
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
    ranked = INDEX - (np.sort(gains[useful] << 32 | INDEX - useful)[::-1] & INDEX)
    return np.asarray(ranked[next(fitting(balls.shares(ranked, usable)))])

"""The analysed rows of A and their transpose, in blocks; and holding as much of them as fits."""

import itertools
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from dgraphon.common import Array
from dgraphon.execution.runner import Runner, Task
from dgraphon.kernels.paths import (
    Lists,
    Paths,
    copy_lists,
    count_items,
    sum_over_lists,
    transpose,
)
from dgraphon.stages.products import fitting
from dgraphon.stages.records import collect, joined, load, save, share, shared
from dgraphon.stages.selection import Selection
from dgraphon.storage.graph import offsets

_ROWS, _COLUMNS, _PATHS = "gram-rows", "gram-columns", "gram-paths"
TWINS = "twins"
# A node costs about as much as this many paths, besides its own.
_NODE_PATHS = 100


class Items(NamedTuple):
    """One block of lists, end to end."""

    items: Array


class Sizes(NamedTuple):
    sizes: Array


class _Layout(NamedTuple):
    nodes: Array  # in the graph
    degrees: Array
    row_cuts: Array  # [part + 1], where each block starts
    column_cuts: Array


def list_paths(runner: Runner, selection: Selection) -> None:
    """Leave in scratch what `PathSource` reads."""
    kept, graph, parts = selection.twins.kept, runner.graph, runner.tiling.parts
    nodes, degrees = (x[kept].astype(np.uint32) for x in (selection.rows, selection.degrees))
    # No column is taller than the degree of its node.
    tallest = np.resize(np.minimum(graph.degrees, len(kept)), selection.columns.stop)
    tallest[: selection.columns.start] = 0
    share(runner, _ROWS, _Layout(nodes, degrees, cut(degrees, parts), cut(tallest, parts)))
    share(runner, TWINS, selection.twins)
    runner.run(_ROWS, _list_rows)
    share(runner, _COLUMNS, joined(collect(runner, _COLUMNS, Sizes, _list_columns)))
    share(runner, _PATHS, joined(collect(runner, _PATHS, Sizes, _count_paths)))


def cut(costs: Array, parts: int) -> Array:
    """Where each of so many runs of about equal cost starts, and where the last one ends."""
    before = offsets(costs + 1)
    return np.asarray(np.searchsorted(before, before[-1] * np.arange(parts + 1) // parts))


def _list_rows(task: Task) -> None:
    layout = shared(task, _ROWS, _Layout)
    nodes = layout.nodes[slice(*layout.row_cuts[task.index : task.index + 2])].astype(np.int64)
    save(task, "items", Items(task.graph.lists(nodes)[1]))


def _list_columns(task: Task) -> Sizes:
    layout = shared(task, _ROWS, _Layout)
    rows = BlockedLists(task, _ROWS, layout.degrees, layout.row_cuts)
    low, high = layout.column_cuts[task.index : task.index + 2]
    heights = np.zeros(high - low, np.uint32)
    for _, block in rows.blocks():
        count_items(block.items, low, heights)
    starts = offsets(heights)
    columns = Lists(starts[:-1].copy(), np.empty(starts[-1], np.uint32))
    for here, block in rows.blocks():
        transpose(block, here.start, low, columns)
    save(task, "items", Items(columns.items))
    return Sizes(heights)


def _count_paths(task: Task) -> Sizes:
    layout, heights = shared(task, _ROWS, _Layout), shared(task, _COLUMNS, Sizes).sizes
    degrees = layout.degrees[slice(*layout.row_cuts[task.index : task.index + 2])]
    rows = Lists(offsets(degrees), load(task, _ROWS, task.index, "items", Items).items)
    paths = np.empty(len(degrees), np.int64)
    sum_over_lists(rows, heights, paths)
    return Sizes(paths)


class BlockedLists:
    """Lists of the given sizes, of which each task of a stage saved one run."""

    def __init__(self, task: Task, stage: str, sizes: Array, cuts: Array) -> None:
        self._task, self._stage, self.sizes = task, stage, sizes
        self._runs = [slice(*pair) for pair in itertools.pairwise(cuts.tolist())]

    def blocks(self, wanted: Array | None = None) -> Iterator[tuple[slice, Lists]]:
        """All blocks in turn, or those that have some wanted list."""
        for k, run in enumerate(self._runs):
            if wanted is None or self.sizes[run][wanted[run]].any():
                block = load(self._task, self._stage, k, "items", Items)
                yield run, Lists(offsets(self.sizes[run]), block.items)

    def hold(self, wanted: Array | None = None) -> Lists:
        """All the lists, with those that are not wanted left empty."""
        starts = offsets(self.sizes if wanted is None else self.sizes * wanted)
        items = np.empty(starts[-1], np.uint32)
        for run, block in self.blocks(wanted):
            out = items[starts[run.start] : starts[run.stop]]
            if wanted is None:
                out[:] = block.items
            else:
                copy_lists(block, wanted[run], out)
        return Lists(starts, items)


class PathSource:
    """Gives a task the lists that some nodes' rows of G need, within `room` entries.

    If all the lists fit they are read once. Otherwise each batch of nodes reads the blocks anew,
    and keeps its own rows of A and the columns that those name.
    """

    def __init__(self, task: Task, room: int | None = None) -> None:
        layout, heights = shared(task, _ROWS, _Layout), shared(task, _COLUMNS, Sizes).sizes
        self._task, self._room = task, task.tiling.held_entries if room is None else room
        self._rows = BlockedLists(task, _ROWS, layout.degrees, layout.row_cuts)
        self._columns = BlockedLists(task, _COLUMNS, heights, layout.column_cuts)
        self.degrees, self.paths = layout.degrees, shared(task, _PATHS, Sizes).sizes
        self.size, self.n_columns = len(self.paths), len(heights)
        self.entries = 2 * int(self.degrees.sum())
        self.is_whole = self.entries <= self._room

    @cached_property
    def cuts(self) -> Array:
        """Parts whose rows of G take about equally long."""
        return cut(self.paths + _NODE_PATHS, self._task.tiling.parts)

    @property
    def own_nodes(self) -> Array:
        return np.arange(*self.cuts[self._task.index : self._task.index + 2])

    def shares(self, nodes: Array) -> Array:
        """The most of the room that each node's lists can take."""
        if self.is_whole:
            return np.zeros(len(nodes))
        # One batch is still in memory while the next is read.
        return np.asarray(2 * (self.degrees[nodes] + self.paths[nodes]) / max(self._room, 1))

    def hold(self, nodes: Array) -> Paths:
        if self.is_whole:
            return self._everything
        held, named = np.zeros(self.size, bool), np.zeros(self.n_columns, bool)
        held[nodes] = True
        rows = self._rows.hold(held)
        named[rows.items] = True
        return Paths(rows, self._columns.hold(named), held)

    def each(self, nodes: Array) -> Iterator[tuple[slice, Paths]]:
        """Stretches of the nodes, each with its lists."""
        return ((batch, self.hold(nodes[batch])) for batch in fitting(self.shares(nodes)))

    @cached_property
    def _everything(self) -> Paths:
        return Paths(self._rows.hold(), self._columns.hold(), np.ones(self.size, bool))

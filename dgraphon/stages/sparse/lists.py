"""The analysed rows of A and their transpose, numbered in a local order, in scratch."""

from typing import NamedTuple

import numpy as np

from dgraphon.common import Array, ceil_div, round_up
from dgraphon.execution.runner import Runner, Task
from dgraphon.kernels.paths import Lists, count_items, sum_over_lists, transpose
from dgraphon.stages.blocked import BlockedLists
from dgraphon.stages.locality import inverse, local_order
from dgraphon.stages.records import collect, joined, save, share, shared
from dgraphon.stages.selection import Selection
from dgraphon.storage.graph import offsets

_STORED, _ORDER, _ROWS, _COLUMNS = "gram-rows", "gram-order", "gram-paths", "gram-columns"
TWINS = "twins"
_BLOCK_ITEMS = 1 << 20


class _Stored(NamedTuple):
    """By id."""

    nodes: Array  # in the graph
    degrees: Array


class _Tallest(NamedTuple):
    heights: Array  # [column of the graph], at most


class _Order(NamedTuple):
    ids: Array  # [node]
    heights: Array  # [column]
    columns: Array  # [column of the graph], its new number


class _Paths(NamedTuple):
    paths: Array


class Listing(NamedTuple):
    ids: Array  # [node]
    degrees: Array  # [node]
    paths: Array  # [node], of two edges
    heights: Array  # [column]
    row_bounds: Array  # of the blocks
    column_bounds: Array

    @classmethod
    def of(cls, task: Task) -> "Listing":
        return shared(task, _COLUMNS, cls)

    def rows(self, parts: int) -> BlockedLists:
        return BlockedLists(_ROWS, tuple(self.row_bounds.tolist()), parts)

    def columns(self, parts: int) -> BlockedLists:
        return BlockedLists(_COLUMNS, tuple(self.column_bounds.tolist()), parts)


def list_paths(runner: Runner, selection: Selection) -> None:
    """Leave in scratch what `PathSource` reads."""
    kept, graph, parts = selection.twins.kept, runner.graph, runner.tiling.parts
    nodes, degrees = (x[kept].astype(np.uint32) for x in (selection.rows, selection.degrees))
    stored = BlockedLists(_STORED, _block_bounds(degrees, parts), parts)
    share(runner, _STORED, _Stored(nodes, degrees))
    share(runner, TWINS, selection.twins)
    # No column is taller than the degree of its node.
    share(runner, _ORDER, _Tallest(np.resize(graph.degrees.astype(np.uint32), graph.n_columns)))
    runner.run(_STORED, _list_rows, stored)
    (order,) = collect(runner, _ORDER, _Order, _find_order, stored, tasks=1)
    share(runner, _ROWS, order)
    degrees = degrees[order.ids]
    rows = BlockedLists(_ROWS, _block_bounds(degrees, parts), parts)
    (paths,) = joined(collect(runner, _ROWS, _Paths, _renumber, stored, rows))
    runner.release(_STORED)
    bounds = np.array(rows.bounds), np.array(_block_bounds(order.heights, parts))
    share(runner, _COLUMNS, Listing(order.ids, degrees, paths, order.heights, *bounds))
    runner.run(_COLUMNS, _list_columns)


def node_ids(runner: Runner) -> Array:
    """Each node's id, once the paths are listed."""
    return Listing.of(Task(runner.graph, runner.scratch, runner.tiling, _COLUMNS, 0)).ids


def cut(costs: Array, parts: int) -> Array:
    """Where each of so many runs of about equal cost starts, and where the last one ends."""
    before = offsets(costs + 1)
    return np.asarray(np.searchsorted(before, before[-1] * np.arange(parts + 1) // parts))


def _block_bounds(sizes: Array, parts: int) -> tuple[int, ...]:
    blocks = ceil_div(int(sizes.sum()) + len(sizes), _BLOCK_ITEMS)
    return tuple(cut(sizes, round_up(max(blocks, 1), parts)).tolist())


def _list_rows(task: Task, stored: BlockedLists) -> None:
    nodes = shared(task, _STORED, _Stored).nodes[stored.own_lists(task)].astype(np.int64)
    for k, block in stored.split(task, Lists(*task.graph.lists(nodes))):
        save(task, k, block)


def _find_order(task: Task, stored: BlockedLists) -> _Order:
    (tallest,) = shared(task, _ORDER, _Tallest)
    heights = np.zeros(len(tallest), np.uint32)

    def counted(run: slice, block: Lists) -> tuple[slice, Lists]:
        count_items(block.items, 0, heights)
        return run, block

    order = local_order((counted(*each) for each in stored.blocks(task)), stored.size, tallest)
    named = order.columns[heights[order.columns] > 0]
    numbers = np.zeros(len(heights), np.uint32)
    numbers[named] = np.arange(len(named))
    return _Order(order.rows, heights[named], numbers)


def _renumber(task: Task, stored: BlockedLists, rows: BlockedLists) -> _Paths:
    (ids, heights, numbers), paths = shared(task, _ROWS, _Order), []
    degrees = shared(task, _STORED, _Stored).degrees[ids]
    own = stored.gather(task, inverse(ids), degrees, rows.own_lists(task))
    for k, (starts, items) in rows.split(task, own):
        keys = np.repeat(np.arange(len(starts) - 1) << 32, np.diff(starts))
        keys |= numbers.take(items)
        keys.sort()
        save(task, k, block := Lists(starts, keys.astype(np.uint32)))
        paths.append(np.empty(len(starts) - 1, np.int64))
        sum_over_lists(block, heights, paths[-1])
    return _Paths(np.concatenate(paths))


def _list_columns(task: Task) -> None:
    listing, parts = Listing.of(task), task.tiling.parts
    columns = listing.columns(parts)
    run = columns.own_lists(task)
    starts = offsets(listing.heights[run])
    filling = Lists(starts[:-1].copy(), np.empty(starts[-1], np.uint32))
    for here, block in listing.rows(parts).blocks(task):
        transpose(block, here.start, run.start, filling)
    for k, block in columns.split(task, Lists(starts, filling.items)):
        save(task, k, block)

"""Any graph as one symmetric 0/1 matrix, in blocks of rows that tasks stream from scratch.

A two-sided graph is that already. A directed graph's rows are joined to their 2n columns: node i,
then n + j for "points to j", then 2n + j for "is pointed to by j".
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from dgraphon.common import Array
from dgraphon.execution.runner import Runner, Task
from dgraphon.kernels.bits import bits_to_lists
from dgraphon.kernels.paths import Lists
from dgraphon.planning import structure as sizes
from dgraphon.stages import records
from dgraphon.stages.blocked import BlockedLists
from dgraphon.stages.locality import inverse, local_order, stable_order
from dgraphon.storage.graph import offsets

_STORED, _ORDER, _LOCAL = "structure-rows", "structure-order", "structure-local"


class _PerNode(NamedTuple):
    values: Array  # uint32[node]


@dataclass(frozen=True)
class Matrix(BlockedLists):
    """If it is `dense`, a block's items are its bits, as uint64[row, word]."""

    side: range  # the nodes that are analysed
    links: int
    kind: str
    dense: bool

    @property
    def two_sided(self) -> bool:
        return self.kind != "undirected"

    @property
    def copies(self) -> int:
        """The rows that each node of the graph has."""
        return 3 if self.kind == "directed" else 1

    def degrees(self, task: Task) -> Array:
        return records.shared(task, self.stage, _PerNode).values

    def lists_of(self, block: Lists) -> Lists:
        if not self.dense:
            return block
        bits_to_lists(block.items, items := np.empty(block.starts[-1], np.uint32))
        return Lists(block.starts, items)

    def cut_anew(self, stage: str, degrees: Array) -> "Matrix":
        """Under another name, for a graph whose nodes have these degrees. No block spans copies."""
        n = len(degrees)
        bands = range(0, n, sizes.DENSE_BLOCK_ROWS)
        starts = bands if self.dense else sizes.block_bounds(degrees)[:-1]
        every = [copy * n + start for copy in range(self.copies) for start in starts]
        tasks = min(len(every), sizes.block_tasks(0 if self.dense else self.links))
        return replace(self, stage=stage, bounds=(*every, self.copies * n), tasks=tasks)


class Blocks:
    """The matrix, to be iterated over any number of times as (rows, block)."""

    def __init__(self, task: Task, matrix: Matrix) -> None:
        self._task, self._matrix = task, matrix
        held = matrix.size**2 // 8 if matrix.dense else 4 * matrix.links + 8 * matrix.size
        self._kept = list(matrix.blocks(task)) if held <= sizes.KEPT_BYTES else None

    def __iter__(self) -> Iterator[tuple[slice, Lists]]:
        return self._matrix.blocks(self._task) if self._kept is None else iter(self._kept)


def write_matrix(runner: Runner, side: range) -> tuple[Matrix, Array]:
    """The matrix, and the degree of each of its nodes."""
    graph, directed = runner.graph, runner.graph.kind == "directed"
    links = int(graph.degrees.sum()) * (1 + directed)
    dense = not directed and sizes.is_dense(graph.n_nodes, links)
    matrix = Matrix("", (), 0, side, links, graph.kind, dense).cut_anew(_STORED, graph.degrees)
    parts = records.collect(runner, _STORED, _PerNode, _write_blocks, matrix, tasks=matrix.tasks)
    records.share(runner, _STORED, degrees := records.joined(parts))
    return matrix, degrees.values


def in_local_order(runner: Runner, matrix: Matrix, degrees: Array) -> tuple[Matrix, Array, Array]:
    """The same with each side's nodes renumbered; and for each node of the graph, its new row."""
    (order,) = records.collect(runner, _ORDER, _PerNode, _find_order, matrix, tasks=1)[0]
    n = len(order)
    local, order = matrix.cut_anew(_LOCAL, degrees[order]), np.resize(order, matrix.size)
    order += np.arange(matrix.size, dtype=np.uint32) // np.uint32(n) * np.uint32(n)
    degrees, places = degrees[order], inverse(order)
    records.share(runner, _LOCAL, _PerNode(degrees))
    records.share(runner, _ORDER, _PerNode(places))
    runner.run(_LOCAL, _renumber, matrix, local, tasks=local.tasks)
    runner.release(_STORED)
    return local, degrees, places[:n]


def _write_blocks(task: Task, matrix: Matrix) -> _PerNode:
    graph, n, degrees = task.graph, task.graph.n_nodes, []
    for k, rows in matrix.own_blocks(task):
        copy, nodes = rows.start // n, np.arange(rows.start, rows.stop) % n
        if matrix.dense:
            block = Lists(offsets(graph.degrees[nodes]), graph.bits(nodes))
        else:
            block = Lists(*graph.lists(nodes))
        if matrix.kind == "directed" and copy == 0:
            block = block._replace(items=block.items + np.uint32(n))
        elif matrix.kind == "directed":
            # Those who point to j are the second half of j's row; those it points to, the first.
            kept = (block.items >= n) == (copy == 1)
            block = Lists(offsets(kept)[block.starts], block.items[kept] % np.uint32(n))
        records.save(task, k, block)
        degrees.append(np.diff(block.starts).astype(np.uint32))
    return _PerNode(np.concatenate(degrees))


def _find_order(task: Task, matrix: Matrix) -> _PerNode:
    first_copy = itertools.islice(matrix.blocks(task), len(matrix.cuts) // matrix.copies)
    order = local_order(first_copy, task.graph.n_nodes, matrix.degrees(task)).rows
    if task.graph.n_left is not None:
        order = order[stable_order(order >= task.graph.n_left)]
    return _PerNode(order)


def _renumber(task: Task, stored: Matrix, local: Matrix) -> None:
    (places,) = records.shared(task, _ORDER, _PerNode)
    own = stored.gather(task, places, local.degrees(task), local.own_lists(task))
    for k, (starts, items) in local.split(task, own):
        records.save(task, k, Lists(starts, places.take(items)))

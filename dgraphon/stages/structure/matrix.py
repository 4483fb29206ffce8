"""Any graph as one symmetric 0/1 matrix, in blocks of rows that tasks stream from scratch.

A two-sided graph is that already. A directed graph's rows are joined to their 2n columns: node i,
then n + j for "points to j", then 2n + j for "is pointed to by j".
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dgraphon.common import Array
from dgraphon.execution.runner import Runner, Task
from dgraphon.kernels.bits import bits_to_lists
from dgraphon.kernels.diffusion import Links
from dgraphon.planning import structure as sizes
from dgraphon.stages import records
from dgraphon.storage.graph import offsets

_STAGE = "structure-rows"


class Block(NamedTuple):
    starts: Array  # int64[row + 1]
    entries: Array  # uint32[link]; or, if dense, uint64[row, word]


class Degrees(NamedTuple):
    values: Array  # uint32[node]


@dataclass(frozen=True)
class Matrix:
    bounds: tuple[int, ...]  # of the blocks
    side: range  # the nodes that are analysed
    links: int
    kind: str
    dense: bool

    @property
    def size(self) -> int:
        return self.bounds[-1]

    @property
    def cuts(self) -> list[slice]:
        return [slice(*pair) for pair in itertools.pairwise(self.bounds)]

    @property
    def two_sided(self) -> bool:
        return self.kind != "undirected"

    def degrees(self, task: Task) -> Array:
        return records.shared(task, _STAGE, Degrees).values

    def blocks(self, task: Task) -> Iterator[tuple[slice, Block]]:
        for k, rows in enumerate(self.cuts):
            yield rows, records.load(task, _STAGE, k, "block", Block)

    def links_of(self, block: Block) -> Links:
        ends = block.entries
        if self.dense:
            bits_to_lists(block.entries, ends := np.empty(block.starts[-1], np.uint32))
        return Links(block.starts, ends, np.ones(len(ends), np.float32))


class Blocks:
    """The matrix, to be iterated over any number of times as (rows, block)."""

    def __init__(self, task: Task, matrix: Matrix) -> None:
        self._task, self._matrix = task, matrix
        held = matrix.size**2 // 8 if matrix.dense else 4 * matrix.links + 8 * matrix.size
        self._kept = list(matrix.blocks(task)) if held <= sizes.kept_bytes(matrix.size) else None

    def __iter__(self) -> Iterator[tuple[slice, Block]]:
        return self._matrix.blocks(self._task) if self._kept is None else iter(self._kept)


def write_matrix(runner: Runner, side: range) -> tuple[Matrix, Array]:
    """The matrix, and the degree of each of its nodes."""
    graph = runner.graph
    n, links, copies = graph.n_nodes, int(graph.degrees.sum()), 1 + 2 * (graph.kind == "directed")
    dense = copies == 1 and sizes.is_dense(n, links)
    bands = [*range(0, n, sizes.DENSE_BLOCK_ROWS), n]
    bounds = bands if dense else sizes.block_bounds(graph.degrees)
    every = (*(copy * n + start for copy in range(copies) for start in bounds[:-1]), copies * n)
    matrix = Matrix(every, side, links * min(copies, 2), graph.kind, dense)
    parts = records.collect(runner, _STAGE, Degrees, _write_block, matrix, tasks=len(every) - 1)
    records.share(runner, _STAGE, degrees := records.joined(parts))
    return matrix, degrees.values


def _write_block(task: Task, matrix: Matrix) -> Degrees:
    graph, rows = task.graph, matrix.cuts[task.index]
    n = graph.n_nodes
    copy, nodes = rows.start // n, np.arange(rows.start, rows.stop) % n
    if matrix.dense:
        block = Block(offsets(graph.degrees[nodes]), graph.bits(nodes))
    else:
        block = Block(*graph.lists(nodes))
    if matrix.kind == "directed" and copy == 0:
        block = block._replace(entries=block.entries + np.uint32(n))
    elif matrix.kind == "directed":
        # Those who point to j are the second half of j's row; those it points to, the first.
        kept = (block.entries >= n) == (copy == 1)
        block = Block(offsets(kept)[block.starts], block.entries[kept] % np.uint32(n))
    records.save(task, "block", block)
    return Degrees(np.diff(block.starts).astype(np.uint32))

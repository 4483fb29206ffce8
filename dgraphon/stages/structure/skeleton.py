"""A graph of any size, coarsened until one task can hold it.

At each level, every node merges with the linked node that a few steps of smoothing make most like
it. That at least halves the nodes, and keeps the shape of the space.
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dgraphon.common import Array, aligned
from dgraphon.execution.runner import Runner, Task
from dgraphon.kernels import diffusion
from dgraphon.kernels.diffusion import Links
from dgraphon.kernels.diffusion_steps import Terms, spread
from dgraphon.planning import structure as sizes
from dgraphon.stages import records
from dgraphon.stages.structure import links as graphs
from dgraphon.stages.structure.floats import stream
from dgraphon.stages.structure.matrix import Matrix

_PRUNED = "structure-pruned"
_SMOOTHING_STEPS = 6
# A walk that sometimes stays put also forgets which of two sides it is on.
_STAY = np.float32(1 / 3)
# Merging does not thin the links of a graph without geometry, so only the heaviest are kept.
_MOST_LINKS = 48


class _Merge(NamedTuple):
    labels: Array  # int32[node], its node at the next level, or −1
    lengths: Array  # uint32[node], its links


class _Numbers(NamedTuple):
    values: Array


@dataclass(frozen=True)
class Level:
    """Level 0 is the graph itself, without directions and with its hubs damped."""

    matrix: Matrix
    depth: int
    bounds: tuple[int, ...]
    links: int

    @property
    def size(self) -> int:
        return self.bounds[-1]

    def blocks(self, task: Task, wanted: Array | None = None) -> Iterator[tuple[int, Links]]:
        """(first node, rows), of all blocks or of those that have some wanted row."""
        wanted = np.ones(self.size, bool) if wanted is None else wanted
        if self.depth:
            for k, (first, last) in enumerate(itertools.pairwise(self.bounds)):
                if wanted[first:last].any():
                    yield first, records.load(task, _contracting(self.depth - 1), k, "block", Links)
            return
        damping = records.shared(task, "structure-damping", _Numbers).values
        for rows, block in self.matrix.blocks(task, wanted):
            starts, ends = self.matrix.lists_of(block)
            if self.matrix.kind == "directed":
                ends = ends % np.uint32(self.size)
            links = Links(starts, ends, np.empty(len(ends), np.float32))
            diffusion.weigh_links(links, rows.start, damping)
            yield rows.start, links

    def whole(self, task: Task) -> Links:
        blocks = [block for _, block in self.blocks(task)]
        starts = np.cumsum(np.concatenate([[0], *(np.diff(block.starts) for block in blocks)]))
        links = Links(starts, *(np.concatenate([block[k] for block in blocks]) for k in (1, 2)))
        return graphs.both_ways(links) if self.depth or self.matrix.kind == "directed" else links

    def owners(self, task: Task) -> Array:
        """For each node of the graph, its node at this level, or −1."""
        found = np.arange(task.graph.n_nodes, dtype=np.int32)
        for depth in range(self.depth):
            labels = records.load(task, _merging(depth), 0, "merge", _Merge).labels
            found = np.append(labels, np.int32(-1))[found]
        return found


class Walk:
    """A level's rows, to be passed over many times."""

    def __init__(self, task: Task, level: Level) -> None:
        self._task, self._level = task, level
        small = 8 * level.links <= sizes.KEPT_BYTES
        self._kept = list(level.blocks(task)) if small else None
        self._masses = np.concatenate([graphs.masses(block) for _, block in self])

    def __iter__(self) -> Iterator[tuple[int, Links]]:
        return self._level.blocks(self._task) if self._kept is None else iter(self._kept)

    def smoothed(self, field: Array, steps: int) -> Array:
        """The field after so many steps of the lazy walk. Its memory is used for that."""
        other = aligned(field.shape, np.float32)
        for _ in range(steps):
            other[:] = 0
            for first, block in self:
                rows = slice(first, first + graphs.size(block))
                take_step(block, self._masses[rows], field, first, other[rows])
            field, other = other, field
        return field


def take_step(links: Links, masses: Array, field: Array, first: int, out: Array) -> None:
    """Put in `out`, which is zero, one step of the lazy walk for the rows from node `first`."""
    moving = np.where(masses > 0, 1 - _STAY, np.float32(0))
    itself = np.arange(first, first + len(out), dtype=np.uint32)
    spread(links, field, Terms(moving / np.maximum(masses, 1e-30), 1 - moving, itself, field), out)


def ground_level(matrix: Matrix, n: int) -> Level:
    links = matrix.links // (2 if matrix.kind == "directed" else 1)
    return Level(matrix, 0, tuple(bound for bound in matrix.bounds if bound <= n), links)


def find_skeleton(runner: Runner, matrix: Matrix, degrees: Array, seed: int) -> Level:
    degrees = degrees[: runner.graph.n_nodes]
    # A link counts for less at a hub, which is near everything.
    median = np.median(degrees[degrees > 0])
    damping = median / np.maximum(degrees, median)
    records.share(runner, "structure-damping", _Numbers(damping.astype(np.float32)))
    level = ground_level(matrix, len(degrees))
    while level.size > sizes.SKELETON_NODES or level.links > sizes.SKELETON_LINKS:
        (found,) = records.collect(
            runner, _merging(level.depth), _Numbers, _merge, level, seed, tasks=1
        )
        bounds = tuple(found.values.tolist())
        stage, tasks = _contracting(level.depth), len(bounds) - 1
        counts = records.collect(runner, stage, _Numbers, _contract, level, bounds, tasks=tasks)
        level = Level(matrix, level.depth + 1, bounds, sum(int(count.values) for count in counts))
    return level


def prune(runner: Runner, level: Level) -> None:
    """Leave in scratch what `pruned` reads."""
    runner.run(_PRUNED, _prune, level, tasks=1)


def pruned(task: Task) -> Links:
    """The skeleton without its shortcuts."""
    return records.load(task, _PRUNED, 0, "links", Links)


def _prune(task: Task, level: Level) -> None:
    records.save(task, "links", graphs.without_shortcuts(level.whole(task)))


def _merging(depth: int) -> str:
    return f"structure-merge-{depth}"


def _contracting(depth: int) -> str:
    return f"structure-contract-{depth}"


def _merge(task: Task, level: Level, seed: int) -> _Numbers:
    """Returns the bounds of the next level's blocks."""
    walk, n = Walk(task, level), level.size
    field = aligned((n, sizes.panel_width(n)), np.float32)
    stream(seed, task.stage).random(dtype=np.float32, out=field)
    field -= np.float32(0.5)
    field = walk.smoothed(field, _SMOOTHING_STEPS)
    diffusion.center_rows(np.zeros(n, np.int64), np.zeros_like(field[:1]), field)
    partners, gaps, lengths = np.empty(n, np.uint32), np.empty(n, np.float32), []
    for first, block in walk:
        diffusion.closest_links(block, first, field, partners, gaps)
        lengths.append(np.diff(block.starts).astype(np.uint32))
    del field
    merge = _Merge(diffusion.join_partners(partners).astype(np.int32), np.concatenate(lengths))
    records.save(task, "merge", merge)
    gathered = np.bincount(merge.labels + 1, merge.lengths)[1:].astype(np.int64)
    share = max(level.links // sizes.CONTRACTIONS, sizes.LEAST_CONTRACTED)
    return _Numbers(np.array(sizes.block_bounds(gathered, share)))


def _contract(task: Task, level: Level, bounds: tuple[int, ...]) -> _Numbers:
    labels, lengths = records.load(task, _merging(level.depth), 0, "merge", _Merge)
    rows = range(*bounds[task.index : task.index + 2])
    blocks = level.blocks(task, (labels >= rows.start) & (labels < rows.stop))
    block = graphs.heaviest(graphs.contracted(blocks, lengths, labels, rows), _MOST_LINKS)
    records.save(task, "block", block)
    return _Numbers(np.array(len(block.ends)))

"""Sharpening a division into groups, by the likelihood of a degree-corrected block model."""

from typing import NamedTuple

import numpy as np

from dgraphon.common import Array
from dgraphon.execution.runner import Runner, Task
from dgraphon.kernels.groups import Scores, count_links, regroup
from dgraphon.planning.structure import is_dense
from dgraphon.stages import records
from dgraphon.stages.structure.matrix import Blocks, Matrix

_MOST_PASSES = 12
_SETTLED_SHARE, _STUMP_SHARE = 1e-3, 0.5
# On a dense graph of more links than this, the modes alone leave no doubt.
_MOST_DENSE_LINKS = 4_000_000
_NEVER = np.float32(-1e30)


class _Labels(NamedTuple):
    values: Array  # int16[node of the side], −1 if isolated


def can_refine(nodes: int, links: int) -> bool:
    return links <= _MOST_DENSE_LINKS or not is_dense(nodes, links)


def refine_groups(runner: Runner, matrix: Matrix, labels: Array, k: int) -> Array:
    """Better labels for the analysed side. Groups merge until k are left, and no other is lost."""
    stage = records.keyed(f"structure-groups-{k}", labels)
    records.share(runner, stage, _Labels(labels.astype(np.int16)))
    return records.collect(runner, stage, _Labels, _refine, matrix, k, tasks=1)[0].values


def _refine(task: Task, matrix: Matrix, k: int) -> _Labels:
    best = records.shared(task, task.stage, _Labels).values
    model = _BlockModel(task, matrix, best)
    if (given := int(best.max()) + 1) > k:
        best = np.append(_merged(model.counts.copy(), given, k), np.int16(-1))[best]
        model = _BlockModel(task, matrix, best)
    sound, first_sizes = best, np.bincount(best + 1)[1:]
    for _ in range(_MOST_PASSES):
        before = model.likelihood()
        moved, labels = model.improve(), np.where(best >= 0, model.near_labels, best)
        sizes = np.bincount(labels + 1, minlength=len(first_sizes) + 1)[1:]
        # Passes that were dissolving a group are undone, or they would leave a stump of it.
        if not sizes.all():
            return _Labels(sound)
        # On a dense graph, a group that grows early in a pass can draw in all later nodes.
        if model.likelihood() < before:
            break
        sound = labels if np.all(sizes >= _STUMP_SHARE * first_sizes) else sound
        best = labels
        if moved <= _SETTLED_SHARE * matrix.size:
            break
    return _Labels(best)


def _merged(counts: Array, given: int, k: int) -> Array:
    """New numbers for the first `given` groups: those whose links differ least merge first."""

    def fit(rows: Array) -> Array:
        return np.asarray((rows * np.log((rows + 1e-9) / (rows.sum(-1)[..., None] + 1e-9))).sum(-1))

    numbers = np.arange(given, dtype=np.int16)
    for left in range(given, k, -1):
        rows = counts[:left]
        losses = fit(rows)[:, None] + fit(rows) - fit(rows[:, None] + rows)
        losses[np.tril_indices(left)] = np.inf
        a, b = np.unravel_index(np.argmin(losses), losses.shape)
        counts[a] += counts[b]
        counts[:, a] += counts[:, b]
        counts = np.delete(np.delete(counts, b, 0), b, 1)
        numbers[numbers == b] = a
        numbers[numbers > b] -= 1
    return numbers


class _BlockModel:
    """The far side of a two-sided graph has k groups of its own, numbered from k."""

    def __init__(self, task: Task, matrix: Matrix, labels: Array) -> None:
        self._matrix, self._blocks, k = matrix, Blocks(task, matrix), int(labels.max()) + 1
        self._labels = np.full(matrix.size, k if matrix.two_sided else 0, np.int16)
        self.near_labels = self._labels[matrix.side.start : matrix.side.stop]
        self.near_labels[:] = np.maximum(labels, 0)
        self._linked, near = matrix.degrees(task) > 0, np.zeros(matrix.size, bool)
        near[matrix.side.start : matrix.side.stop] = True
        self._groups = 2 * k if matrix.two_sided else k
        own = np.arange(self._groups) < k
        self._sides = [(near & self._linked, own)]
        if matrix.two_sided:
            self._sides.append((~near & self._linked, ~own))
            # A far node starts in the group of those who favour it most.
            favour = np.zeros((2 * k, 2 * k))
            favour[:k, k:] = np.diag(1 / np.maximum(self._count().sum(axis=1)[:k], 1))
            self._move(*self._sides[1], np.zeros(2 * k), favour)
        self.counts = self._count()

    def likelihood(self) -> float:
        """Its logarithm, but for what no division changes."""
        counts, members = self.counts + 1e-9, self._members() + 1e-9
        ends = counts.sum(axis=0)
        by_links = np.sum(counts * np.log(counts / np.outer(ends, ends))) / 2
        return float(by_links + members @ np.log(members))

    def improve(self) -> int:
        """One pass. Returns how many nodes moved."""
        counts, priors = self.counts + 0.5, np.log(self._members() + 1)
        # log P(a link of group g ends in group h), as [h, g].
        per_link = np.log(counts / counts.sum(axis=0))
        moved = sum(self._move(*side, priors, per_link) for side in self._sides)
        self.counts = self._count()
        return moved

    def _members(self) -> Array:
        return np.bincount(self._labels[self._linked], minlength=self._groups)

    def _count(self) -> Array:
        counts = np.zeros((self._groups, self._groups), np.int64)
        for rows, block in self._blocks:
            count_links(self._matrix.lists_of(block), rows.start, self._labels, counts)
        return counts

    def _move(self, nodes: Array, allowed: Array, priors: Array, per_link: Array) -> int:
        """In turn, since nodes that all move at once swing back and forth."""
        priors, earlier = np.where(allowed, priors, _NEVER), self._labels.copy()
        scores = Scores(priors.astype(np.float32), per_link.astype(np.float32))
        for rows, block in self._blocks:
            links = self._matrix.lists_of(block)
            regroup(links, nodes[rows], scores, self._labels, self._labels[rows])
        return int(np.count_nonzero(self._labels != earlier))

"""Sharpening a division into groups, by the likelihood of a degree-corrected block model."""

from typing import NamedTuple

import numpy as np

from dgraphon.common import Array
from dgraphon.execution.runner import Runner, Task
from dgraphon.kernels.groups import Scores, count_links, regroup
from dgraphon.stages import records
from dgraphon.stages.structure.matrix import Blocks, Matrix

_MOST_PASSES = 12
_SETTLED_SHARE = 1e-3
# On a dense graph of more links than this, the modes alone leave no doubt.
_MOST_DENSE_LINKS = 4_000_000
_NEVER = np.float32(-1e30)


class _Labels(NamedTuple):
    values: Array  # int16[node of the side], −1 if isolated


def refine_groups(runner: Runner, matrix: Matrix, labels: Array) -> Array:
    """Better labels for the analysed side, with none of the groups lost."""
    if labels.max() < 1 or (matrix.dense and matrix.links > _MOST_DENSE_LINKS):
        return labels
    stage = records.keyed("structure-groups", labels)
    records.share(runner, stage, _Labels(labels.astype(np.int16)))
    return records.collect(runner, stage, _Labels, _refine, matrix, tasks=1)[0].values


def _refine(task: Task, matrix: Matrix) -> _Labels:
    best = records.shared(task, task.stage, _Labels).values
    side, k = slice(matrix.side.start, matrix.side.stop), int(best.max()) + 1
    # The far side of a two-sided graph has k groups of its own, numbered from k.
    labels = np.full(matrix.size, k if matrix.two_sided else 0, np.int16)
    labels[side] = np.maximum(best, 0)
    model = _BlockModel(task, matrix, labels, k)
    for _ in range(_MOST_PASSES):
        moved = model.improve()
        if len(np.unique(labels[side][best >= 0])) < k:
            break
        best = np.where(best >= 0, labels[side], best)
        if moved <= _SETTLED_SHARE * len(labels):
            break
    return _Labels(best)


class _BlockModel:
    """Changes `labels` in place."""

    def __init__(self, task: Task, matrix: Matrix, labels: Array, k: int) -> None:
        self._matrix, self._blocks, self._labels = matrix, Blocks(task, matrix), labels
        self._linked, near = matrix.degrees(task) > 0, np.zeros(matrix.size, bool)
        near[matrix.side.start : matrix.side.stop] = True
        self._groups = 2 * k if matrix.two_sided else k
        own = np.arange(self._groups) < k
        self._sides = [(near & self._linked, own)]
        if matrix.two_sided:
            self._sides.append((~near & self._linked, ~own))
            # A far node starts in the group of those who favour it most.
            favour = np.zeros((2 * k, 2 * k))
            favour[:k, k:] = np.diag(1 / np.maximum(self._counts().sum(axis=1)[:k], 1))
            self._move(*self._sides[1], np.zeros(2 * k), favour)

    def improve(self) -> int:
        counts = self._counts() + 0.5
        priors = np.log(np.bincount(self._labels[self._linked], minlength=self._groups) + 1)
        # log P(a link of group g ends in group h), as [h, g].
        per_link = np.log(counts / counts.sum(axis=0))
        return sum(self._move(*side, priors, per_link) for side in self._sides)

    def _counts(self) -> Array:
        counts = np.zeros((self._groups, self._groups), np.int64)
        for rows, block in self._blocks:
            count_links(self._matrix.links_of(block), rows.start, self._labels, counts)
        return counts

    def _move(self, nodes: Array, allowed: Array, priors: Array, per_link: Array) -> int:
        priors = np.where(allowed, priors, _NEVER)
        scores = Scores(priors.astype(np.float32), per_link.astype(np.float32))
        return sum(
            regroup(self._matrix.links_of(block), rows.start, nodes[rows], scores, self._labels)
            for rows, block in self._blocks
        )

"""The least threshold on D at which some pivot's ball holds every node."""

from typing import NamedTuple

import numpy as np

from dgraphon.common import Array
from dgraphon.execution.runner import Runner, Task
from dgraphon.kernels.distance import distance
from dgraphon.kernels.paths import count_row, new_row
from dgraphon.stages.gram import choose_pivots, pivot_columns
from dgraphon.stages.locality import stable_order
from dgraphon.stages.products import batches
from dgraphon.stages.records import collect, keyed, share, shared
from dgraphon.stages.selection import Selection
from dgraphon.stages.sparse.source import PathSource

_ROWS_AT_ONCE = 4096


class _Pivots(NamedTuple):
    pivots: Array
    norms: Array  # of all nodes


class _Reach(NamedTuple):
    threshold: int


def find_reach(runner: Runner, selection: Selection, norms: Array) -> int:
    name, pivots = keyed("cover-reach", norms), choose_pivots(selection.degrees)
    if runner.tiling.sparse:
        pivots, norms = np.unique(selection.twins.stand_in[pivots]), norms[selection.twins.kept]
    share(runner, name, _Pivots(pivots, norms))
    reach = _by_paths if runner.tiling.sparse else _by_columns
    return collect(runner, name, _Reach, reach, tasks=1)[0].threshold


def _by_columns(task: Task) -> _Reach:
    (pivots, norms), columns = shared(task, task.stage, _Pivots), pivot_columns(task)
    farthest = [
        distance(norms[rows, None], norms[pivots], columns[rows].astype(np.int64)).max(axis=0)
        for rows in batches(len(norms), _ROWS_AT_ONCE)
    ]
    return _Reach(np.max(farthest, axis=0).min())


def _by_paths(task: Task) -> _Reach:
    (pivots, norms), source = shared(task, task.stage, _Pivots), PathSource(task)
    pivots, norms = source.by_id[pivots], norms[source.ids]
    highest, row, farthest = stable_order(norms)[::-1], new_row(source.size), []
    for batch, paths in source.each(pivots):
        for pivot in pivots[batch].tolist():
            size = count_row(paths, pivot, row)
            row.counts[pivot] = source.degrees[pivot]
            # One of these has nothing in common with the pivot, so no later node is farther.
            nodes = highest[: size + 2]
            commons = row.counts[nodes].astype(np.int64)
            farthest.append(distance(norms[pivot], norms[nodes], commons).max())
            row.counts[row.nodes[:size]] = row.counts[pivot] = 0
    return _Reach(min(farthest))

"""Single rows of a sparse G, over all the selection's positions, twins included."""

from collections.abc import Iterator

import numpy as np

from dgraphon.common import Array
from dgraphon.execution.runner import Task
from dgraphon.kernels.paths import SparseRows, count_row, new_row
from dgraphon.stages.locality import stable_order
from dgraphon.stages.records import shared
from dgraphon.stages.sparse.lists import TWINS
from dgraphon.stages.sparse.source import PathSource
from dgraphon.stages.twins import Twins
from dgraphon.storage.graph import offsets

_BATCH_COUNTS = 1 << 19


def count_rows(task: Task, positions: Array) -> Iterator[tuple[Array, SparseRows]]:
    """The positions in batches, each with its rows of G, the degree on the diagonal included."""
    done, rows, size = 0, [], 0
    for k, (columns, counts) in enumerate(_each_row(task, positions), 1):
        rows.append((columns, counts))
        size += len(columns)
        if size > _BATCH_COUNTS or k == len(positions):
            starts = offsets(np.array([len(row[0]) for row in rows]))
            yield (
                positions[done:k],
                SparseRows(starts, *map(np.concatenate, zip(*rows, strict=True))),
            )
            done, rows, size = k, [], 0


def _each_row(task: Task, positions: Array) -> Iterator[tuple[Array, Array]]:
    """For each position, the columns of its nonzeros in any order, and their counts."""
    source, twins = PathSource(task), shared(task, TWINS, Twins)
    row, stand_in = new_row(source.size), source.by_id[twins.stand_in]
    nodes, members, sizes = stand_in[positions], stable_order(stand_in), np.bincount(stand_in)
    starts = offsets(sizes)
    for batch, paths in source.each(nodes):
        for position, node in zip(positions[batch].tolist(), nodes[batch].tolist(), strict=True):
            size = count_row(paths, node, row)
            # Those that this node stands for have as much in common with it as its first twin has.
            first = source.by_id[twins.first[source.ids[node]]]
            row.nodes[size], row.counts[node] = node, row.counts[first]
            found = row.nodes[: size + 1].astype(np.int64)
            copies = sizes[found]
            before = offsets(copies)
            columns = members[
                np.arange(before[-1]) + np.repeat(starts[found] - before[:-1], copies)
            ].astype(np.int64)
            counts = np.repeat(row.counts[found], copies).astype(np.int64)
            counts[columns == position] = source.degrees[node]
            row.counts[found] = 0
            yield columns, counts

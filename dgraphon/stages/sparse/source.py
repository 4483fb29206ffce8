"""Holding as much of the lists as fits in a task."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from dgraphon.common import Array
from dgraphon.execution.runner import Task
from dgraphon.kernels.paths import Lists, Paths, name_columns
from dgraphon.stages.locality import inverse
from dgraphon.stages.products import fitting
from dgraphon.stages.sparse.lists import Listing, cut

# A node costs about as much as this many paths, besides its own.
_NODE_PATHS = 100
# Of the room, for a batch's rows and for its columns. One batch is held while the next is read.
_ROW_SHARE, _COLUMN_SHARE = 1 / 6, 1 / 3


class PathSource:
    """Gives a task the lists that some nodes' rows of G need, within `room` entries.

    If all the lists fit they are read once. Otherwise each batch of nodes reads the blocks that
    have its own rows of A, and the columns that those name.
    """

    def __init__(self, task: Task, room: int | None = None) -> None:
        listing, parts = Listing.of(task), task.tiling.parts
        self._task, self._room = task, max(1, task.tiling.held_entries if room is None else room)
        self._rows, self._columns = listing.rows(parts), listing.columns(parts)
        self.ids, self.degrees, self.paths, self._heights, *_ = listing
        self.size, self.n_columns = len(self.ids), len(self._heights)
        self.is_whole = 2 * int(self.degrees.sum()) <= self._room

    @cached_property
    def by_id(self) -> Array:
        """The node that has each id."""
        return inverse(self.ids)

    @cached_property
    def cuts(self) -> Array:
        """Parts whose rows of G take about equally long.

        Entries weigh a third of the whole, so that no part has over thrice its share of them.
        """
        per_entry = int(self.paths.sum()) // max(1, 2 * int(self.degrees.sum()))
        costs = self.paths + per_entry * self.degrees.astype(np.int64) + _NODE_PATHS
        return cut(costs, self._task.tiling.parts)

    @property
    def own_nodes(self) -> Array:
        return np.arange(*self.cuts[self._task.index : self._task.index + 2])

    def shares(self, nodes: Array) -> Array:
        """The most of the room that each node's lists can take."""
        if self.is_whole:
            return np.zeros(len(nodes))
        return np.asarray(2 * (self.degrees[nodes] + self.paths[nodes]) / self._room)

    def hold(self, nodes: Array) -> Paths:
        if self.is_whole:
            return self._everything
        rows, named = self._rows_of(nodes), np.zeros(self.n_columns, bool)
        named[rows.items] = True
        return self._with_columns(rows, named, nodes)

    def each(self, *nodes: Array) -> Iterator[tuple[slice, Paths]]:
        """Stretches of some equally long vectors of nodes, each with the lists of all its nodes."""
        if self.is_whole:
            yield from [(slice(len(nodes[0])), self._everything)] if len(nodes[0]) else ()
            return
        table, most = np.column_stack(nodes).astype(np.int64), int(_COLUMN_SHARE * self._room)
        for stretch in fitting(self.degrees[table].sum(axis=1) / (_ROW_SHARE * self._room)):
            rows, start = self._rows_of(table[stretch]), stretch.start
            while start < stretch.stop:
                named, rest = np.zeros(self.n_columns, bool), table[start : stretch.stop]
                batch = slice(start, start + name_columns(rows, rest, self._heights, most, named))
                yield batch, self._with_columns(rows, named, table[batch])
                start = batch.stop

    def _mask(self, nodes: Array) -> Array:
        mask = np.zeros(self.size, bool)
        mask[nodes] = True
        return mask

    def _rows_of(self, nodes: Array) -> Lists:
        return self._rows.hold(self._task, self.degrees, self._mask(nodes))

    def _with_columns(self, rows: Lists, named: Array, nodes: Array) -> Paths:
        return Paths(rows, self._columns.hold(self._task, self._heights, named), self._mask(nodes))

    @cached_property
    def _everything(self) -> Paths:
        rows = self._rows.hold(self._task, self.degrees)
        return Paths(rows, self._columns.hold(self._task, self._heights), np.ones(self.size, bool))

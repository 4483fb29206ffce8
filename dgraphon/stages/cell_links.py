"""Each kept node's edges to each cell of a division, in two runs, a block of nodes at a time."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from dgraphon.common import Array
from dgraphon.kernels.changes import count_by_cell
from dgraphon.kernels.paths import Lists
from dgraphon.stages.alignment import Alignment


class Links(NamedTuple):
    """One entry for each node and each cell that it has an edge to, node by node."""

    nodes: int
    node: Array
    cell: Array
    old: Array
    new: Array
    common: Array  # the edges that count in both

    def by_node(self, values: Array) -> Array:
        return np.bincount(self.node, values, self.nodes)


class CellCounter:
    """With directions a cell counts as two: for edges to it, and then for edges from it."""

    def __init__(self, both: Alignment, cells: Array) -> None:
        self.size, self._both, self._cells = both.size, both, cells
        self._count, self._halves = int(cells.max()) + 1, both.width // both.size

    def links(
        self, counts: Callable[[Array, Array], Array] | None = None
    ) -> Iterator[tuple[slice, Links]]:
        """`counts` says, from their two ends, which edges to count."""
        cells = self._columns(np.array([self._cells] * 3))
        for cut, *runs in self._both:
            for rows in runs if counts else ():
                assert counts is not None
                near = np.repeat(np.arange(cut.start, cut.stop), np.diff(rows.indptr))
                rows.data *= counts(near, rows.indices % self.size)
                rows.eliminate_zeros()
            yield cut, self._links(runs, cells)

    def links_by_run(self, cells: Array) -> Iterator[Links]:
        """An edge of one run alone leads to its far end's cell in that run: `cells[run, node]`."""
        cells = self._columns(np.vstack([cells, self._cells]))
        return (self._links(runs, cells) for _, *runs in self._both)

    def _columns(self, cells: Array) -> Array:
        """[kind of link, node] as [kind of link, column of the graph]."""
        halves = [cells + half * self._count for half in range(self._halves)]
        return np.hstack(halves).astype(np.uint16)

    def _links(self, runs: list[Any], cells: Array) -> Links:
        old, new = (
            Lists(rows.indptr.astype(np.int64), rows.indices.astype(np.uint32)) for rows in runs
        )
        nodes, room = len(old.starts) - 1, np.zeros((self._halves * self._count, 3), np.int64)
        out = np.empty((min(len(old.items) + len(new.items), nodes * len(room)), 5), np.int64)
        node, cell, lost, gained, kept = out[: count_by_cell(old, new, cells, room, out)].T.copy()
        return Links(nodes, node, cell, lost + kept, gained + kept, kept)

    def blocks(self, among: Array | None = None) -> Array:
        """[run, g, h]: the links from cell g to cell h; of all nodes, or within a mask of them."""
        blocks = np.zeros((2, self._count, self._halves * self._count))
        for cut, links in self.links(None if among is None else lambda i, j: among[i] & among[j]):
            for run, counts in zip(blocks, (links.old, links.new), strict=True):
                np.add.at(run, (self._cells[cut][links.node], links.cell), counts.astype(float))
        return blocks

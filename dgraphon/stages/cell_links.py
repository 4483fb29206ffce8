"""Each kept node's edges to each cell of a division, in two runs, a block of nodes at a time."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from dgraphon.common import Array
from dgraphon.stages.alignment import Alignment


class Links(NamedTuple):
    """One entry for each node and each cell that it has an edge to, node by node."""

    nodes: int
    node: Array
    cell: Array
    old: Array
    new: Array
    common: Array  # the edges that count in both

    @classmethod
    def of(cls, old: Array, new: Array, common: Array) -> "Links":
        """From counts [node, cell]."""
        at = np.nonzero(old + new)
        return cls(len(old), at[0], at[1], old[at], new[at], common[at])

    def by_node(self, values: Array) -> Array:
        return np.bincount(self.node, values, self.nodes)


class CellCounter:
    """With directions a cell counts as two: for edges to it, and then for edges from it."""

    def __init__(self, both: Alignment, cells: Array) -> None:
        self.size, self._both, self._cells = both.size, both, cells
        self._count, self._halves = int(cells.max()) + 1, both.width // both.size
        self._members = self._matrix(cells)

    def _matrix(self, cells: Array) -> Any:
        """[column of the graph, cell]."""
        width = self._both.width
        columns = np.concatenate([cells + half * self._count for half in range(self._halves)])
        ones, starts = np.ones(width, np.int32), np.arange(width + 1, dtype=np.int32)
        entries = ones, columns.astype(np.int32), starts
        return sparse.csr_array(entries, shape=(width, self._halves * self._count))

    def links(
        self, counts: Callable[[Array, Array], Array] | None = None
    ) -> Iterator[tuple[slice, Links]]:
        """`counts` says, from their two ends, which edges to count."""
        for cut, *runs in self._both:
            for rows in runs if counts else ():
                assert counts is not None
                near = np.repeat(np.arange(cut.start, cut.stop), np.diff(rows.indptr))
                rows.data *= counts(near, rows.indices % self.size)
            runs.append(runs[0].multiply(runs[1]))
            old, new, common = ((rows @ self._members).toarray() for rows in runs)
            yield cut, Links.of(old, new, common)

    def links_by_run(self, cells: Array) -> Iterator[Links]:
        """An edge of one run alone leads to its far end's cell in that run: `cells[run, node]`."""
        members = [self._matrix(own) for own in cells]
        for _, *runs in self._both:
            kept = runs[0].multiply(runs[1])
            common = (kept @ self._members).toarray()
            old, new = (((runs[k] - kept) @ members[k]).toarray() + common for k in (0, 1))
            yield Links.of(old, new, common)

    def blocks(self, among: Array | None = None) -> Array:
        """[run, g, h]: the links from cell g to cell h; of all nodes, or within a mask of them."""
        blocks = np.zeros((2, self._count, self._members.shape[1]))
        for cut, links in self.links(None if among is None else lambda i, j: among[i] & among[j]):
            for run, counts in zip(blocks, (links.old, links.new), strict=True):
                np.add.at(run, (self._cells[cut][links.node], links.cell), counts.astype(float))
        return blocks

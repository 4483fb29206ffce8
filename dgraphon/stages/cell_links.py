"""Each kept node's edges to each cell of a division, in two runs, a block of nodes at a time."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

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

    def by_node(self, values: Array) -> Array:
        return np.bincount(self.node, values, self.nodes)


class CellCounter:
    """With directions a cell counts as two: for edges to it, and then for edges from it."""

    def __init__(self, both: Alignment, cells: Array) -> None:
        self.size, self._both, self._cells = both.size, both, cells
        self._count, halves = int(cells.max()) + 1, both.width // both.size
        columns = np.concatenate([cells + half * self._count for half in range(halves)])
        ones, starts = np.ones(both.width, np.int32), np.arange(both.width + 1, dtype=np.int32)
        self._members = sparse.csr_array(
            (ones, columns.astype(np.int32), starts), shape=(both.width, halves * self._count)
        )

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
            at = np.nonzero(old + new)
            yield cut, Links(len(old), at[0], at[1], old[at], new[at], common[at])

    def blocks(self, among: Array | None = None) -> Array:
        """[run, g, h]: the links from cell g to cell h; of all nodes, or within a mask of them."""
        blocks = np.zeros((2, self._count, self._members.shape[1]))
        for cut, links in self.links(None if among is None else lambda i, j: among[i] & among[j]):
            for run, counts in zip(blocks, (links.old, links.new), strict=True):
                np.add.at(run, (self._cells[cut][links.node], links.cell), counts.astype(float))
        return blocks

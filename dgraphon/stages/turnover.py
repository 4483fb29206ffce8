"""The edges that two runs lost, gained and kept, counted from each node into any set of nodes."""

from pathlib import Path

import numpy as np

from dgraphon.common import Array
from dgraphon.kernels.changes import count_items
from dgraphon.kernels.paths import Lists
from dgraphon.stages.alignment import Alignment
from dgraphon.storage.graph import offsets

# The pairs of nodes are dealt into two parts, as if at random, and alike from either end.
SEARCHED, HELD_OUT, BOTH = slice(0, 1), slice(1, 2), slice(0, 2)
_HELD_OUT_SHARE = 1 / 3
_KINDS = 6  # in either part: lost, gained, kept


class Turnover:
    """Each link is one number on disk, for its kind and its far end. Directions are dropped."""

    def __init__(self, both: Alignment, folder: Path) -> None:
        self.size, self._cuts, self._folder = both.size, both.cuts, folder
        self._ways = both.width // both.size
        self._lengths = np.zeros(self.size, np.int64)
        lots = np.random.default_rng(0).integers(1 << 32, size=self.size, dtype=np.uint32) | 1
        for cut, old, new in both:
            rows = old + 2 * new
            self._lengths[cut], far = np.diff(rows.indptr), rows.indices % self.size
            # The product wraps around. A sum would let the search favour nodes with like lots.
            held = np.repeat(lots[cut], self._lengths[cut]) * lots[far] < _HELD_OUT_SHARE * 2**32
            codes = (3 * held + rows.data - 1) * self.size + far
            np.save(self._path(cut), codes.astype(np.uint32))

    def _path(self, cut: slice) -> Path:
        return self._folder / f"turnover-{cut.start}.npy"

    def pairs(self, nodes: int, part: slice) -> float:
        """About how many edges so many nodes have room for, in this part."""
        share = sum([1 - _HELD_OUT_SHARE, _HELD_OUT_SHARE][part])
        return share * self._ways * nodes * (nodes - 1) / 2

    def counts(self, members: Array) -> Array:
        """[part, lost or gained or kept, node]: links to this mask, from its own rows alone."""
        counts = np.zeros(_KINDS * self.size, np.int32)
        for cut in self._cuts:
            if members[cut].any():
                codes = Lists(offsets(self._lengths[cut]), np.load(self._path(cut)))
                count_items(codes, members[cut], counts)
        return counts.reshape(2, 3, self.size)

"""How one job is cut into tiles and tasks. A run records its tiling; results never depend on it."""

import math
from dataclasses import dataclass

import numpy as np

from dgraphon.common import ceil_div
from dgraphon.kernels.gram import ROWS_AT_ONCE

PIVOTS = 64
PEAKS = 8
CANDIDATES = 8
# So many rows of coarse counts, at 64 bytes each, fit an L2 cache.
BLOCK_ROWS = 6400
# The fewest that a node is scanned with, pivots and peaks included.
SCAN_MARKERS = PIVOTS + PEAKS + 32
# A node's near list is kept if it is no longer than this, by its degree.
NEAR_PER_EDGE, NEAR_PER_NODE = 3, 24


@dataclass(frozen=True)
class Tiling:
    """G has `rows` rows and columns, cut into square tiles. A part is a run of whole tiles.

    The sparse path stores no tiles. It cuts its own parts, by their paths of two edges.
    """

    rows: int
    dtype: str
    sparse: bool
    tile: int
    parts: int
    # For the sparse path:
    held_entries: int = 0  # of lists, by one task
    row_peaks: int = 8  # highest counts that are kept of each row of G: 8, 16 or 32
    # For the dense path:
    span: int = 1  # tiles along each side of a Gram task
    offers: int = 1  # markers per node among each part's columns
    coarse_above: int = 0  # open nodes beyond which all pairs are bounded coarsely
    survivors: int = 1  # pairs per node that those bounds shortlist
    marker_room: int = 0  # markers that a scan holds for all its nodes
    list_room: int = 0  # pairs that a scan shortlists for all the nodes of one part
    ball_bytes: int = 0  # what one radius may send to its merge in one round

    @property
    def tiles(self) -> int:
        return ceil_div(self.rows, self.tile)

    @property
    def tile_bytes(self) -> int:
        return self.tile**2 * np.dtype(self.dtype).itemsize

    @property
    def height(self) -> int:
        """Rows in a strip: whole tiles, and one row that bounds nothing."""
        return self.tiles * self.tile + 1

    @property
    def skip(self) -> int:
        """A value above every count, which still fits 32 bits when doubled."""
        return min(int(np.iinfo(self.dtype).max), 1 << 30)

    @property
    def slots(self) -> int:
        """Candidates for those offers: each the best column of a few strips."""
        return max(self.offers, min(3 * self.offers, self.part_size // 32))

    @property
    def peaks(self) -> int:
        """Highest counts per node among each part's columns."""
        return ceil_div(2 * PEAKS, self.parts)

    @property
    def parts_per_block(self) -> int:
        """Parts whose markers are read against a pair of strips together."""
        return max(1, BLOCK_ROWS // self.part_size)

    def part_tiles(self, part: int) -> range:
        return range(part * self.tiles // self.parts, (part + 1) * self.tiles // self.parts)

    def part_of_tile(self, tile: int) -> int:
        return ((tile + 1) * self.parts - 1) // self.tiles

    def tile_rows(self, tile: int) -> slice:
        return slice(tile * self.tile, min((tile + 1) * self.tile, self.rows))

    def part_rows(self, part: int) -> slice:
        tiles = self.part_tiles(part)
        return slice(tiles.start * self.tile, min(tiles.stop * self.tile, self.rows))

    @property
    def part_size(self) -> int:
        """Rows in the largest part, at most."""
        return min(self.rows, ceil_div(self.tiles, self.parts) * self.tile)

    @property
    def part_starts(self) -> list[int]:
        return [self.part_rows(part).start for part in range(self.parts)] + [self.rows]

    @property
    def gram_tasks(self) -> int:
        blocks = ceil_div(self.tiles, self.span)
        return blocks * (blocks + 1) // 2

    def gram_task(self, row_tile: int, column_tile: int) -> int:
        """The task that computes a tile of the lower triangle."""
        block = row_tile // self.span
        return block * (block + 1) // 2 + column_tile // self.span

    def gram_band(self, row_tile: int, column_tile: int) -> tuple[range, range]:
        """The row tiles and column tiles that are multiplied and stored along with this one."""
        rows, columns = self.gram_tiles(self.gram_task(row_tile, column_tile))
        # On the diagonal, each row of tiles ends sooner than the next.
        step = 1 if rows == columns else max(1, ROWS_AT_ONCE // self.tile)
        rows = rows[rows.index(row_tile) // step * step :][:step]
        return rows, range(columns.start, min(columns.stop, rows.stop))

    def gram_tiles(self, task: int) -> tuple[range, range]:
        """The row tiles and column tiles of a task."""
        block = (math.isqrt(8 * task + 1) - 1) // 2
        rows, columns = (b * self.span for b in (block, task - block * (block + 1) // 2))
        everything = range(self.tiles)
        return everything[rows : rows + self.span], everything[columns : columns + self.span]

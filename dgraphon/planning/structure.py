"""How the search for groups and a latent space is cut up.

Every size here follows from the graph alone, never from the machines: the sums are in floating
point, and must run in one order wherever they run.
"""

import numpy as np

from dgraphon.common import Array

# Links, or their worth in bytes of packed bits, in one block of rows; and its rows at most.
BLOCK_LINKS, BLOCK_ROWS = 1 << 22, 1 << 17
# Modes that are followed at first, and when those prove too few.
NARROW, WIDE = 32, 64
# The shape of the space is read in memory, on a graph that is coarsened to this size.
SKELETON_NODES, SKELETON_LINKS = 40_000, 1_200_000
_PANEL_BYTES = 80 << 20


def is_dense(nodes: int, links: int) -> bool:
    """Whether rows are better held as bits."""
    return 16 * links > nodes * nodes


def panel_width(nodes: int) -> int:
    """The columns of a field that one task holds, for all nodes."""
    return next((width for width in (16, 8) if 4 * width * nodes <= _PANEL_BYTES), 4)


def block_bounds(lengths: Array) -> list[int]:
    """Where each block of rows starts, and where the last ends."""
    work = np.cumsum(lengths + BLOCK_LINKS // BLOCK_ROWS // 2) // BLOCK_LINKS
    return [0, *(np.flatnonzero(np.diff(work)) + 1).tolist(), len(lengths)]


def product_budget(nodes: int, links: int) -> int:
    """Products with the matrix for each mode. Large dense graphs need few, and pay most for one."""
    return max(6, min(30, 10**9 // nodes**2)) if is_dense(nodes, links) else 30

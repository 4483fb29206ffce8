"""The shapes of the dense path: tiles, parts, and the room for each of its lists.

`benchmarks/dense_fit.py` tries other values of MARKERS and BALL_BYTES. The shares of memory are
only first tries: the planner shrinks `memory` until the costs in `dense_costs` fit.
"""

import math

from dgraphon.common import ceil_div, round_up
from dgraphon.kernels.gram import ROWS_AT_ONCE
from dgraphon.kernels.simd import LANES
from dgraphon.planning.tiling import BLOCK_ROWS, SCAN_MARKERS, Tiling
from dgraphon.planning.workload import Workload

_MAX_TILE = 1024
# Markers per node, for each of rows^0.7. More cost more than they prune, even on Erdős–Rényi
# graphs, the hardest.
MARKERS = 0.19
# What a radius sends in one round, per pair of nodes: about the cost of another round.
BALL_BYTES = 1 / 32
# The pairs of bits that a Gram task may multiply: some seconds' worth.
_TASK_PRODUCTS = 1.5e13


def dense_tiling(work: Workload, cores: int, memory: int, chunk_size: int | None) -> Tiling:
    """The best shapes for which each large buffer takes its share of `memory`."""
    s, row_bytes = work.rows, work.nodes // 8 + 1
    # Counts reach the largest degree, and one more value must be free.
    dtype, size = ("uint16", 2) if work.max_degree < 65535 else ("uint32", 4)
    markers = _clamp(MARKERS * s**0.7, 32, 2048)
    survivors = _clamp(s / 250, 64, 1024)

    # Several parts per core even out the load, but the reads of a shuffle grow as their square.
    parts = cores * _clamp(min(s / 2500, 16) / cores, 1, 8)
    parts = max(parts, ceil_div(s, BLOCK_ROWS), 64 * s * max(survivors, markers) // memory)
    parts = _clamp(round_up(parts, cores), 1, ceil_div(s, 256))
    widest = min(0.6 * memory / (s * (size + 2)), 0.2 * memory / row_bytes)
    widest = _clamp(widest, LANES, _MAX_TILE) // LANES * LANES
    even = ceil_div(s, parts * ceil_div(s, parts * widest))
    # Coarse bounds take strips in pairs.
    tile = min(widest, round_up(even, 2 * LANES))
    if chunk_size:
        tile = round_up(min(chunk_size, s), LANES)
    tiles = ceil_div(s, tile)
    parts = min(parts, tiles)

    # A Gram task reads and lists each tile of rows once for `span` products.
    spans = (
        tiles / math.sqrt(16 * cores),
        math.sqrt(_TASK_PRODUCTS / (tile * tile * work.nodes)),
        0.8 * memory / tile / (2 * row_bytes + 3 * ROWS_AT_ONCE * size) - 1,
    )
    ball_room = min(memory / 6, 0.1 * memory * tiles / work.radii)
    return Tiling(
        rows=s,
        dtype=dtype,
        sparse=False,
        tile=tile,
        parts=parts,
        span=_clamp(min(spans), 1, 16),
        offers=ceil_div(markers, parts),
        coarse_above=s if s < 2000 else s // 4,
        survivors=survivors,
        marker_room=_clamp(memory / 32, SCAN_MARKERS, SCAN_MARKERS * s),
        list_room=max(64 * ceil_div(s, parts), min(memory // 256, 1 << 18, s * s)),
        ball_bytes=_clamp(BALL_BYTES * s * s, 1 << 20, ball_room),
    )


def _clamp(value: float, low: int, high: float) -> int:
    return max(low, int(min(value, high)))

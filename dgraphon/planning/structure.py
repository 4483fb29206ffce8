"""How the search for groups and a latent space is cut up, and what it costs.

Every size here follows from the graph alone, never from the machines: the sums are in floating
point, and must run in one order wherever they run. `nodes` and `links` are the rows and the ones of
the symmetric matrix that is searched.
"""

import numpy as np

from dgraphon.common import Array, ceil_div
from dgraphon.planning.workload import StageCost

# A block of rows holds this many links, where a row counts for so many more.
BLOCK_LINKS, _ROW_LINKS = 1 << 20, 16
DENSE_BLOCK_ROWS = 2048
# Each task that merges nodes reads the whole graph, so there are about this many at most, and
# none takes fewer links than this.
CONTRACTIONS, LEAST_CONTRACTED = 12, 1 << 22
# Modes that are followed at first, and when those prove too few.
NARROW, WIDE = 32, 64
# The shape of the space is read in memory, on a graph that is coarsened to this size.
SKELETON_NODES, SKELETON_LINKS = 40_000, 1_200_000
# Nodes that stand for all others when groups are formed, and when the modes are read as a cloud.
LANDMARKS, CLOUD_POINTS = 1024, 4096
# A larger graph's fields outgrow the cache, unless its nodes are put in a local order.
_LOCAL_NODES = 1 << 17
# A task that passes over the rows many times keeps them, if they take no more than this.
KEPT_BYTES = 64 << 20
# The columns that a task holds, and up to how many nodes. A pass costs nearly the same for any.
_PANELS = {16: 1_310_720, 8: 10_485_760}
# Each task that works block by block also reads vectors of all nodes, so there are few of them.
_BLOCK_TASKS, _TASK_LINKS = 8, 1 << 25
# Core-seconds, from the benchmarks in docs/performance.md: per link and per byte of bits, for one
# product with a panel; per node and round of products; and per node of the skeleton.
_LINK, _BYTE, _NODE, _SKELETON = 5e-9, 1.5e-9, 0.8e-6, 40e-6


def is_dense(nodes: int, links: int) -> bool:
    """Whether rows are better held as bits."""
    return 16 * links > nodes * nodes


def wants_local_order(nodes: int) -> bool:
    return nodes > _LOCAL_NODES


def panel_width(nodes: int) -> int:
    """The columns of a field that one task holds, for all nodes."""
    return next((width for width, most in _PANELS.items() if nodes <= most), 4)


def block_tasks(links: int) -> int:
    """The tasks that share out the blocks, if there are so many blocks."""
    return max(_BLOCK_TASKS, ceil_div(links, _TASK_LINKS))


def stored_dimensions(nodes: int) -> int:
    """The coordinates that a result keeps for each node."""
    return 8 if nodes <= 2_000_000 else 4


def block_bounds(lengths: Array, links: int = 0) -> list[int]:
    """Where each block of rows starts, and where the last ends. `links` asks for larger blocks."""
    work = np.cumsum(lengths + _ROW_LINKS) // max(links, BLOCK_LINKS)
    return [0, *(np.flatnonzero(np.diff(work)) + 1).tolist(), len(lengths)]


def product_budget(nodes: int, dense: bool) -> int:
    """Products with the matrix for each mode. Large dense graphs need few, and pay most for one."""
    return max(6, min(16, 5 * 10**8 // nodes**2)) if dense else 30


def structure_cost(nodes: int, links: int, directed: bool = False) -> StageCost:
    """For a stored graph of so many rows and ones. `WIDE / panel_width` tasks run at once."""
    nodes, links = (3 * nodes, 2 * links) if directed else (nodes, links)
    dense, width = not directed and is_dense(nodes, links), panel_width(nodes)
    panel, products = 4 * width * nodes, product_budget(nodes, dense) * WIDE // width
    rounds = 2 + product_budget(nodes, dense) // 6
    if dense:
        stored, blocks = nodes**2 // 8, ceil_div(nodes, DENSE_BLOCK_ROWS)
        block = 3 * min(stored, DENSE_BLOCK_ROWS * nodes // 8) + 8 * min(links, 4_000_000)
        shape, seconds = 4000 * min(nodes, CLOUD_POINTS), products * stored * _BYTE
    else:
        stored, blocks = 4 * links + 8 * nodes, ceil_div(links + _ROW_LINKS * nodes, BLOCK_LINKS)
        block = 40 * min(links + _ROW_LINKS * nodes, BLOCK_LINKS)
        skeleton = min(nodes, SKELETON_NODES)
        shape = 1400 * skeleton + 50 * min(links, SKELETON_LINKS)
        shape = (
            max(shape, block + 12 * max(links // CONTRACTIONS, min(links, LEAST_CONTRACTED)))
            + 8 * stored_dimensions(nodes) * nodes
        )
        seconds = products * links * _LINK / 2 + _SKELETON * skeleton
    kept = min(2 * stored, KEPT_BYTES)
    peak = max(2 * panel + kept + block, shape) + 40 * nodes
    fields = 2 * 4 * WIDE * nodes
    traffic = rounds * (1 + WIDE // width) * fields + stored * (products if stored > kept else 12)
    tasks = rounds * (WIDE // width + blocks) + 4 * blocks
    seconds += rounds * nodes * _NODE + 1e-3 * tasks
    return StageCost("structure", tasks, peak, 3 * stored + 2 * fields, traffic, seconds)

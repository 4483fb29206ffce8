"""How the search for groups and a latent space is cut up, and what it costs.

Every size here follows from the graph alone, never from the machines: the sums are in floating
point, and must run in one order wherever they run. `nodes` and `links` are the rows and the ones of
the symmetric matrix that is searched.
"""

import numpy as np

from dgraphon.common import Array, ceil_div
from dgraphon.planning.workload import Rates, StageCost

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
# What a task holds for each node, besides its columns.
_NODE_BYTES = 36
# For each of the `sizes`.
RATES = {
    "lists": Rates(shared=(0, 0, 6.3e-06, 1.3e-07), serial=(0.32, 0, 2.5e-06, 5.8e-08)),
    "bits": Rates(shared=(0, 0, 2.4e-05, 2.8e-10), serial=(0.13, 0, 0, 0)),
}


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


def _symmetric(nodes: int, links: int, directed: bool) -> tuple[int, int, bool]:
    """The matrix of a stored graph of so many rows and ones, and whether it is dense."""
    return (3 * nodes, 2 * links, False) if directed else (nodes, links, is_dense(nodes, links))


def sizes(nodes: int, links: int, directed: bool) -> tuple[str, tuple[float, ...]]:
    """Which rates apply to a stored graph, and what its time follows."""
    nodes, links, dense = _symmetric(nodes, links, directed)
    if dense:
        products = product_budget(nodes, dense) * nodes**2
        return "bits", (1, min(nodes, CLOUD_POINTS), nodes, products)
    # Narrower panels take more passes over the links, though each is a little quicker.
    passes = (16 / panel_width(nodes)) ** 0.5
    return "lists", (1, min(nodes, SKELETON_NODES), nodes, links * passes)


def structure_cost(nodes: int, links: int, directed: bool, threads: int) -> StageCost:
    """For a stored graph of so many rows and ones.

    Its steps have different numbers of tasks, so `task_bytes` is for all `threads` of a process.
    """
    kind, units = sizes(nodes, links, directed)
    nodes, links, dense = _symmetric(nodes, links, directed)
    width, budget = panel_width(nodes), product_budget(nodes, dense)
    panel, products, rounds = 4 * width * nodes, budget * WIDE // width, 2 + budget // 6
    if dense:
        stored, blocks = nodes**2 // 8, min(ceil_div(nodes, DENSE_BLOCK_ROWS), block_tasks(0))
        block = 3 * min(stored, DENSE_BLOCK_ROWS * nodes // 8) + 8 * min(links, 4_000_000)
        alone, merging = 4000 * min(nodes, CLOUD_POINTS), 0
    else:
        stored, weight = 4 * links + 8 * nodes, links + _ROW_LINKS * nodes
        blocks = min(ceil_div(weight, BLOCK_LINKS), block_tasks(links))
        block = 40 * min(weight, BLOCK_LINKS)
        walking = 1400 * min(nodes, SKELETON_NODES) + 50 * min(links, SKELETON_LINKS)
        merging = block + 24 * max(links // CONTRACTIONS, min(links, LEAST_CONTRACTED))
        alone = walking + 16 * stored_dimensions(nodes) * nodes
    kept = stored if stored <= KEPT_BYTES else 0
    merges = min(CONTRACTIONS, ceil_div(links, LEAST_CONTRACTED))
    filtering = 2 * panel + kept + block
    steps = (WIDE // width, filtering), (blocks, block), (merges, merging), (1, alone)
    peak = max(min(threads, tasks) * (held + _NODE_BYTES * nodes) for tasks, held in steps)
    fields = 2 * 4 * WIDE * nodes
    traffic = rounds * (1 + WIDE // width) * fields + stored * (12 if kept else products)
    tasks = rounds * (WIDE // width + blocks) + 5 * blocks
    scratch = 3 * stored + 2 * fields
    return StageCost("structure", tasks, peak, scratch, traffic, *RATES[kind].seconds(units))

"""The exact nearest neighbour m(i) under the proxy f, equation (10), without the n³ scan.

Any column k ≠ i, j bounds f(i,j) from below. Each round shortlists every open node's lowest-bounded
pairs, and evaluates in full those whose bound is below the node's best so far. The node is settled
when its *frontier*, a bound on all pairs off the shortlist, is not below its best.

1. Pivot columns, shared by all nodes, settle most nodes of a graph with geometry. Evaluating this
   round also finds each node's *markers*, the columns where it stands out from its shortlist.
2. Where noise keeps many nodes open, the pairs that the pivots leave are bounded coarsely by both
   nodes' markers.
3. The rest are bounded by pivots and their own markers, with ever longer shortlists and fewer
   nodes at a time, so that memory is bounded and the search ends on any graph.
"""

import itertools
import logging

import numpy as np

from dgraphon.common import Array
from dgraphon.execution.runner import Runner
from dgraphon.kernels.heap import INDEX
from dgraphon.planning.tiling import SCAN_MARKERS, Tiling
from dgraphon.stages.gram import find_seating
from dgraphon.stages.neighbors.coarse import shortlist_coarsely
from dgraphon.stages.neighbors.evaluation import FIRST_ROUND, Search, cuts
from dgraphon.stages.neighbors.scans import shortlist_by_markers, shortlist_by_pivots

log = logging.getLogger("dgraphon")


def find_neighbors(runner: Runner) -> tuple[Array, Array]:
    """Return m(i) as positions, and G[i, m(i)]."""
    tiling, search = runner.tiling, Search(runner)
    search.settle(FIRST_ROUND, np.arange(tiling.rows), shortlist_by_pivots(runner))
    if len(nodes := search.open_nodes()) > tiling.coarse_above:
        name = "neighbors-1"
        search.settle(name, nodes, shortlist_coarsely(runner, name, search, nodes))
    lengths = np.zeros(tiling.rows, np.int64)
    for number in itertools.count(2):
        if not len(nodes := search.open_nodes()):
            break
        nodes, size = _next_batch(tiling, nodes, lengths)
        name, lengths[nodes] = f"neighbors-{number}", size
        log.debug("%s: lists of %d for %d nodes", name, size, len(nodes))
        search.settle(name, nodes, shortlist_by_markers(runner, name, search, nodes, size))
    runner.release(f"{FIRST_ROUND}-evaluate-0")
    seats = find_seating(runner).seats[: tiling.rows]
    return search.best[seats] & INDEX, search.common[seats]


def _next_batch(tiling: Tiling, nodes: Array, lengths: Array) -> tuple[Array, int]:
    """The open nodes to scan next, and the length of their lists: at least twice their last."""
    last = int(lengths[nodes].min())
    nodes = nodes[lengths[nodes] == last][: tiling.marker_room // SCAN_MARKERS]
    groups = [nodes[cut] for cut in cuts(tiling, nodes)]
    size = tiling.list_room // max(map(len, groups))
    size = min(max(size, 2 * last, 2), tiling.rows)
    return np.concatenate([group[: max(1, tiling.list_room // size)] for group in groups]), size

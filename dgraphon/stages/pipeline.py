"""The stages in order: from a graph's rows to nearest neighbours, norms and covers.

All three calls take one runner. Its scratch depends on the graph and the selection alone, since
the stages that depend on more carry a digest of it in their names.
"""

from typing import NamedTuple

import numpy as np

from dgraphon.common import Array
from dgraphon.execution.runner import Runner, Task
from dgraphon.kernels.distance import distance
from dgraphon.planning.workload import Workload
from dgraphon.stages.cover import Balls, cover_by_tiles
from dgraphon.stages.gram import analysed_rows, compute_gram, pivot_columns
from dgraphon.stages.neighbors import find_neighbors
from dgraphon.stages.records import collect, keyed, share, shared
from dgraphon.stages.selection import Selection
from dgraphon.storage.graph import GraphStore


class Nearest(NamedTuple):
    """By position among the selection's rows."""

    positions: Array  # m(i)
    commons: Array  # G[i, m(i)]


class Norms(NamedTuple):
    values: Array  # q(i), by position
    guarded: Array  # whether the hub guard raised it
    reach: int  # a threshold on D at which one ball holds every node


def workload(graph: GraphStore, selection: Selection, extra_radii: int = 0) -> Workload:
    """What the planner must know of a job."""
    own, columns = selection.degrees, selection.columns
    if graph.kind == "directed":
        # A node's two columns share its degree, in a way that the store does not record.
        heights = np.tile(graph.degrees / 2, 2)
    else:
        heights = graph.degrees[columns.start : columns.stop]
    analysed = heights * (own.sum() / max(1, heights.sum()))
    return Workload(
        nodes=selection.n,
        rows=len(own),
        max_degree=int(own.max()),
        entries=int(own.sum()),
        paths=float(np.square(analysed).sum()),
        stored_as_lists=graph.layout == "lists",
        radii=Workload.radii + extra_radii,
    )


def find_nearest(runner: Runner, selection: Selection) -> Nearest:
    with runner.timed("gram"):
        compute_gram(runner, selection)
    with runner.timed("neighbors"):
        return Nearest(*find_neighbors(runner))


def find_norms(runner: Runner, selection: Selection, nearest: Nearest, hub_guard: bool) -> Norms:
    commons = nearest.commons
    values = guard_hubs(commons, selection.degrees, selection.n) if hub_guard else commons
    name = keyed("cover-reach", values)
    norms = Norms(values, values != commons, 0)
    share(runner, name, norms)
    (found,) = collect(runner, name, _Reach, _reach, tasks=1)
    return norms._replace(reach=found.threshold)


def find_covers(
    runner: Runner, selection: Selection, norms: Norms, thresholds: Array
) -> list[Array]:
    """For each ascending threshold on D, the positions of the greedy cover's centres."""
    heavy = int(selection.isolated.max(initial=0))
    return cover_by_tiles(runner, Balls(norms.values, thresholds, heavy, selection.dropped))


def guard_hubs(commons: Array, degrees: Array, n: int) -> Array:
    """A true norm is at least F = degree² // n; a proxy far below F has no real neighbour."""
    floor = degrees**2 // n
    return np.where((floor > commons) & ((floor - commons) ** 2 > 16 * floor), floor, commons)


class _Reach(NamedTuple):
    threshold: int


def _reach(task: Task) -> _Reach:
    """The least threshold at which some pivot's ball holds every node."""
    norms, pivots = shared(task, task.stage, Norms).values, analysed_rows(task).pivots
    columns = pivot_columns(task)
    pieces = (slice(start, start + 4096) for start in range(0, len(norms), 4096))
    blocks = (distance(norms[k, None], norms[pivots], columns[k].astype(np.int64)) for k in pieces)
    return _Reach(np.max([block.max(axis=0) for block in blocks], axis=0).min())

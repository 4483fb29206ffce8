"""The stages in order: from a graph's rows to nearest neighbours, norms and covers.

All three calls take one runner. Its scratch depends on the graph and the selection alone, since
the stages that depend on more carry a digest of it in their names.
"""

from typing import NamedTuple

import numpy as np

from dgraphon.common import Array
from dgraphon.execution.runner import Runner
from dgraphon.planning.workload import Rows, WholeGraph, Workload
from dgraphon.stages.cover import Balls, cover_by_tiles
from dgraphon.stages.gram import compute_gram
from dgraphon.stages.neighbors import find_neighbors
from dgraphon.stages.reach import find_reach
from dgraphon.stages.selection import Selection
from dgraphon.stages.sparse import cover as sparse_cover
from dgraphon.stages.sparse import neighbors as sparse_neighbors
from dgraphon.stages.sparse.lists import list_paths
from dgraphon.stages.sparse.scatter import measure_scatter
from dgraphon.storage.graph import GraphStore

_MANY_TWINS = 32


class Nearest(NamedTuple):
    """By position among the selection's rows."""

    positions: Array  # m(i)
    commons: Array  # G[i, m(i)]


class Norms(NamedTuple):
    values: Array  # q(i), by position
    guarded: Array  # whether the hub guard raised it
    reach: int  # a threshold on D at which one ball holds every node


def workload(
    graph: GraphStore, selection: Selection, extra_radii: int = 0, structure: bool = True
) -> Workload:
    """What the planner must know of a job, with or without the search for `structure`."""
    whole = WholeGraph(int(graph.degrees.sum()), graph.kind == "directed")
    degrees, kept = selection.degrees, selection.twins.kept
    heights = _column_heights(graph, selection)
    paths, hub_paths = float(heights @ heights), float(heights.var()) * len(heights)
    return Workload(
        nodes=selection.n,
        stored_nodes=graph.n_nodes,
        rows=len(degrees),
        max_degree=int(degrees.max()),
        entries=int(degrees.sum()),
        distinct=Rows(len(kept), int(degrees[kept].sum()), paths, hub_paths),
        stored_as_lists=graph.layout == "lists",
        radii=Workload.radii + extra_radii,
        scatter=measure_scatter(graph, selection.rows, paths),
        whole=whole if structure else None,
    )


def _column_heights(graph: GraphStore, selection: Selection) -> Array:
    """About how many ones each column has in the rows that the sparse path sees."""
    columns, (kept, stand_in, _) = selection.columns, selection.twins
    # With directions, a node's two columns share its degree in a way that is not on record.
    heights = np.resize(graph.degrees, columns.stop)[columns.start :]
    heights = heights * (selection.degrees.sum() / max(1, heights.sum()))
    # The leaves of a hub make its column tall, and it is they that are set aside.
    spared = np.bincount(stand_in) - 1
    (classes,) = np.nonzero(spared >= _MANY_TWINS)
    if len(classes):
        starts, ones = graph.lists(selection.rows[kept[classes]])
        np.subtract.at(heights, ones - columns.start, np.repeat(spared[classes], np.diff(starts)))
    return np.asarray(np.clip(heights, 0, len(kept)))


def find_nearest(runner: Runner, selection: Selection) -> Nearest:
    sparse = runner.tiling.sparse
    with runner.timed("gram"):
        (list_paths if sparse else compute_gram)(runner, selection)
    with runner.timed("neighbors"):
        if sparse:
            return Nearest(*sparse_neighbors.find_neighbors(runner, selection.twins))
        return Nearest(*find_neighbors(runner))


def find_norms(runner: Runner, selection: Selection, nearest: Nearest, hub_guard: bool) -> Norms:
    commons = nearest.commons
    values = guard_hubs(commons, selection.degrees, selection.n) if hub_guard else commons
    return Norms(values, values != commons, find_reach(runner, selection, values))


def find_covers(
    runner: Runner, selection: Selection, norms: Norms, thresholds: Array
) -> list[Array]:
    """For each ascending threshold on D, the positions of the greedy cover's centres."""
    heavy = int(selection.isolated.max(initial=0))
    if runner.tiling.sparse:
        kept, stand_in, _ = selection.twins
        weights = np.bincount(stand_in)
        weights[stand_in[heavy]] += selection.dropped
        covers = sparse_cover.find_covers(runner, norms.values[kept], weights, thresholds)
        return [kept[cover] for cover in covers]
    return cover_by_tiles(runner, Balls(norms.values, thresholds, heavy, selection.dropped))


def guard_hubs(commons: Array, degrees: Array, n: int) -> Array:
    """A true norm is at least F = degree² // n; a proxy far below F has no real neighbour."""
    floor = degrees**2 // n
    return np.where((floor > commons) & ((floor - commons) ** 2 > 16 * floor), floor, commons)

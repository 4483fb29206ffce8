"""The stages in order: from a graph's rows to neighbours, covers and the dimension."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from dgraphon.api.options import Options
from dgraphon.common import Array
from dgraphon.execution.runner import Runner, Task
from dgraphon.inference.profile import Nodes, choose_probes, profile_rows
from dgraphon.inference.radii import default_radii, thresholds
from dgraphon.stages.cover import Balls, find_covers
from dgraphon.stages.gram import compute_gram
from dgraphon.stages.neighbors import find_neighbors
from dgraphon.stages.selection import Selection, find_reach, first_twins, guard_hubs

_NODE_ARRAYS = ("degrees", "norms", "guarded", "neighbors", "twin")


@dataclass(frozen=True)
class Measurement:
    """Positions here count the selection's rows."""

    nodes: Nodes
    commons: Array
    grid: Array
    thresholds: Array
    covers: list[Array]
    probes: Array
    profile: Array

    def covering_numbers(self, wanted: Array) -> Array:
        return np.array([len(self.covers[k]) for k in np.searchsorted(self.thresholds, wanted)])


def measure(
    runner: Runner, selection: Selection, options: Options, radii: list[float]
) -> Measurement:
    """Cover at `radii` and on the default grid, which the verdict needs whatever was asked for."""
    graph, rows = runner.graph, selection.rows
    n, degrees = graph.n_nodes, graph.degrees[rows]
    with runner.timed("gram"):
        compute_gram(runner, rows, degrees)
    with runner.timed("neighbors"):
        neighbors, commons = find_neighbors(runner)
    with runner.timed("cover"):
        norms = guard_hubs(commons, degrees, n) if options.hub_guard else commons
        nodes = Nodes(
            n=n,
            degrees=degrees,
            norms=norms,
            guarded=norms != commons,
            neighbors=neighbors,
            twin=first_twins(graph.hashes[rows]),
            isolated=len(selection.isolated) + selection.dropped,
        )
        runner.share("nodes", **{name: getattr(nodes, name) for name in _NODE_ARRAYS})
        grid = default_radii(find_reach(runner, norms), degrees, norms, n, options.rho)
        levels = np.unique(thresholds(np.append(grid, radii), n, options.rho))
        balls = Balls(norms, levels, int(selection.isolated.max(initial=0)), selection.dropped)
        probes = choose_probes(nodes, options.seed)
        covers, profile = find_covers(runner, balls, probes, partial(_profiler, nodes.isolated))
    return Measurement(nodes, commons, grid, levels, covers, probes, profile)


def _profiler(isolated: int, task: Task) -> Callable[[Array, Array], Array]:
    return partial(
        profile_rows, Nodes(n=task.graph.n_nodes, isolated=isolated, **task.shared("nodes"))
    )

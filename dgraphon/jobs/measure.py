"""Between the stages: the choices of radii and probes, which inference makes."""

from dataclasses import dataclass

import numpy as np

from dgraphon.common import Array
from dgraphon.execution.runner import Runner, Task
from dgraphon.inference.profile import Nodes, choose_probes, profile_rows
from dgraphon.inference.radii import default_radii, thresholds
from dgraphon.jobs.options import Options
from dgraphon.stages.gram import gram_rows
from dgraphon.stages.pipeline import find_covers, find_nearest, find_norms
from dgraphon.stages.records import keyed
from dgraphon.stages.selection import Selection, first_twins
from dgraphon.storage.scratch import Arrays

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
    n, degrees = selection.n, selection.degrees
    nearest = find_nearest(runner, selection)
    with runner.timed("cover"):
        norms = find_norms(runner, selection, nearest, options.hub_guard)
        grid = default_radii(norms.reach, degrees, norms.values, n, options.rho)
        levels = np.unique(thresholds(np.append(grid, radii), n, options.rho))
        covers = find_covers(runner, selection, norms, levels)
        nodes = Nodes(
            n=n,
            degrees=degrees,
            norms=norms.values,
            guarded=norms.guarded,
            neighbors=nearest.positions,
            twin=first_twins(runner.graph.hashes[selection.rows]),
            isolated=len(selection.isolated) + selection.dropped,
        )
        probes = choose_probes(nodes, options.seed)
        name = keyed("cover-profile", norms.values, probes)
        runner.share(name, probes=probes, **{key: getattr(nodes, key) for key in _NODE_ARRAYS})
        parts = runner.run(name, _profile, n, nodes.isolated)
        profile = np.concatenate([part["profile"] for part in parts if part])
    return Measurement(nodes, nearest.commons, grid, levels, covers, probes, profile)


def _profile(task: Task, n: int, isolated: int) -> Arrays:
    arrays = task.shared(task.stage)
    probes, nodes = arrays.pop("probes"), Nodes(n=n, isolated=isolated, **arrays)
    rows = [profile_rows(nodes, *batch) for batch in gram_rows(task, probes)]
    return {"profile": np.concatenate(rows)} if rows else {}

"""Between the stages: the choice of radii, which inference makes."""

from dataclasses import dataclass

import numpy as np

from dgraphon.common import Array
from dgraphon.execution.runner import Runner
from dgraphon.inference.radii import default_radii, thresholds
from dgraphon.jobs.options import Options
from dgraphon.stages.pipeline import Nearest, Norms, find_covers, find_nearest, find_norms
from dgraphon.stages.profile import Profile, measure_profile
from dgraphon.stages.selection import Selection


@dataclass(frozen=True)
class Measurement:
    """Positions here count the selection's rows."""

    nearest: Nearest
    norms: Norms
    grid: Array
    thresholds: Array
    covers: list[Array]
    profile: Profile | None  # what the dimension needs, if it was asked for

    def covering_numbers(self, wanted: Array) -> Array:
        return np.array([len(self.covers[k]) for k in np.searchsorted(self.thresholds, wanted)])


def measure(
    runner: Runner,
    selection: Selection,
    options: Options,
    radii: list[float],
    profiled: bool = True,
) -> Measurement:
    """Cover at `radii` and on the default grid, which the result needs whatever was asked for."""
    n, degrees = selection.n, selection.degrees
    nearest = find_nearest(runner, selection)
    with runner.timed("cover"):
        norms = find_norms(runner, selection, nearest, options.hub_guard)
        grid = default_radii(norms.reach, degrees, norms.values, n, options.rho)
        levels = np.unique(thresholds(np.append(grid, radii), n, options.rho))
        covers = find_covers(runner, selection, norms, levels)
        profile = measure_profile(runner, selection, options.seed) if profiled else None
    return Measurement(nearest, norms, grid, levels, covers, profile)

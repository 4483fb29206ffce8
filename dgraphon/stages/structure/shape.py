"""Looking at the shape of the hidden space: along the graph's links, or in its modes."""

from typing import NamedTuple

import numpy as np

from dgraphon.common import Array
from dgraphon.execution.runner import Runner, Task
from dgraphon.stages import records
from dgraphon.stages.structure import links as graphs
from dgraphon.stages.structure.floats import one_thread, stream
from dgraphon.stages.structure.scales import Scales, read_cloud
from dgraphon.stages.structure.skeleton import Level, prune, pruned
from dgraphon.stages.structure.walk import read_by_walking

_PLUCKINGS = 4
_FEWEST_SHORTCUTS = 1e-3


class View(NamedTuple):
    """The fields of `Scales`, and what they were measured on."""

    resolutions: Array
    points: Array
    growth: Array
    spreads: Array
    largest_piece: float  # as a share of the linked nodes
    dangling: float  # the share of nodes on short branches that lead nowhere
    walked: bool  # a walk forgets the thin directions as it goes; a cloud keeps them
    pruned: bool = False  # long-range links were set aside


def view_by_walking(runner: Runner, level: Level, seed: int, without_shortcuts: bool) -> View:
    if without_shortcuts:
        prune(runner, level)
    stage = f"structure-walk-{int(without_shortcuts)}"
    return records.collect(runner, stage, View, _walk, level, seed, without_shortcuts, tasks=1)[0]


@one_thread()
def _walk(task: Task, level: Level, seed: int, without_shortcuts: bool) -> View:
    links = level.whole(task)
    linked = max(1, np.count_nonzero(np.diff(links.starts)))
    dangling = graphs.dangling_share(links, _PLUCKINGS)
    scales, whole = Scales.none(), len(links.ends)
    if without_shortcuts:
        links = pruned(task)
    # A second look at the same links would only be a second chance to be wrong.
    if not without_shortcuts or len(links.ends) < (1 - _FEWEST_SHORTCUTS) * whole:
        scales = records.joined([scales, *read_by_walking(links, stream(seed, task.stage))])
    return View(
        *scales,
        graphs.pieces(links).sizes.max(initial=0) / linked,
        dangling,
        True,
        without_shortcuts,
    )


def view_of_cloud(cloud: Array, seed: int) -> View:
    scales = read_cloud(cloud.astype(np.float32), stream(seed, "structure-cloud"))
    return View(*records.joined([Scales.none(), *scales]), 1.0, 0.0, False)

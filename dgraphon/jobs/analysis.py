"""The work of an analysis, piece by piece, each kept in scratch under what it depends on."""

import dataclasses
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import numpy as np

from dgraphon.common import Array
from dgraphon.execution.progress import phase
from dgraphon.execution.runner import Runner
from dgraphon.execution.workspace import Workspace
from dgraphon.inference.dimension import estimate_dimension
from dgraphon.inference.paper import theoretical_radius
from dgraphon.inference.radii import thresholds
from dgraphon.jobs.kept_gram import KeptGram
from dgraphon.jobs.measure import Measurement, measure
from dgraphon.jobs.options import Options
from dgraphon.jobs.structure import UNTILED, find_structure
from dgraphon.planning.planner import Plan, make_plan
from dgraphon.results.structure import Structure
from dgraphon.stages.pipeline import workload
from dgraphon.stages.selection import Selection
from dgraphon.storage.graph import GraphStore, offsets
from dgraphon.storage.group import digest

T = TypeVar("T")
# Fields of the result's record, and arrays that `results/arrays.py` declares.
Outcome = tuple[dict[str, Any], dict[str, Array]]


class Analysis:
    """Making one plans it and checks it, and touches no earlier work."""

    def __init__(
        self,
        graph: GraphStore,
        options: Options,
        workspace: Workspace,
        chunk_size: int | None,
        keep_gram: KeptGram | None,
        on_structure: Callable[[Structure], None],
    ) -> None:
        """`on_structure` hears of the groups and the latent dimension, which are known first."""
        self._on_structure = on_structure
        self.graph, self.options, self.workspace = graph, options, workspace
        self._chunk_size, self._keep_gram = chunk_size, keep_gram
        self._runners: dict[str, Runner] = {}
        self._selection = Selection.of(graph, options.sample, options.seed, options.side)
        # G and the neighbours depend on which nodes are analysed, and on no other option.
        self._nodes_key = digest(self._selection.nodes)
        self._theoretical: list[float] = []
        if options.max_dimension is not None:
            n = self._selection.n
            self._theoretical = [theoretical_radius(n, options.max_dimension, options.rho)]
        self._extra_radii = [*(options.radii or []), *self._theoretical]
        if keep_gram:
            keep_gram.check(workspace, self._nodes_key)
        self.plan = self._planned("graph", self._nodes_key, graph, self._selection)
        self.plan.check_disk(workspace.room_bytes(), workspace.folder)

    def run(self, shared: GraphStore) -> Outcome:
        """`shared` is the graph where the workers see it."""
        found, per_node = self._structure(shared).stored()
        record, arrays = self._covers(shared)
        record, arrays = found | record, per_node | arrays
        if self.options.null:
            with phase("null"):
                arrays["null_covering_numbers"] = self._null_curve(arrays["radii"])
        return {"options": dataclasses.asdict(self.options), **record}, arrays

    def _structure(self, shared: GraphStore) -> Structure:
        side, seed = self.options.side, self.options.seed
        runner = self.workspace.runner("structure", [side, seed], shared, UNTILED)
        work = partial(find_structure, side=shared.side(side), seed=seed)
        structure = self._perform("structure", runner, work)
        # A restart needs only what the tasks returned, and the Gram matrix may need the disk.
        runner.release()
        self._on_structure(structure)
        return structure

    def _covers(self, shared: GraphStore) -> Outcome:
        options, selection = self.options, self._selection

        def work(runner: Runner) -> Measurement:
            found = measure(runner, selection, options, self._extra_radii)
            if self._keep_gram:
                self._keep_gram.store(runner, selection, self.workspace, self._nodes_key)
            return found

        runner = self.workspace.tiled_runner("graph", self._nodes_key, shared, self.plan.tiling)
        found = self._perform("graph", runner, work)
        profile = found.profile
        assert profile is not None
        on_grid = found.covering_numbers(thresholds(found.grid, selection.n, options.rho))
        dimension = estimate_dimension(
            profile, found.grid, on_grid, options.rho, options.max_dimension
        )
        record = {
            "dimension": dataclasses.asdict(dimension),
            "theoretical_radius": next(iter(self._theoretical), None),
            "guarded_hubs": int(found.norms.guarded.sum()),
            "isolated_nodes": profile.isolated,
        }
        return record, {
            "radii": np.array(options.radii or found.grid),
            "grid": found.grid,
            "thresholds": found.thresholds,
            "center_starts": offsets(np.array([len(cover) for cover in found.covers])),
            "centers": selection.rows[np.concatenate(found.covers)],
            "nodes": selection.nodes,
            "neighbors": selection.expand_nearest(found.nearest.positions),
            "norms": selection.expand(found.norms.values),
            "commons": selection.expand(found.nearest.commons),
        }

    def _null_curve(self, radii: Array) -> Array:
        from dgraphon.jobs.null import draw_null

        options, workspace = self.options, self.workspace
        key = [self._nodes_key, options.seed]

        def cover(null: GraphStore) -> Measurement:
            null.node_ids = self.graph.node_ids  # which decide the sample
            selection = Selection.of(null, options.sample, options.seed, options.side)
            plan, room = self._planned("null", key, null, selection), workspace.room_bytes()
            plan.check_disk(room, workspace.folder)
            if room is not None and room < plan.scratch_bytes + self.plan.scratch_bytes:
                # The same command can restart from what the tasks returned.
                self._runners["graph"].release()
            runner = workspace.tiled_runner("null", key, null, plan.tiling)
            work = partial(
                measure, selection=selection, options=options, radii=radii.tolist(), profiled=False
            )
            return self._perform("null", runner, work)

        draw = partial(draw_null, self.graph, options.seed, workspace)
        found = workspace.with_graph(workspace.place("null-graph", options.seed), draw, cover)
        return found.covering_numbers(thresholds(radii, self._selection.n, options.rho))

    def _planned(self, name: str, key: Any, graph: GraphStore, selection: Selection) -> Plan:
        work = workload(graph, selection, len(self._extra_radii), structure=name != "null")
        plan = make_plan(work, self.workspace.executor.machines, self._chunk_size)
        earlier = self.workspace.resumed(name, key, plan)
        # Asking for another size of tile is asking to cut G anew.
        return plan if self._chunk_size and earlier.tiling.tile != plan.tiling.tile else earlier

    def _perform(self, name: str, runner: Runner, work: Callable[[Runner], T]) -> T:
        self._runners[name] = runner
        return runner.repairing(partial(work, runner))

    @property
    def seconds(self) -> dict[str, float]:
        """By stage, over all attempts. The null model's stages count as one."""
        seconds: dict[str, float] = {}
        for name, runner in self._runners.items():
            seconds |= {name: sum(runner.seconds.values())} if name == "null" else runner.seconds
        return seconds

    @property
    def earlier_seconds(self) -> float:
        return sum(runner.earlier_seconds for runner in self._runners.values())

    def release_large_scratch(self) -> None:
        """The workers delete many files faster than this process would."""
        for runner in self._runners.values():
            if runner.has_many_files:
                runner.release()

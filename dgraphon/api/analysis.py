"""`analyze`: from any source to a result, in memory or in a run folder."""

import contextlib
import dataclasses
import datetime
import platform
import sys
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from dgraphon.api.graph import Graph, describe, find_stored, reader, temporary_graph
from dgraphon.api.kept_gram import check_gram_folder, store_gram
from dgraphon.api.options import Options, byte_count
from dgraphon.api.pipeline import Measurement, measure
from dgraphon.api.plans import workload
from dgraphon.api.result import Result
from dgraphon.api.workspace import Workspace, explained_failures, open_workspace
from dgraphon.common import Array
from dgraphon.errors import DamagedError, whole
from dgraphon.execution.connect import WAIT_FOR_WORKERS, choose_executor
from dgraphon.inference.dimension import estimate_dimension
from dgraphon.inference.paper import theoretical_radius
from dgraphon.inference.radii import thresholds
from dgraphon.planning.planner import make_plan
from dgraphon.stages.selection import Selection, sample_nodes
from dgraphon.storage.folder import Folder, Location
from dgraphon.storage.graph import GraphStore, offsets
from dgraphon.storage.group import METADATA, digest
from dgraphon.storage.run import RunFolder
from dgraphon.version import build_id

_COPY = "graph-copy"


def analyze(
    source: Any,
    radii: Iterable[float] | None = None,
    rho: float = 1.0,
    output: Location | None = None,
    scratch: Location | None = None,
    client: Any = None,
    chunk_size: int | None = None,
    *,
    sample: int | None = None,
    seed: int = 0,
    hub_guard: bool = True,
    max_dimension: float | None = None,
    null: bool = False,
    force: bool = False,
    keep_gram: Location | None = None,
    memory_limit: int | str | None = None,
    wait_for_workers: float = WAIT_FOR_WORKERS,
    storage_options: Mapping[str, Any] | None = None,
    progress: bool | None = None,
    **reader_options: Any,
) -> Result:
    """Estimate a graph's neighbourhood distances, covering numbers and dimension.

    `source` is a `Graph`, or anything that `open_graph` reads. The answer depends only on the
    graph, `radii`, `rho`, `sample`, `seed`, `hub_guard`, `max_dimension` and `null`. With an
    `output`, the result is stored there, and the same call resumes an interrupted run.
    docs/reference.md describes each option.

    >>> import dgraphon as dg
    >>> dg.analyze(dg.sample_graph("blocks", 2000, blocks=2), radii=[0.2]).covering_numbers
    array([2])
    """
    started = time.perf_counter()
    options = Options(radii, rho, sample, seed, hub_guard, max_dimension, null)
    chunk_size = None if chunk_size is None else whole("chunk_size", chunk_size, 1)
    limit = byte_count(memory_limit)
    run_at, scratch_at, gram_at = (
        None if url is None else Folder(url, storage_options)
        for url in (output, scratch, keep_gram)
    )
    with explained_failures(), contextlib.ExitStack() as stack:
        if run_at:
            RunFolder.check(run_at, force)
        graph, run = find_stored(source, storage_options, reader_options), None
        if graph is None:
            read = reader(source, limit, storage_options, progress, reader_options)
        if run_at:
            run = stack.enter_context(RunFolder.writing(run_at, scratch_at, force))
            if graph is None and run_at.is_local:
                graph = Graph(read(run.workspace()), describe(source), is_temporary=True)
        graph = graph or temporary_graph(read, describe(source))
        seconds = {"read": time.perf_counter() - started}

        executor = choose_executor(client, limit, wait_for_workers, progress)
        key = digest([graph.store.fingerprint, dataclasses.asdict(options), chunk_size, build_id()])
        workspace = stack.enter_context(open_workspace(scratch_at, run, key[:16], executor))
        job = _Job(graph.store, options, workspace, chunk_size, gram_at, seconds)
        if _needs_copy(graph, workspace, scratch_at):
            record, arrays = job.run_on_copy()
        else:
            record, arrays = job.run(graph.store)
        record["graph"] = _graph_record(graph)
        seconds["total"] = time.perf_counter() - started + job.earlier_seconds
        record["provenance"] = _provenance(workspace, seconds)
        if run is None:
            return Result(record, arrays, graph=graph.store, client=client)
        if graph.is_temporary or run.holds(graph.store):
            record["graph"] |= {"url": None, "embedded": run.embed(graph.store)}
        run.commit(record, arrays, workspace.name)
        return Result(record, arrays, run_at, client=client)


def _needs_copy(graph: Graph, workspace: Workspace, scratch: Folder | None) -> bool:
    """Whether workers must be given the graph through the scratch."""
    folder, executor = graph.store.folder, workspace.executor
    if executor.machines.embedded:
        return False
    # A worker that joins later may be on another host, where only the scratch is known to be seen.
    private = (graph.is_temporary and scratch is not None) or not workspace.folder.is_local
    return (folder.is_local and private) or bool(executor.blind_to(folder, METADATA))


@dataclass
class _Job:
    graph: GraphStore
    options: Options
    workspace: Workspace
    chunk_size: int | None
    gram_at: Folder | None
    seconds: dict[str, float]
    earlier_seconds: float = 0.0

    def run_on_copy(self) -> tuple[dict[str, Any], dict[str, Array]]:
        try:
            return self.workspace.with_graph(_COPY, self.graph.copy_to, self.run)
        except DamagedError as error:
            # A fresh copy was damaged too, so the fault lies in the original.
            copy = str(self.workspace.folder / _COPY)
            raise DamagedError(str(error).replace(copy, str(self.graph.folder))) from None

    def run(self, shared: GraphStore) -> tuple[dict[str, Any], dict[str, Array]]:
        """`shared` is the graph where the workers see it."""
        if self.gram_at:
            check_gram_folder(self.gram_at, self.workspace)
        options, n = self.options, self.graph.n_nodes
        nodes = sample_nodes(self.graph, options.sample, options.seed)
        extra = list(options.radii or [])
        if options.max_dimension is not None:
            extra.append(theoretical_radius(n, options.max_dimension, options.rho))
        selection, found = self._measure(shared, nodes, extra, "graph")
        radii = np.array(options.radii or found.grid)
        on_grid = found.covering_numbers(thresholds(found.grid, n, options.rho))
        dimension = estimate_dimension(
            found.nodes,
            found.probes,
            found.profile,
            found.grid,
            on_grid,
            options.rho,
            options.max_dimension,
        )
        record = {
            "options": dataclasses.asdict(options),
            "dimension": dataclasses.asdict(dimension),
            "theoretical_radius": None if options.max_dimension is None else extra[-1],
            "guarded_hubs": int(found.nodes.guarded.sum()),
            "isolated_nodes": found.nodes.isolated,
        }
        arrays = {
            "radii": radii,
            "grid": found.grid,
            "thresholds": found.thresholds,
            "center_starts": offsets(np.array([len(cover) for cover in found.covers])),
            "centers": selection.rows[np.concatenate(found.covers)].astype(np.uint32),
            "neighbors": selection.expand_neighbors(found.nodes.neighbors),
            "norms": selection.expand(found.nodes.norms),
            "commons": selection.expand(found.commons),
        }
        if len(nodes) < n:
            arrays["nodes"] = nodes.astype(np.uint32)
        if "node_ids" in self.graph.group:
            arrays["node_ids"] = self.graph.group["node_ids"]
        if options.null:
            arrays["null_covering_numbers"] = self._null_curve(nodes, radii)
        if self.gram_at:
            store_gram(shared, nodes, self.gram_at, self.workspace)
        return record, arrays

    def _measure(
        self, graph: GraphStore, nodes: Array, radii: list[float], name: str
    ) -> tuple[Selection, Measurement]:
        selection = Selection.of(graph.degrees, nodes)
        work = workload(graph, selection, len(radii))
        plan = make_plan(work, self.workspace.executor.machines, self.chunk_size)
        runner = self.workspace.runner(name, graph, plan)
        found = runner.repairing(lambda: measure(runner, selection, self.options, radii))
        self.seconds |= runner.seconds if name == "graph" else {name: sum(runner.seconds.values())}
        self.earlier_seconds += runner.earlier_seconds
        # A restart needs only what the tasks returned, and what follows may need the disk.
        if runner.has_many_files or self.options.null or self.gram_at:
            runner.release()
        return selection, found

    def _null_curve(self, nodes: Array, radii: Array) -> Array:
        from dgraphon.models import write_null

        _, found = self.workspace.with_graph(
            "null-graph",
            lambda folder: write_null(
                self.graph.degrees, folder, self.options.seed, self.workspace
            ),
            lambda graph: self._measure(graph, nodes, radii.tolist(), "null"),
        )
        return found.covering_numbers(thresholds(radii, self.graph.n_nodes, self.options.rho))


def _graph_record(graph: Graph) -> dict[str, Any]:
    store = graph.store
    return {
        "source": graph.source,
        "nodes": store.n_nodes,
        "edges": store.n_edges,
        "fingerprint": store.fingerprint,
        "info": store.info,
        "url": None if graph.is_temporary else str(store.folder),
        "embedded": None,
    }


def _provenance(workspace: Workspace, seconds: dict[str, float]) -> dict[str, Any]:
    libraries = ("numpy", "scipy", "numba", "zarr", "dask", "distributed")
    versions = {name: sys.modules[name].__version__ for name in libraries if name in sys.modules}
    return {
        "finished": datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds"),
        "versions": {"dgraphon": build_id(), "python": platform.python_version(), **versions},
        "machines": dataclasses.asdict(workspace.executor.machines),
        "attempts": workspace.attempts,
        "seconds": {stage: round(value, 3) for stage, value in seconds.items()},
    }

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
from dgraphon.api.options import Options, byte_count, whole
from dgraphon.api.pipeline import Measurement, measure
from dgraphon.api.plans import workload
from dgraphon.api.result import Result
from dgraphon.api.workspace import explained_failures, job_folder, prepare
from dgraphon.common import Array
from dgraphon.errors import InputError
from dgraphon.execution.connect import WAIT_FOR_WORKERS, Executor, choose_executor
from dgraphon.inference.dimension import estimate_dimension
from dgraphon.inference.paper import theoretical_radius
from dgraphon.inference.radii import thresholds
from dgraphon.planning.planner import make_plan
from dgraphon.stages.products import write_gram
from dgraphon.stages.selection import Selection, sample_nodes
from dgraphon.storage.folder import Folder, Location
from dgraphon.storage.graph import GraphStore, offsets
from dgraphon.storage.group import digest
from dgraphon.storage.lock import locked
from dgraphon.storage.run import RunFolder
from dgraphon.version import build_id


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
        if gram_at and gram_at.names():
            raise InputError(f"{gram_at} is not empty. Name a new folder for the Gram matrix.")
        if run_at:
            RunFolder.check(run_at, force)
        graph = find_stored(source, storage_options, reader_options)
        if graph is None:
            read = reader(source, limit, storage_options, progress, reader_options)
        if run_at:
            stack.enter_context(locked(run_at))
            run = stack.enter_context(RunFolder(run_at, force))
            if graph is None and run_at.is_local:
                graph = Graph(read(run.workspace()), describe(source), is_temporary=True)
        graph = graph or temporary_graph(read, describe(source))
        seconds = {"read": time.perf_counter() - started}

        executor = choose_executor(client, limit, wait_for_workers, progress)
        key = digest([graph.store.fingerprint, dataclasses.asdict(options), chunk_size, build_id()])
        with job_folder(scratch_at, run_at, key[:16]) as folder:
            record, arrays = _Job(graph.store, options, executor, folder, chunk_size, seconds).run(
                gram_at
            )
            record["graph"] = _graph_record(graph)
            seconds["total"] = time.perf_counter() - started
            record["provenance"] = _provenance(executor, seconds)
            if run_at is None:
                return Result(record, arrays, graph=graph.store, client=client)
            if graph.is_temporary or run.holds(graph.store):
                record["graph"] |= {"url": None, "embedded": run.embed(graph.store)}
            run.commit(record, arrays)
            return Result(record, arrays, run_at, client=client)


@dataclass(frozen=True)
class _Job:
    graph: GraphStore
    options: Options
    executor: Executor
    folder: Folder
    chunk_size: int | None
    seconds: dict[str, float]

    def run(self, keep_gram: Folder | None) -> tuple[dict[str, Any], dict[str, Array]]:
        options, n = self.options, self.graph.n_nodes
        nodes = sample_nodes(self.graph, options.sample, options.seed)
        extra = list(options.radii or [])
        if options.max_dimension is not None:
            extra.append(theoretical_radius(n, options.max_dimension, options.rho))
        selection, found = self._measure(self.graph, nodes, extra, "graph")
        if keep_gram:
            write_gram(self.graph, nodes, keep_gram, self.executor)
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
        return record, arrays

    def _measure(
        self, graph: GraphStore, nodes: Array, radii: list[float], name: str
    ) -> tuple[Selection, Measurement]:
        selection = Selection.of(graph.degrees, nodes)
        work = workload(graph, selection, len(radii))
        plan = make_plan(work, self.executor.machines, self.chunk_size)
        runner = prepare(self.folder / name, graph, plan, self.executor)
        found = runner.repairing(lambda: measure(runner, selection, self.options, radii))
        for stage, seconds in runner.seconds.items():
            key = stage if name == "graph" else name
            self.seconds[key] = self.seconds.get(key, 0.0) + seconds
        return selection, found

    def _null_curve(self, nodes: Array, radii: Array) -> Array:
        from dgraphon.models import write_null

        graph = write_null(
            self.graph.degrees, self.folder / "null-graph", self.options.seed, self.executor
        )
        _, found = self._measure(graph, nodes, radii.tolist(), "null")
        return found.covering_numbers(thresholds(radii, graph.n_nodes, self.options.rho))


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


def _provenance(executor: Executor, seconds: dict[str, float]) -> dict[str, Any]:
    libraries = ("numpy", "scipy", "numba", "zarr", "dask", "distributed")
    versions = {name: sys.modules[name].__version__ for name in libraries if name in sys.modules}
    return {
        "finished": datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds"),
        "versions": {"dgraphon": build_id(), "python": platform.python_version(), **versions},
        "machines": dataclasses.asdict(executor.machines),
        "seconds": {stage: round(value, 3) for stage, value in seconds.items()},
    }

"""An analysis from its source to its commit: what is checked, locked, read, shared and stored."""

import contextlib
import dataclasses
import datetime
import platform
import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from dgraphon.errors import DamagedError, DgraphonError
from dgraphon.execution.progress import watching
from dgraphon.execution.workspace import Workspace, open_workspace
from dgraphon.jobs.analysis import Analysis, Outcome
from dgraphon.jobs.kept_gram import KeptGram
from dgraphon.jobs.options import Options, Resources
from dgraphon.jobs.outlook import announce
from dgraphon.jobs.sources import Source, describe, find_stored, reader, temporary_graph
from dgraphon.results import labelled
from dgraphon.results.findings import Findings
from dgraphon.results.structure import Structure
from dgraphon.storage.disk import explained_failures
from dgraphon.storage.folder import Folder
from dgraphon.storage.group import METADATA
from dgraphon.storage.run import RunFolder
from dgraphon.version import build_id

_COPY = "graph-copy"
_LIBRARIES = ("numpy", "scipy", "numba", "zarr", "dask", "distributed")


@dataclass(frozen=True)
class Request:
    """What to read, and where to write."""

    source: Any
    reader_options: Mapping[str, Any]
    storage_options: Mapping[str, Any] | None
    output: Folder | None
    keep_gram: Folder | None
    force: bool


def carry_out(
    request: Request, options: Options, resources: Resources, in_words: Callable[[Structure], str]
) -> tuple[Findings, Source | None]:
    """The findings; and the graph, unless there is a run that knows where to find it.

    `in_words` gives the first answer, which is shown while the exact stages run.
    """
    started = time.perf_counter()
    with (
        explained_failures(),
        watching(resources.progress) as progress,
        contextlib.ExitStack() as stack,
    ):
        graph, run = _open(request, resources, stack)
        seconds = {"read": time.perf_counter() - started}
        store, options = graph.store, options.applied_to(graph.store)
        workspace = stack.enter_context(
            open_workspace(resources.scratch, run, store, resources.executor())
        )
        gram = KeptGram(request.keep_gram, request.force) if request.keep_gram else None
        analysis = Analysis(
            store,
            options,
            workspace,
            resources.chunk_size,
            gram,
            lambda found: progress.answer(in_words(found)),
        )
        # Every refusal has had its chance.
        workspace.begin()
        announce(analysis.plan, options.null, progress)
        if _needs_copy(graph, workspace, resources.scratch):
            record, arrays = _run_on_copy(analysis)
        else:
            record, arrays = analysis.run(store)

        seconds |= analysis.seconds
        seconds["total"] = time.perf_counter() - started + analysis.earlier_seconds
        record["graph"] = graph.record(request.output)
        record["provenance"] = _provenance(workspace, seconds)
        findings = Findings(record, arrays, store.names)
        if run is not None:
            if graph.is_temporary or run.holds(store):
                record["graph"] |= {"url": None, "relative": None, "embedded": run.embed(store)}
            stored = run.commit(record, labelled.variables(findings), workspace.folder.name)
            findings.record = stored.record
        # The result is safe. If the workers cannot help to tidy up, closing the workspace does it.
        with contextlib.suppress(DgraphonError):
            analysis.release_large_scratch()
        return findings, None if run else graph


def _open(
    request: Request, resources: Resources, stack: contextlib.ExitStack
) -> tuple[Source, RunFolder | None]:
    """Refuse what can be refused at once; then lock the output, and read the source."""
    source, output, storage = request.source, request.output, request.storage_options
    if output:
        RunFolder.check(output, request.force)
    graph, run = find_stored(source, storage, request.reader_options), None
    if graph is None:
        limit, progress = resources.memory_limit, resources.progress
        read = reader(source, limit, storage, progress, request.reader_options)
    if output:
        run = stack.enter_context(RunFolder.writing(output, resources.scratch, request.force))
        if graph is None and output.is_local:
            graph = Source(read(run.intake()), describe(source), is_temporary=True)
    return graph or temporary_graph(read, describe(source)), run


def _needs_copy(graph: Source, workspace: Workspace, scratch: Folder | None) -> bool:
    """Whether workers must be given the graph through the scratch."""
    folder, executor = graph.store.folder, workspace.executor
    if executor.machines.embedded:
        return False
    # A worker that joins later may be on another host, where only the scratch is known to be seen.
    private = (graph.is_temporary and scratch is not None) or not workspace.folder.is_local
    return (folder.is_local and private) or bool(executor.blind_to(folder, METADATA))


def _run_on_copy(analysis: Analysis) -> Outcome:
    original, copy = analysis.graph, analysis.workspace.folder / _COPY
    try:
        return analysis.workspace.with_graph(copy, original.copy_to, analysis.run)
    except DamagedError as error:
        # A fresh copy was damaged too, so the fault lies in the original.
        raise DamagedError(str(error).replace(str(copy), str(original.folder))) from None


def _provenance(workspace: Workspace, seconds: dict[str, float]) -> dict[str, Any]:
    versions = {name: sys.modules[name].__version__ for name in _LIBRARIES if name in sys.modules}
    return {
        "finished": datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds"),
        "versions": {"dgraphon": build_id(), "python": platform.python_version(), **versions},
        "machines": dataclasses.asdict(workspace.executor.machines),
        "attempts": workspace.attempts,
        "seconds": {stage: round(value, 3) for stage, value in seconds.items()},
    }

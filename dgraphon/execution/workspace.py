"""A job's scratch folder: where it is, who can see it, and what it keeps for a restart.

The folder belongs to a graph and a build of dgraphon. In it, each piece of work lies under a digest
of what that work depends on, so a command with other options reuses all that is still valid.
"""

import contextlib
import dataclasses
import logging
import re
import socket
import uuid
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, TypeVar

from dgraphon.errors import ClusterError, DamagedError, DgraphonError
from dgraphon.execution.connect import Executor
from dgraphon.execution.repair import repairing
from dgraphon.execution.runner import Runner
from dgraphon.planning.planner import Plan
from dgraphon.planning.tiling import Tiling
from dgraphon.storage.disk import provided, prune, room_bytes, tidying
from dgraphon.storage.folder import Folder
from dgraphon.storage.graph import GraphStore
from dgraphon.storage.group import METADATA, Group, digest, write_group
from dgraphon.storage.lock import BusyError, Lease
from dgraphon.storage.remote import redact
from dgraphon.storage.run import SCRATCH, RunFolder
from dgraphon.storage.scratch import Scratch
from dgraphon.storage.temporary import Temporary
from dgraphon.version import build_id

log = logging.getLogger("dgraphon")
T = TypeVar("T")
# Written first and removed first: while it is there, the job's folder is in use.
_OPEN = "open"
_JOB = re.compile(r"[0-9a-f]{16}-[0-9a-f]{16}")
_SHARE_IT = "Give --scratch a path or an s3:// URL that the client and every worker share."
_seen: set[str] = set()


class _RemovedError(ClusterError):
    """The job's scratch has gone from under its tasks."""


@contextlib.contextmanager
def open_workspace(
    scratch: Folder | None, run: RunFolder | None, graph: GraphStore, executor: Executor
) -> Iterator["Workspace"]:
    """Scratch for one job. A run's outlives a failure."""
    with contextlib.ExitStack() as stack:
        if scratch:
            stack.enter_context(provided(scratch))
        if run:
            root = run.scratch
        elif scratch:
            root = scratch / f"{SCRATCH}-{uuid.uuid4().hex[:16]}"
        else:
            root = Folder(stack.enter_context(contextlib.closing(Temporary())).path)
        key = digest([graph.fingerprint, build_id()])[:16]
        earlier = (
            n for n in _jobs(root) if n.startswith(key) and (root / n).get(_OPEN) is not None
        )
        # Never a name of the past, as tasks of an abandoned attempt may yet sweep theirs.
        name = next(earlier, f"{key}-{uuid.uuid4().hex[:16]}")
        workspace = Workspace(root / name, executor, run.lock if run else None)
        try:
            workspace.open()
            yield workspace
        except BaseException as error:
            with contextlib.suppress(OSError, DgraphonError):
                useless = not (run and workspace.has_work) and not isinstance(error, BusyError)
                if useless or workspace.folder.get(_OPEN) is None:
                    _discard(workspace.folder)
            raise
        with tidying(workspace.folder):
            _discard(workspace.folder)


def _jobs(root: Folder) -> list[str]:
    return list(filter(_JOB.fullmatch, root.names()))


def _discard(job: Folder) -> None:
    job.remove_files([_OPEN])
    job.remove()
    prune(job.parent)


def _fenced(job: Folder, function: Callable[[Any], Any], item: Any) -> Any:
    """Run a task. Dask cannot stop one, so if its job has ended meanwhile it tidies up itself."""
    if job.url not in _seen:
        if job.get(_OPEN) is None:
            raise ClusterError(
                f"A worker on {socket.gethostname()} cannot see the scratch {job}. {_SHARE_IT}"
            )
        _seen.add(job.url)
    try:
        return function(item)
    finally:
        if job.get(_OPEN) is None:
            _discard(job)
            raise _RemovedError(f"The scratch folder {job} was removed while in use. Run again.")


class Workspace:
    """Also the mapper for every task that writes in it."""

    def __init__(self, folder: Folder, executor: Executor, lock: Lease | None) -> None:
        self.folder, self.executor, self._lock = folder, executor, lock
        earlier = folder.get(_OPEN)
        self.has_work = earlier is not None
        # One byte for each attempt, which no damage can make unreadable.
        self.attempts = len(earlier or b"") + 1

    def open(self) -> None:
        self.folder.check_deletable(_OPEN)
        if not self.has_work:
            self.folder.write(_OPEN, b".")
        if blind := self.executor.blind_to(self.folder, _OPEN):
            raise ClusterError(
                f"Worker {redact(blind[0])} cannot see the scratch {self.folder}. {_SHARE_IT}"
            )

    def begin(self) -> None:
        """The command is known to be good. Only from here on is earlier work ever discarded."""
        if self.has_work:
            log.info("Resuming from %s", self.folder)
            self.folder.write(_OPEN, b"." * self.attempts)
        for other in set(_jobs(self.folder.parent)) - {self.folder.name}:
            _discard(self.folder.parent / other)

    def __call__(
        self, function: Callable[[Any], Any], items: Sequence[Any], label: str
    ) -> Iterator[tuple[Any, Any]]:
        self.has_work = True
        try:
            for outcome in self.executor(partial(_fenced, self.folder, function), items, label):
                if self._lock:
                    self._lock.check()
                yield outcome
        except _RemovedError:
            if self._lock:
                self._lock.confirm()
            raise

    def place(self, name: str, depends_on: Any) -> Folder:
        """The folder of a piece of work, given as JSON all that it depends on beside the graph.

        The same work on other inputs goes. A task of it that still runs cannot write among ours.
        """
        folder, key = self.folder / name, digest(depends_on)[:16]
        for other in set(folder.names()) - {METADATA, key}:
            folder.remove(other)
        return folder / key

    def runner(self, name: str, depends_on: Any, graph: GraphStore, tiling: Tiling) -> Runner:
        return Runner(graph, Scratch(self.place(name, depends_on)), tiling, self)

    def with_graph(
        self, folder: Folder, make: Callable[[Folder], GraphStore], use: Callable[[GraphStore], T]
    ) -> T:
        """Use a graph that is scratch: kept for a restart, and made again when damaged."""

        def work() -> T:
            group = Group.find(folder)
            return use(make(folder) if group is None else GraphStore(group))

        def mend(error: DamagedError) -> str | None:
            if not error.path.startswith(f"{folder}/"):
                return None
            folder.remove()
            return folder.url

        return repairing(work, mend)

    def resumed(self, name: str, depends_on: Any, plan: Plan) -> Plan:
        """The plan with the tiling that `tiled_runner` had for this work, if that still fits."""
        with contextlib.suppress(DamagedError):
            group = Group.find(self.folder / name)
            if group is not None and group.record["key"] == digest(depends_on):
                earlier = dataclasses.replace(plan, tiling=Tiling(**group.record["tiling"]))
                if earlier.fits:
                    return earlier
                log.warning("These workers are too small for the earlier tiles: starting afresh.")
        return plan

    def tiled_runner(self, name: str, depends_on: Any, graph: GraphStore, tiling: Tiling) -> Runner:
        """A runner for work whose files depend on the tiling too."""
        record = {"key": digest(depends_on), "tiling": dataclasses.asdict(tiling)}
        write_group(self.folder / name, "scratch", record)
        return self.runner(name, record, graph, tiling)

    def room_bytes(self) -> int | None:
        """What the scratch could hold, once all earlier work in it has gone."""
        return room_bytes(self.folder.parent)

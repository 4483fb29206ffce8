"""A job's scratch folder: where it is, who can see it, and what it keeps for a restart."""

import contextlib
import dataclasses
import errno
import logging
import re
import socket
import uuid
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, TypeVar

from dgraphon.errors import ClusterError, DamagedError, DgraphonError, InputError, ResourceError
from dgraphon.execution.connect import Executor
from dgraphon.execution.runner import Runner
from dgraphon.planning.planner import Plan
from dgraphon.planning.tiling import Tiling
from dgraphon.storage.folder import Folder, redact
from dgraphon.storage.graph import GraphStore
from dgraphon.storage.group import METADATA, Group, digest, write_group
from dgraphon.storage.lock import BusyError, Lock
from dgraphon.storage.run import SCRATCH, RunFolder
from dgraphon.storage.scratch import Scratch
from dgraphon.storage.temporary import Temporary

log = logging.getLogger("dgraphon")
T = TypeVar("T")
# Written first and removed first: while it is there, the job's folder is in use.
_OPEN = "open"
_JOB = re.compile(r"[0-9a-f]{16}-[0-9a-f]{16}")
_SHARE_IT = "Give --scratch a path or an s3:// URL that the client and every worker share."
_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_PATH_ERRORS = (errno.EROFS, errno.ENAMETOOLONG, errno.ELOOP, errno.EISDIR)
_seen: set[str] = set()


class _RemovedError(ClusterError):
    """The job's scratch has gone from under its tasks."""


@contextlib.contextmanager
def explained_failures() -> Iterator[None]:
    """Turn the failures of disks and memory into errors that say what to do."""
    try:
        yield
    except MemoryError as error:
        raise ResourceError(
            "The memory ran out. Set --memory-limit to what is really free, and run again."
        ) from error
    except OSError as error:
        text = redact(str(error))
        if error.errno in _FULL:
            raise ResourceError(
                f"The disk is full: {text}. Free some space, or change --scratch, and run again."
            ) from error
        mistakes = PermissionError | FileNotFoundError | NotADirectoryError | FileExistsError
        if isinstance(error, mistakes) or error.errno in _PATH_ERRORS:
            raise InputError(f"A path cannot be used: {text}") from error
        raise ClusterError(f"Reading or writing failed: {text}") from error


@contextlib.contextmanager
def open_workspace(
    scratch: Folder | None, run: RunFolder | None, job: str, executor: Executor
) -> Iterator["Workspace"]:
    """Scratch for one job. A run's outlives a failure, and that run's other jobs go."""
    with contextlib.ExitStack() as stack:
        if scratch:
            stack.enter_context(scratch.provided())
        if run:
            root = run.scratch
        elif scratch:
            root = scratch / f"{SCRATCH}-{uuid.uuid4().hex[:16]}"
        else:
            root = Folder(stack.enter_context(contextlib.closing(Temporary())).path)
        # Never a name of the past, as tasks of an abandoned attempt may yet sweep theirs.
        name = f"{job}-{uuid.uuid4().hex[:16]}"
        for found in filter(_JOB.fullmatch, root.names()):
            if found.startswith(job) and (root / found).get(_OPEN) is not None:
                name = found
            else:
                _discard(root / found)
        workspace = Workspace(root / name, executor, run.lock if run else Lock())
        try:
            workspace.open()
            yield workspace
        except BaseException as error:
            with contextlib.suppress(OSError, DgraphonError):
                useless = not (run and workspace.has_work) and not isinstance(error, BusyError)
                if useless or workspace.folder.get(_OPEN) is None:
                    _discard(workspace.folder)
            raise
        _discard(workspace.folder)


def _discard(job: Folder) -> None:
    job.remove_files([_OPEN])
    job.remove()
    Folder(job.url.rpartition("/")[0]).prune()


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

    def __init__(self, folder: Folder, executor: Executor, lock: Lock) -> None:
        self.folder, self.executor, self._lock = folder, executor, lock
        self.name = folder.url.rpartition("/")[2]
        earlier = folder.get(_OPEN)
        self.has_work = earlier is not None
        # One byte for each attempt, which no damage can make unreadable.
        self.attempts = len(earlier or b"") + 1

    def open(self) -> None:
        if self.has_work:
            log.info("Resuming from %s", self.folder)
        self.folder.write(_OPEN, b"." * self.attempts)
        if blind := self.executor.blind_to(self.folder, _OPEN):
            raise ClusterError(
                f"Worker {redact(blind[0])} cannot see the scratch {self.folder}. {_SHARE_IT}"
            )

    def __call__(
        self, function: Callable[[Any], Any], items: Sequence[Any], label: str
    ) -> Iterator[tuple[Any, Any]]:
        self.has_work = True
        try:
            for outcome in self.executor(partial(_fenced, self.folder, function), items, label):
                self._lock.check()
                yield outcome
        except _RemovedError:
            self._lock.confirm()
            raise

    def with_graph(
        self, name: str, make: Callable[[Folder], GraphStore], use: Callable[[GraphStore], T]
    ) -> T:
        """Use a graph that is scratch: kept for a restart, and made again when damaged."""
        folder = self.folder / name
        try:
            if (group := Group.find(folder)) is not None:
                return use(GraphStore(group))
            return use(make(folder))
        except DamagedError as error:
            if f"{folder}/" not in str(error):
                raise
            log.warning("%s Making it again.", error)
        folder.remove()
        return use(make(folder))

    def runner(self, name: str, graph: GraphStore, plan: Plan) -> Runner:
        """Keeps the tiling of an earlier attempt, if that still fits."""
        folder, recorded = self.folder / name, None
        with contextlib.suppress(DamagedError):
            recorded = Group.find(folder)
        if recorded is not None:
            resumed = dataclasses.replace(plan, tiling=Tiling(**recorded.record["tiling"]))
            if resumed.fits:
                plan = resumed
            else:
                log.warning("These workers are too small for the earlier tiles: starting afresh.")
                recorded = None
        tiling = dataclasses.asdict(plan.tiling)
        # A task of an abandoned tiling may still be running, and must not write among these files.
        files = digest(tiling)[:8]
        for other in set(folder.names()) - {METADATA, files}:
            folder.remove(other)
        plan.check_disk(self.folder.room_bytes(), self.folder)
        if recorded is None:
            write_group(folder, "scratch", {"tiling": tiling})
        return Runner(graph, Scratch(folder / files), plan.tiling, self)

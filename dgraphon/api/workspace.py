"""A job's scratch folder: where it is, who can see it, and what it keeps for a restart."""

import contextlib
import dataclasses
import errno
import logging
import os
import tempfile
import uuid
from collections.abc import Iterator

from dgraphon.errors import ClusterError, DamagedError, InputError, ResourceError
from dgraphon.execution.connect import Executor
from dgraphon.execution.runner import Runner
from dgraphon.planning.planner import Plan
from dgraphon.planning.tiling import Tiling
from dgraphon.storage.folder import Folder, redact
from dgraphon.storage.graph import GraphStore
from dgraphon.storage.group import METADATA, Group, digest, write_group
from dgraphon.storage.scratch import Scratch

log = logging.getLogger("dgraphon")


@contextlib.contextmanager
def explained_failures() -> Iterator[None]:
    """Turn the failures of disks and object stores into errors that say what to do."""
    try:
        yield
    except OSError as error:
        text = redact(str(error))
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise ResourceError(
                f"The disk is full: {text}. Free some space, or change --scratch, and run again."
            ) from error
        if isinstance(
            error, PermissionError | FileNotFoundError | NotADirectoryError | FileExistsError
        ):
            raise InputError(f"A path cannot be used: {text}") from error
        raise


@contextlib.contextmanager
def job_folder(scratch: Folder | None, output: Folder | None, job: str) -> Iterator[Folder]:
    """Scratch for one job. With an output it outlives a failure, and that output's other jobs go."""
    parent = scratch or output or Folder(tempfile.gettempdir())
    tag = digest(output.url) if output and scratch else "" if output else uuid.uuid4().hex
    root = parent / f"dgraphon-scratch-{tag[:16]}".rstrip("-")
    if scratch is None and output is None:
        os.mkdir(root.url, 0o700)
    for name in root.names():
        if name != job:
            root.remove(name)
    try:
        yield root / job
    except BaseException:
        if output is None:
            root.remove()
        raise
    root.remove()


def prepare(folder: Folder, graph: GraphStore, plan: Plan, executor: Executor) -> Runner:
    """Check that the job can run, keeping the tiling of an earlier attempt if that still fits."""
    recorded = None
    with contextlib.suppress(DamagedError):
        recorded = Group.find(folder)
    if recorded is not None:
        resumed = dataclasses.replace(plan, tiling=Tiling(**recorded.record["tiling"]))
        if resumed.fits:
            log.info("Resuming from %s", folder)
            plan = resumed
        else:
            log.warning("These workers are too small for the earlier tiles: starting afresh.")
            recorded = None
    tiling = dataclasses.asdict(plan.tiling)
    if recorded is None:
        folder.remove()
    plan.check_disk(folder.room_bytes(), folder)
    write_group(folder, "scratch", {"tiling": tiling, "attempt": uuid.uuid4().hex})
    if blind := executor.blind_to(folder, METADATA):
        raise ClusterError(
            f"Worker {redact(blind[0])} cannot see the scratch folder {folder}. Give --scratch a "
            "path or an s3:// URL that the client and every worker share."
        )
    # A worker that joins later may be on another host, where only the scratch is known to be seen.
    if (graph.folder.is_local and not folder.is_local) or executor.blind_to(graph.folder, METADATA):
        graph = graph.copy_to(folder / "graph")
    # A task of an abandoned tiling may still be running, and must not write among these files.
    return Runner(graph, Scratch(folder / digest(tiling)[:8]), plan.tiling, executor)

"""The folder of a run. Its root record names the finished result, and changes in one write.

So a result appears only when whole, and the one it replaces lasts until then.
"""

import contextlib
import os
import re
import uuid
from collections.abc import Iterator, Mapping
from typing import Any

from dgraphon.common import Array
from dgraphon.errors import DamagedError, InputError
from dgraphon.storage.folder import PARTIAL, Folder
from dgraphon.storage.graph import GraphStore
from dgraphon.storage.group import METADATA, Group, digest, probe, write_group
from dgraphon.storage.lock import LOCK, BusyError, Lock, locked

REPORT = "report.html"
SCRATCH = "dgraphon-scratch"
_RESULT = re.compile(r"result-[0-9a-f]{16}")
_OURS = re.compile(rf"(graph|result|ingest)-[0-9a-f]{{16}}|({METADATA}|{REPORT}){PARTIAL}")


def _root(folder: Folder) -> Group | None:
    """The run's record; None if the folder is no run."""
    root = Group.find(folder)
    if root is not None:
        return root if root.kind == "run" else None
    with contextlib.suppress(NotADirectoryError):
        # To list a web address is to download it.
        if not folder.url.startswith("http") and any(map(_RESULT.fullmatch, folder.names())):
            raise DamagedError(f"{folder}/{METADATA} is missing or damaged.")
    return None


def is_run(folder: Folder) -> bool:
    return probe(folder, _root) is not None


def open_result(folder: Folder) -> Group:
    root = _root(folder)
    if root is None:
        raise InputError(f"{folder} is not a dgraphon run.")
    if root.record["result"] is None:
        raise InputError(f"{folder} holds an unfinished run. Run its command again to resume it.")
    result = Group.find(folder / root.record["result"])
    if result is None:
        raise DamagedError(f"{folder}/{root.record['result']}/{METADATA} is missing or damaged.")
    return result


def _finished(folder: Folder) -> InputError:
    return InputError(f"{folder} holds a finished run. Write elsewhere, or pass --force.")


class RunFolder:
    """A run being written, under its folder's lock. `writing` makes one."""

    def __init__(self, folder: Folder, scratch: Folder | None, lock: Lock) -> None:
        self.folder, self.lock = folder, lock
        # Outputs may share a scratch folder, and each sweeps only its own part.
        self.scratch = (
            scratch / f"{SCRATCH}-{digest(folder.url)[:16]}" if scratch else folder / SCRATCH
        )

    @staticmethod
    def check(folder: Folder, force: bool) -> Group | None:
        """Refuse a folder in which a run would overwrite something. Returns a sound record."""
        try:
            names = folder.names()
            root = _root(folder)
        except NotADirectoryError:
            raise InputError(f"{folder} is a file, or lies under one. Name a folder.") from None
        except DamagedError as error:
            has_result = any(map(_RESULT.fullmatch, names))
            if SCRATCH in names and not has_result:
                return None
            if not has_result and set(names) - {METADATA, LOCK}:
                raise
            if force:
                return None
            raise DamagedError(f"{error} Pass --force to replace the run.") from None
        if root is None and (taken := [name for name in names if name in (METADATA, REPORT)]):
            raise InputError(f"{folder} is not a run, and holds {taken[0]}. Write elsewhere.")
        # A run that was killed while it tidied up is refused once that is done.
        if root and root.record["result"] and not force and not {LOCK, SCRATCH} & set(names):
            raise _finished(folder)
        return root

    @classmethod
    @contextlib.contextmanager
    def writing(cls, folder: Folder, scratch: Folder | None, force: bool) -> Iterator["RunFolder"]:
        """A failure leaves only what a restart can use: nothing, if no work was done."""
        with locked(folder) as lock:
            run, root = cls(folder, scratch, lock), cls.check(folder, force)
            if root and root.record["result"] and not force:
                run._tidy(root)
                raise _finished(folder)
            new = root is None and not folder.exists(METADATA)
            # A damaged result stays on record as damaged until its replacement is whole.
            if root is None and not any(map(_RESULT.fullmatch, folder.names())):
                root = run._record(result=None, graph=None, job=None)
            run._sweep(root)
            try:
                yield run
            except BusyError:
                raise
            except BaseException:
                # The store may be the very thing that failed, and the first error says more.
                with contextlib.suppress(Exception):
                    run._abandon(new)
                raise

    def _abandon(self, new: bool) -> None:
        self.lock.confirm()
        try:
            root = _root(self.folder)
        except DamagedError:
            root = None
        self._sweep(root)
        if new and root and not root.record["result"] and not self.scratch.names():
            self.folder.remove(METADATA)

    def workspace(self) -> Folder:
        """Room to read the source into; swept away at the end, or at the next start."""
        return self.folder / f"ingest-{uuid.uuid4().hex[:16]}"

    def holds(self, graph: GraphStore) -> bool:
        """Whether the graph is one that this folder's next commit would sweep away."""
        parent, _, name = graph.folder.url.rpartition("/")
        if not _OURS.fullmatch(name):
            return False
        if self.folder.is_local and graph.folder.is_local:
            return os.path.samefile(parent, self.folder.url)
        return parent == self.folder.url

    def embed(self, graph: GraphStore) -> str:
        """Bring the graph in, and return its name here."""
        name = f"graph-{uuid.uuid4().hex[:16]}"
        if graph.folder.url.startswith(f"{self.folder.url}/ingest-"):
            self.folder.move(graph.folder.url.rpartition("/")[2], name)
        else:
            graph.copy_to(self.folder / name)
        return name

    def commit(self, record: Mapping[str, Any], arrays: Mapping[str, Array], job: str) -> None:
        """Make the result visible. `job` names its scratch, which is then of no more use."""
        name, graph = f"result-{uuid.uuid4().hex[:16]}", record["graph"]["embedded"]
        write_group(self.folder / name, "result", record, arrays)
        written = [name, graph] if graph else [name]
        for each in written:
            (self.folder / each).flush()
        try:
            self.lock.confirm()
        except BusyError:
            for each in written:
                self.folder.remove(each)
            raise
        self.folder.remove(REPORT)
        self._sweep(self._record(result=name, graph=graph, job=job), graphs=True)

    def _record(self, **record: str | None) -> Group:
        root = write_group(self.folder, "run", record)
        self.folder.flush(METADATA)
        return root

    def _tidy(self, root: Group) -> None:
        self._sweep(root, graphs=True)
        self.scratch.remove(root.record["job"])
        self.scratch.prune()

    def _sweep(self, root: Group | None, graphs: bool = False) -> None:
        """Remove what we made and the record does not name.

        A graph may be the source, and without a record any result may be the finished one.
        """
        named = (root.record["result"], root.record["graph"]) if root else ()
        spared = ("graph-",) * (not graphs) + ("result-",) * (root is None)
        for name in filter(_OURS.fullmatch, self.folder.names()):
            if name not in named and not name.startswith(spared):
                self.folder.remove(name)

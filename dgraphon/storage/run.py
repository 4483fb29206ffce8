"""The folder of a run. Its root record names the finished result, and changes in one write.

So a result appears only when whole, and the one it replaces lasts until then. A result lies
in `result/`, where xarray finds it. One that replaces another is first made whole under a name of
its own, and is copied there afterwards.
"""

import contextlib
import os
import re
import uuid
from collections.abc import Iterator, Mapping
from typing import Any

from dgraphon.errors import DamagedError, InputError
from dgraphon.storage.chunks import ARRAY_FILE
from dgraphon.storage.disk import flush, prune, remove_matching
from dgraphon.storage.folder import PARTIAL, Folder
from dgraphon.storage.graph import GraphStore
from dgraphon.storage.group import METADATA, Group, Variable, digest, probe, write_group
from dgraphon.storage.lock import LOCK, BusyError, Lease, locked

REPORT = "report.html"
SCRATCH = "dgraphon-scratch"
RESULT = "result"
_RESULT_ASIDE = re.compile(r"result-[0-9a-f]{16}")
_RESULT_FILE = re.compile(rf"{METADATA}({PARTIAL})?|\w+/{ARRAY_FILE.pattern}")
_OURS = re.compile(rf"(graph|result|ingest)-[0-9a-f]{{16}}|({METADATA}|{REPORT}){PARTIAL}")


def _is_result(folder: Folder) -> bool:
    """Tells a result, whole or not, from a user's file or folder of the same name."""
    if folder.is_local and os.path.islink(folder.url):
        return False
    with contextlib.suppress(DamagedError):
        if folder.get(METADATA) is not None:
            group = Group.find(folder)
            return group is not None and group.kind == "result"
    return not folder.is_file() and all(map(_RESULT_FILE.fullmatch, folder.files()))


def _has_result(folder: Folder) -> bool:
    names, result = folder.names(), folder / RESULT
    in_place = RESULT in names and _is_result(result) and result.files()
    return bool(in_place) or any(map(_RESULT_ASIDE.fullmatch, names))


def _root(folder: Folder) -> Group | None:
    """The run's record; None if the folder is no run."""
    root = Group.find(folder)
    if root is not None:
        return root if root.kind == "run" else None
    with contextlib.suppress(NotADirectoryError):
        # To list a web address is to download it.
        if not folder.url.startswith("http") and _has_result(folder):
            raise DamagedError.at(folder / METADATA, "missing or damaged")
    return None


def is_run(folder: Folder) -> bool:
    return probe(folder, _root) is not None


def is_finished(folder: Folder) -> bool:
    root = _root(folder)
    return root is not None and root.record["result"] is not None


def open_result(folder: Folder) -> Group:
    root = _root(folder)
    if root is None:
        raise InputError(f"{folder} is not a dgraphon run.")
    if root.record["result"] is None:
        raise InputError(f"{folder} holds an unfinished run. Run its command again to resume it.")
    result = Group.find(folder / root.record["result"])
    if result is None:
        raise DamagedError.at(folder / root.record["result"] / METADATA, "missing or damaged")
    return result


def _finished(folder: Folder) -> InputError:
    return InputError(f"{folder} holds a finished run. Write elsewhere, or pass --force.")


class RunFolder:
    """A run being written, under its folder's lock. `writing` makes one."""

    def __init__(self, folder: Folder, scratch: Folder | None, lock: Lease) -> None:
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
            has_result = _has_result(folder)
            if SCRATCH in names and not has_result:
                return None
            if not has_result and set(names) - {METADATA, LOCK}:
                raise
            if force:
                return None
            raise DamagedError(f"{error} Pass --force to replace the run.") from None
        if root is None and (taken := [name for name in names if name in (METADATA, REPORT)]):
            raise InputError(f"{folder} is not a run, and holds {taken[0]}. Write elsewhere.")
        if RESULT in names and not _is_result(folder / RESULT):
            raise InputError(f"{folder / RESULT} is not dgraphon's. Move it, or write elsewhere.")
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
            if root is None and not _has_result(folder):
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

    @classmethod
    def retire(cls, folder: Folder, scratch: Folder | None, heir: Folder | None) -> None:
        """Tidy a finished run, and delete an unfinished one. Anything else is left alone.

        On a disk, the finished tasks pass to the run in `heir`, unless that has begun.
        """
        root = _root(folder)
        if root is None or (root.record["result"] and not {LOCK, SCRATCH} & set(folder.names())):
            return
        with locked(folder) as lock:
            run = cls(folder, scratch, lock)
            if (root := _root(folder)) is None:
                return
            if root.record["result"]:
                run._tidy(root)
            else:
                if heir and run.scratch.is_local and run.scratch.exists():
                    run._bequeath(cls(heir, scratch, lock))
                run.scratch.remove()
                run._sweep(root, graphs=True)
                folder.remove(METADATA)
        prune(folder)

    def _bequeath(self, heir: "RunFolder") -> None:
        if not heir.folder.names():
            heir._record(result=None, graph=None, job=None)
            # Across file systems the work is only lost.
            with contextlib.suppress(OSError):
                os.rename(self.scratch.url, heir.scratch.url)

    def _abandon(self, new: bool) -> None:
        self.lock.confirm()
        try:
            root = _root(self.folder)
        except DamagedError:
            root = None
        self._sweep(root)
        if new and root and not root.record["result"] and not self.scratch.names():
            self.folder.remove(METADATA)

    def intake(self) -> Folder:
        """Room to read the source into; swept away at the end, or at the next start."""
        return self.folder / f"ingest-{uuid.uuid4().hex[:16]}"

    def holds(self, graph: GraphStore) -> bool:
        """Whether the graph is one that this folder's next commit would sweep away."""
        parent = graph.folder.parent.url
        if not _OURS.fullmatch(graph.folder.name):
            return False
        if self.folder.is_local and graph.folder.is_local:
            return os.path.samefile(parent, self.folder.url)
        return parent == self.folder.url

    def embed(self, graph: GraphStore) -> str:
        """Bring the graph in, and return its name here."""
        name = f"graph-{uuid.uuid4().hex[:16]}"
        if graph.folder.url.startswith(f"{self.folder.url}/ingest-"):
            self.folder.move(graph.folder.name, name)
        else:
            graph.copy_to(self.folder / name)
        return name

    def commit(self, record: Mapping[str, Any], arrays: Mapping[str, Variable], job: str) -> Group:
        """Make the result visible. `job` names its scratch, which is then of no more use."""
        self.lock.confirm()
        name = f"result-{uuid.uuid4().hex[:16]}" if RESULT in self.folder.names() else RESULT
        graph = record["graph"]["embedded"]
        result = write_group(self.folder / name, "result", record, arrays)
        written = [name, graph] if graph else [name]
        for each in written:
            flush(self.folder / each)
        try:
            self.lock.confirm()
        except BusyError:
            for each in set(written) - {RESULT}:
                self.folder.remove(each)
            raise
        self.folder.remove(REPORT)
        self._settle(self._record(result=name, graph=graph, job=job))
        return Group(self.folder / RESULT, result.record)

    def _record(self, result: str | None, graph: str | None, job: str | None) -> Group:
        members = []
        if result == RESULT:
            for name in filter(None, (result, graph)):
                inside = sorted(n for n in (self.folder / name).names() if n.isidentifier())
                members += [name, *(f"{name}/{array}" for array in inside)]
        record = {"result": result, "graph": graph, "job": job}
        root = write_group(self.folder, "run", record, members=members)
        flush(self.folder, METADATA)
        return root

    def _settle(self, root: Group) -> None:
        """Remove what the finished result replaces, and give it its place."""
        self._sweep(root, graphs=True)
        if root.record["result"] != RESULT and root.record["format"] > 1:
            flush(open_result(self.folder).copy_to(self.folder / RESULT).folder)
            self._sweep(self._record(RESULT, root.record["graph"], root.record["job"]))

    def _tidy(self, root: Group) -> None:
        self._settle(root)
        self.scratch.remove(root.record["job"])
        prune(self.scratch)

    def _sweep(self, root: Group | None, graphs: bool = False) -> None:
        """Remove what we made and the record does not name.

        A graph may be the source, and without a record any result may be the finished one.
        """
        named = (root.record["result"], root.record["graph"]) if root else ()
        spared = ("graph-",) * (not graphs) + (RESULT,) * (root is None)
        for name in self.folder.names():
            if name in named or name.startswith(spared):
                continue
            if name == RESULT and _is_result(self.folder / name):
                # First, so that no reader takes what is left for a whole result.
                self.folder.remove(f"{name}/{METADATA}")
                remove_matching(self.folder / name, _RESULT_FILE)
            elif _OURS.fullmatch(name):
                self.folder.remove(name)

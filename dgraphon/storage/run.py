"""The folder of a run. Its root record names the finished result, and changes in one write.

So a result appears only when whole, and the one it replaces lasts until then.
"""

import re
import uuid
from collections.abc import Mapping
from typing import Any

from dgraphon.common import Array
from dgraphon.errors import DamagedError, InputError
from dgraphon.storage.folder import Folder
from dgraphon.storage.graph import GraphStore
from dgraphon.storage.group import METADATA, Group, write_group

REPORT = "report.html"
_OURS = re.compile(r"(graph|result|ingest)-[0-9a-f]{16}")


def is_run(folder: Folder) -> bool:
    root = Group.find(folder)
    return root is not None and root.kind == "run"


def open_result(folder: Folder) -> Group:
    root = Group.find(folder)
    if root is None or root.kind != "run":
        raise InputError(f"{folder} is not a dgraphon run.")
    if root.record["result"] is None:
        raise InputError(f"{folder} holds an unfinished run. Run its command again to resume it.")
    result = Group.find(folder / root.record["result"])
    if result is None:
        raise DamagedError(f"{folder}/{root.record['result']}/{METADATA} is missing or damaged.")
    return result


class RunFolder:
    """A run being written. The caller holds the folder's lock."""

    def __init__(self, folder: Folder, force: bool) -> None:
        self.folder = folder
        if self.check(folder, force) is None:
            write_group(folder, "run", {"result": None})
        self._sweep("ingest", keep=set())

    def __enter__(self) -> "RunFolder":
        return self

    def __exit__(self, *_: object) -> None:
        self._sweep("ingest", keep=set())

    @staticmethod
    def check(folder: Folder, force: bool) -> Group | None:
        """Refuse a folder in which a run would overwrite something."""
        root = Group.find(folder)
        if root is None or root.kind != "run":
            if taken := [name for name in folder.names() if name in (METADATA, REPORT)]:
                raise InputError(f"{folder} is not a run, and holds {taken[0]}. Write elsewhere.")
            return None
        if root.record["result"] and not force:
            raise InputError(f"{folder} holds a finished run. Write elsewhere, or pass --force.")
        return root

    def workspace(self) -> Folder:
        """Room to read the source into; swept away at the end, or at the next start."""
        return self.folder / f"ingest-{uuid.uuid4().hex[:16]}"

    def holds(self, graph: GraphStore) -> bool:
        """Whether the graph is one that this folder's next commit would sweep away."""
        parent, _, name = graph.folder.url.rpartition("/")
        return parent == self.folder.url and bool(_OURS.fullmatch(name))

    def embed(self, graph: GraphStore) -> str:
        """Bring the graph in, and return its name here."""
        name = f"graph-{uuid.uuid4().hex[:16]}"
        if graph.folder.url.startswith(f"{self.folder.url}/ingest-"):
            self.folder.move(graph.folder.url.rpartition("/")[2], name)
        else:
            graph.copy_to(self.folder / name)
        return name

    def commit(self, record: Mapping[str, Any], arrays: Mapping[str, Array]) -> Group:
        name, graph = f"result-{uuid.uuid4().hex[:16]}", record["graph"]["embedded"]
        result = write_group(self.folder / name, "result", record, arrays)
        for written in filter(None, (name, graph)):
            (self.folder / written).flush()
        self.folder.remove(REPORT)
        write_group(self.folder, "run", {"result": name})
        self._sweep("", keep={name, graph})
        return result

    def _sweep(self, prefix: str, keep: set[str]) -> None:
        for name in self.folder.names():
            if _OURS.fullmatch(name) and name.startswith(prefix) and name not in keep:
                self.folder.remove(name)

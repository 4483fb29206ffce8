"""From whatever a user names to a graph store, and from a run back to the store that it read."""

import contextlib
import os
import posixpath
import re
import tempfile
import uuid
import weakref
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dgraphon.errors import ClusterError, DamagedError, DgraphonError, InputError
from dgraphon.execution.connect import Executor
from dgraphon.execution.progress import phase, watching
from dgraphon.execution.threads import Threads
from dgraphon.storage.folder import Folder
from dgraphon.storage.graph import GraphStore
from dgraphon.storage.graph_target import find_group, replacing_graph
from dgraphon.storage.group import Group, probe
from dgraphon.storage.remote import redact
from dgraphon.storage.temporary import Temporary


@dataclass(frozen=True, repr=False)
class Source:
    """A graph store, and in words where it came from."""

    store: GraphStore
    source: str
    is_temporary: bool = False

    def record(self, run: Folder | None) -> dict[str, Any]:
        """What a result notes of its graph. `find_again` follows it."""
        store, url = self.store, None if self.is_temporary else str(self.store.folder)
        beside = url and run and _split(url)[0] == _split(str(run))[0]
        return {
            "source": self.source,
            **{
                name: store.group.record[name]
                for name in store.FIELDS
                if name in store.group.record
            },
            "fingerprint": store.fingerprint,
            "info": store.info,
            "url": url,
            "relative": posixpath.relpath(_split(str(url))[1], _split(str(run))[1])
            if beside
            else None,
            "embedded": None,
        }


def _split(url: str) -> tuple[str, str]:
    """The protocol with the host or bucket, which a local path lacks; and the path from there."""
    found = re.match(r"(.*?://[^/]*)?(.*)", url, re.DOTALL)
    assert found is not None
    return found[1] or "", found[2] or "/"


def find_again(known: Mapping[str, Any], run: Folder) -> GraphStore:
    """The graph of a stored run: in it, where it was, or moved along with it."""
    if known["embedded"]:
        places = [run / known["embedded"]]
    else:
        places = [Folder(known["url"], run.storage_options)]
        # Format 1 has no relative path. The usual one is tried.
        if relative := known.get("relative", f"../{places[0].name}"):
            host, path = _split(run.url)
            moved = host + posixpath.normpath(f"{path}/{relative}")
            places.insert(0, Folder(moved, run.storage_options))
    for place in places:
        try:
            group = Group.find(place)
        except (DgraphonError, OSError):
            if place is places[-1]:
                raise
            continue
        if group is not None and group.record.get("fingerprint") == known["fingerprint"]:
            return GraphStore(group)
    state = "missing" if group is None else "another graph now: its fingerprint has changed"
    raise (DamagedError if known["embedded"] else InputError)(
        f"This needs the graph that was analysed, and {place} is {state}."
    )


def drawer(
    model: Any, n: int, seed: int, rho: float, run: Executor
) -> Callable[[Folder], GraphStore]:
    """A function that draws a graph into an empty folder, which the workers must see."""
    from dgraphon.models import write_sample

    def draw(folder: Folder) -> GraphStore:
        folder.write("probe", uuid.uuid4().bytes)
        blind = run.blind_to(folder, "probe")
        folder.remove("probe")
        if blind:
            raise ClusterError(f"Worker {blind[0]} cannot see {folder.parent}. Use a shared store.")
        return write_sample(model, folder, n, seed, rho, run)

    return draw


def describe(source: Any) -> str:
    if isinstance(source, str | os.PathLike):
        return redact(str(os.fspath(source)))
    return f"{type(source).__module__.partition('.')[0]}.{type(source).__name__}"


def find_stored(
    source: Any, storage_options: Mapping[str, Any] | None, reader_options: Mapping[str, Any]
) -> Source | None:
    """The source as a stored graph, if it needs no reading."""
    graph = source if isinstance(source, Source) else None
    if isinstance(source, str | os.PathLike):
        folder = Folder(source, storage_options)
        if probe(folder, find_group) is not None:
            graph = Source(GraphStore.open(folder), describe(source))
    if graph and (given := [name for name, value in reader_options.items() if value is not None]):
        raise InputError(f"{graph.source} is already a graph, so {given[0]} cannot apply to it.")
    return graph


def reader(
    source: Any,
    memory_limit: int | None,
    storage_options: Mapping[str, Any] | None,
    progress: bool | None,
    reader_options: Mapping[str, Any],
) -> Callable[[Folder], GraphStore]:
    """A function that reads the source into an empty folder."""
    from dgraphon.readers import ReadOptions, read_graph

    threads = Threads(memory_limit, progress)
    limit = memory_limit or min(ReadOptions.memory_limit, threads.machines.memory)
    options = ReadOptions(
        **reader_options, storage_options=dict(storage_options or {}), memory_limit=limit
    )

    def read(folder: Folder) -> GraphStore:
        with watching(progress), phase("read"), _spill_folder(folder) as work:
            return read_graph(source, folder, options, work, threads)

    return read


@contextlib.contextmanager
def _spill_folder(folder: Folder) -> Iterator[Path]:
    """Beside the graph if possible: that disk was chosen for its size, and a restart sweeps it."""
    if not folder.is_local:
        with contextlib.closing(Temporary()) as temporary:
            yield Path(temporary.path)
        return
    os.makedirs(folder.url, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="spill-", dir=folder.url) as path:
        yield Path(path)


def build(
    write: Callable[[Folder], GraphStore], source: str, target: Folder | None, force: bool
) -> Source:
    if target is not None:
        return Source(replacing_graph(target, write, force), source)
    return temporary_graph(write, source)


def temporary_graph(write: Callable[[Folder], GraphStore], source: str) -> Source:
    temporary = Temporary()
    try:
        graph = Source(write(Folder(temporary.path) / "graph"), source, is_temporary=True)
    except BaseException:
        temporary.close()
        raise
    weakref.finalize(graph.store, temporary.close)
    return graph

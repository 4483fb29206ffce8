"""Putting a graph at a path that a user named, without ever losing what was there to a failure."""

from collections.abc import Callable

from dgraphon.errors import DamagedError, InputError
from dgraphon.storage.disk import flush
from dgraphon.storage.folder import Folder
from dgraphon.storage.graph import GraphStore
from dgraphon.storage.group import METADATA, Group
from dgraphon.storage.ids import ID_ARRAYS
from dgraphon.storage.lock import LOCK, locked

_NEXT = "dgraphon-incoming"
# Present while the new graph moves in: the arrays beside it are ours, though no record says so.
_MOVING = "dgraphon-moving"
_ARRAYS = ("bits", "neighbors", "degrees", "hashes", "latent", *ID_ARRAYS)


def has_graph_arrays(folder: Folder) -> bool:
    """Tells a graph whose record is lost or damaged from something that is no graph."""
    return all(folder.get(f"{name}/{METADATA}") is not None for name in ("hashes", "degrees"))


def find_group(folder: Folder) -> Group | None:
    """Like `Group.find`, but a graph that has lost its record is reported."""
    group = Group.find(folder)
    if group is None and has_graph_arrays(folder) and not folder.exists(METADATA):
        raise DamagedError.at(folder / METADATA, "missing")
    return group


def _check(folder: Folder, force: bool) -> None:
    if folder.is_file():
        raise InputError(f"{folder} is a file. Name a new folder for the graph.")
    names = {name for name in folder.names() if not name.startswith((LOCK, _NEXT, f"{_MOVING}."))}
    if _MOVING in names:
        return
    try:
        group = find_group(folder)
    except DamagedError:
        if force and has_graph_arrays(folder):
            return
        raise
    if group is not None and group.kind == "graph":
        if not force:
            raise InputError(f"{folder} holds a graph. Write elsewhere, or pass --force.")
    elif names:
        raise InputError(f"{folder} is neither empty nor a dgraphon graph. Name a new folder.")


def replacing_graph(
    folder: Folder, write: Callable[[Folder], GraphStore], force: bool
) -> GraphStore:
    """Let `write` fill a side folder, then move the graph in, its record last."""
    _check(folder, force)
    with locked(folder) as lock:
        _check(folder, force)
        folder.remove(_NEXT)
        try:
            incoming = write(folder / _NEXT).folder
            flush(incoming)
        except BaseException:
            lock.confirm()
            folder.remove(_NEXT)
            raise
        lock.confirm()
        folder.write(_MOVING, b"")
        for name in (METADATA, *_ARRAYS):
            folder.remove(name)
        for name in sorted(incoming.names(), key=lambda name: name == METADATA):
            folder.move(f"{_NEXT}/{name}", name)
        flush(folder, METADATA)
        folder.remove(_NEXT)
        folder.remove(_MOVING)
    return GraphStore.open(folder)

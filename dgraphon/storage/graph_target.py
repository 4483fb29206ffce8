"""Putting a graph at a path that a user named, without ever losing what was there to a failure."""

import contextlib
import os
from collections.abc import Callable

from dgraphon.errors import DamagedError, InputError
from dgraphon.storage.chunks import ARRAY_FILE
from dgraphon.storage.disk import flush, remove_matching
from dgraphon.storage.folder import Folder
from dgraphon.storage.graph import GraphStore
from dgraphon.storage.group import METADATA, Group
from dgraphon.storage.ids import ID_ARRAYS
from dgraphon.storage.lock import LOCK, locked

_NEXT = "dgraphon-incoming"
# Present while the new graph moves in. It lists the arrays that are ours, as no record then does.
_MOVING = "dgraphon-moving"
_ARRAYS = ("bits", "neighbors", "degrees", "hashes", "latent", *ID_ARRAYS)
_FIRST = {"c.0", "c.0.0", "c.0.0.0"}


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


def _own_arrays(folder: Folder) -> set[str]:
    """Which of the names that a graph may use hold the arrays of the graph that is there."""
    if listed := folder.get(_MOVING):
        return set(listed.decode("latin-1").split()).intersection(_ARRAYS)
    with contextlib.suppress(DamagedError):
        if group := Group.find(folder):
            return group.members
    # The record is lost, so they are told by the names of their chunks, which are not zarr's usual.
    held = {name: (folder / name).names() for name in _ARRAYS if not (folder / name).is_file()}
    return {name for name, files in held.items() if files == [METADATA] or _FIRST & {*files}}


def _remove_array(folder: Folder, name: str) -> None:
    array = folder / name
    if array.is_local and os.path.islink(array.url):
        folder.remove(name)
    else:
        remove_matching(array, ARRAY_FILE)


def replacing_graph(
    folder: Folder, write: Callable[[Folder], GraphStore], force: bool
) -> GraphStore:
    """Let `write` fill a side folder, then move the graph in, its record last."""
    _check(folder, force)
    with locked(folder) as lock:
        _check(folder, force)
        folder.remove(_NEXT)
        try:
            new, old = write(folder / _NEXT).group, _own_arrays(folder)
            for name in (new.members - old).intersection(folder.names()):
                raise InputError(f"{folder / name} is not dgraphon's. Move it, or write elsewhere.")
            flush(new.folder)
        except BaseException:
            lock.confirm()
            folder.remove(_NEXT)
            raise
        lock.confirm()
        folder.write(_MOVING, " ".join(old | new.members).encode())
        folder.remove(METADATA)
        for name in old:
            _remove_array(folder, name)
        for name in (*new.members.intersection(new.folder.names()), METADATA):
            folder.move(f"{_NEXT}/{name}", name)
        flush(folder, METADATA)
        folder.remove(_NEXT)
        folder.remove(_MOVING)
    return GraphStore.open(folder)

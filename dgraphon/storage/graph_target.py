"""Putting a graph at a path that a user named, without ever losing what was there to a failure."""

import contextlib
import os
from collections.abc import Callable

from dgraphon.errors import InputError
from dgraphon.storage.folder import Folder
from dgraphon.storage.graph import GraphStore
from dgraphon.storage.group import METADATA, Group
from dgraphon.storage.lock import LOCK, locked

_NEXT = "dgraphon-incoming"
# Present while the new graph moves in: the arrays beside it are ours, though no record says so.
_MOVING = "dgraphon-moving"
_ARRAYS = ("bits", "neighbors", "degrees", "hashes", "node_ids", "latent")


def _check(folder: Folder, force: bool) -> None:
    if folder.is_local and os.path.isfile(folder.url):
        raise InputError(f"{folder} is a file. Name a new folder for the graph.")
    names, group = set(folder.names()) - {LOCK, _NEXT}, Group.find(folder)
    if group is not None and group.kind == "graph":
        if not force:
            raise InputError(f"{folder} holds a graph. Write elsewhere, or pass --force.")
    elif names and _MOVING not in names:
        raise InputError(f"{folder} is neither empty nor a dgraphon graph. Name a new folder.")


def replacing_graph(
    folder: Folder, write: Callable[[Folder], GraphStore], force: bool
) -> GraphStore:
    """Let `write` fill a side folder, then move the graph in, its record last."""
    _check(folder, force)
    existed = folder.exists()
    try:
        with locked(folder):
            _check(folder, force)
            folder.remove(_NEXT)
            try:
                incoming = write(folder / _NEXT).folder
                incoming.flush()
                folder.write(_MOVING, b"")
                for name in (METADATA, *_ARRAYS):
                    folder.remove(name)
                for name in sorted(incoming.names(), key=lambda name: name == METADATA):
                    folder.move(f"{_NEXT}/{name}", name)
                folder.remove(_MOVING)
            finally:
                folder.remove(_NEXT)
    finally:
        if not existed and folder.is_local:
            with contextlib.suppress(OSError):
                os.rmdir(folder.url)
    return GraphStore.open(folder)

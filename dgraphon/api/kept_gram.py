"""`keep_gram`: a folder of the user's that an interrupted run can take up again."""

import re

from dgraphon.api.workspace import Workspace
from dgraphon.common import Array
from dgraphon.errors import InputError
from dgraphon.stages.products import write_gram
from dgraphon.storage.folder import PARTIAL, Folder
from dgraphon.storage.graph import GraphStore
from dgraphon.storage.group import METADATA
from dgraphon.storage.lock import LOCK, locked

_UNFINISHED = "dgraphon-unfinished"
_CHUNK = re.compile(rf"(c\.\d+\.\d+|{METADATA})({PARTIAL})?|{_UNFINISHED}{PARTIAL}")
_KEPT = "kept-gram"


def _is_kept(folder: Folder, workspace: Workspace) -> bool:
    return workspace.folder.get(_KEPT) == str(folder).encode() and folder.exists(METADATA)


def check_gram_folder(folder: Folder, workspace: Workspace) -> None:
    names = {name for name in folder.names() if not name.startswith((LOCK, f"{_UNFINISHED}."))}
    if names and _UNFINISHED not in names and not _is_kept(folder, workspace):
        raise InputError(f"{folder} is not empty. Name a new folder for the Gram matrix.")


def store_gram(graph: GraphStore, nodes: Array, folder: Folder, workspace: Workspace) -> None:
    with locked(folder):
        check_gram_folder(folder, workspace)
        if not _is_kept(folder, workspace):
            folder.write(_UNFINISHED, b"")
            folder.remove_files(list(filter(_CHUNK.fullmatch, folder.names())))
            write_gram(graph, nodes, folder, workspace.executor)
            folder.flush()
            workspace.folder.write(_KEPT, str(folder).encode())
        folder.remove(_UNFINISHED)

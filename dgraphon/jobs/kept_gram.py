"""`keep_gram`: a folder of the user's that an interrupted run can take up again."""

import re
import uuid

from dgraphon.errors import InputError
from dgraphon.execution.runner import Runner
from dgraphon.execution.threads import Threads
from dgraphon.execution.workspace import Workspace
from dgraphon.stages.export import write_gram
from dgraphon.stages.selection import Selection
from dgraphon.storage.disk import flush
from dgraphon.storage.folder import PARTIAL, Folder
from dgraphon.storage.group import METADATA
from dgraphon.storage.lock import LOCK, locked

_UNFINISHED = "dgraphon-unfinished"
_CHUNK = re.compile(rf"(c\.\d+\.\d+|{METADATA})({PARTIAL})?|{_UNFINISHED}{PARTIAL}")
_KEPT = "kept-gram"


def _is_kept(folder: Folder, workspace: Workspace, key: str) -> bool:
    """Whether an earlier attempt stored the whole of G here. `key` stands for the nodes."""
    return workspace.folder.get(_KEPT) == f"{key} {folder}".encode() and folder.exists(METADATA)


def check_gram_folder(folder: Folder, workspace: Workspace, key: str) -> None:
    names = {name for name in folder.names() if not name.startswith((LOCK, f"{_UNFINISHED}."))}
    if names and _UNFINISHED not in names and not _is_kept(folder, workspace, key):
        raise InputError(f"{folder} is not empty. Name a new folder for the Gram matrix.")


def store_gram(
    runner: Runner, selection: Selection, folder: Folder, workspace: Workspace, key: str
) -> None:
    with locked(folder):
        check_gram_folder(folder, workspace, key)
        if not _is_kept(folder, workspace, key):
            folder.write(_UNFINISHED, uuid.uuid4().bytes)
            folder.remove_files(list(filter(_CHUNK.fullmatch, folder.names())))
            unseen = workspace.executor.blind_to(folder, _UNFINISHED)
            write_gram(runner, selection, folder, Threads() if unseen else workspace)
            flush(folder, *filter(_CHUNK.fullmatch, folder.names()))
            workspace.folder.write(_KEPT, f"{key} {folder}".encode())
        folder.remove(_UNFINISHED)

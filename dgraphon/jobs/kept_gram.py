"""`keep_gram`: a folder of the user's that an interrupted run can take up again."""

import json
import re
import uuid
from dataclasses import dataclass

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
_OURS = re.compile(rf"(c\.\d+\.\d+|{METADATA})({PARTIAL})?|{_UNFINISHED}{PARTIAL}")
_KEPT = "kept-gram"


@dataclass(frozen=True)
class KeptGram:
    """In each method, `key` stands for the analysed nodes."""

    folder: Folder
    force: bool

    def check(self, workspace: Workspace, key: str) -> None:
        folder = self.folder
        names = {name for name in folder.names() if not name.startswith((LOCK, f"{_UNFINISHED}."))}
        if not names or _UNFINISHED in names or self._is_stored(workspace, key):
            return
        if not self._holds_a_gram_matrix():
            raise InputError(f"{folder} is not empty. Name a new folder for the Gram matrix.")
        if not self.force:
            raise InputError(f"{folder} holds a Gram matrix. Write elsewhere, or pass --force.")

    def store(self, runner: Runner, selection: Selection, workspace: Workspace, key: str) -> None:
        folder = self.folder
        with locked(folder):
            self.check(workspace, key)
            if not self._is_stored(workspace, key):
                folder.write(_UNFINISHED, uuid.uuid4().bytes)
                # First, so that nobody opens a matrix that is half of one and half of another.
                folder.remove(METADATA)
                folder.remove_files(list(filter(_OURS.fullmatch, folder.names())))
                unseen = workspace.executor.blind_to(folder, _UNFINISHED)
                write_gram(runner, selection, folder, Threads() if unseen else workspace)
                flush(folder, *filter(_OURS.fullmatch, folder.names()))
                workspace.folder.write(_KEPT, f"{key} {folder}".encode())
            folder.remove(_UNFINISHED)

    def _is_stored(self, workspace: Workspace, key: str) -> bool:
        """Whether an earlier attempt stored the whole of G here."""
        noted = workspace.folder.get(_KEPT) == f"{key} {self.folder}".encode()
        return noted and self.folder.exists(METADATA)

    def _holds_a_gram_matrix(self) -> bool:
        """Ours are square, of int32, and checksummed under names that are not zarr's usual."""
        try:
            array = json.loads(self.folder.get(METADATA) or b"")
            (rows, columns), codec = array["shape"], array["codecs"][-1]["name"]
            like_ours = (rows, array["data_type"], codec) == (columns, "int32", "crc32c")
        except (ValueError, LookupError, TypeError):
            return False
        return like_ours and self.folder.exists("c.0.0")

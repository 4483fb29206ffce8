"""Single files that a user names: tables, plots and reports, on a disk or in an object store."""

import os
from collections.abc import Mapping
from typing import Any

from dgraphon.errors import InputError
from dgraphon.storage.disk import explained_failures
from dgraphon.storage.folder import Folder, Location


class Destination:
    """Refuses a taken path when made, so before the work; writes the whole file or nothing."""

    def __init__(
        self, path: Location, force: bool, storage_options: Mapping[str, Any] | None = None
    ) -> None:
        self._path = Folder(path, storage_options)
        self._parent, self._name = self._path.parent, self._path.name
        if self._path.is_local and os.path.isdir(self._path.url):
            raise InputError(f"{self} is a folder. Name a file.")
        if self._path.is_local and os.path.exists(self._path.url) != os.path.isfile(self._path.url):
            raise InputError(f"{self} is a device or a pipe. Name a file.")
        with explained_failures():
            if not force and self._parent.exists(self._name):
                raise InputError(f"{self} exists. Write elsewhere, or pass --force.")

    def __str__(self) -> str:
        return str(self._path)

    def kind(self, *known: str) -> str:
        """The file's extension, which must be one of those `known`."""
        suffix = os.path.splitext(self._name)[1][1:].lower()
        if suffix not in known:
            raise InputError(f"{self} must end in {' or '.join(f'.{name}' for name in known)}.")
        return suffix

    def write(self, data: bytes) -> None:
        with explained_failures():
            self._parent.write(self._name, data)

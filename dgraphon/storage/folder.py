"""A folder on a disk or in an object store, whose files are written whole or not at all."""

import contextlib
import os
import re
import shutil
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import fsspec
import numpy as np

from dgraphon.common import Array, aligned
from dgraphon.errors import InputError

Location = str | os.PathLike[str]


def redact(text: str) -> str:
    """Drop passwords and signed queries from every URL in a text."""
    return re.sub(r"(://[^\s?]*)\?\S*", r"\1", re.sub(r"(?<=://)[^/\s]*@", "", text))


class Folder:
    """Pickles as its URL and options; workers take other credentials from their environment."""

    def __init__(self, url: Location, storage_options: Mapping[str, Any] | None = None) -> None:
        url = os.fspath(url).removeprefix("file://")
        self.is_local = "://" not in url
        self.url = os.path.abspath(os.path.expanduser(url)) if self.is_local else url.rstrip("/")
        self.storage_options = dict(storage_options or {})

    def __truediv__(self, name: str) -> "Folder":
        return Folder(f"{self.url}/{name}", self.storage_options)

    def __str__(self) -> str:
        return redact(self.url)

    def __repr__(self) -> str:
        return f"Folder({str(self)!r})"

    def _locate(self, name: str = "") -> tuple[Any, str]:
        options = {} if self.is_local else self.storage_options
        try:
            # A cached listing would hide files that other workers have written since.
            system, path = fsspec.core.url_to_fs(self.url, use_listings_cache=False, **options)
        except (ImportError, ValueError) as error:
            raise InputError(f"Cannot open {self}: {error}") from error
        return system, f"{path}/{name}" if name else path

    def read(self, name: str, into: Array | None = None) -> Array:
        """The file's bytes, in the buffer `into` if they fit. Raises FileNotFoundError."""
        if not self.is_local:
            system, path = self._locate(name)
            return np.frombuffer(bytearray(system.cat_file(path)), np.uint8)
        with open(f"{self.url}/{name}", "rb") as file:
            size = os.fstat(file.fileno()).st_size
            if into is None or len(into) < size:
                into = aligned((size,), np.uint8)
            return into[: file.readinto(into[:size].data)]

    def write(self, name: str, *parts: Any) -> None:
        """Write the buffers `parts`, one after another, as one file."""
        if not self.is_local:
            system, path = self._locate(name)
            system.pipe_file(path, b"".join(parts))
            return
        path = f"{self.url}/{name}"
        os.makedirs(os.path.dirname(path), exist_ok=True)
        partial = f"{path}.{uuid.uuid4().hex}.partial"
        try:
            with open(partial, "wb") as file:
                file.writelines(parts)
            os.replace(partial, path)
        except BaseException:
            Path(partial).unlink(missing_ok=True)
            raise

    def exists(self, name: str = "") -> bool:
        system, path = self._locate(name)
        return bool(system.exists(path))

    def names(self) -> list[str]:
        """What the folder holds; nothing, if it does not exist."""
        try:
            if self.is_local:
                return os.listdir(self.url)
            system, path = self._locate()
            found = (entry.rstrip("/") for entry in system.ls(path, detail=False))
            return [entry.rpartition("/")[2] for entry in found if entry != path]
        except FileNotFoundError:
            return []

    def files(self) -> list[str]:
        """The relative path of every file below the folder."""
        system, path = self._locate()
        return [entry[len(path) + 1 :] for entry in system.find(path)]

    def remove(self, name: str = "") -> None:
        """Delete a file or a whole folder. Callers pass only what dgraphon made."""
        path = f"{self.url}/{name}".rstrip("/")
        with contextlib.suppress(FileNotFoundError):
            if not self.is_local:
                system, path = self._locate(name)
                system.rm(path, recursive=True)
            elif os.path.isdir(path):
                shutil.rmtree(path, ignore_errors=True)
            else:
                os.unlink(path)

    def move(self, name: str, new_name: str) -> None:
        if self.is_local:
            os.replace(f"{self.url}/{name}", f"{self.url}/{new_name}")
        else:
            system, path = self._locate()
            system.mv(f"{path}/{name}", f"{path}/{new_name}", recursive=True)

    def remove_files(self, names: list[str]) -> None:
        if self.is_local:
            for name in names:
                self.remove(name)
        elif names:
            system, path = self._locate()
            system.rm([f"{path}/{name}" for name in names])

    def flush(self) -> None:
        """Make a local folder survive a crash of its host."""
        for name in self.files() if self.is_local else ():
            with open(f"{self.url}/{name}", "rb+") as file:
                os.fsync(file.fileno())

    def room_bytes(self) -> int | None:
        """What a local folder could hold in all: what it has, and its disk's free space."""
        if not self.is_local:
            return None
        path = Path(self.url)
        used = sum(entry.stat().st_size for entry in path.rglob("*"))
        return used + shutil.disk_usage(next(p for p in (path, *path.parents) if p.exists())).free

"""A folder on a disk or in an object store, whose files are written whole or not at all."""

import contextlib
import os
import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, TypeVar

import numpy as np

from dgraphon.common import Array, aligned
from dgraphon.errors import InputError
from dgraphon.storage.halting import proceed
from dgraphon.storage.remote import download, file_system, overlapping, redact

Location = str | os.PathLike[str]
T = TypeVar("T")
R = TypeVar("R")
# What a killed write leaves after the file's name.
PARTIAL = r"\.[0-9a-f]{32}\.partial"


def _absolute(path: str) -> str:
    """With forward slashes on any system. Links stay as named, for other hosts to follow."""
    path = os.path.expanduser(path).replace(os.sep, "/")
    # `link/..` is the folder above the link's target, which the text alone does not tell.
    head, up, tail = f"/{path}/".rpartition("/../")
    if up:
        path = os.path.join(os.path.realpath(f"{head}/.."[1:]), tail.lstrip("/"))
    return os.path.abspath(path).replace(os.sep, "/")


class Folder:
    """Pickles as its URL and the options that it needs; workers may have their own credentials."""

    def __init__(self, url: Location, storage_options: Mapping[str, Any] | None = None) -> None:
        url = os.fspath(url).removeprefix("file://")
        if not url.split("://")[-1].strip("/") and not url.startswith("/"):
            raise InputError(f"{url!r} names no file or folder.")
        self.is_local = "://" not in url
        self.url = _absolute(url) if self.is_local else url.rstrip("/")
        self.storage_options = dict(storage_options or {})

    def __reduce__(self) -> tuple[Any, ...]:
        return Folder, (self.url, None if self.is_local else self.storage_options)

    def __truediv__(self, name: str) -> "Folder":
        return Folder(f"{self.url.rstrip('/')}/{name}", self.storage_options)

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]

    @property
    def parent(self) -> "Folder":
        return Folder(self.url.rpartition("/")[0] + "/", self.storage_options)

    def __str__(self) -> str:
        return redact(self.url)

    def __repr__(self) -> str:
        return f"Folder({str(self)!r})"

    @contextlib.contextmanager
    def _remote(self, name: str = "", changing: bool = False) -> Iterator[tuple[Any, str]]:
        with file_system(self.url, self.storage_options, changing) as (system, path):
            yield system, f"{path}/{name}" if name else path

    def each(self, function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        """`map`, for functions that read or write here: an object store serves several at once."""
        return map(function, items) if self.is_local else overlapping(function, items)

    def read(self, name: str, into: Array | None = None, span: range | None = None) -> Array:
        """A file's bytes, or those that it has of `span`; in the buffer `into` if they fit.

        Raises FileNotFoundError.
        """
        proceed()
        if not self.is_local:
            with self._remote(name) as (system, path):
                return np.frombuffer(bytearray(download(system, path, span)), np.uint8)
        with open(f"{self.url}/{name}", "rb") as file:
            span = range(os.fstat(file.fileno()).st_size) if span is None else span
            if into is None or len(into) < len(span):
                into = aligned((len(span),), np.uint8)
            file.seek(span.start)
            return into[: file.readinto(into[: len(span)].data)]

    def get(self, name: str) -> bytes | None:
        """A small file's bytes, or None. Unlike `exists`, it never takes a failure for absence."""
        try:
            return self.read(name).tobytes()
        except (FileNotFoundError, NotADirectoryError):
            return None

    def write(self, name: str, *parts: Any) -> None:
        """Write the buffers `parts`, one after another, as one file."""
        proceed()
        if not self.is_local:
            with self._remote(name, changing=True) as (system, path):
                system.pipe_file(path, b"".join(parts))
            return
        path = f"{self.url}/{name}"
        os.makedirs(os.path.dirname(path), exist_ok=True)
        partial = f"{path}.{uuid.uuid4().hex}.partial"
        try:
            with open(partial, "wb") as file:
                file.writelines(parts)
            os.replace(partial, path)
        except BaseException as error:
            with contextlib.suppress(OSError):
                os.unlink(partial)
            if isinstance(error, OSError) and error.errno:
                raise OSError(error.errno, error.strerror, path) from None
            raise

    def exists(self, name: str = "") -> bool:
        if self.is_local:
            return os.path.exists(os.path.join(self.url, name) if name else self.url)
        with self._remote(name) as (system, path):
            return bool(system.exists(path))

    def is_file(self) -> bool:
        if self.is_local:
            return os.path.isfile(self.url)
        with self._remote() as (system, path):
            return bool(system.isfile(path))

    def names(self) -> list[str]:
        """What the folder holds; nothing, if it does not exist."""
        try:
            if self.is_local:
                return os.listdir(self.url)
            with self._remote() as (system, path):
                found = [entry.rstrip("/") for entry in system.ls(path, detail=False)]
            return [entry.rpartition("/")[2] for entry in found if entry != path]
        except FileNotFoundError:
            return []

    def files(self) -> list[str]:
        """The relative path of every file below the folder."""
        if self.is_local:
            path = self.url
            walk = ((at.replace(os.sep, "/"), names) for at, _, names in os.walk(path))
            found = [f"{at}/{name}" for at, names in walk for name in names]
        else:
            with self._remote() as (system, path):
                found = system.find(path)
        # Some stores list a folder as if it were a file.
        return sorted(e[len(path) + 1 :] for e in found if e != path and not e.endswith("/"))

    def remove(self, name: str = "") -> None:
        """Delete a file or a whole folder. Callers pass only what dgraphon made."""
        path = f"{self.url}/{name}".rstrip("/")
        with contextlib.suppress(FileNotFoundError):
            if not self.is_local:
                with self._remote(name, changing=True) as (system, path):
                    system.rm(path, recursive=True)
                    # S3 answers a deletion of many with success, even if it denies each.
                    for left in system.find(path)[:1]:
                        system.rm_file(left)
            elif os.path.isdir(path) and not os.path.islink(path):
                # A task that outlives its job may be writing here, and that is no failure.
                shutil.rmtree(path, ignore_errors=True)
                (self / name).remove_files((self / name).files()[:1])
            else:
                os.unlink(path)

    def remove_files(self, names: list[str]) -> None:
        if self.is_local:
            for name in names:
                self.remove(name)
        elif names:
            with self._remote(changing=True) as (system, path):
                # One goes by itself, as only then does a denial show.
                with contextlib.suppress(FileNotFoundError):
                    system.rm_file(f"{path}/{names[0]}")
                if names[1:]:
                    system.rm([f"{path}/{name}" for name in names[1:]])

    def move(self, name: str, new_name: str) -> None:
        """Move a file or a folder. What a folder of the new name holds already stays in it."""
        old, new = f"{self.url}/{name}", f"{self.url}/{new_name}"
        if self.is_local and not os.path.isdir(new):
            os.replace(old, new)
            return
        tails = [f"/{file}" for file in (self / name).files()] or [""]
        if self.is_local:
            for tail in tails:
                os.renames(old + tail, new + tail)
        else:
            with self._remote(changing=True) as (system, path):
                old, new = f"{path}/{name}", f"{path}/{new_name}"
                list(self.each(lambda tail: system.cp_file(old + tail, new + tail), tails))
        self.remove(name)

    def check_deletable(self, prefix: str) -> None:
        """Refuse an object store that takes files and will not let them go, before it has many."""
        if not self.is_local:
            self.write(probe := f"{prefix}.{uuid.uuid4().hex}.partial", b"")
            try:
                self.remove_files([probe])
            except InputError:
                raise InputError(
                    f"Deleting in {self} is denied, so scratch and locks would pile up there. "
                    "Grant the permission to delete: on S3, s3:DeleteObject."
                ) from None

"""A folder on a disk or in an object store, whose files are written whole or not at all."""

import contextlib
import itertools
import os
import re
import shutil
import textwrap
import threading
import uuid
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import CancelledError, ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from dgraphon.common import Array, aligned
from dgraphon.errors import ClusterError, InputError

Location = str | os.PathLike[str]
T = TypeVar("T")
R = TypeVar("R")
# What a killed write leaves after the file's name.
PARTIAL = r"\.[0-9a-f]{32}\.partial"
REQUESTS = 8
_SECRETS = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")
_thread = threading.local()


def redact(text: str) -> str:
    """Drop passwords and signed queries from every URL in a text."""
    return re.sub(r"(://[^\s?]*)\?\S*", r"\1", re.sub(r"(?<=://)[^/\s]*@", "", text))


def halt_on(event: threading.Event) -> None:
    """Once `event` is set, this thread's next read or write raises: threads cannot be killed."""
    _thread.halt = event


def _proceed() -> None:
    if hasattr(_thread, "halt") and _thread.halt.is_set():
        raise CancelledError


class Folder:
    """Pickles as its URL and options; workers take other credentials from their environment."""

    def __init__(self, url: Location, storage_options: Mapping[str, Any] | None = None) -> None:
        url = os.fspath(url).removeprefix("file://")
        if not url.split("://")[-1].strip("/") and not url.startswith("/"):
            raise InputError(f"{url!r} names no file or folder.")
        self.is_local = "://" not in url
        self.url = os.path.abspath(os.path.expanduser(url)) if self.is_local else url.rstrip("/")
        self.storage_options = dict(storage_options or {})

    def __truediv__(self, name: str) -> "Folder":
        return Folder(f"{self.url}/{name}", self.storage_options)

    def __str__(self) -> str:
        return redact(self.url)

    def __repr__(self) -> str:
        return f"Folder({str(self)!r})"

    @contextlib.contextmanager
    def _remote(self, name: str = "", changing: bool = False) -> Iterator[tuple[Any, str]]:
        """The file system and a path in it. Its failures come out short and without secrets."""
        import fsspec

        # fsspec would expand these when it deletes, and so reach other people's files.
        if changing and re.search(r"[*?\[]", self.url):
            raise InputError(f"Cannot write to {self}: a URL to write to holds none of * ? [.")
        # A cached listing would hide files that other workers have written since.
        options: dict[str, Any] = {"use_listings_cache": False}
        if self.url.startswith("s3"):
            options["max_concurrency"] = 1  # or each read would first ask for the file's size
        try:
            system, path = fsspec.core.url_to_fs(self.url, **options | self.storage_options)
            yield system, f"{path}/{name}" if name else path
        except Exception as error:
            kind, text = type(error).__name__, self._without_secrets(error)
            if isinstance(error, FileNotFoundError) and "bucket does not exist" not in text:
                raise
            if isinstance(error, PermissionError) or "Credentials" in kind:
                raise InputError(
                    f"Access to {self} was refused: {text}. Check the credentials in the "
                    "environment."
                ) from None
            mistake = ImportError | ValueError | TypeError | NotImplementedError | FileNotFoundError
            if isinstance(error, mistake) or "Validation" in kind:
                raise InputError(f"Cannot use {self}: {text or kind}.") from None
            raise ClusterError(f"The store at {self} failed: {text or kind}.") from None

    def _without_secrets(self, error: Exception) -> str:
        # botocore quotes the URLs that it names, which would hide their end from `redact`.
        text = str(error).replace('"', "").rstrip(".")
        given = (self.storage_options.get(name) for name in ("key", "secret", "token", "password"))
        in_url = re.findall(r"://([^/]*@)", self.url)
        for secret in (*in_url, *given, *map(os.environ.get, _SECRETS)):
            if secret and isinstance(secret, str):
                text = text.replace(secret, "***")
        return textwrap.shorten(redact(text), 200, placeholder=" …")

    def each(self, function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        """`map`, for functions that read or write here: an object store serves several at once."""
        if self.is_local:
            yield from map(function, items)
            return
        rest = iter(items)
        with ThreadPoolExecutor(REQUESTS) as pool:
            ahead = deque(pool.submit(function, item) for item in itertools.islice(rest, REQUESTS))
            while ahead:
                _proceed()
                yield ahead.popleft().result()
                ahead.extend(pool.submit(function, item) for item in itertools.islice(rest, 1))

    def read(self, name: str, into: Array | None = None) -> Array:
        """The file's bytes, in the buffer `into` if they fit. Raises FileNotFoundError."""
        _proceed()
        if not self.is_local:
            with self._remote(name) as (system, path):
                return np.frombuffer(bytearray(system.cat_file(path)), np.uint8)
        with open(f"{self.url}/{name}", "rb") as file:
            size = os.fstat(file.fileno()).st_size
            if into is None or len(into) < size:
                into = aligned((size,), np.uint8)
            return into[: file.readinto(into[:size].data)]

    def get(self, name: str) -> bytes | None:
        """A small file's bytes, or None. Unlike `exists`, it never takes a failure for absence."""
        try:
            return self.read(name).tobytes()
        except (FileNotFoundError, NotADirectoryError):
            return None

    def write(self, name: str, *parts: Any) -> None:
        """Write the buffers `parts`, one after another, as one file."""
        _proceed()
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
            found = [f"{at}/{name}" for at, _, names in os.walk(path) for name in names]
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
            elif os.path.isdir(path) and not os.path.islink(path):
                shutil.rmtree(path, ignore_errors=True)
            else:
                os.unlink(path)

    def remove_files(self, names: list[str]) -> None:
        if self.is_local:
            for name in names:
                self.remove(name)
        elif names:
            with self._remote(changing=True) as (system, path):
                system.rm([f"{path}/{name}" for name in names])

    def move(self, name: str, new_name: str) -> None:
        if self.is_local:
            os.replace(f"{self.url}/{name}", f"{self.url}/{new_name}")
            return
        tails = [f"/{file}" for file in (self / name).files()] or [""]
        with self._remote(changing=True) as (system, path):
            old, new = f"{path}/{name}", f"{path}/{new_name}"
            list(self.each(lambda tail: system.cp_file(old + tail, new + tail), tails))
        self.remove(name)

    def flush(self, *names: str) -> None:
        """Make these local files, or all of them, survive a crash of the host."""
        if not self.is_local:
            return
        paths = [Path(self.url, name) for name in names or self.files()]
        for path in paths:
            with path.open("rb+") as file:
                os.fsync(file.fileno())
        for parent in {path.parent for path in paths}:
            with contextlib.suppress(OSError), contextlib.ExitStack() as stack:
                stack.callback(os.close, descriptor := os.open(parent, os.O_RDONLY))
                os.fsync(descriptor)

    def room_bytes(self) -> int | None:
        """What a local folder could hold in all: what it has, and its disk's free space."""
        if not self.is_local:
            return None
        path, used = Path(self.url), 0
        for name in self.files():
            with contextlib.suppress(FileNotFoundError):
                used += (path / name).stat().st_size
        return used + shutil.disk_usage(next(p for p in (path, *path.parents) if p.exists())).free

    def prune(self) -> None:
        """Remove a local folder if it is empty."""
        if self.is_local:
            with contextlib.suppress(OSError):
                os.rmdir(self.url)

    @contextlib.contextmanager
    def provided(self) -> Iterator[None]:
        """Make the folder and its parents, and afterwards remove those of them that stay empty."""
        path = Path(self.url)
        made = [p for p in (path, *path.parents) if not p.exists()] if self.is_local else []
        try:
            if self.is_local:
                if path.is_file():
                    raise InputError(f"{self} is a file. Name a folder.")
                path.mkdir(parents=True, exist_ok=True)
            yield
        finally:
            for each in made:
                Folder(each).prune()

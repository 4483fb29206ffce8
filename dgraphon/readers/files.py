"""Reading a file's bytes as they were when it was found."""

from __future__ import annotations

import contextlib
import errno
import io
import re
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import IO, Any

from dgraphon.errors import ClusterError, DgraphonError, InputError

COMPRESSED_SUFFIX = re.compile(r"\.(gz|gzip|bz2|zst|zstd|xz)$")
# What file systems call the entry that changes when a file does.
VERSIONS = ("ETag", "etag", "generation", "mtime", "created")
HEAD_BYTES = 2**16
ENDING_BYTES = 2**12


@contextlib.contextmanager
def reaching(name: str, is_local: bool = True) -> Iterator[None]:
    """Report a failure to reach a source by its kind, as the library's words may quote a URL."""
    try:
        yield
    except DgraphonError:
        raise
    except ImportError as error:
        raise InputError(f"Reading {name} needs another library: {error}") from None
    except Exception as error:
        # fsspec says "not found" of any failed HTTP request.
        status = getattr(error.__cause__ or error, "status", None) or 0
        if isinstance(error, FileNotFoundError) and status < 500 and status != 429:
            raise InputError(f"No such file or folder: {name}") from None
        kind = f"HTTP status {status}" if status else type(error).__name__
        if isinstance(error, PermissionError) or "Credentials" in kind:
            raise InputError(f"Cannot open {name}: permission denied.") from None
        if is_local or isinstance(error, ValueError | TypeError | zipfile.BadZipFile):
            raise InputError(f"Cannot open {name}: {kind}.") from None
        raise ClusterError(f"The store that holds {name} failed ({kind}). Try again.") from None


@dataclass(frozen=True)
class File:
    fs: Any
    path: str
    size: int | None
    encoding: str | None = None
    version: dict[str, Any] = field(default_factory=dict)
    ending: bytes | None = None
    """The last bytes of a local file, which tell one that grew from one that was rewritten."""
    partitions: dict[str, str] = field(default_factory=dict)
    """The columns that a Hive layout keeps in the names of folders, such as `source=7`."""

    @property
    def name(self) -> str:
        """The last part of the path alone: the rest of a URL may hold credentials."""
        return PurePosixPath(self.path.partition("?")[0]).name

    @property
    def suffix(self) -> str:
        return PurePosixPath(COMPRESSED_SUFFIX.sub("", self.name.lower())).suffix

    def reaching(self) -> contextlib.AbstractContextManager[None]:
        return reaching(self.name, is_local(self.fs))

    @contextlib.contextmanager
    def open(self, checked: bool = True) -> Iterator[IO[bytes]]:
        """The decompressed content. A file that is replaced meanwhile is refused."""
        from xopen import xopen

        with self.reaching():
            raw = self.fs.open(self.path, "rb")
        try:
            with raw, xopen(io.BufferedReader(_Snapshot(self, raw)), "rb", threads=0) as stream:
                yield stream
        except Exception:
            self._refuse_change()
            raise
        if checked:
            self._refuse_change()

    @contextlib.contextmanager
    def decompressing(self) -> Iterator[None]:
        """Each codec has its own exceptions; those of the store are already translated."""
        try:
            yield
        except (DgraphonError, UnicodeError, MemoryError):
            raise
        except Exception as error:
            if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
                raise
            raise InputError(f"{self.name} is truncated or damaged: {error}.") from None

    @contextlib.contextmanager
    def seekable(self, work: Path) -> Iterator[IO[bytes]]:
        """The content for random access, by way of a copy under ``work`` if it is compressed."""
        with self.open() as stream:
            if isinstance(getattr(stream, "raw", None), _Snapshot):
                yield stream
                return
            with tempfile.TemporaryFile(dir=work) as copy:
                with self.decompressing():
                    shutil.copyfileobj(stream, copy)
                copy.seek(0)
                yield copy

    def pieces(self) -> Iterator[bytes]:
        with self.open() as stream, self.decompressing():
            yield from iter(lambda: stream.read(HEAD_BYTES), b"")

    def head(self) -> str:
        """The first bytes, one character each, or decoded if the user named an encoding."""
        with self.open(checked=False) as stream, self.decompressing():
            data = stream.read(HEAD_BYTES)
        binary = data.startswith((b"PK\x03\x04", b"PAR1", b"\x93NUMPY", b"MATLAB"))
        if self.encoding and not binary:
            with contextlib.suppress(UnicodeError):
                data = data.decode(self.encoding, "ignore").encode()
        return data.decode("latin-1").removeprefix("\xef\xbb\xbf").replace("\r", "\n")

    def added(self) -> bytes:
        """The first byte, if any, that has been appended to a local file since it was found."""
        if self.ending is None or self.size is None:
            return b""
        with self.reaching():
            return bytes(self.fs.cat_file(self.path, self.size, self.size + 1))

    def _refuse_change(self) -> None:
        with self.reaching():
            self.fs.invalidate_cache(self.path)
            info = self.fs.info(self.path)
            # A listing and a look at one file need not give the same entries.
            now = version(info).items()
            changed = any(
                type(self.version.get(k)) is type(x) and self.version[k] != x for k, x in now
            )
            if self.size is None or (info["size"] == self.size and not changed):
                return
            if self.added() and ending(self.fs, self.path, self.size) == self.ending:
                return
        raise InputError(f"{self.name} was replaced while it was being read. Run again.")


def is_local(fs: Any) -> bool:
    return bool(getattr(fs, "local_file", False))


def version(info: dict[str, Any]) -> dict[str, Any]:
    return {key: info[key] for key in VERSIONS if info.get(key) is not None}


def ending(fs: Any, path: str, size: int) -> bytes | None:
    return fs.cat_file(path, max(size - ENDING_BYTES, 0), size) if is_local(fs) else None


class _Snapshot(io.RawIOBase):
    """The first ``file.size`` bytes of a stream."""

    def __init__(self, file: File, stream: Any) -> None:
        self.file, self.stream, self.at = file, stream, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        at = offset + (0, self.at, self.file.size or 0)[whence]
        if at < 0:
            raise OSError("a position before the start of the file")
        if at != self.at:
            with self.file.reaching():
                self.stream.seek(at)
        self.at = at
        return at

    def readinto(self, buffer: Any) -> int:
        left = None if self.file.size is None else max(self.file.size - self.at, 0)
        with self.file.reaching():
            size: int = self.stream.readinto(memoryview(buffer)[:left])
        self.at += size
        return size

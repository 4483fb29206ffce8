"""Finding the files of a source, and reading their bytes as they were at the start."""

from __future__ import annotations

import contextlib
import io
import lzma
import re
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Any

import fsspec

from dgraphon.errors import InputError
from dgraphon.storage.folder import redact

COMPRESSIONS = {
    rb"\x1f\x8b": "gzip",
    rb"BZh\d(1AY&SY|\x17rE8P)": "bz2",
    rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": "zstd",
    rb"\xfd7zXZ": "xz",
}
COMPRESSED_SUFFIX = re.compile(r"\.(gz|gzip|bz2|zst|zstd|xz)$")
NOT_A_PART = re.compile(r"[._]|readme|licen[cs]e|thumbs\.db|desktop\.ini", re.IGNORECASE)
NODE_TABLE = re.compile(r"node|vertices|label|meta|target|feature|attribute", re.IGNORECASE)
ZARR_MARKERS = {"zarr.json", ".zarray", ".zgroup"}


class _Prefix(io.RawIOBase):
    """The first ``size`` bytes of a stream."""

    def __init__(self, stream: IO[bytes], size: int) -> None:
        self.stream, self.left = stream, size

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self.stream.read(min(len(buffer), self.left))
        if self.left and not data:
            raise EOFError("it became shorter while it was being read")
        buffer[: len(data)] = data
        self.left -= len(data)
        return len(data)


@dataclass(frozen=True)
class File:
    fs: Any
    path: str
    size: int | None

    @property
    def name(self) -> str:
        """The last part of the path alone: the rest of a URL may hold credentials."""
        return PurePosixPath(self.path.partition("?")[0]).name

    @property
    def suffix(self) -> str:
        return PurePosixPath(COMPRESSED_SUFFIX.sub("", self.name.lower())).suffix

    def raw(self) -> Any:
        with reaching(self.name):
            return self.fs.open(self.path, "rb")

    def read(self, size: int, first: int | None = None) -> Iterator[bytes]:
        """Decompressed pieces of ``size`` bytes, after one of ``first`` bytes."""
        with self.raw() as raw:
            bounded = raw if self.size is None else _Prefix(raw, self.size)
            try:
                stream = _decompressed(io.BufferedReader(bounded))
                piece = stream.read(first or size)
                while piece:
                    yield piece
                    piece = stream.read(size)
            except (OSError, EOFError, lzma.LZMAError) as error:
                raise InputError(f"{self.name} is truncated or damaged: {error}.") from None

    def seekable(self, work: Path) -> Any:
        """The file for random access, by way of a copy under ``work`` if it is compressed."""
        with self.raw() as raw:
            if not _codec(raw.read(10)):
                return self.raw()
        copy = tempfile.TemporaryFile(dir=work)  # noqa: SIM115
        copy.writelines(self.read(2**21))
        copy.seek(0)
        return copy

    def head(self, size: int = 2**16) -> bytes:
        return next(self.read(size), b"")

    def ended_mid_line(self) -> bool:
        """Whether the line at the end of our snapshot has since been continued."""
        self.fs.invalidate_cache(self.path)
        if self.size is None or self.fs.size(self.path) <= self.size:
            return False
        return self.fs.cat_file(self.path, self.size, self.size + 1) not in b"\r\n"


def _codec(start: bytes) -> str | None:
    return next((name for magic, name in COMPRESSIONS.items() if re.match(magic, start)), None)


def _decompressed(stream: io.BufferedReader[Any]) -> Any:
    codec = _codec(stream.peek(10))
    if codec is None:
        return stream
    if codec == "xz":
        return lzma.open(stream)
    import pyarrow as pa

    return pa.CompressedInputStream(stream, codec)


@contextlib.contextmanager
def reaching(name: str) -> Iterator[None]:
    """Report a failure to reach a source by its kind, as the library's words may quote a URL."""
    try:
        yield
    except InputError:
        raise
    except ImportError as error:
        raise InputError(f"Reading {name} needs another library: {error}") from None
    except FileNotFoundError:
        raise InputError(f"No such file or folder: {name}") from None
    except Exception as error:
        cause = "permission denied" if isinstance(error, PermissionError) else type(error).__name__
        raise InputError(f"Cannot open {name}: {cause}.") from None


def find(url: str, storage_options: dict[str, Any] | None) -> list[File]:
    """The file at ``url``, or the parts in a folder or glob; for a zarr store, its metadata."""
    name = redact(url)
    with reaching(name):
        fresh = {"use_listings_cache": False} if "://" in url else {}
        fs, path = fsspec.core.url_to_fs(url, **{**fresh, **(storage_options or {})})
        is_glob = not re.match("https?://", url) and bool(re.search(r"[*?\[]", path))
        is_glob = is_glob and not fs.exists(path)
        if is_glob:
            found = fs.glob(path, detail=True)
        elif (info := fs.info(path))["type"] == "directory":
            markers = [f"{path}/{marker}" for marker in sorted(ZARR_MARKERS)]
            if zarr := [File(fs, marker, None) for marker in markers if fs.exists(marker)]:
                return zarr[:1]
            found = {
                part: entry
                for part, entry in fs.find(path, detail=True).items()
                if not any(map(NOT_A_PART.match, part[len(path) :].split("/")))
            }
        elif info["type"] == "other" and not info["size"]:
            raise InputError(f"{name} is a pipe or device. Save it to a file first.")
        else:
            return [File(fs, path, info["size"])]
        files = [
            File(fs, part, fs.size(part) if entry.get("islink") else entry["size"])
            for part, entry in sorted(found.items())
            if entry["type"] != "directory"
        ]
    files = [file for file in files if file.size != 0 and not NOT_A_PART.match(file.name)]
    if not files:
        raise InputError(f"No file with any content was found at {name}.")
    if not is_glob:
        _refuse_mixture(files, name)
    return files


def _refuse_mixture(files: list[File], folder: str) -> None:
    def kind(file: File) -> tuple[str, bool]:
        return re.sub(r"\d", "", file.suffix), bool(NODE_TABLE.search(file.name))

    for file in files:
        if kind(file) != kind(files[0]):
            raise InputError(
                f"{folder} holds files of different kinds, such as {files[0].name} and "
                f"{file.name}. Give one file, or a pattern such as 'edges-*.csv'."
            )

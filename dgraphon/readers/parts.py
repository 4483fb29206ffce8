"""Finding the files of a source: one file, or the parts in a folder or glob."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote

import fsspec

from dgraphon.errors import InputError
from dgraphon.readers.files import File, ending, reaching, version
from dgraphon.readers.ingest import Ingest
from dgraphon.readers.options import ReadOptions
from dgraphon.storage.lock import LOCK
from dgraphon.storage.remote import redact

NOT_A_PART = re.compile(
    r"[._].*|(readme|licen[cs]e)(\.(md|txt|rst|html|pdf))?|thumbs\.db|desktop\.ini", re.IGNORECASE
)
NODE_TABLE = re.compile(r"node|vertices|label|meta|target|feature|attribute", re.IGNORECASE)
ZARR_MARKERS = ("zarr.json", ".zarray", ".zgroup")
# These tables keep the files of deleted rows, which only their logs tell apart.
LOGGED_TABLES = {"_delta_log": "Delta Lake", ".hoodie": "Hudi"}
WILDCARD = re.compile(r"[*?\[]")


def find(ingest: Ingest, url: str) -> list[File]:
    """The files in order; for a zarr store, its metadata."""
    encoding, name = ingest.options.encoding, redact(url)
    with _reached(url, ingest.options) as (fs, path):
        wildcard = None if re.match("https?://", url) else WILDCARD.search(path)
        if wildcard and not fs.exists(path):
            root = path[: wildcard.start()].rpartition("/")[0]
            found = _matched(fs, path)
        elif (info := fs.info(path))["type"] == "directory":
            root, wildcard = path.rstrip("/"), None
            if markers := [marker for marker in ZARR_MARKERS if fs.exists(f"{root}/{marker}")]:
                return [File(fs, f"{root}/{markers[0]}", None)]
            found = _within(ingest, fs, root)
        elif info["type"] == "other" and not info["size"]:
            raise InputError(f"{name} is a pipe or device. Save it to a file first.")
        else:
            return [_file(fs, path, info, path, encoding)]
        files = [_file(fs, part, entry, root, encoding) for part, entry in sorted(found.items())]
        files = [file for file in files if file.size != 0]
        if not files:
            raise InputError(f"No file with any content was found at {name}.")
        if files[0].suffix == ".parquet":
            _refuse_logged_table(files[0], root)
    if not wildcard:
        _refuse_mixture(files, name)
    return files


def one_file(url: str, options: ReadOptions) -> File:
    with _reached(url, options) as (fs, path):
        if (info := fs.info(path))["type"] == "directory":
            raise InputError(f"{redact(url)} is a folder. Name a file.")
        return _file(fs, path, info, path, options.encoding)


def is_remote(url: str) -> bool:
    return "://" in url and not url.startswith("file://")


@contextlib.contextmanager
def _reached(url: str, options: ReadOptions) -> Iterator[tuple[Any, str]]:
    """The file system of a URL, and the path in it."""
    with reaching(redact(url), not is_remote(url)):
        fresh = {"use_listings_cache": False} if is_remote(url) else {}
        yield fsspec.core.url_to_fs(url, **fresh | (options.storage_options or {}))


def local_file(path: str, encoding: str | None = None) -> File:
    fs = fsspec.filesystem("file")
    return _file(fs, path, fs.info(path), path, encoding)


def _file(fs: Any, path: str, info: dict[str, Any], root: str, encoding: str | None) -> File:
    if info.get("islink"):
        info = fs.info(path)
    folders = (folder.partition("=") for folder in path[len(root) :].split("/")[:-1])
    partitions = {unquote(key): unquote(value) for key, sign, value in folders if sign}
    size = info["size"]
    return File(fs, path, size, encoding, version(info), ending(fs, path, size), partitions)


def _matched(fs: Any, pattern: str) -> dict[str, Any]:
    """As in a shell, a wildcard does not match the dot of a hidden file."""
    dotted = PurePosixPath(pattern).name.startswith(".")
    return {
        part: entry
        for part, entry in fs.glob(pattern, detail=True).items()
        if entry["type"] != "directory" and (dotted or not PurePosixPath(part).name.startswith("."))
    }


def _within(ingest: Ingest, fs: Any, root: str) -> dict[str, Any]:
    """A folder's files, without those that describe it, and the stores and runs kept in it."""
    found = fs.find(root, detail=True)
    marks = (part for part in found if part.endswith(("/zarr.json", f"/{LOCK}")))
    stores = (f"{ingest.folder.url}/", *(part[: part.rindex("/") + 1] for part in marks))
    parts = {}
    for part, entry in found.items():
        names = part[len(root) + 1 :].split("/")
        if entry["type"] == "directory" or part.startswith(stores):
            continue
        if not any(map(NOT_A_PART.fullmatch, names)):
            parts[part] = entry
        elif entry["size"] and re.match(r"_.*\.(csv|tsv|txt|parquet)", names[-1]):
            ingest.notes.append(f"{names[-1]} was skipped, as its name starts with _.")
    return parts


def _refuse_logged_table(file: File, root: str) -> None:
    folders = [folder.as_posix() for folder in PurePosixPath(file.path).parents]
    # The table's own folder is the root, or lies above the partition that was named.
    inner = [folder for folder in folders if len(folder) >= len(root)]
    outer = (folders[k + 1] for k, folder in enumerate(folders[:-1]) if "=" in folder)
    for folder in {*inner, *outer}:
        for log, kind in LOGGED_TABLES.items():
            if file.fs.exists(f"{folder}/{log}"):
                raise InputError(
                    f"{PurePosixPath(folder).name} is a {kind} table, whose files include deleted "
                    "rows. Export it as plain Parquet, or pass it from Python as an Arrow table."
                )


def _refuse_mixture(files: list[File], folder: str) -> None:
    def kind(file: File) -> tuple[str, bool]:
        return re.sub(r"\d", "", file.suffix), bool(NODE_TABLE.search(file.name))

    for file in files:
        if kind(file) != kind(files[0]):
            raise InputError(
                f"{folder} holds files of different kinds, such as {files[0].name} and "
                f"{file.name}. Give one file, or a pattern such as 'edges-*.csv'."
            )

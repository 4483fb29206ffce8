"""Zarr groups that hold a checksummed record and per-node arrays, and appear only when whole."""

import contextlib
import hashlib
import json
import math
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from dgraphon.common import Array, ceil_div
from dgraphon.errors import DamagedError, DgraphonError, InputError
from dgraphon.storage.chunks import ARRAY_FILE, TEXT, ChunkedArray, as_bytes
from dgraphon.storage.folder import Folder

FORMAT_VERSION = 2
METADATA = "zarr.json"
_CHUNK_ITEMS = 1 << 20
# Tells a record whose very name is damaged from the metadata of someone else's zarr store.
_RECORD = re.compile(rb'"kind": "\w+",\s+"format": \d')


def digest(value: Any) -> str:
    """SHA-256 of an array's bytes, of its texts as lines, or of a JSON value."""
    if isinstance(value, np.ndarray) and value.dtype == object:
        return hashlib.sha256("\n".join(value.tolist()).encode()).hexdigest()
    if isinstance(value, np.ndarray):
        return hashlib.sha256(as_bytes(value).data).hexdigest()
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


class Variable(NamedTuple):
    """An array as xarray takes it: the names of its axes, its values, and what is said of them."""

    axes: tuple[str, ...]
    values: Array
    attributes: Mapping[str, Any] = {}


def _chunked(
    folder: Folder, shape: tuple[int, ...], dtype: str, axes: tuple[str, ...] | None = None
) -> ChunkedArray:
    rows = max(1, min(shape[0], _CHUNK_ITEMS // max(1, math.prod(shape[1:]))))
    return ChunkedArray(folder, shape, (rows, *(max(1, k) for k in shape[1:])), dtype, axes=axes)


def attributes(record: Mapping[str, Any]) -> dict[str, Any]:
    return {"dgraphon": record, "sha256": digest(record)}


def write_group(
    folder: Folder,
    kind: str,
    record: Mapping[str, Any],
    arrays: Mapping[str, Variable] | None = None,
    members: Iterable[str] = (),
) -> "Group":
    """Write the arrays, then the one file that makes the group exist.

    That file also repeats the metadata of the `members` that the folder holds, which is where
    xarray looks first.
    """

    def write(item: tuple[str, Variable]) -> tuple[str, dict[str, Any]]:
        name, (axes, values, said) = item
        dtype = TEXT if values.dtype == object else values.dtype.name
        array = _chunked(folder / name, values.shape, dtype, axes)
        array.create(**said)
        rows = array.chunks[0]
        for k, start in enumerate(range(0, len(values), rows)):
            array.write((k,) + (0,) * (values.ndim - 1), values[start : start + rows])
        return name, {"shape": values.shape, "dtype": dtype, "sha256": digest(values)}

    listed = dict(folder.each(write, (arrays or {}).items()))
    record = {"kind": kind, "format": FORMAT_VERSION, **record, "arrays": listed}
    group = {"zarr_format": 3, "node_type": "group", "attributes": attributes(record)}
    if found := dict(filter(None, folder.each(partial(_metadata, folder), members))):
        group["consolidated_metadata"] = {
            "kind": "inline",
            "must_understand": False,
            "metadata": found,
            "sha256": digest(found),
        }
    folder.write(METADATA, json.dumps(group, indent=1, allow_nan=False).encode())
    return Group(folder, json.loads(json.dumps(record)))


def _metadata(folder: Folder, member: str) -> tuple[str, Any] | None:
    """dgraphon never relies on an array's own metadata, so damage to it stops nothing."""
    with contextlib.suppress(ValueError):
        return member, json.loads(folder.get(f"{member}/{METADATA}") or b"")
    return None


@dataclass(frozen=True)
class Group:
    folder: Folder
    record: dict[str, Any]

    @classmethod
    def find(cls, folder: Folder) -> "Group | None":
        """The dgraphon group in a folder, or None if the folder holds something else."""
        if (text := folder.get(METADATA)) is None:
            return None
        try:
            group = json.loads(text)
            stated = dict(group.get("attributes") or {})
            members = dict(group.get("consolidated_metadata") or {})
        except (ValueError, TypeError, AttributeError):
            raise DamagedError.at(folder / METADATA, "damaged: it is not zarr metadata") from None
        if "dgraphon" not in stated and not _RECORD.search(text):
            return None
        record = stated.get("dgraphon", {})
        # zarr leaves our checksum out if it consolidates the metadata anew.
        sound = "sha256" not in members or members["sha256"] == digest(members.get("metadata"))
        if digest(record) != stated.get("sha256") or not sound:
            raise DamagedError.at(folder / METADATA, "damaged: its checksum does not match")
        if record["format"] > FORMAT_VERSION:
            raise InputError(
                f"{folder} has format version {record['format']}, and this dgraphon reads up to "
                f"{FORMAT_VERSION}. Upgrade dgraphon."
            )
        return cls(folder, record)

    @property
    def kind(self) -> str:
        return str(self.record["kind"])

    def __contains__(self, name: str) -> bool:
        return name in self.record["arrays"]

    @property
    def members(self) -> set[str]:
        """The folders of its arrays. A graph's layout stands for that of its adjacency."""
        adjacency = {"bits": ["bits"], "lists": ["neighbors"]}.get(
            self.record.get("layout", ""), []
        )
        return {*self.record["arrays"], *adjacency}

    def copy_to(self, folder: Folder) -> "Group":
        def copy(name: str) -> None:
            folder.write(name, self.folder.read(name))

        slower = folder if self.folder.is_local else self.folder
        paths, members = (name.partition("/") for name in self.folder.files()), self.members
        ours = [
            f"{m}/{file}" for m, _, file in paths if m in members and ARRAY_FILE.fullmatch(file)
        ]
        list(slower.each(copy, ours))
        copy(METADATA)
        return Group(folder, self.record)

    def __getitem__(self, name: str) -> Array:
        listed = self.record["arrays"][name]
        array = _chunked(self.folder / name, tuple(listed["shape"]), listed["dtype"])
        values = np.empty(array.shape, object if array.dtype == TEXT else array.dtype)
        rows = array.chunks[0]
        for k in range(ceil_div(len(values), rows)):
            chunk = array.read((k,) + (0,) * (values.ndim - 1))
            values[k * rows : (k + 1) * rows] = chunk[: len(values) - k * rows]
        if digest(values) != listed["sha256"]:
            raise DamagedError.at(array.folder, "damaged: it holds another store's data")
        return values


def probe(source: Folder, find: Callable[[Folder], Group | None]) -> Group | None:
    """`find` a group at a place that may as well be a file."""
    # A signed or compound URL names a file, and has no children to look for.
    if not source.is_local and ("?" in source.url or "::" in source.url):
        return None
    try:
        return find(source)
    except DgraphonError as error:
        # Asked for a path below a file, a web server may answer anything, and a bucket may refuse.
        if source.url.startswith("http") or (isinstance(error, InputError) and source.is_file()):
            return None
        raise

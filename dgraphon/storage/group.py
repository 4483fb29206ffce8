"""Zarr groups that hold a checksummed record and per-node arrays, and appear only when whole."""

import hashlib
import json
import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from dgraphon.common import Array, ceil_div
from dgraphon.errors import DamagedError, DgraphonError, InputError
from dgraphon.storage.chunks import ChunkedArray, as_bytes
from dgraphon.storage.folder import Folder

FORMAT_VERSION = 1
METADATA = "zarr.json"
_CHUNK_ITEMS = 1 << 20
# Tells a record whose very name is damaged from the metadata of someone else's zarr store.
_RECORD = re.compile(rb'"kind": "\w+",\s+"format": \d')


def digest(value: Any) -> str:
    """SHA-256 of an array's bytes, or of a JSON value."""
    if isinstance(value, np.ndarray):
        return hashlib.sha256(as_bytes(value).data).hexdigest()
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def _chunked(folder: Folder, shape: tuple[int, ...], dtype: str) -> ChunkedArray:
    rows = max(1, min(shape[0], _CHUNK_ITEMS // math.prod(shape[1:])))
    return ChunkedArray(folder, shape, (rows, *shape[1:]), dtype)


def write_group(
    folder: Folder, kind: str, record: Mapping[str, Any], arrays: Mapping[str, Array] | None = None
) -> "Group":
    """Write the arrays, then the one file that makes the group exist."""
    listed = {}
    for name, values in (arrays or {}).items():
        array = _chunked(folder / name, values.shape, values.dtype.name)
        array.create()
        rows = array.chunks[0]
        for k, start in enumerate(range(0, len(values), rows)):
            array.write((k,) + (0,) * (values.ndim - 1), values[start : start + rows])
        listed[name] = {"shape": values.shape, "dtype": array.dtype, "sha256": digest(values)}
    record = {"kind": kind, "format": FORMAT_VERSION, **record, "arrays": listed}
    attributes = {"dgraphon": record, "sha256": digest(record)}
    group = {"zarr_format": 3, "node_type": "group", "attributes": attributes}
    folder.write(METADATA, json.dumps(group, indent=1, allow_nan=False).encode())
    return Group(folder, json.loads(json.dumps(record)))


@dataclass(frozen=True)
class Group:
    folder: Folder
    record: dict[str, Any]

    @classmethod
    def find(cls, folder: Folder) -> "Group | None":
        """The dgraphon group in a folder, or None if the folder holds something else."""
        if (text := folder.get(METADATA)) is None:
            return None
        damaged = f"{folder}/{METADATA} is damaged"
        try:
            attributes = dict(json.loads(text).get("attributes") or {})
        except (ValueError, TypeError, AttributeError):
            raise DamagedError(f"{damaged}: it is not zarr metadata.") from None
        if "dgraphon" not in attributes and not _RECORD.search(text):
            return None
        record = attributes.get("dgraphon", {})
        if digest(record) != attributes.get("sha256"):
            raise DamagedError(f"{damaged}: its checksum does not match.")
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

    def __getitem__(self, name: str) -> Array:
        listed = self.record["arrays"][name]
        array = _chunked(self.folder / name, tuple(listed["shape"]), listed["dtype"])
        values = np.empty(array.shape, array.dtype)
        rows = array.chunks[0]
        for k in range(ceil_div(len(values), rows)):
            chunk = array.read((k,) + (0,) * (values.ndim - 1))
            values[k * rows : (k + 1) * rows] = chunk[: len(values) - k * rows]
        if digest(values) != listed["sha256"]:
            raise DamagedError(f"{array.folder} is damaged: it holds another store's data.")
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

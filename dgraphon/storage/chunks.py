"""Zarr arrays that are read and written one whole, checksummed chunk at a time.

zarr writes the metadata, and opens these arrays like any other. Chunks go straight to the folder:
zarr reads a missing chunk as zeros, and its codec pipeline copies each chunk several times.
"""

import functools
import math
import re
from dataclasses import dataclass
from typing import Any

import google_crc32c
import numpy as np

from dgraphon.common import Array
from dgraphon.errors import DamagedError
from dgraphon.storage.folder import PARTIAL, Folder

CHECKSUM_BYTES = 4
# zarr's type for text of any length. In memory it is a vector of Python strings.
TEXT = "string"
# The files of an array. Any other in its folder is the user's.
ARRAY_FILE = re.compile(rf"(zarr\.json|c(\.\d+)+)({PARTIAL})?")


def as_bytes(array: Array) -> Array:
    if array.dtype == object:
        from numcodecs import VLenUTF8

        return np.frombuffer(VLenUTF8().encode(array), np.uint8)
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8)


def checked(*parts: Array) -> list[Array]:
    """Byte arrays followed by their CRC-32C, as zarr's `crc32c` codec writes them."""
    checksum = functools.reduce(google_crc32c.extend, parts, 0)
    return [*parts, np.frombuffer(checksum.to_bytes(CHECKSUM_BYTES, "little"), np.uint8)]


def write_checked(folder: Folder, name: str, *parts: Array) -> None:
    folder.write(name, *checked(*parts))


def read_checked(
    folder: Folder, name: str, into: Array | None = None, span: range | None = None
) -> Array:
    """The bytes before the checksum that ends the file, or that ends this span of it."""
    try:
        data = folder.read(name, into, span)
    except FileNotFoundError:
        raise DamagedError.at(folder / name, "missing") from None
    body, checksum = data[:-CHECKSUM_BYTES], data[-CHECKSUM_BYTES:].tobytes()
    if not len(body) or google_crc32c.value(body) != int.from_bytes(checksum, "little"):
        raise DamagedError.at(folder / name, "damaged: its checksum does not match")
    return body


@dataclass(frozen=True)
class ChunkedArray:
    folder: Folder
    shape: tuple[int, ...]
    chunks: tuple[int, ...]
    dtype: str
    axes: tuple[str, ...] | None = None

    def create(self, **attributes: Any) -> None:
        import zarr
        from zarr.codecs import Crc32cCodec, ZstdCodec

        files: dict[str, Any] = {}
        zarr.create_array(
            zarr.storage.MemoryStore(files),
            shape=self.shape,
            chunks=self.chunks,
            dtype=self.dtype,
            dimension_names=self.axes,
            attributes=attributes,
            chunk_key_encoding={"name": "default", "separator": "."},
            compressors=[ZstdCodec(level=1), Crc32cCodec()],
        )
        self.folder.write("zarr.json", files["zarr.json"].to_bytes())

    def write(self, index: tuple[int, ...], block: Array) -> None:
        """Store one chunk; at the array's edge the block may be smaller, and is padded."""
        from numcodecs import zstd

        if self.dtype != TEXT:
            block = block.astype(self.dtype, casting="safe", copy=False)
        if block.shape != self.chunks:
            padded = np.full(self.chunks, "" if self.dtype == TEXT else 0, block.dtype)
            padded[tuple(map(slice, block.shape))] = block
            block = padded
        data = np.frombuffer(zstd.compress(as_bytes(block), 1), np.uint8)
        write_checked(self.folder, _key(index), data)

    def read(self, index: tuple[int, ...]) -> Array:
        """One chunk with its padding."""
        from numcodecs import VLenUTF8, zstd

        packed = read_checked(self.folder, _key(index))
        data = np.frombuffer(bytearray(zstd.decompress(packed)), np.uint8)
        if self.dtype == TEXT:
            return np.asarray(VLenUTF8().decode(data))
        if len(data) != self.chunk_bytes:
            raise DamagedError.at(self.folder / _key(index), "damaged: its size is wrong")
        return data.view(self.dtype).reshape(self.chunks)

    @property
    def chunk_bytes(self) -> int:
        return math.prod(self.chunks) * np.dtype(self.dtype).itemsize


def _key(index: tuple[int, ...]) -> str:
    return ".".join(("c", *map(str, index)))

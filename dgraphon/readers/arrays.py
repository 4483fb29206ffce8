"""Matrices that are already arrays: NumPy, SciPy, zarr and Dask, in memory or in files."""

from __future__ import annotations

import math
import sys
import threading
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO, Any

import numpy as np

from dgraphon.common import Array
from dgraphon.errors import InputError
from dgraphon.readers.dense import square_size, write_dense
from dgraphon.readers.edges import Pairs, kept, write_pairs
from dgraphon.readers.files import File
from dgraphon.readers.ingest import Ingest
from dgraphon.storage.folder import redact
from dgraphon.storage.graph import GraphStore

SPARSE_STEP = 2**20
# From this density on, filling in the zeros is faster than sorting the entries.
DENSE_SHARE = 1 / 20


def read_array(ingest: Ingest, array: Any) -> GraphStore:
    """Anything with a shape and a dtype that can be sliced."""
    if len(array.shape) == 2 and any(math.isnan(size) for size in array.shape):
        array = array.compute_chunk_sizes()
    if ingest.options.format == "edgelist" or ingest.options.columns is not None:
        from dgraphon.readers.frames import read_edge_array

        return read_edge_array(ingest, array)
    n, chunks = square_size(tuple(array.shape)), getattr(array, "chunks", None)
    if chunks and not isinstance(chunks[0], tuple):
        chunks = tuple((*[size] * (n // size), n % size) for size in chunks)
    by_columns = isinstance(array, np.ndarray) and abs(array.strides[0]) < abs(array.strides[1])
    source = array.T if by_columns else array

    def read(rows: slice, columns: slice) -> Array:
        return load(source[rows, columns])

    return write_dense(ingest, n, read, array.dtype.itemsize, chunks, by_columns)


def load(block: Any) -> Array:
    """A slice of any of these arrays, in memory."""
    if hasattr(block, "compute"):
        block = block.compute()
    if hasattr(block, "todense"):
        block = block.todense()
    masked = sys.modules.get("numpy.ma")
    if masked and masked.is_masked(block):
        raise InputError("The matrix has masked entries. Fill them first, as with .filled(0).")
    return np.asarray(block)


def read_sparse(ingest: Ingest, matrix: Any) -> GraphStore:
    n = square_size(matrix.shape)
    threshold = ingest.rule.threshold
    if matrix.format not in ("csr", "csc", "coo"):
        matrix = matrix.tocoo()
    if threshold is not None and not matrix.has_canonical_format:
        # To SciPy, repeated entries are the parts of one weight.
        matrix = matrix.astype(float if matrix.dtype.kind in "iu" else matrix.dtype).tocsr()
        matrix.sum_duplicates()
    flipped = matrix.format == "csc"
    if flipped:
        matrix = matrix.T
    compressed = matrix.format == "csr"
    crowded = matrix.nnz > max(DENSE_SHARE * n * n, SPARSE_STEP) and (threshold or 0) >= 0
    if compressed and crowded and matrix.has_canonical_format:
        ingest.rule.count(zero_weights=matrix.nnz - np.count_nonzero(matrix.data))
        size = 2 * matrix.dtype.itemsize + matrix.indices.itemsize
        return write_dense(ingest, n, lambda rows, _: matrix[rows].toarray(), size, None, flipped)

    def pairs() -> Iterator[Pairs]:
        for start in range(0, matrix.nnz, SPARSE_STEP):
            part = slice(start, min(start + SPARSE_STEP, matrix.nnz))
            if compressed:
                counts = np.diff(matrix.indptr.clip(part.start, part.stop))
                u, v = np.repeat(np.arange(n, dtype=np.int32), counts), matrix.indices[part]
            else:
                u, v = matrix.row[part], matrix.col[part]
            if min(u.min(), v.min()) < 0 or max(u.max(), v.max()) >= n:
                raise InputError("The sparse matrix is damaged: an index lies outside its shape.")
            u, v = (v, u) if flipped else (u, v)
            yield _kept(ingest, u, v, matrix.data[part])

    return write_pairs(ingest, n, pairs())


def _kept(ingest: Ingest, u: Array, v: Array, weights: Array) -> Pairs:
    return kept(ingest, u, v, weights, lambda k: f"index [{u[k]}, {v[k]}]")


class _Npy:
    """Rows of a .npy stream. A memory map would count the whole file as resident."""

    def __init__(self, stream: IO[bytes], name: str) -> None:
        self.stream, self.name, self.lock = stream, name, threading.Lock()
        try:
            old = np.lib.format.read_magic(stream) == (1, 0)
            read = (
                np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0
            )
            self.shape, self.fortran, self.dtype = read(stream)
        except ValueError as error:
            raise InputError(f"{name} is not a whole .npy file: {error}") from None
        if self.dtype.hasobject:
            raise InputError(f"{name} holds pickled objects, which are never loaded.")
        self.start = stream.tell()

    def values(self, first: int, count: int) -> Array:
        values = np.empty(count, self.dtype)
        with self.lock:
            self.stream.seek(self.start + first * self.dtype.itemsize)
            size = self.stream.readinto(values.view(np.uint8).data)  # type: ignore[attr-defined]
        if size < values.nbytes:
            raise InputError(f"{self.name} is truncated: it is too short for shape {self.shape}.")
        return values

    def __getitem__(self, rows: slice) -> Array:
        (height, width), count = self.shape, rows.stop - rows.start
        if self.fortran:
            return np.stack([self.values(k * height + rows.start, count) for k in range(width)], 1)
        return self.values(rows.start * width, count * width).reshape(count, width)

    def read(self, ingest: Ingest, in_order: bool = False) -> GraphStore:
        if ingest.options.format == "edgelist" or ingest.options.columns is not None:
            return read_array(ingest, self)
        n = square_size(self.shape)
        if in_order:
            ingest.most_tasks = 1

        def read(rows: slice, _: slice) -> Array:
            return self.values(rows.start * n, (rows.stop - rows.start) * n).reshape(-1, n)

        return write_dense(ingest, n, read, self.dtype.itemsize, None, self.fortran)


def read_npy(ingest: Ingest, file: File) -> GraphStore:
    with file.seekable(ingest.work) as stream:
        return _Npy(stream, file.name).read(ingest)


def read_npz(ingest: Ingest, file: File) -> GraphStore:
    try:
        with file.seekable(ingest.work) as stream, zipfile.ZipFile(stream) as archive:
            members = [name for name in archive.namelist() if name.endswith(".npy")]
            if not members:
                raise InputError(
                    f"{file.name} is a zip archive or a spreadsheet. Unpack it, or save it as CSV."
                )
            arrays = {name[:-4]: _Npy(archive.open(name), file.name) for name in members}
            if {"format", "shape", "data"} <= set(arrays):
                square_size(tuple(arrays["shape"].values(0, arrays["shape"].shape[0]).tolist()))
                size = sum(member.file_size for member in archive.infolist())
                ingest.require(size, f"The sparse matrix in {file.name}")
                return read_sparse(ingest, _load_sparse(stream, file.name))
            # Seeking back in a compressed member starts it again.
            return arrays[only_matrix(ingest, arrays, file.name)].read(ingest, in_order=True)
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise InputError(f"{file.name} is truncated or damaged: {error}") from None


def _load_sparse(stream: IO[bytes], name: str) -> Any:
    import scipy.sparse

    stream.seek(0)
    try:
        matrix = scipy.sparse.load_npz(stream)
        if hasattr(matrix, "check_format"):
            matrix.check_format()
    except (ValueError, KeyError, NotImplementedError) as error:
        raise InputError(f"{name} is not a valid SciPy sparse matrix: {error}") from None
    return matrix


def only_matrix(ingest: Ingest, arrays: dict[str, Any], name: str) -> str:
    """The name of the one array of a collection, or else of its one square array."""
    square = [key for key, a in arrays.items() if len(a.shape) == 2 and a.shape[0] == a.shape[1]]
    keys = list(arrays) if len(arrays) == 1 else square
    if len(keys) != 1:
        held = ", ".join(f"{key} {array.shape}" for key, array in arrays.items()) or "none"
        raise InputError(f"{name} must hold exactly one square array. Its arrays are: {held}.")
    ingest.notes.append(f"The matrix is the array {keys[0]!r}.")
    return keys[0]


def read_zarr(ingest: Ingest, source: Any) -> GraphStore:
    """An open zarr array or group, or the URL of one."""
    import zarr

    try:
        if isinstance(source, str):
            remote = "://" in source and not source.startswith("file://")
            options = {"use_listings_cache": False, **(ingest.options.storage_options or {})}
            source = zarr.open(source, mode="r", storage_options=options if remote else None)
        if isinstance(source, zarr.Group):
            source = source[only_matrix(ingest, dict(source.arrays()), "The zarr group")]
        return read_array(ingest, source)
    except InputError:
        raise
    except (ValueError, RuntimeError, TypeError, KeyError) as error:
        raise InputError(f"The zarr store is damaged or unreadable: {redact(str(error))}") from None

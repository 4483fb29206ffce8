"""Matrices and lists of edges that are already arrays: NumPy, SciPy, zarr and Dask."""

from __future__ import annotations

import math
import sys
import threading
from typing import IO, Any

import numpy as np

from dgraphon.common import Array
from dgraphon.errors import InputError
from dgraphon.readers.dense import write_dense
from dgraphon.readers.edges import write_entries
from dgraphon.readers.files import File
from dgraphon.readers.ingest import Ingest
from dgraphon.readers.weights import Pairs
from dgraphon.storage.graph import GraphStore

SPARSE_STEP = 2**20
# From this density on, filling in the zeros is faster than sorting the entries.
DENSE_SHARE = 1 / 20
# Enough of a narrow array to tell node numbers from zeros and ones.
JUDGED_ENTRIES = 1000


def read_array(ingest: Ingest, array: Any, weights: Any = None) -> GraphStore:
    """Anything with a shape and a dtype that can be sliced. ``weights`` go with an edge index."""
    if len(array.shape) == 2 and any(math.isnan(size) for size in array.shape):
        array = array.compute_chunk_sizes()
    if (axis := _edge_axis(ingest, array)) is not None:
        from dgraphon.readers.formats.frames import read_edge_array

        return read_edge_array(ingest, array, axis, load, weights)
    nodes, chunks = ingest.matrix_nodes(tuple(array.shape)), getattr(array, "chunks", None)
    if chunks and not isinstance(chunks[0], tuple):
        sizes = zip(chunks, array.shape, strict=True)
        chunks = tuple((*[size] * (n // size), n % size) for size, n in sizes)
    by_columns = getattr(array, "is_fortran", False) or (
        isinstance(array, np.ndarray) and abs(array.strides[0]) < abs(array.strides[1])
    )

    def read(rows: slice, columns: slice) -> Array:
        return load(array[columns, rows]).T if by_columns else load(array[rows, columns])

    return write_dense(ingest, nodes, read, array.dtype.itemsize, chunks, by_columns)


def _edge_axis(ingest: Ingest, array: Any) -> int | None:
    """The axis along which an array lists edges, or None if it is a matrix."""
    options, shape = ingest.options, tuple(array.shape)
    is_index = len(shape) == 2 and shape[0] == 2 < shape[1]
    if options.format == "edgelist" or options.columns is not None:
        return int(is_index)
    if options.format == "matrix" or len(shape) != 2 or shape[0] == shape[1] or 0 in shape:
        return None
    if not (is_index or (options.bipartite and shape[1] in (2, 3))):
        return None
    corner = load(array[0 : min(shape[0], JUDGED_ENTRIES), 0 : min(shape[1], JUDGED_ENTRIES)])
    if corner.dtype.kind != "U" and (corner.dtype.kind not in "iuf" or corner.max() <= 1):
        return None
    if not is_index:
        raise InputError(
            f"An array of shape {shape} may be a matrix or a list of edges. Give --format matrix "
            "or --format edgelist."
        )
    return 1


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
    nodes, rule = ingest.matrix_nodes(matrix.shape), ingest.rule
    if matrix.format not in ("csr", "csc", "coo"):
        matrix = matrix.tocoo()
    flipped = matrix.format == "csc"
    if flipped:
        matrix = matrix.T
    compressed, (height, width) = matrix.format == "csr", matrix.shape
    crowded = matrix.nnz > max(DENSE_SHARE * height * width, SPARSE_STEP)
    by_itself = not rule.waits and (rule.threshold or 0) >= 0
    if compressed and crowded and by_itself and matrix.has_canonical_format:
        rule.count(zero_weights=matrix.nnz - np.count_nonzero(matrix.data))
        size = 2 * matrix.dtype.itemsize + matrix.indices.itemsize
        return write_dense(
            ingest, nodes, lambda rows, _: matrix[rows].toarray(), size, None, flipped
        )

    def entries(part: slice) -> Pairs:
        if compressed:
            counts = np.diff(matrix.indptr.clip(part.start, part.stop))
            u, v = np.repeat(np.arange(height, dtype=np.int32), counts), matrix.indices[part]
        else:
            u, v = matrix.row[part], matrix.col[part]
        if min(u.min(), v.min()) < 0 or u.max() >= height or v.max() >= width:
            raise InputError("The sparse matrix is damaged: an index lies outside its shape.")
        u, v = (v, u) if flipped else (u, v)
        weights = matrix.data[part]
        if weights.dtype.kind == "f" and nodes.n_left is None and np.isnan(weights).any():
            weights = np.where((u == v) & np.isnan(weights), 0, weights)
        return rule.listed(u, v, weights, lambda k: f"index [{u[k]}, {v[k]}]")

    starts = range(0, matrix.nnz, SPARSE_STEP)
    parts = (slice(start, min(start + SPARSE_STEP, matrix.nnz)) for start in starts)
    return write_entries(ingest, nodes, map(entries, parts))


class Npy:
    """Blocks of a .npy stream of ``size`` bytes. A memory map would count it all as resident."""

    def __init__(self, stream: IO[bytes], name: str, size: int) -> None:
        self.stream, self.lock = stream, threading.Lock()
        try:
            old = np.lib.format.read_magic(stream) == (1, 0)
            read = (
                np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0
            )
            self.shape, self.is_fortran, self.dtype = read(stream)
        except ValueError as error:
            raise InputError(f"{name} is not a whole .npy file: {error}") from None
        self.name, self.start, self.size = name, stream.tell(), size

    def check(self) -> Npy:
        if self.dtype.hasobject:
            raise InputError(f"{self.name} holds pickled objects, which are never loaded.")
        if self.start + math.prod(self.shape) * self.dtype.itemsize > self.size:
            raise InputError(f"{self.name} is truncated: it is too short for shape {self.shape}.")
        return self

    def values(self, first: int, count: int) -> Array:
        values = np.empty(count, self.dtype)
        with self.lock:
            self.stream.seek(self.start + first * self.dtype.itemsize)
            size = self.stream.readinto(values.view(np.uint8).data)  # type: ignore[attr-defined]
        if size < values.nbytes:
            raise InputError(f"{self.name} is truncated: it is too short for shape {self.shape}.")
        return values

    def __getitem__(self, block: slice | tuple[slice, slice]) -> Array:
        if isinstance(block, slice):
            return self.values(block.start, block.stop - block.start)
        (slow, fast), length = (
            block[:: -1 if self.is_fortran else 1],
            self.shape[not self.is_fortran],
        )
        lines, count = range(slow.start, slow.stop), fast.stop - fast.start
        if count == length:
            values = self.values(slow.start * length, len(lines) * length).reshape(-1, length)
        else:
            values = np.stack([self.values(k * length + fast.start, count) for k in lines])
        return values.T if self.is_fortran else values


def read_npy(ingest: Ingest, file: File) -> GraphStore:
    with file.seekable(ingest.work) as stream:
        size = stream.seek(0, 2)
        stream.seek(0)
        return read_array(ingest, Npy(stream, file.name, size).check())

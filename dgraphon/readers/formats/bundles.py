"""Files that hold several things, of which one is the graph: .npz, .mat, zarr, .xlsx and zip."""

from __future__ import annotations

import contextlib
import csv
import dataclasses
import math
import warnings
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePosixPath
from typing import IO, Any

import numpy as np

from dgraphon.errors import InputError
from dgraphon.readers.files import File, reaching
from dgraphon.readers.formats.arrays import Npy, read_array, read_sparse
from dgraphon.readers.ingest import Ingest
from dgraphon.readers.parts import NOT_A_PART, is_remote, local_file
from dgraphon.readers.sources import read_files
from dgraphon.storage.graph import GraphStore
from dgraphon.storage.remote import redact

USUAL_NAMES = {"a", "adj", "adjacency", "adj_matrix", "network", "graph", "edges", "edge_index"}
CSR_PARTS = ("data", "indices", "indptr", "shape")
# Memory for each byte of a compressed .mat file, and of the texts of a spreadsheet.
MAT_BYTES, TEXT_BYTES = 8, 6


def _select(ingest: Ingest, holder: str, names: Sequence[str], likely: Sequence[str] = ()) -> str:
    """The one asked for, the only one, or the only one with a usual name or a ``likely`` shape."""
    wanted = ingest.options.select
    usual = [name for name in names if name.lower().rpartition(".")[2] in USUAL_NAMES]
    choices = [[wanted] * (wanted in names)] if wanted else [names, usual, likely]
    if not (name := next((found[0] for found in choices if len(found) == 1), None)):
        held = ", ".join(names[:20]) or "nothing that can be read"
        lack = f"has no {wanted!r}" if wanted else "does not hold exactly one graph"
        raise InputError(f"{holder} {lack}. It holds {held}. Give --select with one name.")
    if len(names) > 1:
        ingest.notes.append(f"The graph is {name!r}.")
    return name


def _select_array(ingest: Ingest, holder: str, shapes: Mapping[str, tuple[int, ...]]) -> str:
    tables = {name: shape for name, shape in shapes.items() if len(shape) == 2 and min(shape) > 1}
    square = [name for name, (height, width) in tables.items() if height == width]
    likely = square or [name for name, (height, _) in tables.items() if height == 2]
    name = _select(
        ingest, holder, list(tables or shapes), [] if ingest.options.bipartite else likely
    )
    if name.lower() in ("edges", "edge_index") and name not in square and not ingest.options.format:
        ingest.options = dataclasses.replace(ingest.options, format="edgelist")
    return name


@contextlib.contextmanager
def _archive(ingest: Ingest, file: File) -> Iterator[tuple[zipfile.ZipFile, IO[bytes]]]:
    try:
        with file.seekable(ingest.work) as stream, zipfile.ZipFile(stream) as archive:
            yield archive, stream
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise InputError(f"{file.name} is truncated or damaged: {error}") from None


def _unpacked(ingest: Ingest, archive: zipfile.ZipFile, member: str) -> str:
    """The path of a member's copy on disk."""
    try:
        return archive.extract(member, ingest.work / "unpacked")
    except RuntimeError as error:
        raise InputError(f"{member} is encrypted, or packed in an unusual way: {error}") from None


def read_zip(ingest: Ingest, file: File) -> GraphStore:
    with _archive(ingest, file) as (archive, _):
        names = [member.filename for member in archive.infolist() if not member.is_dir()]
        if "xl/workbook.xml" in names:
            ingest.format = "xlsx"
            return read_xlsx(ingest, file)
        if "content.xml" in names:
            raise InputError(f"{file.name} is an OpenDocument file. Save it as CSV or .xlsx.")
        names = [x for x in names if not any(map(NOT_A_PART.fullmatch, PurePosixPath(x).parts))]
        path = _unpacked(ingest, archive, _select(ingest, file.name, names))
    if zipfile.is_zipfile(path) and not path.endswith((".xlsx", ".npz")):
        raise InputError(f"{file.name} holds another archive. Unpack it first.")
    inner = None if ingest.options.format == "zip" else ingest.options.format
    ingest.options = dataclasses.replace(ingest.options, format=inner, select=None)
    return read_files(ingest, [local_file(path, file.encoding)])


def read_npz(ingest: Ingest, file: File) -> GraphStore:
    with _archive(ingest, file) as (archive, stream), contextlib.ExitStack() as stack:
        members = {m.filename[:-4]: m for m in archive.infolist() if m.filename.endswith(".npy")}
        arrays = {key: Npy(archive.open(m), file.name, m.file_size) for key, m in members.items()}
        # A sparse matrix is several arrays: as SciPy saves them, or as adj_data, adj_indices, ...
        if {"format", "shape", "data"} <= arrays.keys():
            return _read_sparse_parts(ingest, file, stream, arrays, "")
        shapes = {key: array.shape for key, array in arrays.items()}
        for name in (key.removesuffix("_indptr") for key in arrays):
            if all(f"{name}_{part}" in arrays for part in CSR_PARTS):
                shapes[name] = _stored_shape(arrays[f"{name}_shape"])
        name = _select_array(ingest, file.name, shapes)
        if name not in arrays:
            return _read_sparse_parts(ingest, file, stream, arrays, f"{name}_")
        # Seeking back in a compressed member starts it again. So a matrix is read in order, and
        # a list of edges, which may lie in two long rows, is unpacked.
        if min(shape := shapes[name], default=0) > 3:
            ingest.most_tasks = 1
            return read_array(ingest, arrays[name].check())

        def unpacked(key: str) -> Npy:
            size, path = arrays[key].check().size, _unpacked(ingest, archive, f"{key}.npy")
            return Npy(stack.enter_context(open(path, "rb")), file.name, size)

        is_weighted = 2 in shape and shapes.get("edge_weight") == (max(shape),)
        return read_array(ingest, unpacked(name), unpacked("edge_weight") if is_weighted else None)


def _stored_shape(array: Npy) -> tuple[int, ...]:
    return tuple(array.check().values(0, min(math.prod(array.shape), 3)).tolist())


def _read_sparse_parts(
    ingest: Ingest, file: File, stream: IO[bytes], arrays: dict[str, Npy], prefix: str
) -> GraphStore:
    import scipy.sparse

    ingest.matrix_nodes(shape := _stored_shape(arrays[f"{prefix}shape"]))
    size = sum(array.check().size for key, array in arrays.items() if key.startswith(prefix))
    ingest.require(size, f"The sparse matrix in {file.name}")
    stream.seek(0)
    try:
        if prefix:
            stored = np.load(stream)
            matrix = scipy.sparse.csr_array(tuple(stored[prefix + x] for x in CSR_PARTS[:3]), shape)
        else:
            matrix = scipy.sparse.load_npz(stream)
        if hasattr(matrix, "check_format"):
            matrix.check_format()
    except (ValueError, KeyError, NotImplementedError) as error:
        raise InputError(f"{file.name} is not a valid SciPy sparse matrix: {error}") from None
    return read_sparse(ingest, matrix)


def read_mat(ingest: Ingest, file: File) -> GraphStore:
    import scipy.io
    import scipy.sparse

    with file.seekable(ingest.work) as stream:
        with file.decompressing():
            is_hdf5 = scipy.io.matlab.matfile_version(stream)[0] == 2
            variables = _hdf5_variables(stream) if is_hdf5 else _mat_variables(ingest, file, stream)
        shapes = {name: tuple(array.shape) for name, array in variables.items()}
        array = variables[_select_array(ingest, file.name, shapes)]
        if not scipy.sparse.issparse(array):
            return read_array(ingest, array)
        with file.decompressing():
            array = array.tocsc()
            array.check_format()
        return read_sparse(ingest, array)


def _mat_variables(ingest: Ingest, file: File, stream: IO[bytes]) -> dict[str, Any]:
    """The matrices of a file and of its structs, such as SuiteSparse's Problem.A."""
    import scipy.io

    listed = scipy.io.whosmat(stream)
    cells = sum(
        int(np.prod(shape, dtype=float))
        for _, shape, kind in listed
        if kind != "sparse" and kind != "logical"
    )
    ingest.require(
        8 * cells + MAT_BYTES * (file.size or 0), f"Loading {file.name}", " or save it with -v7.3"
    )
    found: dict[str, Any] = {}
    for name, value in scipy.io.loadmat(stream, simplify_cells=True).items():
        fields = value if isinstance(value, dict) else {"": value}
        found |= {f"{name}.{key}".rstrip("."): field for key, field in fields.items()}
    return {k: x for k, x in found.items() if hasattr(x, "dtype") and x.dtype.kind in "biufc"}


class _Transposed:
    """MATLAB stores columns where HDF5 has rows."""

    is_fortran = True

    def __init__(self, dataset: Any) -> None:
        self.dataset, self.shape, self.dtype = dataset, dataset.shape[::-1], dataset.dtype

    def __getitem__(self, block: tuple[slice, slice]) -> Any:
        return self.dataset[block[::-1]].T


def _hdf5_variables(stream: IO[bytes]) -> dict[str, Any]:
    import scipy.sparse

    try:
        import h5py
    except ImportError:
        raise InputError("Reading a MATLAB 7.3 file needs h5py. Run: pip install h5py") from None
    found = {}

    def visit(path: str, item: Any) -> None:
        name = path.replace("/", ".")
        if "MATLAB_sparse" in item.attrs and "data" in item:
            shape = int(item.attrs["MATLAB_sparse"]), len(item["jc"]) - 1
            found[name] = scipy.sparse.csc_array(
                tuple(item[x][:] for x in ("data", "ir", "jc")), shape
            )
        elif getattr(item, "ndim", 0) == 2 and item.dtype.kind in "biuf" and name[0] != "#":
            found[name] = _Transposed(item)

    h5py.File(stream).visititems(visit)
    return found


def read_zarr(ingest: Ingest, source: Any) -> GraphStore:
    """An open zarr array or group, or the URL of one."""
    import zarr

    remote = isinstance(source, str) and is_remote(source)
    with reaching("the zarr source", is_local=False) if remote else contextlib.nullcontext():
        try:
            if isinstance(source, str):
                options = {"use_listings_cache": False, **(ingest.options.storage_options or {})}
                source = zarr.open(source, mode="r", storage_options=options if remote else None)
            if isinstance(source, zarr.Group):
                shapes = {name: array.shape for name, array in source.arrays()}
                source = source[_select_array(ingest, "The zarr group", shapes)]
            return read_array(ingest, source)
        except InputError:
            raise
        except (ValueError, RuntimeError, TypeError, KeyError) as error:
            cause = redact(str(error))
            raise InputError(f"The zarr store is damaged or unreadable: {cause}") from None


def read_xlsx(ingest: Ingest, file: File) -> GraphStore:
    """A sheet is read as the CSV file that it would be saved as, with a line for each row."""
    import openpyxl

    from dgraphon.readers.formats.delimited import read_delimited
    from dgraphon.readers.preview import as_cells

    path = ingest.work / "sheet" / file.name
    path.parent.mkdir()
    with (
        _archive(ingest, file) as (archive, stream),
        file.decompressing(),
        warnings.catch_warnings(),
    ):
        warnings.simplefilter("ignore", UserWarning)
        texts = sum(x.file_size for x in archive.infolist() if "sharedStrings" in x.filename)
        ingest.require(TEXT_BYTES * texts, f"The texts of {file.name}", " or use a CSV file")
        sheets = {}
        for sheet in openpyxl.load_workbook(stream, read_only=True, data_only=True).worksheets:
            width = sheet.max_column or 0
            # Some programs write a wrong extent, beyond which rows would be dropped.
            sheet.reset_dimensions()
            if any(value is not None for row in sheet.values for value in row):
                sheets[sheet.title] = sheet, width
        tables = [title for title, (_, width) in sheets.items() if width != 1]
        sheet, width = sheets[_select(ingest, file.name, list(sheets), tables)]
        with path.open("w", encoding="utf-8", newline="") as out:
            rows = (as_cells(row) + [""] * (width - len(row)) for row in sheet.values)
            csv.writer(out).writerows(rows)
    ingest.options = dataclasses.replace(ingest.options, delimiter=",")
    return read_delimited(ingest, [local_file(str(path))])

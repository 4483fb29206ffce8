"""From a file, URL, array, data frame or graph object to a graph store.

Each reader is imported when it is needed, as its libraries can take longer to load than a small
graph takes to analyse.
"""

from __future__ import annotations

import os
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from dgraphon.common import Mapper, serial
from dgraphon.errors import InputError
from dgraphon.readers.ingest import Ingest
from dgraphon.readers.options import FORMATS, ReadOptions
from dgraphon.storage.folder import Folder
from dgraphon.storage.graph import GraphStore

__all__ = ["FORMATS", "ReadOptions", "read_graph"]


def read_graph(
    source: Any, folder: Folder, options: ReadOptions, work: Path, run: Mapper = serial
) -> GraphStore:
    """Write ``source`` to the empty ``folder``, spilling under the local folder ``work``.

    ``run`` may use threads of this process. The store's ``info`` holds the format, the counts of
    loops, repeats and directions, and notes on what was decided.
    """
    work.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=work) as spill:
        ingest = Ingest(folder, options, Path(spill), run)
        if isinstance(source, str | os.PathLike):
            return _read_files(ingest, os.fspath(source))
        return _read_object(ingest, source)


def _read_files(ingest: Ingest, url: str) -> GraphStore:
    from dgraphon.readers import arrays, files, formats

    parts = files.find(url, ingest.options.storage_options)
    kind, found = ingest.options.format, None
    if kind in (None, "edgelist", "matrix"):
        try:
            found = formats.detect(parts[0])
        except InputError:
            if kind is None:
                raise
        # These two say how to read a table, whatever holds it.
        if kind is None or found in ("npy", "npz", "zarr", "parquet"):
            kind = found
    ingest.format = kind or ""
    if len(parts) > 1:
        ingest.notes.append(f"The source has {len(parts):,} parts.")
    if kind in ("text", "edgelist", "matrix"):
        from dgraphon.readers.text.delimited import read_delimited

        return read_delimited(ingest, parts)
    if kind == "parquet":
        from dgraphon.readers.frames import read_parquet

        return read_parquet(ingest, parts)
    if len(parts) > 1:
        raise InputError(f"{len(parts)} files were found, but a {kind} file holds a whole graph.")
    if kind == "zarr":
        return arrays.read_zarr(ingest, url)
    if kind in ("npy", "npz"):
        return (arrays.read_npy if kind == "npy" else arrays.read_npz)(ingest, parts[0])
    _refuse_columns(ingest)
    if kind in ("mtx", "dimacs"):
        from dgraphon.readers.text.numbered import read_dimacs, read_matrix_market

        return (read_matrix_market if kind == "mtx" else read_dimacs)(ingest, parts[0])
    if kind == "pajek":
        from dgraphon.readers.text.pajek import read_pajek

        return read_pajek(ingest, parts[0])
    from dgraphon.readers.libraries import read_markup

    return read_markup(ingest, parts[0])


def _refuse_columns(ingest: Ingest) -> None:
    if ingest.options.columns is not None:
        raise InputError(f"--columns is for tables of edges, but this source is {ingest.format}.")


def _read_object(ingest: Ingest, source: Any) -> GraphStore:
    from dgraphon.readers import arrays, libraries

    def is_a(module: str, *names: str) -> bool:
        """An object of a library that was never imported cannot be at hand."""
        kinds = (getattr(sys.modules.get(module), name, None) for name in names)
        if found := any(isinstance(kind, type) and isinstance(source, kind) for kind in kinds):
            ingest.format = module.partition(".")[0]
        return found

    for reader, *kind in (
        (arrays.read_sparse, "scipy.sparse", "sparray", "spmatrix"),
        (libraries.read_networkx, "networkx", "Graph"),
        (libraries.read_igraph, "igraph", "Graph"),
    ):
        if is_a(*kind):
            _refuse_columns(ingest)
            return reader(ingest, source)
    if is_a("zarr", "Array", "Group"):
        return arrays.read_zarr(ingest, source)
    if is_a("pandas", "DataFrame") or is_a("pyarrow", "Table"):
        from dgraphon.readers.frames import read_frame

        return read_frame(ingest, source if ingest.format == "pandas" else source.to_pandas())
    if is_a("dask.dataframe", "DataFrame"):
        from dgraphon.readers.frames import read_dask_frame

        return read_dask_frame(ingest, source)
    if isinstance(source, list | tuple):
        try:
            source = np.array(source)
        except ValueError:
            raise InputError("The rows of a matrix must all have the same length.") from None
    if hasattr(source, "shape") and isinstance(getattr(source, "dtype", None), np.dtype):
        ingest.format = type(source).__module__.partition(".")[0]
        return arrays.read_array(ingest, source)
    raise InputError(
        f"Cannot read a graph from a {type(source).__name__}. Give a path or URL, a NumPy, SciPy, "
        "zarr or Dask matrix, a data frame of edges, or a networkx or igraph graph."
    )

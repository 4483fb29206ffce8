"""Handing a source to the reader of its format."""

from __future__ import annotations

import contextlib
import os
import sys
from typing import Any

import numpy as np

from dgraphon.errors import InputError
from dgraphon.readers import registry
from dgraphon.readers.files import File
from dgraphon.readers.ingest import Ingest
from dgraphon.readers.registry import FORMATS, Format
from dgraphon.storage.graph import GraphStore


def read_source(ingest: Ingest, source: Any) -> GraphStore:
    if isinstance(source, str | os.PathLike):
        from dgraphon.readers.parts import ZARR_MARKERS, find

        url = os.fspath(source)
        files = find(ingest, url)
        if files[0].name in ZARR_MARKERS:
            return _read(ingest, "zarr", FORMATS["zarr"], url)
        return read_files(ingest, files)
    for (module, name), entry in registry.OBJECTS.items():
        # An object of a library that was never imported cannot be at hand.
        if isinstance(source, getattr(sys.modules.get(module), name, ())):
            return _read(ingest, module.partition(".")[0], entry, source)
    if isinstance(source, list | tuple):
        try:
            source = np.array(source)
        except ValueError:
            raise InputError("The rows of a matrix must all have the same length.") from None
    if hasattr(source, "shape") and isinstance(getattr(source, "dtype", None), np.dtype):
        return _read(ingest, type(source).__module__.partition(".")[0], registry.ARRAY, source)
    raise InputError(
        f"Cannot read a graph from a {type(source).__name__}. Give a path or URL, a NumPy, SciPy, "
        "zarr or Dask matrix, a data frame of edges, or a networkx or igraph graph."
    )


def read_files(ingest: Ingest, files: list[File]) -> GraphStore:
    first, name = files[0], ingest.options.format
    if name is None:
        name = registry.detect(first.name, first.suffix, first.head())
    elif name in ("edgelist", "matrix"):
        # These two say how to read a table, whatever holds it.
        head = first.head()
        with contextlib.suppress(InputError):
            found = registry.detect(first.name, first.suffix, head)
            name = found if FORMATS[found].is_table else name
    elif first.suffix == ".zip" and name not in ("npz", "xlsx"):
        name = "zip"
    if name == "zarr":
        raise InputError(f"{first.name} is not a zarr store.")
    if len(files) > 1:
        if not FORMATS[name].has_parts:
            raise InputError(f"{len(files)} files were found, but a {name} file is a whole graph.")
        ingest.notes.append(f"The source has {len(files):,} parts.")
    return _read(ingest, name, FORMATS[name], files if FORMATS[name].has_parts else first)


def _read(ingest: Ingest, name: str, entry: Format, source: Any) -> GraphStore:
    if ingest.options.columns is not None and not entry.is_table:
        raise InputError(f"--columns is for tables of edges, but this source is {name}.")
    ingest.format = name
    store: GraphStore = registry.reader(entry)(ingest, source)
    return store

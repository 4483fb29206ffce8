"""Tables with typed columns: Parquet, data frames, and arrays or lists of edges."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from dgraphon.errors import InputError
from dgraphon.readers import words
from dgraphon.readers.arrays import load
from dgraphon.readers.arrow import Batch
from dgraphon.readers.columns import choose_columns
from dgraphon.readers.dense import WIDEST_DOUBT, WIDEST_LIST, square_size, write_dense
from dgraphon.readers.edge_table import EdgeTable, Job
from dgraphon.readers.files import File
from dgraphon.readers.ingest import Ingest
from dgraphon.readers.libraries import plain_ids
from dgraphon.readers.sample import SAMPLE_ROWS
from dgraphon.readers.words import Cells
from dgraphon.storage.graph import GraphStore

BATCH_ROWS = 2**17


def _texts(values: Iterable[Any]) -> Cells:
    """Cells as a CSV file would hold them."""
    whole = (int(x) if isinstance(x, float) and x.is_integer() else x for x in values)
    return ["" if value is None else str(value) for value in whole]


def _jobs(parts: Iterable[list[pa.Array]]) -> Iterator[Job]:
    def place(top: int, k: int) -> str:
        return f"row {top + k + 1:,}"

    top = 0
    for columns in parts:
        yield partial(Batch, columns, partial(place, top))
        top += len(columns[0])


def read_parquet(ingest: Ingest, files: list[File]) -> GraphStore:
    import pyarrow.parquet

    def batches(names: list[str] | None, size: int) -> Iterator[pa.RecordBatch]:
        for file in files:
            try:
                with file.seekable(ingest.work) as stream:
                    part = pyarrow.parquet.ParquetFile(
                        stream, buffer_size=2**20, page_checksum_verification=True
                    )
                    if missing := set(names or ()) - set(part.schema_arrow.names):
                        raise InputError(f"The part {file.name} has no column {min(missing)!r}.")
                    yield from part.iter_batches(size, columns=names, use_threads=False)
            except (pa.ArrowException, OSError) as error:
                raise InputError(f"{file.name} is truncated or not Parquet: {error}") from None

    sample = next(batches(None, SAMPLE_ROWS), None)
    if sample is None:
        raise InputError(f"{files[0].name} has no rows.")
    header = sample.schema.names
    if _is_matrix(ingest, header, len(sample), [_is_number(field.type) for field in sample.schema]):
        if len(sample) > len(header):
            square_size((len(sample), len(header)))
        ingest.require(24 * len(header) ** 2, "A matrix in Parquet", " or save it as .npy or zarr")
        whole = pa.Table.from_batches(batches(None, BATCH_ROWS))
        return read_frame(ingest, whole.to_pandas())
    sampled = [_texts(column.to_pylist()) for column in sample.columns]
    columns = choose_columns(ingest, header, sampled)
    names = [header[k] for k in columns.used]
    parts = ([batch[name] for name in names] for batch in batches(names, BATCH_ROWS))
    return EdgeTable(ingest, columns, _jobs(parts)).write()


def _is_number(kind: pa.DataType) -> bool:
    return any(
        test(kind) for test in (pa.types.is_integer, pa.types.is_floating, pa.types.is_boolean)
    )


def _is_matrix(ingest: Ingest, header: Cells, rows: int, numeric: list[bool]) -> bool:
    """Whether a table is all numbers, but for a column of names, and is square or very wide."""
    options = ingest.options
    if options.format in ("matrix", "edgelist") or options.columns is not None:
        return options.format == "matrix"
    if words.name_edges(header, short=rows > len(header)) or sum(numeric) < max(len(header) - 1, 3):
        return False
    return sum(numeric) > WIDEST_LIST or rows in (sum(numeric), len(header) - 1)


def read_frame(ingest: Ingest, frame: Any) -> GraphStore:
    """A pandas data frame of edges, or of a matrix with the same names on both axes."""
    header = [str(name) for name in frame.columns]
    numeric = [dtype.kind in "biuf" for dtype in frame.dtypes]
    labelled = len(frame) == len(header) > WIDEST_DOUBT and set(frame.index) == set(frame.columns)
    if _is_matrix(ingest, [""] * len(header) if labelled else header, len(frame), numeric):
        return _read_matrix_frame(ingest, frame)
    return read_partitions(ingest, [frame])


def read_dask_frame(ingest: Ingest, frame: Any) -> GraphStore:
    numeric = [dtype.kind in "biuf" for dtype in frame.dtypes]
    if _is_matrix(ingest, list(map(str, frame.columns)), 0, numeric):
        raise InputError(
            "A Dask data frame is read as a list of edges, and this one looks like a matrix. "
            "Give frame.to_dask_array() instead, or name the endpoints in --columns."
        )
    return read_partitions(ingest, (part.compute() for part in frame.to_delayed()))


def _read_matrix_frame(ingest: Ingest, frame: Any) -> GraphStore:
    if frame.shape[1] == len(frame) + 1:
        frame = frame.set_index(frame.columns[0])
    n = square_size(frame.shape)
    rows, columns = (list(map(str, axis)) for axis in frame.axes)
    unnamed = [axis == list(map(str, range(n))) for axis in (rows, columns)]
    small = n <= WIDEST_DOUBT and unnamed[0] and not frame.iloc[:, :2].isin((0, 1)).all(axis=None)
    matched = set(rows) == set(columns) and len(set(rows)) == n
    if (small and ingest.options.format != "matrix") or not (matched or any(unnamed)):
        raise InputError(
            f"This table of {n} rows and columns could be a matrix or an edge list. For a matrix, "
            "give rows and columns the same names and --format matrix; for edges, give --columns."
        )
    places = {name: k for k, name in enumerate(columns)}
    order = [places[name] for name in rows] if matched else slice(None)
    ids = plain_ids(list(frame.columns if unnamed[0] and not matched else frame.index))

    def read(part: slice, _: slice) -> Any:
        try:
            return frame.iloc[part].to_numpy(float, na_value=np.nan)[:, order]
        except (TypeError, ValueError) as error:
            raise InputError(f"A matrix must hold only numbers: {error}") from None

    return write_dense(ingest, n, read, 16, node_ids=ids)


def read_partitions(ingest: Ingest, frames: Iterable[Any]) -> GraphStore:
    """Pandas data frames with the same columns, one at a time."""
    filled = (frame for frame in frames if len(frame))
    first = next(filled, None)
    if first is None:
        raise InputError("The table of edges has no rows.")
    head = first.iloc[:SAMPLE_ROWS]
    sample = [
        _texts(column.astype(object).where(column.notna(), None)) for _, column in head.items()
    ]
    named = list(first.columns) != list(range(first.shape[1]))
    columns = choose_columns(ingest, list(map(str, first.columns)) if named else None, sample)
    parts = (
        [_column(frame.iloc[top : top + BATCH_ROWS, k]) for k in columns.used]
        for frame in itertools.chain([first], filled)
        for top in range(0, len(frame), BATCH_ROWS)
    )
    return EdgeTable(ingest, columns, _jobs(parts)).write(as_text=False)


def _column(series: Any) -> pa.Array:
    try:
        values = pa.array(series, from_pandas=True)
    except (pa.ArrowException, OverflowError):
        values = None
    if values is None or pa.types.is_nested(values.type):
        # Mixed types, tuples and integers beyond 64 bits.
        values = pa.array(series.astype(object).map(str, na_action="ignore"), from_pandas=True)
    return values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values


def read_edge_array(ingest: Ingest, array: Any) -> GraphStore:
    import pandas as pd

    if len(array.shape) != 2 or array.shape[1] > max(array.shape[0] // 2, WIDEST_LIST):
        raise InputError(f"An array of edges has one edge a row, but the shape is {array.shape}.")
    height = array.shape[0]
    parts = (
        load(array[top : min(top + BATCH_ROWS, height)]) for top in range(0, height, BATCH_ROWS)
    )
    native = (part.astype(part.dtype.newbyteorder("="), copy=False) for part in parts)
    return read_partitions(ingest, map(pd.DataFrame, native))

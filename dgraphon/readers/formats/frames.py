"""Tables with typed columns: data frames, Arrow tables, and arrays of edges."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from dgraphon.common import Array
from dgraphon.errors import InputError
from dgraphon.readers.arrow import Batch, from_numpy, from_texts
from dgraphon.readers.dense import write_dense
from dgraphon.readers.edge_table import Columns, EdgeTable
from dgraphon.readers.formats.axes import are_named_alike, refuse_repeats, square_ids
from dgraphon.readers.formats.graphs import plain_ids
from dgraphon.readers.guess.columns import (
    JUDGED_COLUMNS,
    WIDEST_LIST,
    choose_columns,
    has_row_labels,
    is_matrix,
)
from dgraphon.readers.guess.doubts import check_sides
from dgraphon.readers.ingest import Ingest
from dgraphon.readers.preview import PREVIEW_ROWS, Preview, as_cells
from dgraphon.storage.graph import GraphStore

BATCH_ROWS = 2**17
JUDGED_ROWS = 200
Parts = Callable[[tuple[int, ...]], Iterable[list[pa.Array]]]
"""Starts a pass over some columns of a table."""


def read_table(
    ingest: Ingest, columns: Columns, parts: Parts, as_text: bool = False, is_sure: bool = False
) -> GraphStore:
    def jobs() -> Iterator[Callable[[], Batch]]:
        top = 0
        for part in parts(columns.used):
            yield partial(Batch, part, partial(lambda top, k: f"row {top + k + 1:,}", top))
            top += len(part[0])

    edges = EdgeTable(ingest, columns, jobs)
    if ingest.options.columns is None and not is_sure:
        check_sides(edges)
    return edges.write(as_text)


def holds_matrix(ingest: Ingest, frame: Any) -> bool:
    """Judged by a pandas frame of the first rows, whose labels are its index or first column."""
    options = ingest.options
    labelled = _labelled(frame)
    if not all(dtype.kind in "biuf" for dtype in labelled.dtypes):
        return options.format == "matrix"
    axes = labelled.index, labelled.columns
    # A pivot table names its axis of columns.
    is_named = bool(axes[1].name) or axes[0].dtype.kind not in "iuM"
    if is_named and are_named_alike(*axes) and not options.format:
        return options.columns is None
    values = _preview(labelled.iloc[: labelled.shape[1] + JUDGED_ROWS, :JUDGED_COLUMNS])
    return is_matrix(options, values, labelled.shape[1], is_named and axes[0].is_unique)


def _labelled(frame: Any) -> Any:
    """The frame with its first column as its index, if that holds the labels of rows."""
    if frame.shape[1] < 2 or frame.index.dtype.kind not in "iu" or frame.columns.name:
        return frame
    top = _preview(frame.iloc[: frame.shape[1] + JUDGED_ROWS, :WIDEST_LIST])
    has_labels = top.is_key(0) and has_row_labels(top, frame.shape[1])
    return frame.iloc[:, 1:].set_axis(frame.iloc[:, 0]) if has_labels else frame


def _preview(frame: Any) -> Preview:
    head = frame.iloc[:PREVIEW_ROWS]
    cells = [as_cells(x.astype(object).where(x.notna(), None)) for _, x in head.items()]
    is_named = list(frame.columns) != list(range(frame.shape[1]))
    return Preview(list(map(str, frame.columns)) if is_named else None, cells)


def read_frame(ingest: Ingest, frame: Any) -> GraphStore:
    """A pandas data frame of edges, or of a matrix."""
    if len(frame) and holds_matrix(ingest, frame):
        return _read_matrix(ingest, _labelled(frame))
    return _read_partitions(ingest, lambda: [frame])


def read_arrow(ingest: Ingest, table: pa.Table) -> GraphStore:
    return read_frame(ingest, table.to_pandas())


def read_dask_frame(ingest: Ingest, frame: Any) -> GraphStore:
    def partitions() -> Iterator[Any]:
        for k, part in enumerate(frame.to_delayed()):
            part = part.compute()
            if k == 0 and len(part) and holds_matrix(ingest, part):
                raise InputError(
                    "A Dask data frame is read as a list of edges, and this one looks like a "
                    "matrix. Give frame.to_dask_array(), or name the endpoints in --columns."
                )
            yield part

    return _read_partitions(ingest, partitions)


def _read_matrix(ingest: Ingest, frame: Any) -> GraphStore:
    refuse_repeats(list(frame.index), list(frame.columns))
    rows, columns, order = plain_ids(frame.index), plain_ids(frame.columns), slice(None)
    nodes = ingest.matrix_nodes(frame.shape, rows, columns)
    if nodes.n_left is None:
        nodes = nodes._replace(ids=square_ids(rows, columns))
        if are_named_alike(rows, columns):
            places = {str(name): k for k, name in enumerate(columns)}
            order = [places[str(name)] for name in rows]  # type: ignore[assignment]

    def read(part: slice, _: slice) -> Any:
        try:
            return frame.iloc[part].to_numpy(float, na_value=np.nan)[:, order]
        except (TypeError, ValueError) as error:
            raise InputError(f"A matrix must hold only numbers: {error}") from None

    return write_dense(ingest, nodes, read, 16)


def _read_partitions(ingest: Ingest, start: Callable[[], Iterable[Any]]) -> GraphStore:
    """Pandas data frames with the same columns, one at a time."""
    begun = (frame for frame in start() if len(frame))
    first = next(begun, None)
    if first is None:
        raise InputError("The table of edges has no rows.")
    passes = [itertools.chain([first], begun)]

    def parts(used: tuple[int, ...]) -> Iterator[list[pa.Array]]:
        for frame in passes.pop() if passes else start():
            for top in range(0, len(frame), BATCH_ROWS):
                yield [_column(frame.iloc[top : top + BATCH_ROWS, k]) for k in used]

    return read_table(ingest, choose_columns(ingest.options, _preview(first)), parts)


def _column(series: Any) -> pa.Array:
    try:
        values = pa.array(series, from_pandas=True)
    except (pa.ArrowException, OverflowError):
        values = None
    if values is None or pa.types.is_nested(values.type):
        # Mixed types, tuples and integers beyond 64 bits.
        values = pa.array(series.astype(object).map(str, na_action="ignore"), from_pandas=True)
    return values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values


def read_edge_array(
    ingest: Ingest, array: Any, axis: int, load: Callable[[Any], Array], weights: Any = None
) -> GraphStore:
    """An array with an edge in each row or, along ``axis`` 1, in each column."""
    if len(array.shape) != 2 or array.shape[1 - axis] > max(array.shape[axis] // 2, WIDEST_LIST):
        raise InputError(f"An array of edges has one edge a row, but the shape is {array.shape}.")
    length, across = array.shape[axis], slice(0, array.shape[1 - axis])

    def block(top: int, size: int) -> list[Array]:
        along = slice(top, min(top + size, length))
        values = load(array[across, along]) if axis else load(array[along, across]).T
        return [*values, *([] if weights is None else [load(weights[along])])]

    def parts(used: tuple[int, ...]) -> Iterator[list[pa.Array]]:
        for top in range(0, length, BATCH_ROWS):
            found = block(top, BATCH_ROWS)
            yield [
                from_numpy(x) if x.dtype.kind in "biuf" else from_texts(as_cells(x.tolist()))
                for x in map(found.__getitem__, used)
            ]

    table = Preview(None, [as_cells(x.tolist()) for x in block(0, PREVIEW_ROWS)])
    if across.stop == 2 and ingest.options.columns is None:
        columns = Columns(table, (0, 1), None if weights is None else 2)
        return read_table(ingest, columns, parts, is_sure=True)
    return read_table(ingest, choose_columns(ingest.options, table), parts)

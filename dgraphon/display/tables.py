"""Results as data frames, and data frames as CSV or Parquet files."""

import io
import logging
import re
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from dgraphon.common import Array
from dgraphon.errors import InputError
from dgraphon.results.arrays import ARRAYS, NODE, RADIUS, SIDE_NODE
from dgraphon.results.findings import Findings

log = logging.getLogger("dgraphon")
KINDS = ("csv", "parquet")
# Leading apostrophes count too, so that removing one always gives the id back.
_FORMULA = re.compile(r"'*\s*[-+=@\t\r]")
_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?")


def _names(result: Findings, nodes: Array) -> pd.Series:
    return pd.Series(result.node_ids[nodes], dtype=result.node_ids.dtype)


def _columns(result: Findings, *axes: str) -> dict[str, Any]:
    """The arrays that are declared as columns along these axes. A matrix gives one per column."""
    columns: dict[str, Any] = {}
    for name, values in result.arrays.items():
        declared = ARRAYS[name]
        if declared.column is None or declared.axes[0] not in axes:
            continue
        if declared.axes[0] == SIDE_NODE:
            values = values[result.nodes - result.side.start]
        if values.ndim > 1:
            columns |= {f"{declared.column}{k}": column for k, column in enumerate(values.T, 1)}
        else:
            columns[declared.column] = _names(result, values) if declared.holds_nodes else values
    return columns


def node_table(result: Findings, cells: tuple[Array, Array] | None) -> pd.DataFrame:
    """`cells` are each node's label in a cover, and that cover's centres."""
    columns = _columns(result, NODE, SIDE_NODE)
    if cells is not None:
        labels, centers = cells
        columns |= {"label": labels, "center": _names(result, centers[labels])}
    return pd.DataFrame(columns).set_axis(pd.Index(result.nodes, name="node"))


def coordinate_table(result: Findings, places: Array) -> pd.DataFrame:
    ids = pd.Index(_names(result, np.arange(result.side.start, result.side.stop)), name="id")
    names = [f"{ARRAYS['embedding'].column}{k + 1}" for k in range(places.shape[1])]
    return pd.DataFrame(places.astype(np.float64), ids, names)


def group_table(result: Findings, groups: Array, places: Array) -> pd.DataFrame:
    """For the whole side, of which a sample's table of nodes has only a part."""
    table = coordinate_table(result, places).reset_index()
    table.insert(1, "group", groups)
    return table


def curve_table(result: Findings) -> pd.DataFrame:
    return pd.DataFrame(_columns(result, RADIUS))


def encode_table(table: pd.DataFrame, kind: str) -> bytes:
    try:
        return _csv(table) if kind == "csv" else _parquet(table)
    except UnicodeEncodeError as error:
        text = ascii(error.object[error.start : error.end])
        raise InputError(f"An id holds {text}, which UTF-8 cannot store.") from None


def _csv(table: pd.DataFrame) -> bytes:
    texts = table.select_dtypes(["object", "string"])
    safe = texts.map(_inert)
    if changed := int((texts.notna() & (safe != texts)).to_numpy().sum()):
        log.warning(
            "%d value(s) would be formulas in a spreadsheet, and got an apostrophe in front. "
            "Parquet keeps them as they are.",
            changed,
        )
    # Arrow writes ten times as fast as pandas, but would spell True as true.
    cells = _as_text(table.assign(**safe), "object", "bool")
    pyarrow.csv.write_csv(pa.Table.from_pandas(cells, preserve_index=False), buffer := io.BytesIO())
    return buffer.getvalue()


def _inert(value: Any) -> Any:
    active = isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value)
    return f"'{value}" if active else value


def _parquet(table: pd.DataFrame) -> bytes:
    _as_text(table, "object").to_parquet(buffer := io.BytesIO(), index=False)
    return buffer.getvalue()


def _as_text(table: pd.DataFrame, *dtypes: str) -> pd.DataFrame:
    return table.astype({name: "string" for name, kind in table.dtypes.items() if kind in dtypes})

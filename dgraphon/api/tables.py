"""Results as data frames, and data frames as CSV or Parquet files."""

from __future__ import annotations

import csv
import io
import logging
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import pandas as pd

from dgraphon.api.files import Destination
from dgraphon.common import Array
from dgraphon.errors import InputError
from dgraphon.storage.folder import Location

if TYPE_CHECKING:
    from dgraphon.api.result import Result

log = logging.getLogger("dgraphon")
KINDS = ("csv", "parquet")
# Leading apostrophes count too, so that removing one always gives the id back.
_FORMULA = re.compile(r"'*\s*[-+=@\t\r]")
_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?")


def node_table(result: Result, radius: float | None) -> pd.DataFrame:
    def names(nodes: Array) -> pd.Series:
        return pd.Series(result.node_ids[nodes], dtype=result.node_ids.dtype)

    columns = {"id": names(result.nodes), "neighbor": names(result.neighbors)}
    if radius is not None:
        labels = result.labels(radius)
        columns |= {"label": labels, "center": names(result.centers(radius)[labels])}
    return pd.DataFrame(columns).set_axis(pd.Index(result.nodes, name="node"))


def curve_table(result: Result) -> pd.DataFrame:
    columns = {
        "radius": result.radii,
        "covering_number": result.covering_numbers,
        "ratio": result.ratios,
        "above_noise_floor": result.radii >= result.dimension.noise_floor,
    }
    if result.null_covering_numbers is not None:
        columns["null_covering_number"] = result.null_covering_numbers
    return pd.DataFrame(columns)


def write_table(
    table: pd.DataFrame,
    path: Location,
    *,
    force: bool = False,
    storage_options: Mapping[str, Any] | None = None,
) -> None:
    """Write a table's columns to a .csv or .parquet file, which only `force` may replace.

    In CSV, text that a spreadsheet would run as a formula gets an apostrophe in front. Parquet
    keeps all text as it is; a column that mixes text and numbers, or exceeds 64 bits, becomes text.
    """
    file = Destination(path, force, storage_options)
    encode = _csv if file.kind(*KINDS) == "csv" else _parquet
    try:
        file.write(encode(table))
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
    text: str = table.assign(**safe).to_csv(index=False, quoting=csv.QUOTE_NONNUMERIC)
    return text.encode()


def _inert(value: Any) -> Any:
    active = isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value)
    return f"'{value}" if active else value


def _parquet(table: pd.DataFrame) -> bytes:
    loose = [name for name, kind in table.dtypes.items() if pd.api.types.is_object_dtype(kind)]
    buffer = io.BytesIO()
    table.astype(dict.fromkeys(loose, "string")).to_parquet(buffer, index=False)
    return buffer.getvalue()

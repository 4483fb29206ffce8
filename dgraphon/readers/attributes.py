"""A user's own table about the nodes, joined to them by id."""

import io
import os
import re
from collections.abc import Mapping
from typing import Any

import fsspec
import pandas as pd

from dgraphon.common import Array
from dgraphon.errors import InputError
from dgraphon.readers.files import COMPRESSED_SUFFIX, reaching
from dgraphon.storage.remote import redact

_ID_NAME = re.compile(r"(node[ _]?)?id|node", re.IGNORECASE)
_NO_NAME = re.compile(r"Unnamed: \d+|index")  # what pandas calls the labels of the rows
_DELIMITERS = "\t;,|"
_ASK = "Name the column of ids with --id-column."


def node_attributes(
    source: Any,
    ids: Array,
    id_column: str | None = None,
    storage_options: Mapping[str, Any] | None = None,
) -> pd.DataFrame:
    """A row for each of `ids`, in order, from a file or data frame. A cell is text, or missing."""
    nodes = pd.Index(ids.astype(str) if ids.dtype != object else list(map(str, ids)), dtype=object)
    if isinstance(source, pd.DataFrame):
        table = _as_text(source)
    elif isinstance(source, str | os.PathLike):
        table = _read(os.fspath(source), nodes, storage_options or {})
    else:
        raise InputError(f"metadata must be a file or a data frame, not {type(source).__name__}.")
    if id_column is None:
        id_column = _id_column(table, nodes)
    elif id_column not in table:
        raise InputError(f"The metadata has no column {id_column!r}, only {_names(table)}.")
    table = table.drop(columns=[c for c in table if c != id_column and _NO_NAME.fullmatch(c)])
    table = table[table[id_column].isin(nodes)].drop_duplicates().set_index(id_column)
    if not len(table):
        raise InputError(f"The metadata's column {id_column!r} holds no id such as {nodes[0]!r}.")
    if table.index.has_duplicates:
        twice = table.index[table.index.duplicated()][0]
        raise InputError(f"The metadata has rows that differ for the id {twice!r}. Keep one.")
    if not len(table.columns):
        raise InputError("The metadata has only ids, and no column about them.")
    return table.reindex(nodes)


def _read(url: str, nodes: pd.Index, storage_options: Mapping[str, Any]) -> pd.DataFrame:
    name, remote = redact(url), "://" in url
    with reaching(name, not remote):
        options = storage_options if remote else {}
        files, path = fsspec.core.url_to_fs(url, **options)
        with files.open(path, "rb", compression="infer") as file:
            data = file.read()
    kind = os.path.splitext(COMPRESSED_SUFFIX.sub("", path.lower()))[1]
    try:
        if kind == ".parquet":
            return _as_text(pd.read_parquet(io.BytesIO(data)))
        if kind == ".xlsx":
            return _as_text(pd.read_excel(io.BytesIO(data), dtype=str, keep_default_na=False))
        return _delimited(data.decode("utf-8-sig"), nodes)
    except UnicodeError:
        raise InputError(f"{name} is not UTF-8. Save it as that, or as Parquet.") from None
    except Exception as error:  # Each library has its own.
        raise InputError(f"{name} cannot be read as a table: {error}") from None


def _delimited(text: str, nodes: pd.Index) -> pd.DataFrame:
    first = text.lstrip()[:10_000].splitlines()[:1]
    mark = max(_DELIMITERS, key="".join(first).count)
    options = {"sep": mark if mark in "".join(first) else r"\s+", "keep_default_na": False}
    table = _as_text(pd.read_csv(io.StringIO(text), dtype=str, **options))
    # There is no header if a column of distinct ids has one more in place of a name.
    headed = (pd.Series([name, *table[name]]) for name in table if name in nodes)
    if not any(map(_ID_NAME.fullmatch, table)) and any(
        cells.is_unique and cells[1:].isin(nodes).any() for cells in headed
    ):
        table = _as_text(pd.read_csv(io.StringIO(text), dtype=str, header=None, **options))
        table.columns = [f"column {k + 1}" for k in range(table.shape[1])]
    # Where semicolons part the cells, a comma is the decimal point.
    for name in table if mark == ";" else ():
        if table[name].str.fullmatch(r"-?\d+(,\d+)?|NA").all():
            table[name] = table[name].str.replace(",", ".")
    return table


def _as_text(table: pd.DataFrame) -> pd.DataFrame:
    """The labels of the rows become a column, as they may be the ids."""
    if table.index.names != [None] or not table.index.equals(pd.RangeIndex(len(table))):
        table = table.reset_index(allow_duplicates=True)
    # This turns the 7.0 of a column with gaps back into 7.
    cells = table.convert_dtypes().astype("string")
    columns = {str(name).strip(): column.str.strip() for name, column in cells.items()}
    return pd.DataFrame(columns).replace("", pd.NA)


def _id_column(table: pd.DataFrame, nodes: pd.Index) -> str:
    """The one that is named so; else the only one that gives most nodes a row of their own."""
    found = {name: table[name][table[name].isin(nodes)] for name in table}
    counts = {name: column.nunique() for name, column in found.items()}
    if not (most := max(counts.values(), default=0)):
        raise InputError(
            f"No column of the metadata holds ids of the nodes, such as {nodes[0]!r}. Its columns "
            f"are {_names(table)}."
        )
    rivals = [name for name in table if 2 * counts[name] > most]
    rivals = [name for name in table if _ID_NAME.fullmatch(name) and counts[name]] or rivals
    rivals = [name for name in rivals if found[name].is_unique] or rivals
    rivals = [name for name in rivals if not _NO_NAME.fullmatch(name)] or rivals
    if any(not found[name].equals(found[rivals[0]]) for name in rivals):
        raise InputError(f"The metadata's columns {_names(rivals)} could each be the ids. {_ASK}")
    return str(rivals[0])


def _names(columns: Any) -> str:
    names = list(columns)
    return ", ".join(map(repr, names[:8])) + " and more" * (len(names) > 8)

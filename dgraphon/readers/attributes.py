"""A user's own table about the nodes, joined to them by id."""

import csv
import io
import itertools
import os
import re
import statistics
import unicodedata
from collections.abc import Iterator
from typing import Any, Final

import numpy as np
import pandas as pd

from dgraphon.common import Array
from dgraphon.errors import InputError
from dgraphon.readers.arrow import COMMA_GROUPS, from_texts, parsed
from dgraphon.readers.guess.layout import DELIMITERS, MOST_TITLES, SEARCHED_ROWS
from dgraphon.readers.options import ReadOptions
from dgraphon.readers.parts import one_file
from dgraphon.readers.preview import MISSING, Cells
from dgraphon.readers.spelling import ERROR_CELL
from dgraphon.readers.text.blocks import whole_text

_ID_NAME = re.compile(r"(node[ _]?)?id|node", re.IGNORECASE)
# A column without a name of its own, such as the labels of the rows that pandas and R save.
_NO_NAME = re.compile(r"|index|Unnamed: \d+| \(\d+\)")
_FORM: Final = "NFC"  # of the two ways in which an accent can be stored
_ASK = "Name the column of ids with --id-column."


def node_attributes(
    source: Any, ids: Array, id_column: str | None = None, options: ReadOptions | None = None
) -> pd.DataFrame:
    """A row for each of `ids`, in order, from a file or data frame. A cell is text, or missing."""
    nodes = pd.Index([unicodedata.normalize(_FORM, str(x)) for x in ids.tolist()], dtype=object)
    if isinstance(source, pd.DataFrame):
        table = _as_text(source)
    elif isinstance(source, str | os.PathLike):
        table = _read(os.fspath(source), nodes, options or ReadOptions())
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


def _read(url: str, nodes: pd.Index, options: ReadOptions) -> pd.DataFrame:
    file = one_file(url, options)
    if file.suffix not in (".parquet", ".xlsx"):
        return _delimited(whole_text(file), nodes, file.name)
    data = io.BytesIO(b"".join(file.pieces()))
    try:
        if file.suffix == ".parquet":
            return _as_text(pd.read_parquet(data))
        grid = pd.read_excel(data, dtype=str, header=None, keep_default_na=False)
    except Exception as error:  # Each library has its own.
        raise InputError(f"{file.name} cannot be read as a table: {error}") from None
    return _headed(_as_text(grid), nodes)


def _delimited(text: str, nodes: pd.Index, name: str) -> pd.DataFrame:
    def rows(delimiter: str, strict: bool = False) -> Iterator[Cells]:
        lines = io.StringIO(text.replace("\t", " ") if delimiter == " " else text)
        return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)

    def fit(delimiter: str) -> tuple[int, int, int]:
        """Of the rows that it splits into the usual number of cells: those with an id, and all."""
        split = [row for row in itertools.islice(rows(delimiter), SEARCHED_ROWS) if len(row) > 1]
        width = statistics.mode([*map(len, split), 1])
        even = [row for row in split if len(row) == width]
        return sum(any(cell.strip() in nodes for cell in row) for row in even), len(even), width

    try:
        delimiter = max(DELIMITERS, key=lambda delimiter: fit(delimiter)[:2])
        every, width = list(rows(delimiter, strict=True)), fit(delimiter)[2]
    except csv.Error as error:
        raise InputError(f"A quotation mark in {name} is unbalanced ({error}).") from None
    # R leaves out the corner above the names of the rows.
    if len(every) > 1 and len(every[0]) == len(every[1]) - 1 == width - 1:
        every[0].insert(0, "")
    grid = pd.DataFrame(dict(enumerate(itertools.zip_longest(*every))), dtype="string")
    table = _headed(_as_text(grid), nodes)
    longer = next((row for row in every if any(row[width:])), None)
    if longer and _NO_NAME.fullmatch(table.columns[-1]):
        raise InputError(
            f"The row {delimiter.join(longer)[:60]!r} of {name} has more cells than the header. "
            "A cell that holds the delimiter needs quotes."
        )
    return table


def _headed(grid: pd.DataFrame, nodes: pd.Index) -> pd.DataFrame:
    """The header is the first full row above those of the nodes. Titles fill fewer cells."""
    grid = grid.dropna(how="all").dropna(how="all", axis=1)
    if grid.empty:
        raise InputError("The metadata is empty.")
    top = grid.head(MOST_TITLES)
    filled = top.count(axis=1).to_numpy()
    of_node = top.isin(nodes).any(axis=1).to_numpy() & (filled > 1)
    above = max(1, int(np.append(of_node, True).argmax()))
    # The column of ids may have no name.
    at = int(np.minimum(filled[:above], max(grid.shape[1] - 1, 2)).argmax())
    header, body = top.iloc[at].fillna("").tolist(), grid.iloc[at + 1 :]
    # There is no header if a column of distinct ids has one more in place of a name.
    columns = (grid.iloc[at:, k].dropna() for k, name in enumerate(header) if name in nodes)
    if not any(map(_ID_NAME.fullmatch, header)) and any(
        cells.is_unique and cells.iloc[1:].isin(nodes).any() for cells in columns
    ):
        header, body = [f"column {k + 1}" for k in range(len(header))], grid.iloc[at:]
    names = [f"{name} ({k + 1})" if name in header[:k] else name for k, name in enumerate(header)]
    return body.set_axis(names, axis=1)


def _as_text(table: pd.DataFrame) -> pd.DataFrame:
    """The labels of the rows become a column, as they may be the ids."""
    if table.index.names != [None] or not table.index.equals(pd.RangeIndex(len(table))):
        table = table.reset_index(allow_duplicates=True)
    # This turns the 7.0 of a column with gaps back into 7.
    cells = table.convert_dtypes().astype("string")
    columns = {str(k).strip(): x.str.strip().str.normalize(_FORM) for k, x in cells.items()}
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


def amounts(cells: pd.Series) -> Array | None:
    """A column as numbers, with NaN where one is missing; None if it holds other text."""
    codes, texts = cells.factorize()
    # 1,234 is a thousand and more, unless some other comma can only be a decimal point.
    commas = [text for text in texts if "," in text]
    texts = texts.str.replace(",", "") if all(map(COMMA_GROUPS.fullmatch, commas)) else texts
    values = parsed(from_texts(list(texts)))
    if all(MISSING.fullmatch(x) or re.match(ERROR_CELL, x) for x in texts[np.isnan(values)]):
        return np.asarray(np.append(values, np.nan)[codes])
    return None


def _names(columns: Any) -> str:
    names = list(columns)
    return ", ".join(map(repr, names[:8])) + " and more" * (len(names) > 8)

"""Writing a table or a report to a file."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from dgraphon.api.result import Result
from dgraphon.storage.destination import Destination
from dgraphon.storage.folder import Location

if TYPE_CHECKING:
    import pandas as pd


def write_table(
    table: "pd.DataFrame",
    path: Location,
    *,
    force: bool = False,
    storage_options: Mapping[str, Any] | None = None,
) -> None:
    """Write a table's columns to a .csv or .parquet file, which only `force` may replace.

    In CSV, text that a spreadsheet would run as a formula gets an apostrophe in front. Parquet
    keeps all text as it is; a column that mixes text and numbers, or exceeds 64 bits, becomes text.
    """
    from dgraphon.display.tables import KINDS, encode_table

    file = Destination(path, force, storage_options)
    file.write(encode_table(table, file.kind(*KINDS)))


def write_report(
    result: Result | Location,
    path: Location | None = None,
    *,
    metadata: "Location | pd.DataFrame | None" = None,
    id_column: str | None = None,
    encoding: str | None = None,
    groups: int | None = None,
    force: bool = False,
    read_graph: bool = True,
    storage_options: Mapping[str, Any] | None = None,
) -> str:
    """Write the report of a result or run to `path`, or into the run, and return where it is.

    `metadata` is a file or data frame with a row per node. Its columns colour the map, and are
    compared with the groups. `id_column` names its ids, where that is not plain. `groups` asks for
    another number of groups than the one found.

    The heat maps, packing numbers and lower bounds need the graph. The page does without them, and
    says so, when the graph is gone or `read_graph` is off.
    """
    from dgraphon.api.reports import Request, make_report

    asked = Request(path, metadata, id_column, encoding, groups, force, read_graph, storage_options)
    return make_report(result, asked)[0]

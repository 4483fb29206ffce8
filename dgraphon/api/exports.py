"""Writing a table or a report to a file."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from dgraphon.api.packing import packing_test
from dgraphon.api.result import Result, load_result
from dgraphon.errors import DgraphonError, InputError
from dgraphon.storage.destination import Destination
from dgraphon.storage.disk import explained_failures
from dgraphon.storage.folder import Location
from dgraphon.storage.run import REPORT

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
    force: bool = False,
    read_graph: bool = True,
    storage_options: Mapping[str, Any] | None = None,
) -> str:
    """Write the report of a result or run to `path`, or into the run, and return where it is.

    Packing numbers, lower bounds and the block model need the graph. The page does without them,
    and says so, when the graph is gone or `read_graph` is off.
    """
    from dgraphon.display import report

    if not isinstance(result, Result):
        result = load_result(result, storage_options)
    if path is not None:
        file = Destination(path, force, storage_options)
    elif result.folder is not None:
        file = Destination((result.folder / REPORT).url, True, result.folder.storage_options)
    else:
        raise InputError("This result is not stored in a run, so its report needs a path.")
    read: report.Readings | str = report.UNREAD
    if read_graph:
        try:
            with explained_failures():
                shown, radius = result.brief, report.cell_radius(result)
                model = None if result.shape.kind == "bipartite" else result.block_model(radius)
                test = packing_test(shown, radius=shown.radii[-1])
                read = report.Readings(model, test, (shown.radii, shown.lower_bounds))
        except DgraphonError as error:
            read = str(error)
    file.write(report.page(result, read).encode())
    return str(file)

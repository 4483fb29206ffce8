"""Gathering what a report needs from the graph and from a user's table, and writing it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from dgraphon.api.packing import packing_test
from dgraphon.api.result import Result, load_result
from dgraphon.common import Array
from dgraphon.display.report import node_map, page
from dgraphon.display.report.metadata import Metadata, describe
from dgraphon.errors import DgraphonError, InputError
from dgraphon.execution.connect import executor_near
from dgraphon.stages.mixing import edge_pairs, group_links
from dgraphon.storage.destination import Destination
from dgraphon.storage.disk import explained_failures
from dgraphon.storage.folder import Location
from dgraphon.storage.run import REPORT


class Request(NamedTuple):
    """The arguments of `write_report`."""

    path: Location | None
    metadata: Any
    id_column: str | None
    encoding: str | None
    groups: int | None
    force: bool
    read_graph: bool = True
    storage_options: Mapping[str, Any] | None = None


def make_report(result: Result | Location, asked: Request) -> tuple[str, Metadata | None]:
    """Where the page was written, and what it says of the user's columns."""
    if not isinstance(result, Result):
        result = load_result(result, asked.storage_options)
    if asked.path is not None:
        file = Destination(asked.path, asked.force, asked.storage_options)
    elif result.folder is not None:
        file = Destination((result.folder / REPORT).url, True, result.folder.storage_options)
    else:
        raise InputError("This result is not stored in a run, so its report needs a path.")
    table, read = _attributes(result, asked), page.Readings(page.UNREAD)
    result = result.with_structure() if asked.read_graph else result
    labels = result.groups(asked.groups) if result.structure or asked.groups else None
    if asked.read_graph:
        try:
            with explained_failures():
                read = _readings(result, labels)
        except DgraphonError as error:
            read = page.Readings(str(error))
    if table is not None and labels is None:
        raise InputError(f"A run of format 1 has no map without its graph. {read.omitted}")
    own = None if table is None or labels is None else describe(table, labels)
    file.write(page.page(result, read, labels, own).encode())
    return str(file), own


def _attributes(result: Result, asked: Request) -> Any:
    if asked.metadata is None:
        if asked.id_column or asked.encoding:
            raise InputError("--id-column and --encoding go with --metadata.")
        return None
    from dgraphon.readers import ReadOptions
    from dgraphon.readers.attributes import node_attributes

    how = ReadOptions(encoding=asked.encoding, storage_options=dict(asked.storage_options or {}))
    return node_attributes(asked.metadata, result.side_ids, asked.id_column, how)


def _readings(result: Result, labels: Array | None) -> page.Readings:
    graph, side, shown = result.graph.store, result.side, result.brief
    one_side = graph.kind == "bipartite"
    drawn = not one_side and graph.n_edges <= node_map.MOST_EDGES
    links = None
    if labels is not None and labels.max() > 0:
        links = group_links(graph, side, labels, executor_near(graph.folder, result._client))
    return page.Readings(
        degrees=graph.degrees[side.start : side.stop],
        links=links,
        edges=edge_pairs(graph) if drawn else None,
        model=None if one_side else result.block_model(page.cell_radius(result)),
        test=packing_test(shown, radius=shown.radii[-1]),
        bounded=(shown.radii, shown.lower_bounds),
    )

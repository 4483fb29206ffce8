"""Gathering what a report needs from the graph and from a user's table, and writing it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from dgraphon.api.packing import packing_test
from dgraphon.api.result import Result, load_result
from dgraphon.display.report import node_map, page
from dgraphon.display.report.metadata import Metadata, describe
from dgraphon.errors import DgraphonError, InputError
from dgraphon.stages.mixing import edge_pairs, group_links
from dgraphon.storage.destination import Destination
from dgraphon.storage.disk import explained_failures
from dgraphon.storage.folder import Location
from dgraphon.storage.run import REPORT


class Report(NamedTuple):
    path: str
    metadata: Metadata | None


def make_report(
    result: Result | Location,
    path: Location | None,
    metadata: Any,
    id_column: str | None,
    force: bool,
    read_graph: bool = True,
    storage_options: Mapping[str, Any] | None = None,
) -> Report:
    """See `write_report`."""
    if not isinstance(result, Result):
        result = load_result(result, storage_options)
    if path is not None:
        file = Destination(path, force, storage_options)
    elif result.folder is not None:
        file = Destination((result.folder / REPORT).url, True, result.folder.storage_options)
    else:
        raise InputError("This result is not stored in a run, so its report needs a path.")
    attributes, own, read = None, None, page.Readings(page.UNREAD)
    if metadata is not None:
        from dgraphon.readers.attributes import node_attributes

        ids = result.node_ids[result.side.start : result.side.stop]
        attributes = node_attributes(metadata, ids, id_column, storage_options)
    elif id_column is not None:
        raise InputError("--id-column goes with --metadata.")
    if read_graph:
        try:
            with explained_failures():
                result = result.with_structure()
                read = _readings(result)
        except DgraphonError as error:
            read = page.Readings(str(error))
    if attributes is not None:
        if result.structure is None:
            raise InputError(f"A run of format 1 has no map without its graph. {read.omitted}")
        own = describe(attributes, result.structure.groups)
    file.write(page.page(result, read, own).encode())
    return Report(str(file), own)


def _readings(result: Result) -> page.Readings:
    graph, side, shown = result.graph.store, result.side, result.brief
    one_side = graph.kind == "bipartite"
    drawn = not one_side and graph.n_edges <= node_map.MOST_EDGES
    return page.Readings(
        degrees=graph.degrees[side.start : side.stop],
        links=group_links(graph, side, result.groups()) if result.n_groups > 1 else None,
        edges=edge_pairs(graph) if drawn else None,
        model=None if one_side else result.block_model(page.cell_radius(result)),
        test=packing_test(shown, radius=shown.radii[-1]),
        bounded=(shown.radii, shown.lower_bounds),
    )

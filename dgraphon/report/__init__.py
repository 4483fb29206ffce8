"""One self-contained HTML page about a result."""

import base64
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import jinja2
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from dgraphon.api import display, plots
from dgraphon.api.files import Destination
from dgraphon.api.packing import packing_test
from dgraphon.api.result import BlockModel, Result, load_result
from dgraphon.api.summaries import describe_machines
from dgraphon.api.workspace import explained_failures
from dgraphon.errors import DgraphonError, InputError
from dgraphon.storage.folder import Location
from dgraphon.storage.run import REPORT

_LISTED_CENTERS = 200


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
    if not isinstance(result, Result):
        result = load_result(result, storage_options)
    if path is not None:
        file = Destination(path, force, storage_options)
    elif result.folder is not None:
        file = Destination((result.folder / REPORT).url, True, result.folder.storage_options)
    else:
        raise InputError("This result is not stored in a run, so its report needs a path.")
    file.write(_page(result, read_graph).encode())
    return str(file)


def _page(result: Result, read_graph: bool) -> str:
    radius, shown = _cell_radius(result), result.brief
    test = bounded = model = None
    omitted = "They read the graph again. Run `dgraphon report` on this run to add them."
    if read_graph:
        try:
            with explained_failures():
                model = result.block_model(radius)
                test = packing_test(shown, radius=shown.radii[-1])
                bounded = shown.radii, shown.lower_bounds
            omitted = ""
        except DgraphonError as error:
            test = bounded = model = None
            omitted = str(error)
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("dgraphon.report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: value if hasattr(value, "__html__") else display.printable(value),
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(table=display.table_html, facts=display.facts_html)
    return environment.get_template("page.html").render(
        result=result,
        summary=result.summary(),
        omitted=omitted,
        test=test,
        radius=radius,
        cells=len(result.centers(radius)),
        listed=_LISTED_CENTERS,
        covering=_image(partial(plots.plot_covering, result=result, test=test, bounded=bounded)),
        ratio=_image(partial(plots.plot_ratio, result=result)),
        heat_map=model and _image(partial(plots.plot_block_model, model=model)),
        centers=_centers(result, radius, model),
        curve=_curve(result),
        provenance=_provenance(result),
    )


def _cell_radius(result: Result) -> float:
    """That of the blocks, or else of the finest cover above the noise that a heat map can show."""
    if result.dimension.block_radius is not None:
        return result.dimension.block_radius
    few = result.grid_covering_numbers <= plots.MAX_CELLS
    usable = few & (result.grid >= result.dimension.noise_floor)
    return float(result.grid[np.argmax(usable if usable.any() else few)])


def _image(draw: Callable[[Axes], None]) -> str:
    # Fixed margins: automatic layout would draw each figure twice.
    figure = Figure(figsize=(4.8, 3.7))
    figure.subplots_adjust(left=0.16, right=0.95, bottom=0.13, top=0.97)
    draw(figure.add_subplot())
    svg = plots.render(figure, "svg", metadata={"Date": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"


def _centers(result: Result, radius: float, model: BlockModel | None) -> dict[str, list[str]]:
    ids = result.node_ids[result.centers(radius)[:_LISTED_CENTERS]].tolist()
    table = {"cell": [str(k) for k in range(len(ids))], "centre": [str(name) for name in ids]}
    if model is not None:
        table["nodes"] = display.integers(model.sizes[: len(ids)])
    return table


def _curve(result: Result) -> dict[str, list[str]]:
    table = {
        "radius": [f"{radius:.6g}" for radius in result.radii],
        "balls": display.integers(result.covering_numbers),
        "ratio": ["-" if np.isnan(ratio) else f"{ratio:.2f}" for ratio in result.ratios],
    }
    if result.null_covering_numbers is not None:
        table["null model"] = display.integers(result.null_covering_numbers)
    return table


def _provenance(result: Result) -> list[tuple[str, str]]:
    def listed(values: Mapping[str, Any], show: Callable[[Any], str] = str) -> str:
        return ", ".join(f"{name} {show(v)}" for name, v in values.items() if v is not None)

    provenance = result.provenance
    return [
        ("Finished", provenance["finished"]),
        ("Fingerprint", result.record["graph"]["fingerprint"]),
        ("Options", listed(result.options)),
        ("Machines", describe_machines(provenance["machines"])),
        ("Times", listed(provenance["seconds"], display.format_seconds)),
        ("Versions", listed(provenance["versions"])),
    ]

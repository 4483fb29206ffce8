"""One self-contained HTML page about a result."""

import base64
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import jinja2
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from dgraphon.common import Array
from dgraphon.display import plots, text
from dgraphon.display.summaries import describe_machines, summarise_result
from dgraphon.inference.packing import PackingTest
from dgraphon.results.findings import BlockModel, Findings

UNREAD = "They read the graph again. Run `dgraphon report` on this run to add them."
_LISTED_CENTERS = 200


class Readings(NamedTuple):
    """The parts of the page that need the graph."""

    model: BlockModel | None  # at `cell_radius`
    test: PackingTest
    bounded: tuple[Array, Array]  # radii, and lower bounds


def page(result: Findings, read: Readings | str) -> str:
    """`read` is the readings, or the reason that there are none."""
    radius, omitted = cell_radius(result), read if isinstance(read, str) else ""
    model, test, bounded = (None, None, None) if isinstance(read, str) else read
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("dgraphon.display", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: value if hasattr(value, "__html__") else text.printable(value),
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(table=text.table_html, facts=text.facts_html)
    return environment.get_template("page.html").render(
        result=result,
        summary=summarise_result(result),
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


def cell_radius(result: Findings) -> float:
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


def _centers(result: Findings, radius: float, model: BlockModel | None) -> dict[str, list[str]]:
    ids = result.node_ids[result.centers(radius)[:_LISTED_CENTERS]].tolist()
    table = {"cell": [str(k) for k in range(len(ids))], "centre": [str(name) for name in ids]}
    if model is not None:
        table["nodes"] = text.integers(model.sizes[: len(ids)])
    return table


def _curve(result: Findings) -> dict[str, list[str]]:
    table = {
        "radius": [f"{radius:.6g}" for radius in result.radii],
        "balls": text.integers(result.covering_numbers),
        "ratio": ["-" if np.isnan(ratio) else f"{ratio:.2f}" for ratio in result.ratios],
    }
    if result.null_covering_numbers is not None:
        table["null model"] = text.integers(result.null_covering_numbers)
    return table


def _provenance(result: Findings) -> list[tuple[str, str]]:
    def listed(values: Mapping[str, Any], show: Callable[[Any], str] = str) -> str:
        return ", ".join(f"{name} {show(v)}" for name, v in values.items() if v is not None)

    provenance = result.provenance
    return [
        ("Finished", provenance["finished"]),
        ("Fingerprint", result.record["graph"]["fingerprint"]),
        ("Options", listed(result.options)),
        ("Machines", describe_machines(provenance["machines"])),
        ("Times", listed(provenance["seconds"], text.format_seconds)),
        ("Versions", listed(provenance["versions"])),
    ]

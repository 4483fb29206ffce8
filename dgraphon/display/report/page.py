"""Filling in page.html: the finding, its evidence, the paper's measure and the provenance."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from dgraphon.common import Array
from dgraphon.display import charts, minkowski, summaries, text
from dgraphon.display.report import figures, groups, metadata
from dgraphon.display.report.node_map import node_map
from dgraphon.display.report.scripts import scripts
from dgraphon.display.templates import environment
from dgraphon.inference.packing import PackingTest
from dgraphon.results.findings import BlockModel, Findings

UNREAD = "They read the graph again. Run `dgraphon report` on this run to add them."
MOST_CELLS = 32
_LISTED_CENTERS = 200
_MOST_MAPPED_CELLS = 256


class Readings(NamedTuple):
    """The parts of the page that need the graph. Any of them may be missing."""

    omitted: str = ""  # why they all are
    degrees: Array | None = None  # of the analysed side
    links: Array | None = None  # between the groups
    edges: Array | None = None  # if they are few enough to draw
    model: BlockModel | None = None  # at `cell_radius`
    test: PackingTest | None = None
    bounded: tuple[Array, Array] | None = None  # radii, and lower bounds


def page(
    result: Findings, read: Readings, labels: Array | None, own: metadata.Metadata | None = None
) -> str:
    """`labels` are the groups to show: those that were found, or another number of them."""
    found, radius = result.structure, cell_radius(result)
    data: dict[str, Any] = {"figures": _figures(result, read), "map": None}
    members = {}
    if found is not None and labels is not None and labels.max() >= 0:
        ids, divisions = result.side_ids, groups.divisions(labels, read.links)
        data["map"] = node_map(found.embedding, divisions, ids, read.edges, own)
        for division in divisions if labels.max() > 0 else ():
            noun = division.noun
            members[noun] = groups.table(division, found.embedding, ids, read.degrees, own)
            if read.links is not None:
                heat = figures.links_heat_map(division.links(read.links), division.names, noun)
                data["figures"]["links" if division is divisions[0] else "group-links"] = heat
        if "family" in members:
            names, of_group = divisions[0].names, divisions[0].of_group
            fine = members["group"]
            members["group"] = {"group": [], "family": [names[k] for k in of_group]} | fine
    template = environment(__package__).get_template("page.html")
    return template.render(
        lopsided=summaries.lopsided,
        result=result,
        found=found,
        read=read,
        summary=summaries.summarise_result(result),
        paper=minkowski.summarise(result),
        figures=data["figures"],
        has_map=data["map"] is not None,
        members=members,
        own=own and metadata.summarise(own),
        radius=radius,
        cells=len(result.centers(radius)),
        centers=_centers(result, radius, read.model),
        slope=_slope(result),
        curve=_curve(result),
        provenance=_provenance(result),
        **scripts(data),
    )


def _figures(result: Findings, read: Readings) -> dict[str, figures.Figure]:
    made = {
        "covering": figures.line_chart(charts.covering(result, read.test, read.bounded)),
        "ratio": figures.line_chart(charts.ratio(result)),
    }
    if result.structure is not None and result.structure.latent.dimensions:
        made["profile"] = figures.line_chart(charts.latent_profile(result.structure.latent))
    if max(result.dimension.reading_radii, default=0) > 0:
        made["minkowski"] = figures.line_chart(charts.minkowski_profile(result.dimension))
    if read.model is not None and len(read.model.sizes) <= _MOST_MAPPED_CELLS:
        made["blocks"] = figures.block_heat_map(read.model.probabilities)
    return made


def cell_radius(result: Findings) -> float:
    """That of the blocks, or else of the finest cover above the noise that a heat map can show."""
    if result.dimension.block_radius is not None:
        return result.dimension.block_radius
    few = result.grid_covering_numbers <= MOST_CELLS
    usable = few & (result.grid >= result.dimension.noise_floor)
    return float(result.grid[np.argmax(usable if usable.any() else few)])


def _slope(result: Findings) -> float | None:
    """The covering curve's, over the fitted range: readers will hold it against the dimension."""
    low, high = result.dimension.fit_range or (0, 0)
    inside = (result.grid >= low) & (result.grid <= high)
    if inside.sum() < 2:
        return None
    curve = np.log(result.grid[inside]), np.log(result.grid_covering_numbers[inside])
    return float(-np.polyfit(*curve, 1)[0])


def _centers(result: Findings, radius: float, model: BlockModel | None) -> dict[str, list[str]]:
    ids = result.node_ids[result.centers(radius)[:_LISTED_CENTERS]].tolist()
    table = {"cell": [str(k) for k in range(len(ids))], "centre": [str(name) for name in ids]}
    if model is not None:
        table["nodes"] = text.integers(model.sizes[: len(ids)])
    return table


def _curve(result: Findings) -> dict[str, list[str]]:
    table = {
        "radius": [f"{radius:.6g}" for radius in result.radii],
        "covering number": text.integers(result.covering_numbers),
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
        ("Machines", summaries.describe_machines(provenance["machines"])),
        ("Times", listed(provenance["seconds"], text.format_seconds)),
        ("Versions", listed(provenance["versions"])),
    ]

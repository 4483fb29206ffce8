"""What each line chart shows. matplotlib draws them for Python, and Plotly for the report."""

from typing import NamedTuple

import numpy as np

from dgraphon.common import Array
from dgraphon.inference.dimension import Dimension
from dgraphon.inference.latent import HIGHEST, Latent
from dgraphon.inference.packing import PackingTest
from dgraphon.inference.paper import ratio_curve
from dgraphon.results.findings import Findings

# From the Okabe–Ito palette, which colour-blind readers can tell apart.
BLUE, RED, GREEN, ORANGE, GREY = "#0072b2", "#d55e00", "#009e73", "#e69f00", "#666666"
SHADE = 0.18  # the opacity of a band


class Line(NamedTuple):
    name: str
    x: Array
    y: Array
    colour: str
    marker: str = "."  # as matplotlib names them; empty for none
    joined: bool = True


class Band(NamedTuple):
    name: str
    axis: str
    low: float
    high: float
    colour: str


class Axis(NamedTuple):
    title: str
    low: float
    high: float
    log: bool = False


class Chart(NamedTuple):
    x: Axis
    y: Axis
    lines: list[Line]
    bands: list[Band]


def latent_profile(latent: Latent) -> Chart:
    x, y, used = np.array(latent.resolutions), np.array(latent.dimensions), np.array(latent.used)
    chart = _profile("resolution: number of regions", x, y, used, latent, y.max() + 1)
    if y.max() > HIGHEST + 0.5:
        chart.bands.append(Band("too high to measure", "y", HIGHEST + 0.5, chart.y.high, GREY))
    return chart


def minkowski_profile(dimension: Dimension) -> Chart:
    assert dimension.fit_range is not None and dimension.high is not None
    x, y = np.array(dimension.reading_radii), np.array(dimension.readings)
    x, y = x[x > 0], y[x > 0]
    used = (x >= dimension.fit_range[0]) & (x <= dimension.fit_range[1])
    # A reading in the noise can be many times the value, and would flatten the rest.
    top = min(max(y.max(), dimension.high) + 1, 2.5 * dimension.high)
    return _profile("radius ε", x, y, used, dimension, top)


def _profile(
    title: str, x: Array, y: Array, used: Array, found: Latent | Dimension, top: float
) -> Chart:
    """Readings of a dimension, on a scale from which its value and interval can be read too."""
    order = np.argsort(x, kind="stable")
    x, y, used = x[order], y[order], used[order]
    across = Axis(title, x.min() / 1.3, x.max() * 1.3, log=True)
    lines, bands = [Line("reading", x, y, GREY)], []
    if found.value is not None and found.low is not None and found.high is not None:
        lines.append(Line("reading used", x[used], y[used], BLUE, "o", joined=False))
        lines.append(_level(f"dimension {found.value:.2f}", found.value, across, GREEN))
        interval = f"90% interval {found.low:.2f} to {found.high:.2f}"
        bands.append(Band(interval, "y", found.low, found.high, GREEN))
    elif found.low is not None:
        lines.append(_level(f"at least {found.low:.0f}", found.low, across, GREEN))
    return Chart(across, Axis("dimension", 0, top), lines, bands)


def covering(
    result: Findings, test: PackingTest | None = None, bounded: tuple[Array, Array] | None = None
) -> Chart:
    """The covering curve, with a test's packing numbers and (radii, lower bounds)."""
    dimension = result.dimension
    # The verdict comes from the default grid, whatever radii were asked for.
    radii, first = np.unique(np.r_[result.radii, result.grid], return_index=True)
    numbers = np.r_[result.covering_numbers, result.grid_covering_numbers][first]
    across, bands = _radius_axis(radii, dimension.noise_floor)
    lines = [Line("greedy cover", radii, numbers, BLUE)]
    if result.null_covering_numbers is not None:
        lines.append(Line("null model", result.radii, result.null_covering_numbers, RED))
    if bounded is not None:
        lines.append(Line("lower bound", *bounded, "black", "_", joined=False))
    if test is not None:
        packed = test.radii, test.packing_numbers
        lines.append(Line("certified packing", *packed, GREEN, "^", joined=False))
    if dimension.blocks is not None:
        lines.append(_level(f"blocks: {dimension.blocks}", dimension.blocks, across, ORANGE))
    if dimension.fit_range is not None:
        bands.append(Band("fitted range", "x", *dimension.fit_range, ORANGE))
    top = max(5, *(1.5 * line.y.max() for line in lines))
    return Chart(across, Axis("covering number", 0.8, top, log=True), lines, bands)


def ratio(result: Findings) -> Chart:
    """The paper's ratio curve, with its plateau and the Minkowski dimension's interval."""
    dimension, ratios = result.dimension, ratio_curve(result.grid, result.grid_covering_numbers)
    across, bands = _radius_axis(result.grid, dimension.noise_floor)
    lines = [Line("ratio", result.grid, ratios, BLUE)]
    if dimension.paper is not None and dimension.plateau is not None:
        flat = Axis("", *dimension.plateau)
        lines.append(_level(f"plateau: {dimension.paper:.2f}", dimension.paper, flat, RED))
    if dimension.value and dimension.low is not None and dimension.high is not None:
        name = f"Minkowski dimension: {dimension.value:.2f}"
        bands.append(Band(name, "y", dimension.low, dimension.high, GREEN))
    top = 1.15 * max(np.nanmax(ratios, initial=1), dimension.high or 0)
    return Chart(across, Axis("log N(ε) / −log ε", 0, top), lines, bands)


def _level(name: str, height: float, across: Axis, colour: str) -> Line:
    return Line(name, np.array([across.low, across.high]), np.full(2, height), colour, marker="")


def _radius_axis(radii: Array, noise_floor: float) -> tuple[Axis, list[Band]]:
    low, high = radii[0] / 1.1, max(radii[-1], noise_floor) * 1.1
    noise = [Band("below the noise floor", "x", low, noise_floor, GREY)] * bool(noise_floor > low)
    return Axis("radius ε", low, high, log=True), noise

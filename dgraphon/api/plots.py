"""Plots of results. Each draws on the matplotlib axes that it is given."""

from __future__ import annotations

import io
from typing import TYPE_CHECKING, Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from dgraphon.api.display import printable

if TYPE_CHECKING:
    from dgraphon.api.packing import PackingTest
    from dgraphon.api.result import BlockModel, Result

# From the Okabe–Ito palette, which colour-blind readers can tell apart.
BLUE, RED, GREEN, ORANGE, GREY = "#0072b2", "#d55e00", "#009e73", "#e69f00", "#666666"
_NUMBERED_CELLS = 16


def literal(text: object) -> str:
    """A user's text as a label: matplotlib would read what lies between dollar signs as TeX."""
    return printable(text).replace("$", r"\$")


def render(figure: Figure, kind: str, **options: Any) -> bytes:
    buffer = io.BytesIO()
    # Text as text is smaller and quicker than outlines, and fixed ids make the bytes repeatable.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "dgraphon"}):
        figure.savefig(buffer, format=kind, **options)
    return buffer.getvalue()


def log_axis(axes: Axes, name: str, label: str) -> None:
    """Plain numbers at 1, 2 and 5 times a power of ten, or at the powers alone over a wide range."""
    axes.set(**{f"{name}scale": "log", f"{name}label": label})
    axis = axes.xaxis if name == "x" else axes.yaxis
    low, high = axis.get_view_interval()
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 400 * low else (1,)))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.8g}"))
    axis.set_minor_locator(NullLocator())


def finish(axes: Axes) -> None:
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, fontsize="small")


def plot_covering(
    axes: Axes, result: Result, test: PackingTest | None = None, bounded: Result | None = None
) -> None:
    """The covering curve, with a test's packing numbers and the lower bounds of `bounded`."""
    dimension = result.dimension
    # The verdict comes from the default grid, whatever radii were asked for.
    radii, first = np.unique(np.r_[result.radii, result.grid], return_index=True)
    numbers = np.r_[result.covering_numbers, result.grid_covering_numbers][first]
    axes.plot(radii, numbers, ".-", color=BLUE, markersize=4, label="greedy cover", zorder=3)
    if result.null_covering_numbers is not None:
        null = result.null_covering_numbers
        axes.plot(result.radii, null, ".--", color=RED, markersize=4, label="null model")
    if bounded is not None:
        axes.plot(bounded.radii, bounded.lower_bounds, "_:", color=BLUE, label="lower bound")
    if test is not None:
        axes.plot(test.radii, test.packing_numbers, "^", color=GREEN, label="certified packing")
    if dimension.blocks is not None:
        axes.axhline(dimension.blocks, color=ORANGE, label=f"blocks: {dimension.blocks}")
    if dimension.fit_range is not None:
        axes.axvspan(*dimension.fit_range, color=ORANGE, alpha=0.18, lw=0, label="fitted range")
    _radius_axis(axes, radii, dimension.noise_floor)
    log_axis(axes, "y", "number of balls")
    axes.set_ylim(0.8, max(axes.get_ylim()[1], 5))
    finish(axes)


def plot_ratio(axes: Axes, result: Result) -> None:
    """The paper's ratio curve, with its plateau and the dimension's interval."""
    dimension, grid = result.dimension, result.at(result.grid)
    axes.plot(grid.radii, grid.ratios, ".-", color=BLUE, markersize=4, label="ratio", zorder=3)
    if dimension.paper is not None and dimension.plateau is not None:
        label = f"plateau: {dimension.paper:.2f}"
        axes.plot(dimension.plateau, [dimension.paper] * 2, color=RED, lw=3, label=label)
    if dimension.value and dimension.low is not None and dimension.high is not None:
        label = f"dimension: {dimension.value:.2f}"
        axes.axhspan(dimension.low, dimension.high, color=GREEN, alpha=0.18, lw=0, label=label)
    _radius_axis(axes, grid.radii, dimension.noise_floor)
    axes.set(ylabel="log N(ε) / −log ε", ylim=(0, max(1, 1.35 * axes.get_ylim()[1])))
    finish(axes)


def _radius_axis(axes: Axes, radii: Any, noise_floor: float) -> None:
    low, high = radii[0] / 1.1, max(radii[-1], noise_floor) * 1.1
    if noise_floor > low:
        axes.axvspan(low, noise_floor, color=GREY, alpha=0.15, lw=0, label="below the noise floor")
    axes.set_xlim(low, high)
    log_axis(axes, "x", "radius ε")


def plot_block_model(axes: Axes, model: BlockModel) -> None:
    """A heat map of the connection probabilities, with cells numbered as labels are."""
    top = float(np.nanmax(model.probabilities, initial=0)) or 1.0
    colours = matplotlib.colormaps["Blues"].with_extremes(bad="#dddddd")
    image = axes.imshow(model.probabilities, colours, vmin=0, vmax=top, interpolation="none")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(_NUMBERED_CELLS, integer=True, min_n_ticks=1))
    axes.set(xlabel="cell", ylabel="cell")
    axes.figure.colorbar(image, ax=axes, label="share of pairs joined")

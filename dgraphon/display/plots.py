"""Plots of results. Each draws on the matplotlib axes that it is given."""

import io
from collections.abc import Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from dgraphon.common import Array, spread
from dgraphon.display import charts
from dgraphon.display.charts import BLUE, GREY, RED
from dgraphon.display.minkowski import answer
from dgraphon.display.text import count, printable
from dgraphon.inference.packing import PackingTest
from dgraphon.inference.paper import ratio_curve
from dgraphon.results.findings import Findings

_NAMED_RUNS, _NAME = 8, 24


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
    """Plain numbers at 1, 2 and 5 times a power of ten; over a wide range, at the powers alone."""
    axes.set(**{f"{name}scale": "log", f"{name}label": label})
    axis = axes.xaxis if name == "x" else axes.yaxis
    low, high = axis.get_view_interval()
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 100 * low else (1,)))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.8g}"))
    axis.set_minor_locator(NullLocator())


def finish(axes: Axes, *entries: Any) -> None:
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(*entries, edgecolor="none", framealpha=0.7, fontsize="small")


def plot_result(axes: Axes | None, result: Findings, test: PackingTest | None = None) -> Axes:
    if axes is None:
        import matplotlib.pyplot as plt

        axes = plt.subplots(layout="constrained")[1]
    draw(axes, charts.covering(result, test))
    title = answer(result.dimension)
    axes.set_title(title[0].upper() + title[1:])
    return axes


def draw(axes: Axes, chart: charts.Chart) -> None:
    for line in chart.lines:
        style = line.marker + "-" * line.joined
        axes.plot(line.x, line.y, style, color=line.colour, markersize=4, label=line.name)
    for band in chart.bands:
        span = axes.axvspan if band.axis == "x" else axes.axhspan
        span(band.low, band.high, color=band.colour, alpha=charts.SHADE, lw=0, label=band.name)
    for name, axis in (("x", chart.x), ("y", chart.y)):
        axes.set(**{f"{name}label": axis.title, f"{name}lim": (axis.low, axis.high)})
        if axis.log:
            log_axis(axes, name, axis.title)
    finish(axes)


def comparison_figure(
    results: Sequence[Findings], names: Sequence[str], changed: Sequence[bool]
) -> Figure:
    figure = Figure(figsize=(10, 4), layout="constrained")
    curves, history = figure.subplots(1, 2)
    names = [literal(name if len(name) <= _NAME else f"…{name[-_NAME:]}") for name in names]
    named = spread(len(results), _NAMED_RUNS)
    colours = matplotlib.colormaps["viridis"](np.linspace(0.85, 0, len(results)))
    for k, (result, colour) in enumerate(zip(results, colours, strict=True)):
        curves.plot(result.grid, result.grid_covering_numbers, color=colour)
        dimension = result.dimension
        if dimension.value:
            history.plot([k, k], [dimension.low, dimension.high], color=colour)
            history.plot(k, dimension.value, "o", color=colour)
        if dimension.verdict != "resolved":
            note = count(result.blocks, "block") if result.blocks else dimension.verdict
            place = history.get_xaxis_transform()
            history.text(k, 0.03, note, transform=place, rotation=90, ha="center", size="small")
        if changed[k]:
            history.axvspan(k - 0.5, k + 0.5, color=RED, alpha=0.12, lw=0)
    log_axis(curves, "x", "radius ε")
    log_axis(curves, "y", "number of balls")
    # Given this way, a name that starts with an underscore is not hidden.
    finish(curves, [curves.lines[k] for k in named], [names[k] for k in named])
    history.set_xticks(named, [names[k] for k in named], rotation=30, ha="right")
    history.set(xlim=(-0.5, len(results) - 0.5), ylim=(0, max(1, history.get_ylim()[1])))
    history.set(ylabel="dimension, with its 90% interval", title="Shaded: changed" * any(changed))
    history.spines[["top", "right"]].set_visible(False)
    return figure


def figure1(result: Findings, true_covering_numbers: Array) -> Figure:
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    left, right = figure.subplots(1, 2)
    true = ratio_curve(result.radii, true_covering_numbers)
    left.plot(result.radii, result.ratios, color=BLUE, label="estimated distances")
    left.plot(result.radii, true, color=RED, label="true distances")
    left.axhline(2, color=GREY, linestyle=":", label="true dimension")
    left.set(xlabel="radius ε", ylabel="log N(ε) / −log ε", title="The paper's Figure 1")
    finish(left)
    right.plot(result.radii, true_covering_numbers, color=RED, label="true distances")
    plot_result(right, result)
    return figure

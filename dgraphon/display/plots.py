"""Plots of results. Each draws on the matplotlib axes that it is given."""

import io
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from dgraphon.common import Array
from dgraphon.display import charts
from dgraphon.display.charts import BLUE, GREY, RED
from dgraphon.display.minkowski import answer
from dgraphon.display.text import printable
from dgraphon.inference.packing import PackingTest
from dgraphon.inference.paper import ratio_curve
from dgraphon.results.findings import Findings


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
    axes.set_title(title[0].upper() + title[1:], size="medium")
    return axes


def draw(axes: Axes, chart: charts.Chart) -> None:
    for line in chart.lines:
        style = line.marker + "-" * line.joined
        axes.plot(line.x, line.y, style, color=line.colour, markersize=4, label=line.name)
    for band in chart.bands:
        span = axes.axvspan if band.axis == "x" else axes.axhspan
        span(band.low, band.high, color=band.colour, alpha=charts.SHADE, lw=0, label=band.name)
    # The axes may hold other curves already.
    tall = chart.y._replace(high=max(chart.y.high, 1.2 * axes.dataLim.ymax))
    for name, axis in (("x", chart.x), ("y", tall)):
        axes.set(**{f"{name}label": axis.title, f"{name}lim": (axis.low, axis.high)})
        if axis.log:
            log_axis(axes, name, axis.title)
    finish(axes)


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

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
from dgraphon.display.summaries import answer
from dgraphon.display.text import count, printable
from dgraphon.inference.packing import PackingTest
from dgraphon.inference.paper import ratio_curve
from dgraphon.results.findings import BlockModel, Findings

# From the Okabe–Ito palette, which colour-blind readers can tell apart.
BLUE, RED, GREEN, ORANGE, GREY = "#0072b2", "#d55e00", "#009e73", "#e69f00", "#666666"
MAX_CELLS = 32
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
    plot_covering(axes, result, test)
    axes.set_title(answer(result.dimension).capitalize())
    return axes


def plot_covering(
    axes: Axes,
    result: Findings,
    test: PackingTest | None = None,
    bounded: tuple[Array, Array] | None = None,
) -> None:
    """The covering curve, with a test's packing numbers and (radii, lower bounds)."""
    dimension = result.dimension
    # The verdict comes from the default grid, whatever radii were asked for.
    radii, first = np.unique(np.r_[result.radii, result.grid], return_index=True)
    numbers = np.r_[result.covering_numbers, result.grid_covering_numbers][first]
    axes.plot(radii, numbers, ".-", color=BLUE, markersize=4, label="greedy cover", zorder=3)
    if result.null_covering_numbers is not None:
        null = result.null_covering_numbers
        axes.plot(result.radii, null, ".--", color=RED, markersize=4, label="null model")
    if bounded is not None:
        axes.plot(*bounded, "_", color="black", markersize=9, label="lower bound")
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


def plot_ratio(axes: Axes, result: Findings) -> None:
    """The paper's ratio curve, with its plateau and the dimension's interval."""
    dimension, ratios = result.dimension, ratio_curve(result.grid, result.grid_covering_numbers)
    axes.plot(result.grid, ratios, ".-", color=BLUE, markersize=4, label="ratio", zorder=3)
    if dimension.paper is not None and dimension.plateau is not None:
        label = f"plateau: {dimension.paper:.2f}"
        axes.plot(dimension.plateau, [dimension.paper] * 2, color=RED, lw=3, label=label)
    if dimension.value and dimension.low is not None and dimension.high is not None:
        label = f"dimension: {dimension.value:.2f}"
        axes.axhspan(dimension.low, dimension.high, color=GREEN, alpha=0.18, lw=0, label=label)
    _radius_axis(axes, result.grid, dimension.noise_floor)
    axes.set(ylabel="log N(ε) / −log ε", ylim=(0, max(1, 1.35 * axes.get_ylim()[1])))
    finish(axes)


def _radius_axis(axes: Axes, radii: Array, noise_floor: float) -> None:
    low, high = radii[0] / 1.1, max(radii[-1], noise_floor) * 1.1
    if noise_floor > low:
        axes.axvspan(low, noise_floor, color=GREY, alpha=0.15, lw=0, label="below the noise floor")
    axes.set_xlim(low, high)
    log_axis(axes, "x", "radius ε")


def plot_block_model(axes: Axes, model: BlockModel) -> None:
    """A heat map of the connection probabilities, with like cells side by side."""
    shares = np.nan_to_num(model.probabilities)
    # The Fiedler vector lines the cells up; the small constant joins those that no edge does.
    links = shares @ shares.T + 1e-6
    order = np.argsort(np.linalg.eigh(np.diag(links.sum(axis=1)) - links)[1][:, :2][:, -1])
    colours = matplotlib.colormaps["Blues"].with_extremes(bad="#dddddd")
    ordered = model.probabilities[np.ix_(order, order)]
    image = axes.imshow(ordered, colours, vmin=0, vmax=shares.max() or 1, interpolation="none")
    labelled = spread(len(order), MAX_CELLS)
    labels, size = order[labelled].astype(str), min(10, 190 / len(labelled))
    axes.set_yticks(labelled, labels, size=size)
    axes.set(xticks=[], xlabel="cells, in the same order", ylabel="cell")
    axes.figure.colorbar(image, ax=axes, label="share of pairs joined")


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

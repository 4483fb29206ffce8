"""Each measure of a series of runs over time, drawn from the comparison's rows alone."""

from collections.abc import Callable, Sequence

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from dgraphon.common import spread
from dgraphon.display.comparison import Row, named
from dgraphon.display.plots import finish, literal, log_axis
from dgraphon.inference.changes.measure import CHANGED

_LINE, _ALARM, _QUIET = "#0072b2", "#d55e00", "#666666"
_NAMED_RUNS, _NAME = 7, 16
Draw = Callable[[Axes, Sequence[Row], Sequence[str]], None]


def _over_time(measure: str, *columns: str) -> Draw:
    """`columns` are a row's value, and perhaps the ends of its interval."""

    def draw(axes: Axes, rows: Sequence[Row], names: Sequence[str]) -> None:
        flat = [{**row, "changed": _changed_nodes(row)} for row in rows]
        values, *ends = np.array([[row[column] for row in flat] for column in columns], float)
        places = np.arange(len(rows))
        axes.plot(places, values, "o-", color=_LINE, markersize=4, clip_on=False)
        if ends:
            axes.vlines(places, *ends, color=_LINE, alpha=0.4, lw=3)
        if np.isnan(values).all():
            middle = {"transform": axes.transAxes, "ha": "center", "color": _QUIET}
            axes.text(0.5, 0.5, "no value in any run", **middle)  # type: ignore[arg-type]
        for k in places[[measure in named([row], CHANGED) for row in rows]]:
            axes.axvspan(k - 0.5, k + 0.5, color=_ALARM, alpha=0.15, lw=0)
        shown = spread(len(rows), _NAMED_RUNS)
        axes.set_xticks(shown, [_label(names[k]) for k in shown], rotation=30, ha="right")
        top = 1.12 * np.nanmax(np.append([values, *ends], 1))
        axes.set(xlim=(-0.5, len(rows) - 0.5), ylim=(0, top))
        axes.yaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.8g}"))
        axes.spines[["top", "right"]].set_visible(False)

    return draw


def _changed_nodes(row: Row) -> int | None:
    return row["who"]["changed"] if row["who"] else None


def _curves(axes: Axes, rows: Sequence[Row], names: Sequence[str]) -> None:
    colours = matplotlib.colormaps["viridis"](np.linspace(0.85, 0, len(rows)))
    for row, colour in zip(rows, colours, strict=True):
        axes.plot(row["curve"]["radii"], row["curve"]["balls"], color=colour)
    log_axis(axes, "x", "radius ε")
    log_axis(axes, "y", "balls")
    shown = spread(len(rows), _NAMED_RUNS)
    # Given this way, a name that starts with an underscore is not hidden.
    finish(axes, [axes.lines[k] for k in shown], [_label(names[k]) for k in shown])


def _label(name: str) -> str:
    return literal(name if len(name) <= _NAME else f"…{name[-_NAME:]}")


PANELS: dict[str, Draw] = {
    "Nodes": _over_time("size", "nodes"),
    "Mean degree": _over_time("degrees", "mean_degree"),
    "Groups": _over_time("groups", "groups"),
    "Kept nodes that changed": _over_time("nodes", "changed"),
    "Latent dimension": _over_time("latent dimension", "latent", "latent_low", "latent_high"),
    "Minkowski dimension": _over_time("Minkowski dimension", "dimension", "low", "high"),
    "Covering curve": _curves,
}


def comparison_figure(rows: Sequence[Row], names: Sequence[str]) -> Figure:
    figure = Figure(figsize=(13, 6), layout="constrained")
    grid = figure.subplot_mosaic("abcgg;defgg")
    for (title, draw), place in zip(PANELS.items(), sorted(grid), strict=True):
        draw(grid[place], rows, names)
        grid[place].set_title(title)
    figure.suptitle("Shaded: changed. Bars: 90% intervals.", size="medium", color=_QUIET)
    return figure

"""The charts of a series of runs, as one matplotlib figure."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from dgraphon.display.charts import GREY
from dgraphon.display.comparison import Row
from dgraphon.display.comparison_charts import NO_VALUE, panels
from dgraphon.display.plots import draw, literal


def comparison_figure(rows: Sequence[Row], names: Sequence[str]) -> Figure:
    figure = Figure(figsize=(13, 6), layout="constrained")
    grid = figure.subplot_mosaic("abcgg;defgg")
    # A legend hides a name that starts with an underscore.
    made = panels(rows, names, lambda name: " " * name.startswith("_") + literal(name))
    for panel, place in zip(made, sorted(grid), strict=True):
        (axes := grid[place]).set_title(panel.title)
        if panel.empty:
            axes.set_axis_off()
            axes.text(0.5, 0.5, NO_VALUE, transform=axes.transAxes, ha="center", color=GREY)
            continue
        draw(axes, panel.chart)
        if panel.ticks:
            axes.set_xticks(list(panel.ticks), panel.ticks.values(), rotation=30, ha="right")
            axes.legend([], [], frameon=False)
    figure.suptitle("Shaded: changed. Bars: 90% intervals.", size="medium", color=GREY)
    return figure

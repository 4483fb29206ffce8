"""Each measure of a series of runs over time, from the comparison's rows alone."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from dgraphon.common import spread
from dgraphon.display.charts import BLUE, RED, Axis, Band, Chart, Line
from dgraphon.display.comparison import Row, named
from dgraphon.inference.changes.measure import CHANGED

# From viridis, oldest first. So many runs are named on an axis, and have their curves drawn.
_AGES = "#a0da39", "#4ac16d", "#1fa187", "#277f8e", "#365c8d", "#46327e", "#440154"
_LONGEST_NAME = 16
# A title, the measure whose changes are shaded, and a row's value with the ends of its interval.
_OVER_TIME = {
    "Nodes": ("size", "nodes"),
    "Mean degree": ("degrees", "mean_degree"),
    "Groups": ("groups", "groups"),
    "Kept nodes that changed": ("nodes", "changed_nodes"),
    "Latent dimension": ("latent dimension", "latent", "latent_low", "latent_high"),
    "Minkowski dimension": ("Minkowski dimension", "dimension", "low", "high"),
}
NO_VALUE = "no value in any run"


class Panel(NamedTuple):
    title: str
    chart: Chart
    ticks: dict[int, str]  # the runs that are named on the x axis, if that is time

    @property
    def empty(self) -> bool:
        return bool(np.isnan(self.chart.lines[0].y).all())


def panels(rows: Sequence[Row], names: Sequence[str], escape: Callable[[str], str]) -> list[Panel]:
    """`escape` keeps a run's name plain text to whatever draws it."""
    labels = {int(k): escape(_shortened(names[k])) for k in spread(len(rows), len(_AGES))}
    flat = [{**row, "changed_nodes": row["who"] and row["who"]["changed"]} for row in rows]
    made = [Panel(title, _over_time(flat, *what), labels) for title, what in _OVER_TIME.items()]
    return [*made, Panel("Covering curve", _curves(rows, labels), {})]


def _shortened(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else f"…{name[-_LONGEST_NAME:]}"


def _over_time(rows: Sequence[Row], measure: str, *columns: str) -> Chart:
    values, *ends = np.array([[row[column] for row in rows] for column in columns], float)
    places = np.arange(len(rows))
    lines = [Line(measure, places, values, BLUE)]
    if ends:
        # One line, with a gap after each run's bar.
        bars = np.column_stack([*ends, np.full(len(rows), np.nan)]).ravel()
        lines.append(Line("90% interval", np.repeat(places, 3), bars, BLUE, marker=""))
    alarms = [k for k, row in enumerate(rows) if measure in named([row], CHANGED)]
    bands = [Band(CHANGED, "x", k - 0.5, k + 0.5, RED) for k in alarms]
    top = float(np.nanmax(np.append([values, *ends], 1)))
    return Chart(Axis("", -0.5, len(rows) - 0.5), Axis("", -0.04 * top, 1.12 * top), lines, bands)


def _curves(rows: Sequence[Row], labels: dict[int, str]) -> Chart:
    colours = [_AGES[k] for k in np.linspace(0, len(_AGES) - 1, len(labels), dtype=int)]
    curves = [rows[k]["curve"] for k in labels]
    lines = [
        Line(label, np.array(curve["radii"]), np.array(curve["balls"]), colour, marker="")
        for label, curve, colour in zip(labels.values(), curves, colours, strict=True)
    ]
    radii, top = np.concatenate([line.x for line in lines]), max(line.y.max() for line in lines)
    across = Axis("radius ε", radii.min() / 1.1, radii.max() * 1.1, log=True)
    return Chart(across, Axis("covering number", 0.8, max(5, 1.5 * top), log=True), lines, [])

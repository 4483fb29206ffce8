"""Figures in Plotly's JSON. No user's text goes into one, as Plotly would read it as markup."""

import math
from typing import Any

import numpy as np

from dgraphon.common import Array
from dgraphon.display.charts import SHADE, Axis, Chart

Figure = dict[str, Any]
_SYMBOLS: dict[str, dict[str, Any]] = {
    "": {},
    ".": {"size": 5},
    "o": {"size": 10},
    "^": {"size": 8, "symbol": "triangle-up"},
    "_": {"size": 10, "symbol": "line-ew-open"},
}
_DOUBLINGS = 4  # the colours of a heat map end at 2⁴ times chance, and at 2⁻⁴
_DIVERGING = [[0, "#5b93c2"], [0.5, "#ffffff"], [1, "#b2182b"]]


def line_chart(chart: Chart) -> Figure:
    bands = []
    for band in chart.bands:
        ends = {"x": (chart.x.low, chart.x.high), "y": (chart.y.low, chart.y.high)}
        (left, right), (bottom, top) = (ends | {band.axis: (band.low, band.high)}).values()
        corners = {"x": [left, right, right, left], "y": [bottom, bottom, top, top]}
        style = {"fill": "toself", "fillcolor": band.colour, "opacity": SHADE, "mode": "none"}
        bands.append({"name": band.name, **corners, **style, "hoverinfo": "skip", "legendrank": 2})
    lines = [
        {
            "name": line.name,
            "x": _numbers(line.x),
            "y": _numbers(line.y),
            "mode": "+".join(["lines"] * line.joined + ["markers"] * bool(line.marker)),
            "line": {"color": line.colour, "width": 1.6},
            "marker": {"color": line.colour, **_SYMBOLS[line.marker]},
            "hovertemplate": "%{y:,.4~r} at %{x:,.3~r}",
            "legendrank": 1,
        }
        for line in chart.lines
    ]
    legend = {"orientation": "h", "y": 1.02, "yanchor": "bottom"}
    axes = {"xaxis": _axis(chart.x), "yaxis": _axis(chart.y)}
    return {"data": bands + lines, "layout": {**axes, "legend": legend, "showlegend": True}}


def _axis(axis: Axis) -> dict[str, Any]:
    common = {"title": {"text": axis.title}, "fixedrange": True, "automargin": True}
    if not axis.log:
        return {**common, "range": [axis.low, axis.high], "nticks": 10}
    ends = [math.log10(axis.low), math.log10(axis.high)]
    ticks = "D2" if ends[1] - ends[0] < 2.5 else 1
    labels = {"dtick": ticks, "tickformat": ",~r", "minorloglabels": "complete"}
    return {**common, "type": "log", "range": ends, **labels}


def links_heat_map(links: Array, names: list[str], noun: str) -> Figure:
    """The links between each two groups, against what their degrees alone would give."""
    chance = np.outer(links.sum(axis=1), links.sum(axis=0)) / max(links.sum(), 1)
    with np.errstate(divide="ignore", invalid="ignore"):
        times = links / chance
        colours = np.clip(np.log2(times), -_DOUBLINGS, _DOUBLINGS)
    order = _like_together(times)
    at = np.ix_(order, order)
    ticks = {
        "tickvals": [-_DOUBLINGS, -2, 0, 2, _DOUBLINGS],
        "ticktext": [f"≤ 1/{2**_DOUBLINGS}", "1/4", "chance", "× 4", f"≥ {2**_DOUBLINGS}"],
    }
    trace = {
        "z": _numbers(colours[at]),
        "customdata": _numbers(np.stack([times[at], links[at]], axis=2)),
        "zmin": -_DOUBLINGS,
        "zmax": _DOUBLINGS,
        "colorscale": _DIVERGING,
        "colorbar": {"thickness": 12, **ticks},
        "hovertemplate": noun + " %{y} to %{x}<br>%{customdata[0]:.3~r} times chance<br>"
        "%{customdata[1]:,.0f} edge ends<extra></extra>",
    }
    return _heat_map(trace, np.array(names)[order], noun)


def block_heat_map(probabilities: Array) -> Figure:
    order = _like_together(probabilities)
    trace = {
        "z": _numbers(probabilities[np.ix_(order, order)]),
        "zmin": 0,
        "zmax": float(np.nan_to_num(probabilities).max()) or 1,
        "colorscale": [[0, "#ffffff"], [1, "#08458a"]],
        "colorbar": {"thickness": 12},
        "hovertemplate": "cell %{y} to %{x}<br>%{z:.3~%} of pairs joined<extra></extra>",
    }
    return _heat_map(trace, order.astype(str), "cell")


def _like_together(matrix: Array) -> Array:
    """An order of the rows by the Fiedler vector. The small constant joins rows with no link."""
    rows = np.sqrt(np.nan_to_num(matrix))
    rows /= np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)
    alike = (rows @ rows.T) ** 2 + 1e-6
    fiedler = np.linalg.eigh(np.diag(alike.sum(axis=1)) - alike)[1][:, :2][:, -1]
    return np.argsort(fiedler * np.copysign(1, -fiedler[0]), kind="stable")


def _heat_map(trace: dict[str, Any], names: Array, noun: str) -> Figure:
    axis = {
        "type": "category",
        "title": {"text": noun},
        "constrain": "domain",
        "fixedrange": True,
        "showgrid": False,
        "automargin": True,
    }
    trace = {**trace, "type": "heatmap", "x": names.tolist(), "y": names.tolist()}
    down = {**axis, "autorange": "reversed", "scaleanchor": "x"}
    return {"data": [trace], "layout": {"xaxis": axis, "yaxis": down, "plot_bgcolor": "#dddddd"}}


def _numbers(values: Array) -> Any:
    """Nested lists, with null where there is no number."""
    return np.ma.masked_invalid(np.round(values, 7)).tolist()

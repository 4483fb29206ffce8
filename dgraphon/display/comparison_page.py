"""One self-contained HTML page about a series of runs."""

import re
from collections.abc import Sequence

from dgraphon.display import comparison as words
from dgraphon.display.comparison_charts import NO_VALUE, Panel, panels
from dgraphon.display.report import figures
from dgraphon.display.report.scripts import scripts
from dgraphon.display.templates import environment


def series_page(rows: Sequence[words.Row]) -> str:
    """From a comparison's `rows`, which may have been kept as JSON from night to night."""
    names = words.short_names([row["run"] for row in rows])
    nights = [
        {
            "name": name,
            "outcome": words.outcome([row]),
            "headline": words.headline([row]),
            "facts": words.details(row, everything=True),
        }
        for name, row in zip(names, rows, strict=True)
        if row["measures"]
    ]
    made = {f"chart-{k}": panel for k, panel in enumerate(panels(rows, names, _plain))}
    drawn = {key: _figure(panel) for key, panel in made.items() if not panel.empty}
    template = environment("dgraphon.display").get_template("comparison.html")
    return template.render(
        names=names,
        nights=nights[::-1],
        alarms=sum(bool(row["changes"]) for row in rows),
        panels=made,
        no_value=NO_VALUE,
        runs=words.runs_table(rows, names),
        **scripts({"map": None, "figures": drawn}),
    )


def _plain(name: str) -> str:
    """Plotly reads labels as markup, so only these characters reach it. The table has the rest."""
    return re.sub(r"[^\w .,/:…+-]", "_", name)


def _figure(panel: Panel) -> figures.Figure:
    figure = figures.line_chart(panel.chart)
    if panel.ticks:
        layout, ticks = figure["layout"], panel.ticks
        layout["xaxis"] |= {"tickvals": list(ticks), "ticktext": list(ticks.values())}
        layout["xaxis"] |= {"tickangle": -30, "showgrid": False, "zeroline": False}
        layout["yaxis"] |= {"nticks": 6, "tickformat": ",~r"}
        layout["showlegend"] = False
        for trace in figure["data"]:
            trace["hovertemplate"] = "%{y:,.7~r}<extra></extra>"
    return figure

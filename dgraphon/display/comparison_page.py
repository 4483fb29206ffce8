"""One self-contained HTML page about a series of runs."""

import base64
from collections.abc import Sequence

from matplotlib.figure import Figure

from dgraphon.display import comparison as words
from dgraphon.display.comparison_plots import PANELS, Draw
from dgraphon.display.plots import render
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
    template = environment("dgraphon.display").get_template("comparison.html")
    return template.render(
        names=names,
        nights=nights[::-1],
        alarms=sum(bool(row["changes"]) for row in rows),
        images={title: _image(draw, rows, names) for title, draw in PANELS.items()},
        runs=words.runs_table(rows, names),
    )


def _image(draw: Draw, rows: Sequence[words.Row], names: Sequence[str]) -> str:
    # Fixed margins: automatic layout would draw each figure twice.
    figure = Figure(figsize=(4.4, 3))
    figure.subplots_adjust(left=0.2, right=0.97, bottom=0.27, top=0.96)
    draw(figure.add_subplot(), rows, names)
    svg = render(figure, "svg", metadata={"Date": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"

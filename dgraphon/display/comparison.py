"""A comparison of runs, in words."""

from collections.abc import Mapping, Sequence
from typing import Any

from dgraphon.display.text import Summary, integers


def summarise_comparison(rows: Sequence[Mapping[str, Any]], names: Sequence[str]) -> Summary:
    table = {
        "run": names,
        "nodes": integers(row["nodes"] for row in rows),
        "edges": integers(row["edges"] for row in rows),
        "verdict": [row["verdict"] for row in rows],
        "dimension": [
            "{dimension:.2f} ({low:.2f} to {high:.2f})".format(**row) if row["dimension"] else "-"
            for row in rows
        ],
        "blocks": [str(row["blocks"] or "-") for row in rows],
        "": ["changed" if row["changes"] else "" for row in rows],
    }
    facts = []
    for name, row in zip(names, rows, strict=True):
        facts += [("Changed", f"{name}: {change}") for change in row["changes"]]
        if differing := ", ".join(row["different_options"]):
            facts.append(("Options", f"{name} was run with different options: {differing}"))
    headline = "Changed: these runs differ by more than noise"
    changed = any(row["changes"] for row in rows)
    return Summary(headline if changed else "No change beyond noise", "", table, facts)


def short_names(places: Sequence[str]) -> list[str]:
    """The runs' paths below the folder that they share."""
    paths = [place.split("/") for place in places]
    while all(len(path) > 1 and path[0] == paths[0][0] for path in paths):
        paths = [path[1:] for path in paths]
    return ["/".join(path) for path in paths]

"""A comparison of runs, in words."""

from collections.abc import Mapping, Sequence
from typing import Any

from dgraphon.display.text import Summary, integers
from dgraphon.inference.changes.measure import CHANGED, GREW, SAME, UNKNOWN

Row = Mapping[str, Any]
# Without these, "no change" would promise too much. Most networks resolve no dimension.
_ESSENTIAL = ("degrees", "groups")


def listed(names: Sequence[str], last: str = "and") -> str:
    return f" {last} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def named(rows: Sequence[Row], *statuses: str) -> list[str]:
    """The measures that have one of these statuses in any of the runs."""
    measures = [one for row in rows for one in row["measures"]]
    found = {one["name"] for one in measures if one["status"] in statuses}
    return [name for name in dict.fromkeys(one["name"] for one in measures) if name in found]


def outcome(rows: Sequence[Row]) -> str:
    """What these runs come to, as one status."""
    if any(row["changes"] for row in rows):
        return CHANGED
    if not named(rows, SAME, GREW) or set(named(rows, UNKNOWN)) & set(_ESSENTIAL):
        return UNKNOWN
    return GREW if named(rows, GREW) else SAME


def headline(rows: Sequence[Row]) -> tuple[str, str]:
    """The answer, and what it leaves open."""
    status, unknown = outcome(rows), named(rows, UNKNOWN)
    if status == CHANGED:
        drift = f"No one step shows it, but they add up since {rows[-1].get('since')}."
        return f"Changed: {listed(named(rows, CHANGED))}", drift if rows[-1].get("since") else ""
    told = listed([name for name in named(rows, SAME, GREW) if name not in unknown], "or")
    steady = f"No change{' beyond ordinary growth' * bool(named(rows, GREW))} in {told}"
    if status == UNKNOWN:
        return f"Cannot tell whether {listed(unknown, 'or')} changed", f"{steady}."
    return steady, f"Cannot tell for {listed(unknown)}." if unknown else ""


def runs_table(rows: Sequence[Row], names: Sequence[str]) -> dict[str, Sequence[str]]:
    return {
        "run": names,
        "nodes": integers(row["nodes"] for row in rows),
        "edges": integers(row["edges"] for row in rows),
        "groups": [f"{row['groups'] or '-'}{'+' * bool(row['more_groups'])}" for row in rows],
        "latent": [_value(row["latent"], row["latent_verdict"]) for row in rows],
        "Minkowski": [_value(row["dimension"], row["verdict"]) for row in rows],
        "": [outcome([row]) if row["measures"] else "" for row in rows],
    }


def _value(value: float | None, verdict: str | None) -> str:
    return f"{value:.2f}" if value else verdict or "-"


def details(row: Row, everything: bool) -> list[tuple[str, str]]:
    """A run's changes; and, if `everything` is wanted, each other measure too."""
    facts = [("Changed", change) for change in row["changes"]]
    for status in (GREW, SAME, UNKNOWN) if everything else ():
        # Measures that have one thing to say share a line.
        names: dict[str, list[str]] = {}
        for one in row["measures"]:
            if one["status"] == status:
                names.setdefault(one["text"], []).append(one["name"])
        facts += [(status.capitalize(), f"{listed(v)}: {text}") for text, v in names.items()]
    if differing := ", ".join(row["different_options"]):
        facts.append(("Options", f"run with different options: {differing}"))
    return facts


def summarise_comparison(rows: Sequence[Row], names: Sequence[str]) -> Summary:
    """Every measure of the last run, and the changes of those before it."""
    facts = [
        (label, f"{name}: {text}" if len(rows) > 2 else text)
        for name, row in zip(names, rows, strict=True)
        for label, text in details(row, row is rows[-1])
    ]
    return Summary(*headline(rows), runs_table(rows, names), facts)


def short_names(places: Sequence[str]) -> list[str]:
    """The runs' paths below the folder that they share."""
    paths = [place.split("/") for place in places]
    while all(len(path) > 1 and path[0] == paths[0][0] for path in paths):
        paths = [path[1:] for path in paths]
    return ["/".join(path) for path in paths]

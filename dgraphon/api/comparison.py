"""`compare`: runs over time, as a table, a plot, and a yes or no."""

from __future__ import annotations

import itertools
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from dgraphon.api.changes import find_changes, option_differences
from dgraphon.api.display import Summary, integers
from dgraphon.api.result import Result, load_result
from dgraphon.errors import InputError
from dgraphon.storage.folder import Location

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


class Comparison:
    """`rows` has a record for each run, with its `changes` since the run before."""

    def __init__(self, results: Sequence[Result]) -> None:
        self.results, self._names = results, _short_names(results)
        pairs = list(itertools.pairwise(results))
        changes = [find_changes(*pair) for pair in pairs]
        if not any(changes):
            # A drift can pass every step, and still add up.
            drift = find_changes(results[0], results[-1])
            changes[-1] = [f"since the first run, {change}" for change in drift]
        options = [option_differences(*pair) for pair in pairs]
        self.changed = any(changes)
        self.rows: list[dict[str, Any]] = [
            {
                "run": str(result.folder or name),
                "finished": result.provenance["finished"],
                "nodes": result.n_nodes,
                "edges": result.n_edges,
                "verdict": result.dimension.verdict,
                "dimension": result.dimension.value,
                "low": result.dimension.low,
                "high": result.dimension.high,
                "blocks": result.blocks,
                "changes": moved,
                "different_options": differing,
            }
            for result, name, moved, differing in zip(
                results, self._names, [[], *changes], [[], *options], strict=True
            )
        ]

    def __repr__(self) -> str:
        return str(self.summary())

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()

    def summary(self) -> Summary:
        rows = self.rows
        table = {
            "run": self._names,
            "nodes": integers(row["nodes"] for row in rows),
            "edges": integers(row["edges"] for row in rows),
            "verdict": [row["verdict"] for row in rows],
            "dimension": [
                "{dimension:.2f} ({low:.2f} to {high:.2f})".format(**row) if row["low"] else "-"
                for row in rows
            ],
            "blocks": [str(row["blocks"] or "-") for row in rows],
            "": ["changed" if row["changes"] else "" for row in rows],
        }
        facts = []
        for name, row in zip(self._names, rows, strict=True):
            facts += [("Changed", f"{name}: {change}") for change in row["changes"]]
            if differing := ", ".join(row["different_options"]):
                facts.append(("Options", f"{name} was run with different options: {differing}"))
        headline = "Changed: these runs differ by more than noise"
        return Summary(headline if self.changed else "No change beyond noise", "", table, facts)

    def table(self) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame(self.rows)

    def figure(self) -> Figure:
        """The covering curves, beside the dimension or number of blocks run by run."""
        from dgraphon.api.plots import comparison_figure

        return comparison_figure(self.results, self._names, [bool(r["changes"]) for r in self.rows])


def compare(
    runs: Iterable[Result | Location], storage_options: Mapping[str, Any] | None = None
) -> Comparison:
    """Compare each run with the one before it, and the last with the first.

    >>> import dgraphon as dg
    >>> compare(dg.analyze(dg.sample_graph("geometric", 600, latent_dim=d)) for d in (1, 2)).changed
    True
    """
    listed = [runs] if isinstance(runs, str | os.PathLike | Result) else list(runs)
    if len(listed) < 2:
        raise InputError(f"A comparison takes at least two runs, not {len(listed)}.")
    return Comparison(
        [run if isinstance(run, Result) else load_result(run, storage_options) for run in listed]
    )


def _short_names(results: Sequence[Result]) -> list[str]:
    """The runs' paths below the folder that they share."""
    paths = [str(result.folder or f"run {k}").split("/") for k, result in enumerate(results, 1)]
    while all(len(path) > 1 and path[0] == paths[0][0] for path in paths):
        paths = [path[1:] for path in paths]
    return ["/".join(path) for path in paths]

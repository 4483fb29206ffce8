"""`compare`: runs over time, as a table, a plot, and a yes or no."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from dgraphon.api.result import Result, load_result
from dgraphon.display.comparison import short_names, summarise_comparison
from dgraphon.display.text import Summary
from dgraphon.errors import InputError
from dgraphon.results.history import comparison_rows
from dgraphon.storage.folder import Location

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


class Comparison:
    """`rows` has a record for each run, with its `changes` since the run before."""

    def __init__(self, results: Sequence[Result]) -> None:
        places = [str(result.folder or f"run {k}") for k, result in enumerate(results, 1)]
        self.results, self._names = results, short_names(places)
        self.rows = comparison_rows(results, places)
        self.changed = any(row["changes"] for row in self.rows)

    def __repr__(self) -> str:
        return str(self.summary())

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()

    def summary(self) -> Summary:
        return summarise_comparison(self.rows, self._names)

    def table(self) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame(self.rows)

    def figure(self) -> Figure:
        """The covering curves, beside the dimension or number of blocks run by run."""
        from dgraphon.display.plots import comparison_figure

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

"""`compare`: what changed from run to run, who changed, and which network is more complex."""

from __future__ import annotations

import itertools
import numbers
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from dgraphon.api.analysis import analyze
from dgraphon.api.result import Result, load_result
from dgraphon.display.comparison import short_names, summarise_comparison
from dgraphon.display.text import Summary
from dgraphon.errors import DamagedError, InputError
from dgraphon.inference.changes.measure import CHANGED, Growth
from dgraphon.jobs.comparison import GROWTH, check_growth, compare_runs
from dgraphon.jobs.overlap import Run
from dgraphon.results.history import comparison_rows
from dgraphon.storage.disk import explained_failures
from dgraphon.storage.folder import Location

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from dgraphon.inference.changes.complexity import Complexity


class Comparison:
    """`rows` has a record for each run, with its `changes` since the run before.

    A drift can pass every step, and still add up. So if no step changed, the last run is also
    compared with the first, or with a `baseline` that lies so many steps before it.
    """

    def __init__(
        self, results: Sequence[Result], growth: float, baseline: tuple[Result, int] | None = None
    ) -> None:
        places = [str(result.folder or f"run {k}") for k, result in enumerate(results, 1)]
        self.results, self._names, last = results, short_names(places), results[-1]
        with explained_failures():
            pairs = itertools.pairwise(map(_with_graph, results))
            self._steps = [compare_runs(old, new, Growth(growth)) for old, new in pairs]
            (first, steps), since = baseline or (results[0], len(results) - 1), None
            if steps > 1 and not any(step.sentences(CHANGED) for step in self._steps):
                drift = compare_runs(_with_graph(first), _with_graph(last), Growth(growth, steps))
                if drift.sentences(CHANGED):
                    self._steps[-1] = drift
                    since = first.folder.name if baseline and first.folder else "the first run"
        self.rows = comparison_rows(places, self._steps, since)
        self.changed = any(row["changed"] for row in self.rows)

    def __repr__(self) -> str:
        return str(self.summary())

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()

    def summary(self) -> Summary:
        return summarise_comparison(self.rows, self._names)

    def table(self) -> pd.DataFrame:
        """One line for each run."""
        import pandas as pd

        return pd.DataFrame(self.rows).drop(columns=["curve", "measures", "who"])

    def nodes(self, run: int = -1) -> pd.DataFrame:
        """Who changed between this run and the one before: `id`, `status`, `score` and `changed`.

        `status` is kept, new or gone. `score` is −log10 of the chance that a fresh draw changes a
        kept node so much. It is NaN where the nodes could not be tested, and the summary says why.
        After a drift, it is who changed over all of it.
        """
        import pandas as pd

        count = len(self.results)
        if not isinstance(run, numbers.Integral) or not 0 < abs(run) < count:
            raise InputError(
                f"run must be from 1 to {count - 1}, or count from the end; not {run}."
            )
        return pd.DataFrame(self._steps[run % count - 1].node_columns())

    def complexity(self, repeats: int = 5, seed: int = 0) -> Complexity:
        """Which of the last two networks is more complex, at matched size and density.

        It analyses `repeats` random parts of each.
        """
        from dgraphon.jobs.complexity import compare_complexity

        results = [result.with_structure() for result in self.results[-2:]]
        graphs = [result.graph.store for result in results]
        return compare_complexity(results, graphs, analyze, repeats, seed)

    def figure(self) -> Figure:
        """Each measure run by run, and the covering curves."""
        from dgraphon.display.comparison_plots import comparison_figure

        return comparison_figure(self.rows, self._names)

    def page(self) -> str:
        """One self-contained HTML page: each measure over time, and what changed in each run."""
        from dgraphon.display.comparison_page import series_page

        return series_page(self.rows)


def _with_graph(result: Result) -> Run:
    try:
        graph = result.graph.store
    except (InputError, DamagedError):  # the latter, if it was deleted from within the run
        return Run(result, None)
    return Run(result.with_structure(), graph)


def compare(
    runs: Iterable[Result | Location],
    storage_options: Mapping[str, Any] | None = None,
    *,
    growth: float = GROWTH,
) -> Comparison:
    """Compare each run with the one before it, and the last with the first.

    Size and degrees may move by the share `growth` from run to run, and that is no change.

    >>> import dgraphon as dg
    >>> compare(dg.analyze(dg.sample_graph("geometric", 600, latent_dim=d)) for d in (1, 2)).changed
    True
    """
    growth = check_growth(growth)
    listed = [runs] if isinstance(runs, str | os.PathLike | Result) else list(runs)
    if len(listed) < 2:
        raise InputError(f"A comparison takes at least two runs, not {len(listed)}.")
    results = [r if isinstance(r, Result) else load_result(r, storage_options) for r in listed]
    return Comparison(results, growth)

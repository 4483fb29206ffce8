"""`nightly`: analyse a graph into a dated run, and say what has changed since the last."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

from dgraphon.api.analysis import analyze
from dgraphon.api.comparison import Comparison
from dgraphon.api.graph import open_graph
from dgraphon.api.result import Result, load_result
from dgraphon.display.comparison_page import series_page
from dgraphon.errors import DamagedError, InputError
from dgraphon.jobs.comparison import GROWTH, check_growth
from dgraphon.jobs.nights import Nights, is_repeat
from dgraphon.jobs.options import Options
from dgraphon.jobs.sources import find_stored
from dgraphon.readers import ReadOptions
from dgraphon.storage.disk import explained_failures
from dgraphon.storage.folder import Folder, Location
from dgraphon.storage.run import is_finished

log = logging.getLogger("dgraphon")
_OF_READING = {field.name for field in fields(ReadOptions)} - {"memory_limit", "storage_options"}


@dataclass(frozen=True)
class Night:
    """Tonight's result; from the second night on, the comparison and the `page` of all nights."""

    result: Result
    comparison: Comparison | None = None
    page: str | None = None

    @property
    def changed(self) -> bool:
        return self.comparison is not None and self.comparison.changed


def nightly(
    source: Any,
    runs: Location,
    *,
    growth: float = GROWTH,
    storage_options: Mapping[str, Any] | None = None,
    **options: Any,
) -> Night:
    """Analyse `source` into `runs/<UTC date>`, and compare it with the last run and a baseline.

    `growth` is as for `compare`, and `options` are those of `analyze`. It is safe to repeat: an
    unfinished run resumes, and a finished one is only compared again. If the graph or the options
    have changed since, a further run of that day is made, unless `force` has it replace the first.
    """
    if "output" in options:
        raise InputError("nightly names each run itself, so output cannot apply to it.")
    growth = check_growth(growth)
    with explained_failures():
        nights = Nights(Folder(runs, storage_options))
        result = _tonight(source, nights, options | {"storage_options": storage_options})
        if (last := nights.last_finished()) is None:
            return Night(result)
        pair = [load_result(last.url, storage_options), result]
        found = nights.baseline(result.n_edges)
    try:
        baseline = (load_result(found[0].url, storage_options), found[1]) if found else None
        comparison = Comparison(pair, growth, baseline)
    except (DamagedError, InputError) as error:  # An old run must not fail every later night.
        comparison = Comparison(pair, growth)
        log.warning("Slow drift was not looked for: %s", error)
    return Night(result, comparison, nights.leave_page(last, comparison.rows, series_page))


def _tonight(source: Any, nights: Nights, options: dict[str, Any]) -> Result:
    storage, scratch, result = options["storage_options"], options.get("scratch"), None
    wanted = Options(**{f.name: options[f.name] for f in fields(Options) if f.name in options})
    reading = {name: options.pop(name) for name in _OF_READING & options.keys()}
    if is_finished(nights.runs[-1]) and not options.get("force"):
        limits: dict[str, Any] = {name: options.get(name) for name in ("memory_limit", "progress")}
        source, reading = open_graph(source, storage_options=storage, **limits, **reading), {}
        result = load_result(nights.runs[-1].url, storage)
        if not is_repeat(result.record, source.store, wanted):
            result = None
            nights.add()
    # Tomorrow's comparison needs tonight's graph, and by then a store may hold the next one.
    if stored := find_stored(source, storage, reading):
        source = replace(stored, is_temporary=True)
    nights.sweep(None if scratch is None else Folder(scratch, storage))
    return result or analyze(source, output=nights.runs[-1].url, **options, **reading)

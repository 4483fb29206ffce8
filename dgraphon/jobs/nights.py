"""A folder of runs that are named by their UTC date: 2027-01-31, then 2027-01-31.2 on that day."""

import contextlib
import dataclasses
import datetime
import json
import logging
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from dgraphon.errors import DamagedError
from dgraphon.jobs.options import Options
from dgraphon.storage.folder import Folder
from dgraphon.storage.graph import GraphStore
from dgraphon.storage.lock import BusyError
from dgraphon.storage.remote import redact
from dgraphon.storage.run import RunFolder, is_finished

log = logging.getLogger("dgraphon")
Row = dict[str, Any]
# In each run, its row of the comparison: the page of all nights needs nothing else.
_ROW = "comparison.json"
_PAGE = "nights.html"
_MOST_GROWTH = 2
_NAME = re.compile(r"(\d{4}-\d\d-\d\d)(?:\.([1-9]\d*))?")


def _today() -> str:
    return datetime.datetime.now(datetime.UTC).date().isoformat()


def _order(name: str) -> tuple[str, int]:
    date, _, number = name.partition(".")
    return date, int(number or 1)


def _row(run: Folder) -> Row | None:
    with contextlib.suppress(ValueError, TypeError):
        return dict(json.loads(run.get(_ROW) or b""))
    return None


class Nights:
    """The runs up to today, as they are when this is made."""

    def __init__(self, folder: Folder) -> None:
        self.folder, today = folder, _today()
        names = {name for name in folder.names() if _NAME.fullmatch(name) and name[:10] <= today}
        self._names = sorted(names | {today}, key=_order)

    @property
    def runs(self) -> list[Folder]:
        """Oldest first. The last is tonight's, which may not exist yet."""
        return [self.folder / name for name in self._names]

    def add(self) -> None:
        """Make a further run of today tonight's."""
        date, number = _order(self._names[-1])
        self._names.append(f"{date}.{number + 1}")

    def last_finished(self) -> Folder | None:
        """Before tonight's."""
        return next(filter(is_finished, reversed(self.runs[:-1])), None)

    def baseline(self, edges: int) -> tuple[Folder, int] | None:
        """The run against which a slow drift shows, and how many steps before tonight's it lies.

        That is the last run that rang, or else the first: the state that the user last heard of.
        A network that has since doubled its `edges` is a new one, so such runs are passed over.
        """
        found = None
        for steps, run in enumerate(reversed(self.runs[:-1]), 1):
            # A night that failed after its analysis has no row, and told nobody of its changes.
            if (row := _row(run)) is None:
                continue
            if _MOST_GROWTH * row["edges"] < edges:
                break
            found = run, steps
            if row["changed"]:
                break
        return found

    def leave_page(
        self, last: Folder, rows: Sequence[Row], page: Callable[[list[Row]], str]
    ) -> str | None:
        """Keep tonight's row, and the `last` run's if it has none. Then show every night's."""
        try:
            if _row(last) is None:
                last.write(_ROW, json.dumps(rows[0]).encode())
            self.runs[-1].write(_ROW, json.dumps(rows[1]).encode())
            self.folder.write(
                _PAGE, page(list(filter(None, self.folder.each(_row, self.runs)))).encode()
            )
        except Exception as error:  # Whether the network has changed is still to be told.
            log.warning("The page of all nights was not written (%s).", redact(repr(error)))
            return None
        return str(self.folder / _PAGE)

    def sweep(self, scratch: Folder | None) -> None:
        """Delete the runs that failed. What the latest of them had done passes to tonight's."""
        tonight = self.runs[-1]
        heir = None if is_finished(tonight) else tonight
        for run in reversed(self.runs):
            if heir and run.url == tonight.url:
                continue
            try:
                # A damaged run is reported when it is needed, and never deleted.
                with contextlib.suppress(DamagedError):
                    RunFolder.retire(run, scratch, heir)
            except BusyError:
                log.warning("%s is still being written, and is left alone.", run)


def is_repeat(record: Mapping[str, Any], graph: GraphStore, options: Options) -> bool:
    """Whether a result's record is of this very graph and these options."""
    same_graph = record["graph"]["fingerprint"] == graph.fingerprint
    return bool(same_graph and record["options"] == dataclasses.asdict(options.applied_to(graph)))

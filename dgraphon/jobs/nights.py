"""A folder of runs that are named by their UTC date: 2027-01-31, then 2027-01-31.2 on that day."""

import contextlib
import dataclasses
import datetime
import json
import logging
import re
from collections.abc import Mapping
from typing import Any

from dgraphon.errors import DamagedError
from dgraphon.jobs.options import Options
from dgraphon.storage.folder import Folder
from dgraphon.storage.graph import GraphStore
from dgraphon.storage.lock import BusyError
from dgraphon.storage.run import RunFolder, is_finished

log = logging.getLogger("dgraphon")
Row = dict[str, Any]
# In each run, its row of the comparison: the page of all nights needs nothing else.
_ROW = "comparison.json"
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

    def note(self, last: Folder, earlier: Row, tonight: Row) -> list[Row]:
        """Keep tonight's row, and that of the `last` run if it has none. Gives every night's."""
        if _row(last) is None:
            last.write(_ROW, json.dumps(earlier).encode())
        self.runs[-1].write(_ROW, json.dumps(tonight).encode())
        return list(filter(None, self.folder.each(_row, self.runs)))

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

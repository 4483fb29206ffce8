"""Analyse GRAPH into RUNS/<UTC date>, and compare it with the last finished run.

Usage: python nightly.py GRAPH RUNS [options of `dgraphon analyze`]
"""

import contextlib
import datetime
import os
import re
import signal
import subprocess
import sys
import traceback

import dgraphon as dg
from dgraphon.storage.folder import Folder

DGRAPHON = [sys.executable, "-m", "dgraphon"]


def is_finished(run: Folder) -> bool:
    with contextlib.suppress(dg.InputError):
        return dg.load_result(run.url) is not None
    return False


def analyze(*arguments: str) -> int:
    with subprocess.Popen([*DGRAPHON, "analyze", *arguments]) as process:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda number, _: process.send_signal(number))
        code = process.wait()
    return code if code >= 0 else 128 - code


def main(graph: str, location: str, *options: str) -> int:
    runs, today = Folder(location), datetime.datetime.now(datetime.UTC).date().isoformat()
    tonight = runs / today
    # A finished run is refused, but only after tidying up, in case it was killed doing that.
    was_finished, code = is_finished(tonight), analyze(graph, "--output", tonight.url, *options)
    if code and not was_finished:
        return code
    dates = [name for name in runs.names() if re.fullmatch(r"\d{4}-\d\d-\d\d", name)]
    earlier = (runs / date for date in sorted(dates, reverse=True) if date < today)
    if last := next(filter(is_finished, earlier), None):
        os.execv(sys.executable, [*DGRAPHON, "compare", last.url, tonight.url])
    return 0


if __name__ == "__main__":
    if len(sys.argv) < 3:
        print(__doc__, file=sys.stderr)
        sys.exit(2)
    # Python's own code for a failure is 1, which here means that the network has changed.
    try:
        sys.exit(main(*sys.argv[1:]))
    except dg.DgraphonError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(error.exit_code)
    except Exception:
        traceback.print_exc()
        sys.exit(dg.DgraphonError.exit_code)

"""The command line: parse, call the library, print."""

import atexit
import contextlib
import gc
import io
import logging
import os
import signal
import sys
import threading
import time
import traceback
from typing import Any, NoReturn, TextIO

import click

from dgraphon.cli.commands import group
from dgraphon.display.text import printable
from dgraphon.errors import DgraphonError, InputError

_BROKEN_PIPE = 141
# `timeout` and batch systems send their signal twice, and tidying up must not be cut short.
_REPEAT_SECONDS = 5.0
_EXIT_SECONDS = 0.5
# Imports make many objects and little garbage. Python's own pace would add a tenth to a small job.
_OBJECTS_PER_COLLECTION = 50_000


class _Lines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable(super().format(record))


class _Stop:
    """Unwinds on SIGTERM as on Ctrl-C, and remembers which it was."""

    def __init__(self) -> None:
        self.signal, self._raised = 0, -_REPEAT_SECONDS
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._receive)
        sys.unraisablehook = self._unraisable

    def _receive(self, number: int, _: object) -> None:
        self.signal = self.signal or number
        if time.monotonic() - self._raised > _REPEAT_SECONDS:
            self._raised = time.monotonic()
            raise KeyboardInterrupt

    def _unraisable(self, failure: Any) -> None:
        """Python drops an interrupt that lands in a finaliser or in a callback of the compiler."""
        if not isinstance(failure.exc_value, KeyboardInterrupt):
            sys.__unraisablehook__(failure)
            return
        self._raised = -_REPEAT_SECONDS
        threading.Timer(0.05, os.kill, (os.getpid(), self.signal)).start()


def _report(error: BaseException) -> int:
    """Print a failure, and give its exit code: never 1, which is `compare`'s word for a change."""
    from dgraphon.storage.remote import redact

    # The log may lie on the very disk that is full.
    with contextlib.suppress(OSError):
        if isinstance(error, click.ClickException):
            error.show()
        elif isinstance(error, DgraphonError):
            click.echo("\n".join(map(printable, f"Error: {error}".split("\n"))), err=True)
        else:
            click.echo(redact("".join(traceback.format_exception(error))), err=True, nl=False)
    if isinstance(error, click.ClickException):
        return InputError.exit_code
    return error.exit_code if isinstance(error, DgraphonError) else DgraphonError.exit_code


def _silence(stream: TextIO) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _leave(code: int) -> NoReturn:
    """A plain exit would wait for threads that are deep in a kernel."""
    from dgraphon.storage.temporary import close_all

    with contextlib.suppress(OSError):
        click.echo("Stopped. With --output, the same command resumes.", err=True)
    close_all()
    # Over a cluster that was stopped as it started or closed, Dask complains at length, or hangs.
    _silence(sys.stderr)
    threading.Timer(_EXIT_SECONDS, os._exit, (code,)).start()
    atexit._run_exitfuncs()
    os._exit(code)


def main() -> None:
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    handler = logging.StreamHandler()
    handler.setFormatter(_Lines("%(asctime)s %(message)s", "%Y-%m-%dT%H:%M:%S"))
    log = logging.getLogger("dgraphon")
    log.addHandler(handler)
    # On a terminal, the bars say what the log lines would.
    log.setLevel(logging.WARNING if sys.stderr.isatty() else logging.INFO)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    stop = _Stop()
    try:
        code = group.main(prog_name="dgraphon", standalone_mode=False)
    except SystemExit as error:
        # click exits with 1 when the reader of its output has gone.
        code = _BROKEN_PIPE if error.code == 1 else error.code
    except BaseException as error:
        if stop.signal:
            _leave(128 + stop.signal)
        code = _report(error)
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            # Python would try once more as it ends, and put its own exit code in place of ours.
            _silence(stream)
    # The system frees what is left at no cost, where Python would search it all for cycles.
    gc.freeze()
    sys.exit(code)

"""The command line: parse, call the library, print."""

import logging
import signal
import sys

import click

from dgraphon.cli.commands import group
from dgraphon.errors import DgraphonError


class _Terminated(KeyboardInterrupt):
    """SIGTERM, unwound like Ctrl-C."""


def _terminate(*_: object) -> None:
    raise _Terminated


def main() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%dT%H:%M:%S"))
    log = logging.getLogger("dgraphon")
    log.addHandler(handler)
    # On a terminal, the bars say what the log lines would.
    log.setLevel(logging.WARNING if sys.stderr.isatty() else logging.INFO)
    signal.signal(signal.SIGTERM, _terminate)
    try:
        code = group.main(prog_name="dgraphon", standalone_mode=False)
    except click.ClickException as error:
        error.show()
        code = error.exit_code
    except DgraphonError as error:
        click.echo(f"Error: {error}", err=True)
        code = error.exit_code
    except click.Abort as error:
        click.echo("Stopped. With --output, the same command resumes.", err=True)
        code = 128 + (signal.SIGTERM if isinstance(error.__cause__, _Terminated) else signal.SIGINT)
    sys.exit(code)

"""Options that several commands share, each under the name that the library gives it."""

import contextlib
import dataclasses
import glob
import os
from collections.abc import Callable
from typing import Any

import click

from dgraphon.errors import InputError

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def together(*options: Decorator) -> Decorator:
    def apply(command: Callable[..., Any]) -> Callable[..., Any]:
        for option in reversed(options):
            command = option(command)
        return command

    return apply


def numbers(text: str) -> list[float]:
    return [float(part) for part in text.split(",")]


def matrix(text: str) -> list[list[float]]:
    return [numbers(row) for row in text.split(";")]


POSITIVE, SHARE = click.FloatRange(0, min_open=True), click.FloatRange(0, 1, min_open=True)
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
force = click.option("--force", is_flag=True, help="Replace what is there.")
seed = click.option(
    "--seed", type=click.IntRange(0), metavar="N", help="Of every random choice. Default 0."
)
rho = click.option("--rho", type=float, help="Known share of edges kept, in the sparse setting.")
side = click.option(
    "--side", type=click.Choice(["left", "right"]), help="Of a bipartite graph. Default: left."
)
sample = click.option("--sample", type=int, help="Take the paper's measure on so many nodes.")
chunk_size = click.option("--chunk-size", type=int, help="Tile side. The planner picks one.")
scratch = click.option("--scratch", metavar="URL", help="Scratch folder that all workers see.")
memory_limit = click.option(
    "--memory-limit", metavar="SIZE", help="Per worker, or for this process without workers."
)
scheduler = together(
    click.option("--scheduler", metavar="ADDRESS", help="Use this Dask scheduler."),
    click.option("--scheduler-file", metavar="FILE", help="Use the scheduler named in this file."),
)
cluster = together(
    scheduler,
    click.option("--workers", type=click.IntRange(1), help="Start so many local worker processes."),
    memory_limit,
)
wait_for_workers = click.option(
    "--wait-for-workers", type=float, metavar="SECONDS", help="Give up after so long without one."
)


def given(options: dict[str, Any]) -> dict[str, Any]:
    """Leave the defaults of options that were not given to the library."""
    return {name: value for name, value in options.items() if value is not None}


def connect(
    options: dict[str, Any], source: str | None = None, start_workers: bool = True
) -> contextlib.AbstractContextManager[Any]:
    """Take the cluster options out of `options`, and give the client that they ask for, if any."""
    address, file = options.pop("scheduler"), options.pop("scheduler_file")
    if sum(value is not None for value in (address, file, options["workers"])) > 1:
        raise click.UsageError("Give one of --scheduler, --scheduler-file and --workers.")
    if "" in (address, file):
        raise click.UsageError("--scheduler and --scheduler-file cannot be empty.")
    workers = options.pop("workers") if start_workers else None
    if not (address or file or workers):
        return contextlib.nullcontext()
    from dgraphon.execution.connect import local_client, scheduler_client
    from dgraphon.jobs.options import byte_count

    limit = byte_count(options["memory_limit"])
    if source is not None:
        _check_analysis(source, given(options))
    return local_client(workers, limit) if workers else scheduler_client(address, file)


def _check_analysis(source: str, options: dict[str, Any]) -> None:
    """Make the library's quick checks now, as a cluster takes seconds to start."""
    from dgraphon.jobs.options import Options
    from dgraphon.readers import ReadOptions
    from dgraphon.storage.disk import explained_failures
    from dgraphon.storage.folder import Folder
    from dgraphon.storage.run import RunFolder

    for kind in (Options, ReadOptions):
        names = {field.name for field in dataclasses.fields(kind)} - {"memory_limit"}
        kind(**{name: options[name] for name in names & options.keys()})
    path = Folder(source)
    if path.is_local and not (os.path.exists(path.url) or glob.has_magic(source) or "::" in source):
        raise InputError(f"{source} does not exist.")
    if "output" in options:
        with explained_failures():
            RunFolder.check(Folder(options["output"]), options["force"])

"""Options that several commands share, each under the name that the library gives it."""

import contextlib
from collections.abc import Callable
from typing import Any

import click

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def _together(*options: Decorator) -> Decorator:
    def apply(command: Callable[..., Any]) -> Callable[..., Any]:
        for option in reversed(options):
            command = option(command)
        return command

    return apply


def numbers(text: str) -> list[float]:
    return [float(part) for part in text.split(",")]


as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
force = click.option("--force", is_flag=True, help="Replace a finished graph or run.")
seed = click.option("--seed", type=int, default=0, help="Seed of every random choice.")
sample = click.option("--sample", type=int, help="Analyse this many random nodes.")
chunk_size = click.option("--chunk-size", type=int, help="Tile side. The planner picks one.")
scratch = click.option("--scratch", metavar="URL", help="Scratch folder that all workers see.")
memory_limit = click.option(
    "--memory-limit", metavar="SIZE", help="Per worker, or for this process without workers."
)
reader = _together(
    click.option("--format", metavar="NAME", help="edgelist, matrix, mtx, parquet, ..."),
    click.option("--columns", metavar="A,B[,W]", help="Endpoints and weight: names, or from 1."),
    click.option("--threshold", type=float, help="An edge is a weight above this."),
    click.option("--header/--no-header", default=None, help="Whether row 1 names the columns."),
    click.option("--delimiter", metavar="CHAR", help="One character, tab or space."),
    click.option("--comments/--no-comments", default=None, help="Whether #a,b is a comment."),
)
cluster = _together(
    click.option("--scheduler", metavar="ADDRESS", help="Use this Dask scheduler."),
    click.option("--scheduler-file", metavar="FILE", help="Use the scheduler named in this file."),
    click.option("--workers", type=click.IntRange(1), help="So many local worker processes."),
    memory_limit,
)
wait_for_workers = click.option(
    "--wait-for-workers", type=float, metavar="SECONDS", help="Give up after so long without one."
)


def given(options: dict[str, Any]) -> dict[str, Any]:
    """Leave the defaults of options that were not given to the library."""
    return {name: value for name, value in options.items() if value is not None}


def connect(options: dict[str, Any]) -> contextlib.AbstractContextManager[Any]:
    """Take the cluster options out of `options`, and give the client that they ask for, if any."""
    where = [options.pop(name, None) for name in ("scheduler", "scheduler_file", "workers")]
    if sum(value is not None for value in where) > 1:
        raise click.UsageError("Give one of --scheduler, --scheduler-file and --workers.")
    if not any(where):
        return contextlib.nullcontext()
    from dgraphon.api.options import byte_count
    from dgraphon.execution.connect import local_client, scheduler_client

    if where[2]:
        return local_client(where[2], byte_count(options.get("memory_limit")))
    return scheduler_client(*where[:2])

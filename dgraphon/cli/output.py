"""Printing: a summary for people, or one JSON object for programs."""

import json
import math
from typing import Any

import click

from dgraphon.errors import ResourceError


def show(summary: Any, data: dict[str, Any], as_json: bool) -> None:
    if as_json:
        text = json.dumps(_plain(data), allow_nan=False)
    else:
        headline, newline, rest = str(summary).partition("\n")
        text = click.style(headline, bold=True) + newline + rest
    try:
        click.echo(text)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise ResourceError(
            f"The work is done, but its answer could not be printed: {error.strerror}."
        ) from None


def written(what: str, path: str, as_json: bool) -> None:
    from dgraphon.display.text import printable

    show(f"Wrote the {what} to {printable(path)}", {what: path}, as_json)


def _plain(value: Any) -> Any:
    """Arrays become lists, and NaN, which JSON lacks, null."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value

"""What a user can say about a source, where its content leaves doubt."""

from __future__ import annotations

import io
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from dgraphon.errors import InputError, whole
from dgraphon.readers.registry import FORMATS

DELIMITERS = {"tab": "\t", "\\t": "\t", "space": " "}
CHOICES = {"format": tuple(FORMATS), "repeats": ("merge", "sum"), "ids": ("text", "numbers")}


@dataclass(frozen=True)
class ReadOptions:
    """The options of docs/inputs.md. ``None`` leaves the choice to the reader.

    ``columns`` gives the two endpoints and, optionally, the weight (or ``"none"``), as names or
    positions from 1. ``memory_limit`` is in bytes.
    """

    bipartite: bool | None = None
    directed: bool | None = None
    threshold: float | None = None
    keep_strongest: float | None = None
    repeats: str | None = None
    format: str | None = None
    columns: str | Sequence[str | int] | None = None
    header: bool | None = None
    skip_rows: int | None = None
    delimiter: str | None = None
    comments: bool | None = None
    ids: str | None = None
    encoding: str | None = None
    select: str | None = None
    storage_options: dict[str, Any] | None = field(default=None, repr=False)
    memory_limit: int = 2 * 10**9

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            if (value := getattr(self, name)) not in (None, *choices):
                raise InputError(f"Unknown --{name} {value!r}. Choose from {', '.join(choices)}.")
        if self.bipartite and self.directed:
            raise InputError("Give --bipartite or --directed, not both.")
        if self.threshold is not None and self.keep_strongest is not None:
            raise InputError("Give --threshold or --keep-strongest, not both.")
        if self.threshold is not None and not math.isfinite(self.threshold):
            raise InputError(f"--threshold must be a finite number, not {self.threshold}.")
        if self.keep_strongest is not None and not 0 < self.keep_strongest <= 1:
            raise InputError(
                "--keep-strongest is a share of all pairs, above 0 and at most 1, such as 0.1, "
                f"not {self.keep_strongest}."
            )
        if self.columns is not None and len(self.column_list) not in (2, 3):
            raise InputError(
                f"--columns takes the two endpoints and, optionally, the weight, such as 1,2 or "
                f"from,to,weight, not {self.columns!r}."
            )
        separator = self.separator
        if separator is not None and (len(separator.encode()) != 1 or separator in '"\r\n'):
            raise InputError(f"--delimiter takes one character, tab or space, not {separator!r}.")
        whole("--skip-rows", self.skip_rows or 0, 0)
        try:
            io.TextIOWrapper(io.BytesIO(), self.encoding or "utf-8")
        except LookupError:
            raise InputError(
                f"Unknown --encoding {self.encoding!r}. Usual ones are utf-16, cp1252 and latin-1."
            ) from None

    @property
    def cut(self) -> str | None:
        """The option, if any, that cuts the graph by its weights."""
        if self.keep_strongest is not None:
            return "--keep-strongest"
        return None if self.threshold is None else "--threshold"

    @property
    def column_list(self) -> list[str | int]:
        if isinstance(self.columns, str):
            return [name.strip() for name in self.columns.split(",")]
        return [] if self.columns is None else list(self.columns)

    @property
    def separator(self) -> str | None:
        return None if self.delimiter is None else DELIMITERS.get(self.delimiter, self.delimiter)

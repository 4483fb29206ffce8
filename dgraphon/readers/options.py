"""What a user can say about a source, where its content leaves doubt."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from dgraphon.errors import InputError

FORMATS = (
    *("edgelist", "matrix", "mtx", "dimacs", "parquet", "npy", "npz", "zarr"),
    *("graphml", "gml", "pajek"),
)
DELIMITERS = {"tab": "\t", "\\t": "\t", "space": " "}


@dataclass(frozen=True)
class ReadOptions:
    """Overrides for reading a source. ``None`` leaves the choice to the reader.

    ``format`` is one of ``FORMATS``. ``columns`` gives the two endpoints and, optionally, the
    weight (or ``"none"``), as names or positions from 1. With a ``threshold``, an edge is a
    weight strictly above it. ``header`` says whether a table's first row names its columns,
    ``delimiter`` what separates them, and ``comments`` whether a row such as ``#a,b`` is a
    comment rather than an edge. ``memory_limit`` is in bytes.
    """

    format: str | None = None
    columns: str | Sequence[str | int] | None = None
    threshold: float | None = None
    header: bool | None = None
    delimiter: str | None = None
    comments: bool | None = None
    storage_options: dict[str, Any] | None = field(default=None, repr=False)
    memory_limit: int = 2 * 10**9

    def __post_init__(self) -> None:
        if self.format is not None and self.format not in FORMATS:
            raise InputError(f"Unknown --format {self.format!r}. Choose from {', '.join(FORMATS)}.")
        if self.threshold is not None and not math.isfinite(self.threshold):
            raise InputError(f"--threshold must be a finite number, not {self.threshold}.")
        if self.columns is not None and len(self.column_list) not in (2, 3):
            raise InputError(
                f"--columns takes the two endpoints and, optionally, the weight, such as 1,2 or "
                f"from,to,weight, not {self.columns!r}."
            )
        separator = self.separator
        if separator is not None and (len(separator.encode()) != 1 or separator in '"\r\n'):
            raise InputError(f"--delimiter takes one character, tab or space, not {separator!r}.")

    @property
    def column_list(self) -> list[str | int]:
        if isinstance(self.columns, str):
            return [name.strip() for name in self.columns.split(",")]
        return [] if self.columns is None else list(self.columns)

    @property
    def separator(self) -> str | None:
        return None if self.delimiter is None else DELIMITERS.get(self.delimiter, self.delimiter)

"""A table with one edge a row, from text, Parquet or a data frame, to a graph store."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dgraphon.common import Array
from dgraphon.errors import InputError
from dgraphon.readers.arrow import (
    Batch,
    from_numpy,
    is_text,
    lengths,
    numbers,
    release_memory,
    to_numpy,
)
from dgraphon.readers.columns import NO_EDGES, Columns
from dgraphon.readers.edges import write_pairs
from dgraphon.readers.ingest import Ingest
from dgraphon.readers.names import Numbering, are_integers
from dgraphon.readers.weights import Where
from dgraphon.readers.words import ERROR_CELL
from dgraphon.storage.graph import GraphStore

Job = Callable[[], Batch]
"""Loads some rows of the columns ``Columns.used``."""
JOB_BYTES = 32 * 2**20
NO_NAME = rf"^(?i:((grand|sub) ?)?totals?:?|sum|{ERROR_CELL})$"


class EdgeTable:
    """Reads all the rows when made, so that a caller can check them before it writes."""

    def __init__(self, ingest: Ingest, columns: Columns, jobs: Iterable[Job]) -> None:
        self.ingest, self.columns = ingest, columns
        self.numbering = Numbering(ingest)
        self.rows, self.typed_integers = 0, True
        for ends, keep in ingest.map(self._load, jobs, JOB_BYTES):
            if len(ends):
                self.rows += len(ends) // 2
                self.numbering.add(ends, keep)

    def _load(self, job: Job) -> tuple[Any, Array | slice]:
        (u, v, *rest), where = job()
        u, v = _ids(u, where), _ids(v, where)
        if len(u) and (is_text(u) or is_text(v)):
            self.typed_integers = False
        rule, weights = self.ingest.rule, None
        if rest and self.columns.doubt:
            _refuse_if_weights_matter(rest[0], where, self.columns.doubt)
        elif rest:
            weights = numbers(rest[0], where, exact=rule.threshold is not None)
        return self.numbering.prepare(u, v), rule.listed(weights, len(u), where)

    def write(
        self, declared: pa.Array | None = None, directed: bool = True, as_text: bool = True
    ) -> GraphStore:
        """Ids are text, unless not ``as_text`` and both columns have an integer type."""
        names, pairs = self.numbering.close(declared)
        if not len(names):
            raise InputError(NO_EDGES)
        self._inspect(names)
        release_memory()
        ids = names.to_pylist()
        if self.typed_integers and not as_text:
            ids = list(map(int, ids))
        return write_pairs(self.ingest, len(ids), pairs, ids, directed)

    def _inspect(self, names: pa.Array) -> None:
        words = names.filter(from_numpy(~are_integers(names)))
        if not len(words):
            return
        if 2 * len(words) < len(names):
            if pc.all(pc.match_substring_regex(words, NO_NAME)).as_py():
                raise InputError(
                    f"The node ids are integers except for {words[0].as_py()!r}, which looks like "
                    "a spreadsheet's total or error cell. Remove or correct that row."
                )
            self.ingest.notes.append(
                f"Ids that are not integers, such as {words[0].as_py()!r}, are names too."
            )
        folded = pc.utf8_normalize(pc.utf8_lower(words), "NFKC")
        if alike := len(words) - len(folded.unique()):
            self.ingest.notes.append(
                f"{alike:,} id(s) differ from another only in case or Unicode form; each is a node."
            )


def _ids(values: pa.Array, where: Where) -> pa.Array:
    """A column of endpoints as integers or text."""
    if pa.types.is_dictionary(values.type):
        values = values.dictionary_decode()
    if not (pa.types.is_integer(values.type) or pa.types.is_floating(values.type)):
        try:
            values = values if is_text(values) else values.cast(pa.large_string())
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
            raise InputError(f"Node ids must be integers or text, not {values.type}.") from None
    blank = to_numpy(values.is_null(nan_is_null=True))
    if is_text(values) and not blank.any():
        blank = lengths(values) == 0
    if blank.any():
        raise InputError(f"An endpoint is blank at {where(int(blank.argmax()))}.")
    if not pa.types.is_floating(values.type):
        return values
    floats = to_numpy(values)
    inexact = (floats != np.floor(floats)) | (abs(floats) >= 2 / np.finfo(floats.dtype).eps)
    if inexact.any():
        k = int(inexact.argmax())
        raise InputError(
            f"The endpoint {floats[k]} at {where(k)} is a fraction, or too large to be exact as a "
            "floating-point number. Store ids as integers or text, or choose other --columns."
        )
    return from_numpy(floats.astype(np.int64))


def _refuse_if_weights_matter(values: pa.Array, where: Where, doubt: str) -> None:
    """A column that may hold weights needs no decision while it holds no zero or negative."""
    texts = values.cast(pa.large_string())
    matters = pc.match_substring_regex(texts, r"^([-−][.,]?[0-9].*|0+([.,]0*)?([eE].*)?)$")
    if matters.true_count:
        k = pc.indices_nonzero(matters)[0].as_py()
        raise InputError(f"The value at {where(k)} is {texts[k].as_py()}, but {doubt}")

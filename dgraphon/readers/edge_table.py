"""A table with one edge a row, from text, Parquet or a data frame, to a graph store."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dgraphon.errors import InputError
from dgraphon.readers import spelling
from dgraphon.readers.arrow import (
    Batch,
    from_numpy,
    from_texts,
    is_text,
    lengths,
    numbers,
    parsed,
    release_memory,
    to_numpy,
)
from dgraphon.readers.edges import write_pairs
from dgraphon.readers.ingest import Ingest, Nodes
from dgraphon.readers.names import Numbering, integer_names
from dgraphon.readers.preview import NO_EDGES, Pair, Preview
from dgraphon.readers.weights import Pairs, Where
from dgraphon.storage.graph import GraphStore

Jobs = Callable[[], Iterable[Callable[[], Batch]]]
"""Starts a pass over the table. Each job loads some rows of the columns ``Columns.used``."""
JOB_BYTES = 32 * 2**20


class Columns(NamedTuple):
    """Positions from 0."""

    table: Preview
    ends: Pair
    weight: int | None = None
    doubtful: tuple[int, ...] = ()
    """Numbers that may be weights, which needs no decision while all are positive."""

    @property
    def used(self) -> tuple[int, ...]:
        return (*self.ends, *(() if self.weight is None else (self.weight,)), *self.doubtful)


class EdgeTable:
    """Reads all the rows when made, so that a caller can check them before it writes."""

    def __init__(self, ingest: Ingest, columns: Columns, jobs: Jobs) -> None:
        self.ingest, self.columns, self.jobs = ingest, columns, jobs
        self.numbering = Numbering(ingest)
        self.rows, self.loops, self.has_text = 0, 0, False
        for rows, pairs in ingest.map(self._load, jobs(), JOB_BYTES):
            self.rows, self.loops = self.rows + rows, self.loops + int((pairs.u == pairs.v).sum())
            self.numbering.add(pairs)
        if not self.rows:
            raise InputError(NO_EDGES)
        self._close()
        if stray := spelling.strays(self.names, ingest.options.ids, self.rows):
            name, place = self.place_of(stray[0]) or (stray[0][0], "some row")
            raise InputError(f"The id {name!r:.60} at {place} {stray[1]}")
        table = columns.table
        # Gephi's tables have a column that declares the type of each edge.
        if any("Directed" in values for values in table.values[2:]):
            ingest.directed = True
        if len(table.columns) > 2:
            ends = " and ".join(map(table.describe, columns.ends))
            weight = "".join(f"; the weight is {table.describe(k)}" for k in columns.used[2:3])
            is_weighted = columns.weight is not None or (
                len(columns.used) == 3 and not table.header
            )
            ingest.notes.append(f"The endpoints are {ends}{weight * is_weighted}.")

    def _close(self) -> None:
        self.names = self.numbering.close(partial(spelling.respelled, ids=self.ingest.options.ids))

    def _load(self, job: Callable[[], Batch]) -> tuple[int, Pairs]:
        (first, second, *rest), where = job()
        first, second = _ids(first, where), _ids(second, where)
        self.has_text = self.has_text or (len(first) > 0 and (is_text(first) or is_text(second)))
        u, v = self.numbering.encode(first, 0), self.numbering.encode(second, 1)
        rule, weights = self.ingest.rule, None
        if self.columns.weight is not None:
            loops = None if self.ingest.options.bipartite else partial(np.equal, u, v)
            weights = numbers(rest.pop(0), where, rule.cut, loops)
        for k, values in zip(self.columns.doubtful, rest, strict=True):
            self._refuse_if_it_matters(k, values, where)
        return len(u), rule.listed(u, v, weights, where)

    def _refuse_if_it_matters(self, column: int, values: pa.Array, where: Where) -> None:
        table, ends = self.columns.table, self.columns.ends
        found = parsed(values)
        is_missing = np.isnan(found)
        # A third column without a name was accepted as the weight, so it must be one throughout.
        is_alone = self.columns.weight is None and not table.header
        if (matters := (found <= 0) | (is_missing & is_alone)).any():
            k = int(matters.argmax())
            problem = (
                f"At {where(k)}, {table.describe(column)} holds {values[k].as_py()!r:.40}. Only a "
                "positive weight is sure to be an edge; a negative one needs --threshold."
            )
            raise table.refusal(problem, table.weights(*ends, [column]))
        if self.columns.weight is None:
            found = found[~is_missing]
            self.ingest.rule.watch(found, found.max(initial=0), column)

    def place_of(self, ids: list[str], after: int = 0) -> tuple[str, str] | None:
        """The first of these ids beyond the first ``after`` rows, and its place. It reads again."""
        wanted = from_texts(ids)
        for job in self.jobs():
            columns, where = job()
            ends = [_ids(column, where).cast(pa.large_string()) for column in columns[:2]]
            hits = np.stack([to_numpy(pc.is_in(end, value_set=wanted)) for end in ends], 1)
            hits[:after], after = False, max(after - len(hits), 0)
            if hits.any():
                k, side = divmod(int(hits.argmax()), 2)
                return ends[side][k].as_py(), where(k)
        return None

    def declare(self, n: int, side: int | None = None) -> None:
        """Add the nodes that a header counts but no edge names, if ids run from 0 or 1."""
        ids, *sides = self.names
        mentioned = ids if side is None else ids.filter(from_numpy(sides[side]))
        if n <= len(mentioned):
            return
        self.ingest.require_names(n)
        for first in (1, 0):
            values = np.arange(first, first + n)
            if pc.all(pc.is_in(mentioned, value_set=integer_names(values))).as_py():
                self.numbering.encode(from_numpy(values), side or 0)
                return self._close()
        raise InputError(
            f"The header declares {n:,} nodes, but the edges name {len(mentioned):,} and the ids "
            "do not run from 0 or 1, so the others have no names. Correct or remove that line."
        )

    def nodes(self, as_text: bool = True) -> Nodes:
        """Ids are text, unless not ``as_text`` and both columns have an integer type."""
        ids, left, right = self.names
        if alike := spelling.near_twins(ids):
            self.ingest.notes.append(
                f"{len(alike):,} ids, such as {alike[0]!r:.40} and {alike[1]!r:.40}, differ "
                "only in case or form. Each is a node."
            )
        if not (as_text or self.has_text):
            with contextlib.suppress(pa.ArrowInvalid):
                ids = ids.cast(pa.uint64() if ids[0].as_py().isdecimal() else pa.int64())
        if self.ingest.options.bipartite:
            sides = [ids.filter(from_numpy(side)).to_pylist() for side in (left, right)]
            return Nodes(sum(map(len, sides)), sides[0] + sides[1], len(sides[0]))
        if not (left & right).any() and min(left.sum(), right.sum()) > 1:
            self.ingest.sides = int(left.sum()), int(right.sum())
        return Nodes(len(ids), ids.to_pylist())

    def write(self, as_text: bool = True) -> GraphStore:
        nodes = self.nodes(as_text)
        release_memory()
        pairs = self.numbering.pairs(self.names, sided=nodes.n_left is not None)
        return write_pairs(self.ingest, nodes, pairs)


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

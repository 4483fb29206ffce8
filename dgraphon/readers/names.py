"""Numbering the nodes of an edge list, whose ids are names.

Pairs are spilled under provisional codes as they arrive, and renumbered once all names are known
and sorted. Only the table of names stays in memory.
"""

from __future__ import annotations

from collections.abc import Iterator
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dgraphon.common import Array
from dgraphon.readers.arrow import (
    from_numpy,
    from_texts,
    is_text,
    lengths,
    release_memory,
    to_numpy,
)
from dgraphon.readers.edges import Pairs
from dgraphon.readers.ingest import Ingest

INTEGER = r"^[+-]?[0-9]+$"
NUMBER = r"^[+-]?[0-9]+(\.0+|(\.[0-9]+)?[eE]\+[0-9]{2})?$"
LARGEST_DIRECT = 2**24
FEWEST_PENDING = 2**18


class Numbering:
    """Small plain integers, the common case, are their own codes; other names are hashed."""

    def __init__(self, ingest: Ingest) -> None:
        self.ingest = ingest
        self.seen = np.zeros(min(LARGEST_DIRECT, ingest.budget // 32), bool)
        self.hashed = from_texts([])
        self.pending: list[tuple[pa.Array, Array | slice]] = []
        self.pending_size = 0
        self.spilled: list[tuple[bool, int]] = []
        self.path = ingest.work / "pairs"
        self.path.write_bytes(b"")

    def prepare(self, u: pa.Array, v: pa.Array) -> Array | pa.Array:
        """The part of the work that threads can share: the ends of all pairs, as one array."""
        sides = [self._direct(side) for side in (u, v)]
        if sides[0] is None or sides[1] is None:
            return pa.concat_arrays([side.cast(pa.large_string()) for side in (u, v)])
        for side in sides:
            self.seen[side] = True
        return np.concatenate([sides[0], sides[1]], dtype=np.int32, casting="unsafe")

    def _direct(self, ids: pa.Array) -> Array | None:
        if not len(ids):
            return np.zeros(0, np.int64)
        if is_text(ids):
            sizes = lengths(ids)
            if sizes.max() > 9 or not pc.all(pc.ascii_is_decimal(ids)).as_py():
                return None
            if (to_numpy(pc.starts_with(ids, "0")) & (sizes > 1)).any():
                return None
            ids = ids.cast(pa.int64())
        values = to_numpy(ids)
        return values if values.min() >= 0 and values.max() < len(self.seen) else None

    def add(self, ends: Array | pa.Array, keep: Array | slice) -> None:
        """Every pair names its nodes, but only those in ``keep`` are edges."""
        if isinstance(ends, np.ndarray):
            self._spill(ends, keep, hashed=False)
            return
        self.pending.append((ends, keep))
        self.pending_size += len(ends)
        # Arrow's table cannot be kept between calls, so rebuilding it must be amortised.
        if self.pending_size > max(3 * len(self.hashed), FEWEST_PENDING):
            self._hash_pending()

    def _hash_pending(self) -> None:
        if not self.pending:
            return
        chunks = [self.hashed, *(ends for ends, _ in self.pending)]
        release_memory()
        coded = pa.chunked_array(chunks).dictionary_encode().chunks
        self.hashed = coded[-1].dictionary
        for chunk, (_, keep) in zip(coded[-len(self.pending) :], self.pending, strict=True):
            self._spill(to_numpy(chunk.indices), keep, hashed=True)
        self.pending, self.pending_size = [], 0
        del chunks, coded, chunk
        release_memory()
        self._require()

    def _require(self, direct: int = 0) -> None:
        characters = int(lengths(self.hashed).sum())
        self.ingest.require_names(direct + len(self.hashed), characters)

    def _spill(self, ends: Array, keep: Array | slice, hashed: bool) -> None:
        pairs = np.ascontiguousarray(ends.reshape(2, -1)[:, keep])
        self.spilled.append((hashed, pairs.size))
        with self.path.open("ab") as file:
            file.write(pairs.data)

    def mentioned(self) -> pa.Array:
        """Every distinct name so far."""
        self._hash_pending()
        self._require(int(np.count_nonzero(self.seen)))
        direct = integer_names(np.flatnonzero(self.seen))
        return pa.concat_arrays([direct, self.hashed]).unique() if len(self.hashed) else direct

    def close(self, declared: pa.Array | None = None) -> tuple[pa.Array, Iterator[Pairs]]:
        """The names in order, with any ``declared`` ones, and the edges as positions in them."""
        names, direct = self.mentioned(), np.flatnonzero(self.seen)
        places = [np.arange(len(direct)), np.zeros(0, int)]
        if len(self.hashed) or declared is not None:
            names = _sorted(names if declared is None else pa.concat_arrays([names, declared]))
            known = pa.concat_arrays([integer_names(direct), self.hashed])
            places = np.split(to_numpy(pc.index_in(known, value_set=names)), [len(direct)])
        tables = np.zeros(direct.max(initial=0) + 1, np.int32), places[1].astype(np.int32)
        tables[0][direct] = places[0]
        self.hashed = from_texts([])
        release_memory()

        def pairs() -> Iterator[Pairs]:
            with self.path.open("rb") as file:
                for hashed, size in self.spilled:
                    u, v = tables[hashed].take(np.fromfile(file, np.int32, size)).reshape(2, -1)
                    yield u, v
            self.path.unlink()

        return names, pairs()


def integer_names(values: Array) -> pa.Array:
    return from_numpy(values).cast(pa.large_string())


def are_integers(names: pa.Array) -> Array:
    return to_numpy(pc.match_substring_regex(names, INTEGER))


def _sorted(names: pa.Array) -> pa.Array:
    """By value when all are integers, and by text otherwise and among equal values."""
    names = names.unique().sort()
    if not pc.all(pc.match_substring_regex(names, NUMBER)).as_py():
        return names
    try:
        values = to_numpy(names.cast(pa.int64()))
    except pa.ArrowInvalid:
        values = np.array([Decimal(name) for name in names.to_pylist()], object)
        # numpy.savetxt writes 7 as 7.000000000000000000e+00.
        if any(value != value.to_integral_value() for value in values):
            return names
    return names.take(from_numpy(np.argsort(values, kind="stable")))

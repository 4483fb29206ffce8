"""Numbering the nodes of an edge list, whose ids are names.

Pairs are spilled under provisional codes as they arrive, and renumbered once all names are known
and sorted. Only the table of names stays in memory.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dgraphon.common import Array
from dgraphon.kernels.interning import Texts, intern, move_slots, plain_integers, text_keys
from dgraphon.readers.arrow import from_numpy, is_text, matches, to_numpy
from dgraphon.readers.ingest import Ingest
from dgraphon.readers.weights import Pairs

INTEGER = r"^[+-]?[0-9]+$"
NUMBER = r"^[+-]?[0-9]+(\.0+|(\.[0-9]+)?[eE]\+[0-9]{2})?$"
LARGEST_DIRECT = 2**24
FULLEST_TABLE = 0.7


class Names(NamedTuple):
    """The distinct ids in order, and whether each occurs as a first and as a second endpoint."""

    ids: pa.Array
    left: Array
    right: Array


class Numbering:
    """Small plain integers, the common case, are their own codes; other names are hashed.

    The code of the k-th hashed name is -1 - k, so that one table, indexed from both ends,
    renumbers both kinds. ``encode`` may be called from several threads.
    """

    def __init__(self, ingest: Ingest) -> None:
        self.ingest, self.lock = ingest, threading.Lock()
        self.direct = np.zeros((2, min(LARGEST_DIRECT, ingest.budget // 32)), bool)
        self.hashed, self.count = np.zeros((2, 0), bool), 0
        self.slots = np.zeros((1, 2), np.uint64)
        self.known = Texts(np.zeros(1, np.uint8), np.zeros(1, np.int64))
        self.spilled: list[tuple[int, bool]] = []
        self.path = ingest.work / "pairs"
        self.path.write_bytes(b"")

    def encode(self, ids: pa.Array, side: int) -> Array:
        codes = np.empty(len(ids), np.int32)
        if not len(ids):
            return codes
        given = _texts(ids) if is_text(ids) else None
        values = to_numpy(ids) if given is None else codes
        is_integer = given is None or plain_integers(given, codes)
        if is_integer and values.min() >= 0 and values.max() < self.direct.shape[1]:
            self.direct[side][values] = True
            return values.astype(np.int32, copy=False)
        given, keys = given or _texts(ids), np.empty(len(ids), np.uint64)
        text_keys(given, keys)
        with self.lock:
            self._make_room(len(ids), int(given.offsets[-1] - given.offsets[0]))
            self.count = intern(given, keys, self.slots, self.known, self.count, codes)
            self.hashed[side][codes] = True
            self.ingest.require_names(self.count, int(self.known.offsets[self.count]))
        return ~codes

    def _make_room(self, names: int, size: int) -> None:
        def grown(array: Array, needed: int) -> Array:
            if needed <= array.shape[-1]:
                return array
            larger = np.zeros((*array.shape[:-1], 2 * needed), array.dtype)
            larger[..., : array.shape[-1]] = array
            return larger

        names, (text, ends) = names + self.count, self.known
        self.known = Texts(grown(text, int(ends[self.count]) + size), grown(ends, names + 1))
        self.hashed = grown(self.hashed, names)
        if names > FULLEST_TABLE * len(self.slots):
            larger = np.zeros((2 ** int(names / FULLEST_TABLE).bit_length(), 2), np.uint64)
            if self.count:
                move_slots(self.slots, larger)
            self.slots = larger

    def add(self, pairs: Pairs) -> None:
        self.spilled.append((len(pairs.u), pairs.weights is not None))
        with self.path.open("ab") as file:
            file.writelines(np.ascontiguousarray(part).data for part in pairs if part is not None)

    def close(self, respell: Callable[[pa.Array], pa.Array] = lambda names: names) -> Names:
        """Sort the names so far. Those that ``respell`` makes equal are one node."""
        direct = np.flatnonzero(self.direct[0] | self.direct[1])
        self.ingest.require_names(len(direct) + self.count, int(self.known.offsets[self.count]))
        ids, places = integer_names(direct), np.arange(len(direct), dtype=np.int32)
        if self.count:
            buffers = [None, *map(pa.py_buffer, self.known[::-1])]
            hashed = pa.Array.from_buffers(pa.large_string(), self.count, buffers)
            coded = pa.concat_arrays([ids, respell(hashed)]).dictionary_encode()
            order = _order(coded.dictionary)
            ids, ranks = coded.dictionary.take(from_numpy(order)), np.empty(len(order), np.int32)
            ranks[order] = np.arange(len(order))
            places = ranks[to_numpy(coded.indices)]
        self.places = np.zeros(direct.max(initial=0) + 1 + self.count, np.int32)
        self.places[np.append(direct, ~np.arange(self.count))] = places
        sides = np.zeros((2, len(ids)), bool)
        for side, found in enumerate(sides):
            found[places[np.append(self.direct[side, direct], self.hashed[side, : self.count])]] = 1
        return Names(ids, *sides)

    def pairs(self, names: Names, sided: bool) -> Iterator[Pairs]:
        """The spilled pairs by position in ``names`` or, if ``sided``, in its two sides in turn."""
        left = right = self.places
        if sided:
            left = (names.left.cumsum(dtype=np.int32) - 1)[left]
            right = (names.right.cumsum(dtype=np.int32) - 1 + int(names.left.sum()))[right]
        del self.slots, self.known, self.direct
        with self.path.open("rb") as file:
            for size, weighted in self.spilled:
                u, v = np.fromfile(file, np.int32, 2 * size).reshape(2, -1)
                weights = np.fromfile(file, float, size) if weighted else None
                yield Pairs(left.take(u), right.take(v), weights)
        self.path.unlink()


def _texts(ids: pa.Array) -> Texts:
    _, offsets, text = (ids := ids.cast(pa.large_string())).buffers()
    ends = np.frombuffer(offsets, np.int64, len(ids) + 1, 8 * ids.offset)
    texts = Texts(np.frombuffer(text, np.uint8), ends)
    # One signature for the kernels, whoever made the buffers.
    texts.text.flags.writeable = texts.offsets.flags.writeable = False
    return texts


def are_integers(names: pa.Array) -> Array:
    are_digits = to_numpy(pc.ascii_is_decimal(names))
    return are_digits if are_digits.all() else matches(names, INTEGER)


def integer_names(values: Array) -> pa.Array:
    return from_numpy(values).cast(pa.large_string())


def _order(names: pa.Array) -> Array:
    """By value when all are integers, and by text otherwise and among equal values."""
    order = to_numpy(pc.sort_indices(names)).astype(np.int64)
    if not (matches(names[:1], NUMBER).all() and matches(names, NUMBER).all()):
        return order
    try:
        values = to_numpy(names.cast(pa.int64()))
    except pa.ArrowInvalid:
        values = np.array([Decimal(name) for name in names.to_pylist()], object)
        # numpy.savetxt writes 7 as 7.000000000000000000e+00.
        if any(value != value.to_integral_value() for value in values):
            return order
    return order[np.argsort(values[order], kind="stable")]

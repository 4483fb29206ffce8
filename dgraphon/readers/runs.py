"""The disk side of an external sort: runs of sorted keys go out, and ranges of keys come back."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from dgraphon.common import Array
from dgraphon.readers.weights import Pairs

ROW_SHIFT = 32
SAMPLES_PER_RUN = 2**12


class Runs:
    """Runs of up to ``size`` 64-bit keys, each key perhaps with a weight."""

    def __init__(self, path: Path, size: int) -> None:
        self.path, self.size = path, size
        self.marks: dict[int, Array] = {}
        self.spans: dict[int, Array] = {}
        path.mkdir()

    def spill(self, run: int, keys: Array, weights: Array | None = None) -> None:
        if len(keys):
            self.marks[run] = keys[:: max(self.size // SAMPLES_PER_RUN, 1)].copy()
            (self.path / f"keys-{run}").write_bytes(keys.data)
            if weights is not None:
                (self.path / f"weights-{run}").write_bytes(weights.data)

    def divide(self, shift: int, end: int) -> Array:
        """Bounds on ``key >> shift``, from 0 to ``end``, with about a run's keys between two."""
        marks = np.sort(np.concatenate([np.zeros(1, np.int64), *self.marks.values()])) >> shift
        bounds = distinct(np.append(marks[:: min(SAMPLES_PER_RUN, self.size)], end))
        for run in sorted(self.marks):
            keys = np.memmap(self.path / f"keys-{run}", np.int64, "r")
            self.spans[run] = np.searchsorted(keys, bounds << shift)
        return bounds

    def gather(self, k: int, what: str = "keys") -> Array:
        """The keys or weights between bounds k and k + 1, run after run."""
        size = sum(at[k + 1] - at[k] for at in self.spans.values())
        free = values = np.empty(size, np.int64 if what == "keys" else float)
        for run, at in self.spans.items():
            if size := at[k + 1] - at[k]:
                path = self.path / f"{what}-{run}"
                free[:size] = np.fromfile(path, values.dtype, size, offset=8 * at[k])
                free = free[size:]
        return values

    def remove(self) -> None:
        for path in self.path.iterdir():
            path.unlink()
        self.path.rmdir()


def firsts(ordered: Array) -> Array:
    """Where each stretch of equal values starts."""
    first = np.ones(len(ordered), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=first[1:])
    return first


def distinct(ordered: Array) -> Array:
    first = firsts(ordered)
    return ordered if first.all() else ordered[first]


def regroup(batches: Iterable[Pairs], size: int) -> Iterator[list[Pairs]]:
    """The same pairs in groups of ``size``."""
    group: list[Pairs] = []
    held = 0
    for u, v, weights in batches:
        bounds = [0, *range(size - held, len(u), size), len(u)]
        for part in itertools.starmap(slice, itertools.pairwise(bounds)):
            group.append(Pairs(u[part], v[part], None if weights is None else weights[part]))
            held += part.stop - part.start
            if held == size:
                yield group
                group, held = [], 0
    if held:
        yield group


def joined(group: list[Pairs]) -> Pairs:
    u, v, weights = zip(*group, strict=True)
    ends = (np.concatenate(side, dtype=np.int64) for side in (u, v))
    return Pairs(next(ends), next(ends), None if weights[0] is None else np.concatenate(weights))

"""Scratch: the checksummed files that tasks leave for one another.

A task owns the files `<stage>/<task>.<piece>`; what it leaves for many readers goes into one of
them, a *bundle*, which each reads in part. It writes `<stage>/<task>.done` last, with what it
returns to the driver and the names of all that it wrote, so the `done` files are the record from
which a run resumes. It belongs to one build of dgraphon, and is no part of the storage format.
"""

import contextlib
import itertools
import json
import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np

from dgraphon.common import Array, aligned, round_up
from dgraphon.errors import DamagedError
from dgraphon.storage.chunks import CHECKSUM_BYTES, as_bytes, checked, read_checked, write_checked
from dgraphon.storage.folder import Folder
from dgraphon.storage.remote import REQUESTS

DONE = "done"
Arrays = dict[str, Array]
_ALIGNMENT = 64
_ROW_BYTES = 2 * 8  # where a member of a bundle starts and stops
_FILES = "_files"
_SMALL_BYTES = 1 << 20


class LostWorkError(DamagedError):
    """Scratch that a task wrote is damaged; running that task again mends it."""

    def __init__(self, message: str, stage: str, task: int) -> None:
        super().__init__(message)
        self.stage, self.task = stage, task

    def __reduce__(self) -> tuple[Any, ...]:
        return LostWorkError, (str(self), self.stage, self.task)


class _Journal:
    """The files that one task writes. Small ones go to an object store without waiting."""

    def __init__(self, pool: ThreadPoolExecutor | None) -> None:
        self.urls: list[str] = []
        self._pool, self._sent = pool, deque[Future[None]]()

    def write(self, folder: Folder, name: str, *parts: Any) -> None:
        self.urls.append(f"{folder.url}/{name}")
        if self._pool is None or sum(map(len, parts)) > _SMALL_BYTES:
            Folder.write(folder, name, *parts)
        else:
            self.wait(REQUESTS - 1)
            self._sent.append(self._pool.submit(Folder.write, folder, name, b"".join(parts)))

    def wait(self, leaving: int = 0) -> None:
        while len(self._sent) > leaving:
            self._sent.popleft().result()


class _TaskFolder(Folder):
    def __init__(self, folder: Folder, journal: _Journal) -> None:
        super().__init__(folder.url, folder.storage_options)
        self._journal = journal

    def __truediv__(self, name: str) -> Folder:
        return _TaskFolder(super().__truediv__(name), self._journal)

    def write(self, name: str, *parts: Any) -> None:
        self._journal.write(self, name, *parts)


@dataclass(frozen=True)
class Scratch:
    folder: Folder

    def save(self, stage: str, task: int, piece: str | int, arrays: Mapping[str, Array]) -> None:
        write_checked(self.folder, f"{stage}/{task}.{piece}", *_encode(arrays))

    def save_bundle(
        self, stage: str, task: int, piece: str | int, members: Iterable[Mapping[str, Array]]
    ) -> None:
        """One file for many readers: a table of where its members lie, then the members.

        Each row and each member has a checksum of its own, so a reader fetches only its share.
        """
        encoded = [checked(*_encode(arrays)) for arrays in members]
        table_bytes = (_ROW_BYTES + CHECKSUM_BYTES) * len(encoded)
        edges = np.cumsum([table_bytes, *(sum(map(len, e)) for e in encoded)])
        table = (checked(as_bytes(edges[k : k + 2])) for k in range(len(encoded)))
        write_checked(self.folder, f"{stage}/{task}.{piece}", *itertools.chain(*table, *encoded))

    def load(self, stage: str, task: int, piece: str | int, member: int | None = None) -> Arrays:
        """A piece, or one member of a bundle."""
        span = None
        if member is not None:
            row = self.load_block(stage, task, piece, member, block_room(_ROW_BYTES))
            span = range(*row.view(np.int64))
        return _decode(self._read(stage, task, piece, None, span))

    def save_blocks(self, stage: str, task: int, piece: str | int, blocks: Iterable[Array]) -> None:
        """A bundle of arrays of one size, which needs no table."""
        parts = itertools.chain.from_iterable(checked(as_bytes(block)) for block in blocks)
        write_checked(self.folder, f"{stage}/{task}.{piece}", *parts)

    def load_block(self, stage: str, task: int, piece: str | int, block: int, room: Array) -> Array:
        """The bytes of one of those arrays. `room` is from `block_room`, and may be overwritten."""
        return self._read(
            stage, task, piece, room, range(block * len(room), (block + 1) * len(room))
        )

    def _read(
        self, stage: str, task: int, piece: str | int, into: Array | None, span: range | None
    ) -> Array:
        try:
            return read_checked(self.folder, f"{stage}/{task}.{piece}", into, span)
        except DamagedError as error:
            raise LostWorkError(str(error), stage, task) from None

    def load_each(
        self, stage: str, pieces: Iterable[tuple[int, str | int]], member: int | None = None
    ) -> Iterator[Arrays]:
        """Several (task, piece) in order; from an object store, several at once."""
        return self.folder.each(lambda piece: self.load(stage, *piece, member), pieces)

    def perform(self, stage: str, task: int, work: Callable[["Scratch"], Arrays]) -> Arrays:
        """Do a task's work and mark it done. It cannot count on reading back what it writes."""
        with (
            contextlib.nullcontext()
            if self.folder.is_local
            else ThreadPoolExecutor(REQUESTS) as pool
        ):
            journal = _Journal(pool)
            result = work(Scratch(_TaskFolder(self.folder, journal)))
            journal.wait()
        names = " ".join(url.removeprefix(f"{self.folder.url}/") for url in journal.urls)
        self.save(stage, task, DONE, {**result, _FILES: np.frombuffer(names.encode(), np.uint8)})
        return result

    def result(self, stage: str, task: int) -> Arrays | None:
        """What a task returned, if it is done."""
        try:
            arrays = self.load(stage, task, DONE)
        except LostWorkError:
            return None
        del arrays[_FILES]
        return arrays

    def is_whole(self, stage: str, task: int) -> bool:
        """Whether every file that a task wrote is there and sound."""
        try:
            names = self._files(stage, task)
            return all(self.folder.each(lambda name: read_checked(self.folder, name).size, names))
        except DamagedError:
            return False

    def finished(self, stage: str) -> set[int]:
        names = (name.partition(".") for name in (self.folder / stage).names())
        return {int(task) for task, _, piece in names if piece == DONE}

    def reopen(self, stage: str, tasks: Iterable[int]) -> None:
        self.folder.remove_files([f"{stage}/{task}.{DONE}" for task in tasks])

    def release(self, stage: str, task: int) -> None:
        """Free a task's files once nothing needs them. It still counts as done."""
        with contextlib.suppress(LostWorkError):
            self.folder.remove_files(self._files(stage, task))

    def _files(self, stage: str, task: int) -> list[str]:
        return self.load(stage, task, DONE)[_FILES].tobytes().decode().split()


def block_room(size: int) -> Array:
    """A buffer for blocks of so many bytes.

    Only a disk's are read into it, one at a time, so that they stay in the cache and need no fresh
    pages. An object store's come several at once, each in memory of its own.
    """
    return aligned((size + CHECKSUM_BYTES,), np.uint8)


def _encode(arrays: Mapping[str, Array]) -> list[Array]:
    """A line of JSON that lists the arrays, then their bytes, each aligned."""
    listing = [(name, array.dtype.str, array.shape) for name, array in arrays.items()]
    header = json.dumps(listing).encode() + b"\n"
    parts = []
    for part in (np.frombuffer(header, np.uint8), *map(as_bytes, arrays.values())):
        parts += [part, np.zeros(-len(part) % _ALIGNMENT, np.uint8)]
    return parts


def _decode(data: Array) -> Arrays:
    header = data[:4096].tobytes().partition(b"\n")[0]
    arrays, end = {}, len(header) + 1
    for name, dtype, shape in json.loads(header):
        start = round_up(end, _ALIGNMENT)
        end = start + math.prod(shape) * np.dtype(dtype).itemsize
        arrays[name] = data[start:end].view(dtype).reshape(shape)
    return arrays

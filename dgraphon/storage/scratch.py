"""Scratch: the checksummed files that tasks leave for one another.

A task owns the files `<stage>/<task>.<piece>`. It writes `<stage>/<task>.done` last, with what it
returns to the driver, so the `done` files are the record from which a run resumes.
"""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from dgraphon.common import Array, round_up
from dgraphon.errors import DamagedError
from dgraphon.storage.chunks import as_bytes, read_checked, write_checked
from dgraphon.storage.folder import Folder

DONE = "done"
Arrays = dict[str, Array]
_ALIGNMENT = 64


class LostWorkError(DamagedError):
    """Scratch that a task wrote is damaged; running that task again mends it."""

    def __init__(self, message: str, stage: str, task: int) -> None:
        super().__init__(message, stage, task)
        self.stage, self.task = stage, task

    def __str__(self) -> str:
        return str(self.args[0])


@dataclass(frozen=True)
class Scratch:
    folder: Folder

    def save(self, stage: str, task: int, piece: str | int, arrays: Mapping[str, Array]) -> None:
        """One file: a line of JSON that lists the arrays, then their bytes, each aligned."""
        listing = [(name, array.dtype.str, array.shape) for name, array in arrays.items()]
        header = json.dumps(listing).encode() + b"\n"
        parts = []
        for part in (np.frombuffer(header, np.uint8), *map(as_bytes, arrays.values())):
            parts += [part, np.zeros(-len(part) % _ALIGNMENT, np.uint8)]
        write_checked(self.folder, f"{stage}/{task}.{piece}", *parts)

    def load(self, stage: str, task: int, piece: str | int) -> Arrays:
        try:
            data = read_checked(self.folder, f"{stage}/{task}.{piece}")
        except DamagedError as error:
            raise LostWorkError(str(error), stage, task) from None
        header = data[:4096].tobytes().partition(b"\n")[0]
        arrays, end = {}, len(header) + 1
        for name, dtype, shape in json.loads(header):
            start = round_up(end, _ALIGNMENT)
            end = start + math.prod(shape) * np.dtype(dtype).itemsize
            arrays[name] = data[start:end].view(dtype).reshape(shape)
        return arrays

    def finished(self, stage: str) -> set[int]:
        names = (name.partition(".") for name in (self.folder / stage).names())
        return {int(task) for task, _, piece in names if piece == DONE}

    def reopen(self, stage: str, task: int) -> None:
        self.folder.remove(f"{stage}/{task}.{DONE}")

    def release(self, stage: str) -> None:
        """Free a stage's pieces once nothing needs them. It still counts as done."""
        folder = self.folder / stage
        folder.remove_files([name for name in folder.names() if not name.endswith(f".{DONE}")])

"""Typed records, named tuples of arrays and numbers, on their way between driver and tasks."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, TypeVar

import numpy as np

from dgraphon.common import Array
from dgraphon.execution.runner import Runner, Task
from dgraphon.storage.scratch import Arrays

R = TypeVar("R", bound=NamedTuple)


def share(runner: Runner, name: str, record: NamedTuple) -> None:
    """Put a record where every later task can read it."""
    runner.share(name, **_to_arrays(record))


def shared(task: Task, name: str, kind: type[R]) -> R:
    return _from_arrays(kind, task.shared(name))


def save(task: Task, piece: str | int, record: NamedTuple) -> None:
    """Leave a record for the tasks of later stages."""
    task.save(piece, **_to_arrays(record))


def save_bundle(task: Task, piece: str | int, records: Iterable[NamedTuple]) -> None:
    """Leave many records in one file, from which each reader takes its `member`."""
    task.scratch.save_bundle(task.stage, task.index, piece, map(_to_arrays, records))


def load(
    task: Task, stage: str, owner: int, piece: str | int, kind: type[R], member: int | None = None
) -> R:
    """What task `owner` of an earlier stage saved."""
    return _from_arrays(kind, task.scratch.load(stage, owner, piece, member))


def load_each(
    task: Task,
    stage: str,
    pieces: Iterable[tuple[int, str | int]],
    kind: type[R],
    member: int | None = None,
) -> Iterator[R]:
    """Several (owner, piece) in order."""
    return (_from_arrays(kind, arrays) for arrays in task.scratch.load_each(stage, pieces, member))


def gather(
    task: Task, stage: str, piece: str | int, kind: type[R], member: int | None = None
) -> list[R]:
    """The same piece from every part's task of an earlier stage."""
    pieces = ((part, piece) for part in range(task.tiling.parts))
    return list(load_each(task, stage, pieces, kind, member))


def collect(
    runner: Runner,
    stage: str,
    kind: type[R],
    function: Callable[..., R],
    *args: Any,
    tasks: int = 0,
) -> list[R]:
    """Run a stage whose tasks each return a record, and return those in order."""
    results = runner.run(stage, _return_arrays, function, *args, tasks=tasks)
    return [_from_arrays(kind, arrays) for arrays in results]


def joined(records: list[R]) -> R:
    """Records of one kind, end to end."""
    return records[0]._make(np.concatenate(field) for field in zip(*records, strict=True))


def keyed(name: str, *inputs: Array) -> str:
    """A stage's name for these inputs, so that jobs with other options can share one scratch."""
    digest = hashlib.sha256()
    for array in inputs:
        digest.update(repr(array.shape).encode())
        digest.update(np.ascontiguousarray(array).data)
    return f"{name}-{digest.hexdigest()[:12]}"


def _return_arrays(task: Task, function: Callable[..., NamedTuple], *args: Any) -> Arrays:
    return _to_arrays(function(task, *args))


def _to_arrays(record: NamedTuple) -> Arrays:
    return {name: np.asarray(value) for name, value in record._asdict().items()}


def _from_arrays(kind: type[R], arrays: Arrays) -> R:
    fields = (arrays[name] for name in kind._fields)
    return kind._make(field if field.ndim else field.item() for field in fields)

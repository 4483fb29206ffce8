"""Running a job's stages so that finished tasks are never redone and damaged ones always are."""

import contextlib
import logging
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import numpy as np

from dgraphon.common import Array, Mapper, serial
from dgraphon.errors import DamagedError
from dgraphon.execution.progress import phase, title
from dgraphon.execution.repair import repairing
from dgraphon.planning.tiling import Tiling
from dgraphon.storage.graph import GraphStore
from dgraphon.storage.repeating import repeating
from dgraphon.storage.scratch import Arrays, LostWorkError, Scratch

log = logging.getLogger("dgraphon")
T = TypeVar("T")
_SHARED = "shared"
_MANY_TILES = 32
_NOTE_SECONDS = 2.0


@dataclass(frozen=True)
class Task:
    """All that a task is given: paths and small numbers. Its arrays are in the store."""

    graph: GraphStore
    scratch: Scratch
    tiling: Tiling
    stage: str
    index: int

    def save(self, piece: str | int, **arrays: Array) -> None:
        self.scratch.save(self.stage, self.index, piece, arrays)

    def shared(self, name: str) -> Arrays:
        return self.scratch.load(_SHARED, 0, name)


class Runner:
    def __init__(self, graph: GraphStore, scratch: Scratch, tiling: Tiling, mapper: Mapper) -> None:
        self.graph, self.scratch, self.tiling, self.mapper = graph, scratch, tiling, mapper
        # Stage times run on from where an earlier attempt left them.
        self.seconds: dict[str, float] = {}
        with contextlib.suppress(LostWorkError):
            noted = scratch.load(_SHARED, 0, "seconds")
            self.seconds = {name: float(value) for name, value in noted.items()}
        self.earlier_seconds = sum(self.seconds.values())
        self.stages: dict[str, int] = {}  # their numbers of tasks
        self._held: set[str] = set()
        self._found = 0  # tasks that an earlier attempt did, and that the log has yet to mention
        self.has_many_files = tiling.tiles > _MANY_TILES

    def share(self, name: str, **arrays: Array) -> None:
        """Put arrays where every later task can read them."""
        self.scratch.save(_SHARED, 0, name, arrays)

    def run(
        self, stage: str, function: Callable[..., Arrays | None], *args: Any, tasks: int = 0
    ) -> list[Arrays]:
        """Return `function(task, *args)` for each part, or for each of `tasks`, in order."""
        count, finished = tasks or self.tiling.parts, self.scratch.finished(stage)
        found = self.scratch.folder.each(partial(self.scratch.result, stage), finished)
        results = {
            k: arrays for k, arrays in zip(finished, found, strict=True) if arrays is not None
        }
        if stage not in self.stages:
            self._found += len(results)
        self.stages[stage] = count
        self._held.add(stage)
        call = partial(_perform, function, args, self.graph, self.scratch, self.tiling, stage)
        start = time.perf_counter()
        if waiting := [k for k in range(count) if k not in results]:
            if self._found:
                log.info("%s: %d tasks were already done", title(stage), self._found)
                self._found = 0
            results.update(self.mapper(call, waiting, stage))
        log.debug("%s: %d tasks in %.3f s", stage, count, time.perf_counter() - start)
        return [results[k] for k in range(count)]

    def release(self, *stages: str) -> None:
        """Free the files of these stages, or of all. The workers do it, if they are many."""
        for stage in self._held.intersection(stages or self._held):
            self._held.remove(stage)
            run = self.mapper if self.has_many_files else serial
            list(run(partial(self.scratch.release, stage), range(self.stages[stage]), "tidy"))

    @contextlib.contextmanager
    def timed(self, name: str) -> Iterator[None]:
        start = time.perf_counter() - self.seconds.get(name, 0.0)

        def note() -> None:
            self.seconds[name] = time.perf_counter() - start
            self.share("seconds", **{key: np.array(value) for key, value in self.seconds.items()})

        try:
            with phase(name, self.seconds.get(name, 0.0)), repeating(note, _NOTE_SECONDS):
                yield
        finally:
            self.seconds[name] = time.perf_counter() - start
        note()
        log.debug("%s: done in %.1f s", name, self.seconds[name])

    def repairing(self, pipeline: Callable[[], T]) -> T:
        """Run the pipeline; when scratch proves damaged, reopen its tasks and start again."""
        return repairing(pipeline, self._reopen)

    def _reopen(self, error: DamagedError) -> tuple[str, int] | None:
        if not isinstance(error, LostWorkError):
            return None
        # Damage seldom comes alone, and finding it file by file would restart for each.
        others = sorted(self.scratch.finished(error.stage) - {error.task})
        audit = self.mapper(partial(self.scratch.is_whole, error.stage), others, "check")
        self.scratch.reopen(error.stage, [error.task, *(k for k, whole in audit if not whole)])
        # A stage may be lost again and again, as long as the job gets further in between.
        return error.stage, len(self.stages)


def _perform(
    function: Callable[..., Arrays | None],
    args: tuple[Any, ...],
    graph: GraphStore,
    scratch: Scratch,
    tiling: Tiling,
    stage: str,
    index: int,
) -> Arrays:
    # Dask runs a task again when its worker died before handing over the result.
    if (result := scratch.result(stage, index)) is not None:
        return result
    return scratch.perform(
        stage, index, lambda own: function(Task(graph, own, tiling, stage, index), *args) or {}
    )

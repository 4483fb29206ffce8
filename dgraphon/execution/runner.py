"""Running a job's stages so that finished tasks are never redone and damaged ones always are."""

import contextlib
import logging
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from dgraphon.common import Array, Mapper
from dgraphon.errors import DamagedError
from dgraphon.planning.tiling import Tiling
from dgraphon.storage.graph import GraphStore
from dgraphon.storage.scratch import DONE, Arrays, LostWorkError, Scratch

log = logging.getLogger("dgraphon")
T = TypeVar("T")
_SHARED = "shared"
_MAX_REPAIRS = 3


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

    def gather(self, stage: str, piece: str | int, name: str) -> list[Array]:
        """One array from every part's task of an earlier stage."""
        return [self.scratch.load(stage, part, piece)[name] for part in range(self.tiling.parts)]


class Runner:
    def __init__(self, graph: GraphStore, scratch: Scratch, tiling: Tiling, mapper: Mapper) -> None:
        self.graph, self.scratch, self.tiling, self.mapper = graph, scratch, tiling, mapper
        self.seconds: dict[str, float] = {}

    def share(self, name: str, **arrays: Array) -> None:
        """Put arrays where every later task can read them."""
        self.scratch.save(_SHARED, 0, name, arrays)

    def run(
        self, stage: str, function: Callable[..., Arrays | None], *args: Any, tasks: int = 0
    ) -> list[Arrays]:
        """Return `function(task, *args)` for each part, or for each of `tasks`, in order."""
        count = tasks or self.tiling.parts
        results = {k: self.scratch.load(stage, k, DONE) for k in self.scratch.finished(stage)}
        if results:
            log.info("%s: %d of %d tasks were already done", stage, len(results), count)
        call = partial(_perform, function, args, self.graph, self.scratch, self.tiling, stage)
        start = time.perf_counter()
        results.update(self.mapper(call, [k for k in range(count) if k not in results], stage))
        log.debug("%s: %d tasks in %.3f s", stage, count, time.perf_counter() - start)
        return [results[k] for k in range(count)]

    @contextlib.contextmanager
    def timed(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        log.info("%s: started", name)
        yield
        self.seconds[name] = self.seconds.get(name, 0.0) + time.perf_counter() - start
        log.info("%s: done in %.1f s", name, self.seconds[name])

    def repairing(self, pipeline: Callable[[], T]) -> T:
        """Run the pipeline; when scratch proves damaged, reopen its task and start from the top."""
        repairs: Counter[str] = Counter()
        while True:
            try:
                return pipeline()
            except LostWorkError as error:
                repairs[str(error)] += 1
                if repairs[str(error)] > _MAX_REPAIRS:
                    raise DamagedError(f"{error} Writing it again did not help.") from None
                log.warning("%s Computing it again.", error)
                self.scratch.reopen(error.stage, error.task)


def _perform(
    function: Callable[..., Arrays | None],
    args: tuple[Any, ...],
    graph: GraphStore,
    scratch: Scratch,
    tiling: Tiling,
    stage: str,
    index: int,
) -> Arrays:
    task = Task(graph, scratch, tiling, stage, index)
    result = function(task, *args) or {}
    task.save(DONE, **result)
    return result

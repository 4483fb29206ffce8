"""Tasks on Dask's threaded scheduler, in this process. It opens no socket."""

import contextlib
import itertools
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import dask.system
import dask.threaded
import psutil

from dgraphon.execution.progress import counting
from dgraphon.planning.workload import Machines
from dgraphon.storage.folder import Folder
from dgraphon.storage.halting import halt_on

_BATCH_PER_THREAD = 256
_INTERRUPT_SECONDS = 1.0


def available_memory(system: Path = Path("/")) -> int:
    """Bytes that this process may use, within the limits of its container, batch job or unit."""
    return min([int(psutil.virtual_memory().available), *_group_limits(system)])


def _group_limits(system: Path) -> Iterator[int]:
    """Those of this process's control group and of every group above it, in cgroup v2 and v1."""
    try:
        lines = (system / "proc/self/cgroup").read_text(errors="surrogateescape").splitlines()
    except OSError:
        return
    for _, controllers, path in (line.split(":", 2) for line in lines):
        if controllers and "memory" not in controllers.split(","):
            continue
        group = Path(path.lstrip("/"))
        # Above `memory.high` a process is not killed, but slowed to a crawl.
        names = ["memory.limit_in_bytes"] if controllers else ["memory.max", "memory.high"]
        for level, name in itertools.product([group, *group.parents], names):
            with contextlib.suppress(OSError, ValueError):
                yield int((system / "sys/fs/cgroup" / controllers / level / name).read_text())


class Threads:
    def __init__(self, memory_limit: int | None = None, progress: bool | None = None) -> None:
        memory = memory_limit or available_memory()
        # More threads than the memory can feed would only make the planner refuse.
        threads = max(1, min(dask.system.CPU_COUNT, memory // (256 << 20)))
        self.machines = Machines(1, threads, memory, embedded=True)
        self._progress = progress

    def blind_to(self, folder: Folder, name: str) -> list[str]:
        """The workers that cannot read this file."""
        return []

    def __call__(
        self, function: Callable[[Any], Any], items: Sequence[Any], label: str
    ) -> Iterator[tuple[Any, Any]]:
        step, halt = _BATCH_PER_THREAD * self.machines.threads, threading.Event()
        pool = ThreadPoolExecutor(self.machines.threads, initializer=halt_on, initargs=(halt,))
        try:
            with counting(label, len(items), self.machines.cores, self._progress) as advance:
                callbacks: Any = [(None, None, None, lambda *_: advance(), None)]
                for start in range(0, len(items), step):
                    batch = items[start : start + step]
                    graph = {(label, k): (partial(function, x),) for k, x in enumerate(batch)}
                    results = dask.threaded.get(graph, list(graph), pool=pool, callbacks=callbacks)
                    yield from zip(batch, results, strict=True)
        except KeyboardInterrupt:
            # Time for a write to end. A task that computes on is halted before its next one.
            halt.set()
            waiter = threading.Thread(target=pool.shutdown, daemon=True)
            waiter.start()
            waiter.join(_INTERRUPT_SECONDS)
            raise
        finally:
            interrupted = halt.is_set()
            halt.set()
            pool.shutdown(wait=not interrupted, cancel_futures=True)

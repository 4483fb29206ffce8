"""Tasks on a `distributed` cluster: a bounded window of futures, and no waiting without end."""

import contextlib
import itertools
import logging
import queue
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from typing import Any

import distributed

from dgraphon.errors import ClusterError
from dgraphon.execution.progress import Progress
from dgraphon.planning.workload import Machines
from dgraphon.storage.folder import Folder
from dgraphon.version import build_id

log = logging.getLogger("dgraphon")
_WINDOW_PER_THREAD = 4
_POLL_SECONDS = 1.0
_UNLIMITED_THREAD_BYTES = 2 * 10**9


class Cluster:
    def __init__(
        self, client: Any, memory_limit: int | None, wait_for_workers: float, progress: bool | None
    ) -> None:
        self._client, self._patience, self._progress = client, wait_for_workers, progress
        self._usable_at = time.monotonic()
        if not self._workers():
            log.info("Waiting up to %.0f s for a worker", wait_for_workers)
        while not (workers := self._workers()):
            time.sleep(_POLL_SECONDS / 4)

        def memory(worker: dict[str, Any]) -> int:
            limits = [limit for limit in (worker["memory_limit"], memory_limit) if limit]
            return int(min(limits, default=_UNLIMITED_THREAD_BYTES * worker["nthreads"]))

        machines = (Machines(len(workers), w["nthreads"], memory(w)) for w in workers)
        self.machines = min(machines, key=lambda machine: machine.task_bytes)
        for address, found in self._ask(build_id).items():
            _check_build(build_id(), found, address)

    def _workers(self) -> list[dict[str, Any]]:
        """The workers that take tasks. Raises once there has been none for too long."""
        try:
            if self._client.status != "running":
                raise OSError(f"the client is {self._client.status}")
            known = self._client.sync(self._client.scheduler.identity, n_workers=-1)["workers"]
        except OSError as error:
            raise ClusterError(f"The scheduler cannot be reached: {error}.") from error
        usable = [worker for worker in known.values() if worker["status"] == "running"]
        if usable:
            self._usable_at = time.monotonic()
        elif time.monotonic() - self._usable_at > self._patience:
            state = "only paused workers, short of memory," if known else "no worker"
            raise ClusterError(
                f"The cluster has had {state} for {self._patience:.0f} s. Start workers, or raise "
                "--wait-for-workers."
            )
        return usable

    def _ask(self, function: Callable[..., Any], *args: Any) -> dict[str, Any]:
        """Each worker's answer or exception. One that has just died is left out."""
        answers = self._client.run(function, *args, on_error="return")
        gone = distributed.comm.CommClosedError
        return {
            address: answer
            for address, answer in answers.items()
            if not isinstance(answer, gone) and "trying to connect" not in str(answer)
        }

    def blind_to(self, folder: Folder, name: str) -> list[str]:
        """The workers that cannot read this file, each with the reason."""
        answers = self._ask(_has, folder, name, folder.read(name).tobytes())
        return [
            f"{address} ({answer})" for address, answer in answers.items() if answer is not True
        ]

    def __call__(
        self, function: Callable[[Any], Any], items: Sequence[Any], label: str
    ) -> Iterator[tuple[Any, Any]]:
        waiting, running, call = iter(enumerate(items)), {}, uuid.uuid4().hex
        ended: queue.SimpleQueue[Any] = queue.SimpleQueue()
        threads, self._usable_at = self.machines.cores, time.monotonic()
        polled = self._usable_at
        progress = Progress(label, len(items), self._progress)
        try:
            while True:
                room = max(0, _WINDOW_PER_THREAD * threads - len(running))
                for k, item in itertools.islice(waiting, room):
                    key = (f"{label}-{call}", k)
                    future = self._client.submit(_checked, build_id(), function, item, key=key)
                    future.add_done_callback(ended.put)
                    running[future] = item
                if not running:
                    return
                if time.monotonic() - polled > _POLL_SECONDS:
                    threads = max(1, sum(worker["nthreads"] for worker in self._workers()))
                    polled = time.monotonic()
                try:
                    future = ended.get(timeout=_POLL_SECONDS)
                    result = future.result(timeout=_POLL_SECONDS)
                except queue.Empty:
                    continue
                except TimeoutError:
                    if future.status == "error":
                        raise
                    # The result died with its worker, and the task is running again.
                    future.add_done_callback(ended.put)
                    continue
                future.release()
                progress.advance()
                yield running.pop(future), result
        except distributed.KilledWorker as error:
            raise ClusterError(
                f"Workers kept dying during {label}, probably for lack of memory. Lower "
                "--memory-limit to what they really have, and run again."
            ) from error
        except (CancelledError, distributed.client.ClosedClientError) as error:
            raise ClusterError(f"The scheduler dropped the tasks of {label}: {error}") from error
        finally:
            progress.close()
            if running and self._client.status == "running":
                with contextlib.suppress(OSError):
                    self._client.cancel(list(running))


def _has(folder: Folder, name: str, content: bytes) -> bool | str:
    return folder.read(name).tobytes() == content or "it sees another file"


def _check_build(expected: str, found: object, worker: str) -> None:
    if found != expected:
        raise ClusterError(
            f"This is dgraphon {expected}, but worker {worker} answers: {found}. Install the same "
            "dgraphon on the client and on every worker."
        )


def _checked(expected: str, function: Callable[[Any], Any], item: Any) -> Any:
    """Covers workers that join after the start."""
    _check_build(expected, build_id(), distributed.get_worker().address)
    return function(item)

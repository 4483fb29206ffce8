"""Tasks on a `distributed` cluster: a bounded window of futures, and no waiting without end."""

import asyncio
import concurrent.futures
import contextlib
import logging
import pickle
import queue
import time
import uuid
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import distributed

from dgraphon.errors import ClusterError, InputError
from dgraphon.execution.parcel import SAME_BUILD, first_exposed, wrap
from dgraphon.execution.progress import counting, title
from dgraphon.planning.workload import Machines
from dgraphon.storage.folder import Folder
from dgraphon.storage.remote import redact

log = logging.getLogger("dgraphon")
_WINDOW_PER_THREAD = 4
_POLL_SECONDS = 1.0
# A scheduler that is silent for this long has hung, or its network has.
SILENCE_SECONDS = 60.0
_UNLIMITED_THREAD_BYTES = 2 * 10**9


class Cluster:
    def __init__(
        self, client: Any, memory_limit: int | None, wait_for_workers: float, progress: bool | None
    ) -> None:
        if not isinstance(client, distributed.Client) or client.asynchronous:
            raise InputError(f"client must be a synchronous distributed.Client, not {client!r}.")
        self._client: Any = client
        self._patience, self._progress = wait_for_workers, progress
        self._usable_at = time.monotonic()
        self._stuck: list[str] = []
        self._exposed: str | None = None
        if not (workers := self._workers()):
            log.warning("Waiting up to %.0f s for a worker", wait_for_workers)
            # An adaptive cluster starts a worker once a task waits, and keeps it for the result.
            self._summons = client.submit(bool, key=f"Waiting for a worker-{uuid.uuid4().hex}")
        while not workers:
            time.sleep(_POLL_SECONDS / 4)
            workers = self._workers()
        # Workers still in a batch queue must find tasks to take when they arrive.
        count = max(len(workers), len(getattr(client.cluster, "plan", ())))

        def memory(worker: dict[str, Any]) -> int:
            limits = [limit for limit in (worker["memory_limit"], memory_limit) if limit]
            return int(min(limits, default=_UNLIMITED_THREAD_BYTES * worker["nthreads"]))

        machines = (Machines(count, worker["nthreads"], memory(worker)) for worker in workers)
        self.machines = min(machines, key=lambda machine: machine.task_bytes)
        for address, answer in self._ask(bool, True).items():
            if isinstance(answer, ClusterError):
                raise ClusterError(f"{address}: {answer}")
            if answer is not True:
                raise ClusterError(f"Worker {address} cannot run dgraphon: {answer}. {SAME_BUILD}")

    def _call(self, method: Callable[[], Callable[..., Any]], *args: Any, **kwargs: Any) -> Any:
        """Await something that goes through the scheduler."""
        try:
            if self._client.status != "running":
                raise OSError("the connection is lost")
            return self._client.sync(method(), *args, callback_timeout=SILENCE_SECONDS, **kwargs)
        except (OSError, RuntimeError) as error:
            reason = "it does not answer" if isinstance(error, TimeoutError) else error
            raise ClusterError(f"The scheduler cannot be reached: {reason}.") from None

    def _workers(self) -> list[dict[str, Any]]:
        """The workers that take tasks. Raises once there has been none for too long."""
        identity = self._call(lambda: self._client.scheduler.identity, n_workers=-1)
        known, self._exposed = identity["workers"], first_exposed(self._client, identity)
        # A worker pauses when short of memory. With no task left to end, it stays that way.
        self._stuck = [
            address
            for address, worker in known.items()
            if worker["status"] == "paused"
            and not worker["metrics"].get("task_counts", {}).get("executing")
        ]
        usable = [
            worker
            for address, worker in known.items()
            if worker["status"] in ("running", "paused") and address not in self._stuck
        ]
        if usable:
            self._usable_at = time.monotonic()
        elif time.monotonic() - self._usable_at > self._patience:
            state = "only paused workers, short of memory," if self._stuck else "no worker"
            raise ClusterError(
                f"The cluster has had {state} for {self._patience:g} s. Start workers, or raise "
                "--wait-for-workers."
            )
        return usable

    def _ask(self, function: Callable[[Any], Any], item: Any) -> dict[str, Any]:
        """Each worker's answer or exception. The dead and the hung are left to Dask to find."""
        parcel = wrap(function, self._exposed)(item)
        run = partial(self._client.run, pickle.loads, parcel, on_error="return")
        try:
            answers = self._call(lambda: run)
        except ClusterError:
            self._workers()  # raises if the fault is the scheduler's
            return {}
        return {at: answer for at, answer in answers.items() if not isinstance(answer, OSError)}

    def blind_to(self, folder: Folder, name: str) -> list[str]:
        """The workers that cannot read this file, each with the reason."""
        answers = self._ask(partial(_fault, folder, name), folder.get(name))
        return [f"{address} ({fault})" for address, fault in answers.items() if fault]

    def __call__(
        self, function: Callable[[Any], Any], items: Sequence[Any], label: str
    ) -> Iterator[tuple[Any, Any]]:
        blamed = []
        with counting(label, len(items), self.machines.cores, self._progress) as advance:
            for item, result in self._map(function, items, label, _WINDOW_PER_THREAD):
                if isinstance(result, distributed.KilledWorker):
                    blamed.append(item)
                    continue
                advance()
                yield item, result
            # Dask blames every task that waited on a dying worker. Alone, each answers for itself.
            for item, result in self._map(function, blamed, label, 0):
                if isinstance(result, distributed.KilledWorker):
                    raise ClusterError(
                        f"Workers kept dying during {label}. Their logs say why. If it is for lack "
                        "of memory, lower --memory-limit to what they really have, and run again."
                    )
                advance()
                yield item, result

    def _map(
        self, function: Callable[[Any], Any], items: Sequence[Any], label: str, window: int
    ) -> Iterator[tuple[Any, Any]]:
        """Keep `window` tasks per thread under way, and one at least."""
        waiting, parcel = deque(items), wrap(function, self._exposed)
        # The dashboard groups tasks under the words before the dash.
        group = f"{title(label)}-{uuid.uuid4().hex}"
        running: dict[concurrent.futures.Future[Any], tuple[Any, Any]] = {}
        ended: queue.SimpleQueue[concurrent.futures.Future[Any]] = queue.SimpleQueue()
        threads, sent = self.machines.cores, 0
        polled = self._usable_at = time.monotonic()
        try:
            while waiting or running:
                while waiting and len(running) < max(1, window * threads):
                    item, sent = waiting.popleft(), sent + 1
                    future = self._client.submit(pickle.loads, parcel(item), key=(group, sent))
                    # Results are fetched on the client's loop, so that this one keeps watch.
                    loop = self._client.loop.asyncio_loop
                    fetch = asyncio.run_coroutine_threadsafe(_outcome(future), loop)
                    running[fetch] = future, item
                    fetch.add_done_callback(ended.put)
                if time.monotonic() - polled > _POLL_SECONDS:
                    threads = sum(worker["nthreads"] for worker in self._workers())
                    for fetch in self._stranded(running):
                        future, item = running.pop(fetch)
                        self._client.cancel(future)
                        waiting.append(item)
                    polled = time.monotonic()
                    continue
                try:
                    fetch = ended.get(timeout=_POLL_SECONDS)
                except queue.Empty:
                    continue
                if fetch in running:
                    future, item = running.pop(fetch)
                    future.release()
                    yield item, _checked(fetch.result(), label)
        except (concurrent.futures.CancelledError, distributed.client.ClosedClientError):
            raise ClusterError(
                f"The scheduler went away during {label}, or dropped its tasks."
            ) from None
        finally:
            if running and self._client.status == "running":
                with contextlib.suppress(OSError):
                    self._client.cancel([future for future, _ in running.values()])

    def _stranded(self, running: dict[Any, tuple[Any, Any]]) -> list[Any]:
        """Tasks that wait on a stuck worker, which the scheduler may never move."""
        if not self._stuck:
            return []
        with contextlib.suppress(KeyError):  # the worker has just left
            held = self._call(lambda: self._client.scheduler.processing, workers=self._stuck)
            keys = {key for keys in held.values() for key in keys}
            return [fetch for fetch, (future, _) in running.items() if future.key in keys]
        return []


async def _outcome(future: Any) -> Any:
    try:
        return await future
    except Exception as error:
        return error


def _checked(result: Any, label: str) -> Any:
    if isinstance(result, ImportError):
        raise ClusterError(f"A worker cannot run dgraphon: {result}. {SAME_BUILD}")
    if not isinstance(result, Exception) or isinstance(result, distributed.KilledWorker):
        return result
    if type(result).__module__.startswith("distributed."):
        raise ClusterError(f"The scheduler dropped a task of {label}: {result}")
    raise result


def _fault(folder: Folder, name: str, content: bytes | None) -> str | None:
    try:
        found = folder.get(name)
    except OSError as error:
        return redact(str(error))
    if found is None:
        return "it is not there"
    return None if found == content else "it holds other files there"

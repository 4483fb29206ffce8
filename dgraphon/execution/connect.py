"""Where tasks run: on the client given, else on the attached one, else on threads."""

import contextlib
import json
import logging
import numbers
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Protocol

import psutil

from dgraphon.common import Mapper, format_bytes
from dgraphon.errors import ClusterError, InputError, ResourceError
from dgraphon.execution.threads import Threads, available_memory
from dgraphon.planning.workload import Machines
from dgraphon.storage.folder import Folder
from dgraphon.storage.group import METADATA
from dgraphon.storage.remote import redact
from dgraphon.storage.temporary import Temporary

WAIT_FOR_WORKERS = 120.0
_CONNECT_SECONDS, _CLOSE_SECONDS = 10, 2
_UNREACHABLE: dict[type, str] = {
    TimeoutError: "it does not answer. Check the address, and the TLS key if it needs one",
    # Another protocol's first bytes, read as the length of a message.
    MemoryError: "that is not a Dask scheduler",
}
# With Dask's own setting, every large array is paged in anew: ten times slower.
_MALLOC = {"MALLOC_TRIM_THRESHOLD_": 64 << 20, "MALLOC_MMAP_THRESHOLD_": 32 << 20}


class Executor(Mapper, Protocol):
    machines: Machines

    def blind_to(self, folder: Folder, name: str) -> list[str]: ...


def _attached() -> Any:
    # No client can be attached unless the caller has imported distributed.
    if distributed := sys.modules.get("distributed"):
        with contextlib.suppress(ValueError):
            return distributed.default_client()
    return None


def check_lazy(folder: Folder) -> None:
    """A lazy array goes to the attached cluster by Dask's own means, and takes its folder along."""
    if not folder.is_local and (client := _attached()) is not None:
        from dgraphon.execution.parcel import first_exposed, refuse_secret

        refuse_secret(folder, first_exposed(client, client.scheduler_info()))


def choose_executor(
    client: Any = None,
    memory_limit: int | None = None,
    wait_for_workers: float = WAIT_FOR_WORKERS,
    progress: bool | None = None,
) -> Executor:
    if not isinstance(wait_for_workers, numbers.Real) or not wait_for_workers >= 0:
        raise InputError(f"wait_for_workers must be 0 or more seconds, not {wait_for_workers}.")
    if client is None and (client := _attached()) is None:
        return Threads(memory_limit, progress)
    from dgraphon.execution.cluster import Cluster

    return Cluster(client, memory_limit, wait_for_workers, progress)


def executor_near(folder: Folder, client: Any) -> Executor:
    """For later questions: the cluster if it is still up and may see the graph, else threads."""
    with contextlib.suppress(ClusterError, InputError):
        executor = choose_executor(client, wait_for_workers=0)
        if not executor.blind_to(folder, METADATA):
            return executor
    return Threads()


@contextlib.contextmanager
def scheduler_client(address: str | None, scheduler_file: str | None) -> Iterator[Any]:
    import dask
    import distributed

    # Dask's own default keeps a user with a mistyped address waiting for half a minute.
    key, own = "distributed.comm.timeouts.connect", dask.config.collect()
    seconds = dask.utils.parse_timedelta(dask.config.get(key, _CONNECT_SECONDS, config=own))
    address = address or _address_in(str(scheduler_file), seconds)
    with _quiet():
        try:
            _greet(address, seconds)
            client = distributed.Client(address, timeout=seconds, set_as_default=False)
        except Exception as error:
            known = (why for kind, why in _UNREACHABLE.items() if isinstance(error, kind))
            reason = next(known, str(error))
            raise ClusterError(
                redact(f"Cannot reach the scheduler at {address}: {reason.rstrip('.')}.")
            ) from None
        try:
            yield client
        finally:
            with contextlib.suppress(OSError):
                client.close(timeout=_CLOSE_SECONDS)


def _greet(address: str, seconds: float) -> None:
    """A `Client` waits without end for a silent port, and hangs on closing after most failures."""
    import asyncio

    import distributed

    async def greet() -> None:
        keys = distributed.Security().get_connection_args("client")
        if address.startswith("tls:") and keys["ssl_context"] is None:
            raise ValueError("Dask's configuration names no TLS key")
        async with distributed.rpc(address, connection_args=keys, timeout=2 * seconds) as peer:
            if (await peer.identity())["type"] != "Scheduler":
                raise ValueError("that is not a Dask scheduler")

    asyncio.run(asyncio.wait_for(greet(), seconds))


def _address_in(path: str, seconds: float) -> str:
    """The scheduler may be starting just now. Dask would wait for its file for ever."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            return str(json.loads(Path(path).read_text())["address"])
        except (OSError, ValueError, LookupError, TypeError) as error:
            if time.monotonic() > deadline:
                fault = error.strerror if isinstance(error, OSError) else "it names no scheduler"
                raise ClusterError(f"Cannot use the scheduler file {path}: {fault}.") from None
        time.sleep(0.1)


@contextlib.contextmanager
def _quiet() -> Iterator[None]:
    """Dask logs tracebacks for faults that the job survives, or explains in its own error."""
    from distributed.utils import silence_logging_cmgr

    with silence_logging_cmgr(logging.CRITICAL + 1):
        yield


@contextlib.contextmanager
def local_client(workers: int, memory_limit: int | None) -> Iterator[Any]:
    """Worker processes on loopback. A throwaway TLS key keeps other local users out."""
    import dask
    import distributed

    machines = Machines(workers, 1, memory_limit or available_memory() // workers)
    if machines.task_bytes <= 0:
        raise ResourceError(
            f"A worker cannot start in {format_bytes(machines.memory)}. Raise --memory-limit, or "
            "use fewer --workers."
        )
    with contextlib.ExitStack() as stack:
        # Dask's usual folder is shared between users, and on every worker's import path.
        private = stack.enter_context(contextlib.closing(Temporary()))
        # The HTTP ports are outside TLS, so they serve nothing.
        routes: dict[str, Any] = {
            f"distributed.{role}.http.routes": [] for role in ("scheduler", "worker")
        }
        environ = dask.config.get("distributed.nanny.pre-spawn-environ") | _MALLOC
        settings = {
            "temporary-directory": private.path,
            "distributed.nanny.pre-spawn-environ": environ,
        }
        stack.enter_context(dask.config.set(routes | settings))
        stack.enter_context(_quiet())
        cluster = distributed.LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            memory_limit=machines.memory,
            host="127.0.0.1",
            protocol="tls",
            security=True,
            dashboard_address="127.0.0.1:0",
            worker_dashboard_address=None,
            scheduler_kwargs={"dashboard": False},
            silence_logs=logging.CRITICAL + 1,
        )
        stack.enter_context(cluster)
        stack.callback(_kill_workers, cluster)
        yield stack.enter_context(distributed.Client(cluster, set_as_default=False))


def _kill_workers(cluster: Any) -> None:
    """They hold nothing, and asking them would wait for their tasks."""
    for nanny in cluster.workers.values():
        nanny.close_gracefully()
        if nanny.pid is not None:
            with contextlib.suppress(psutil.Error):
                psutil.Process(nanny.pid).kill()

"""Where tasks run: on the client given, else on the attached one, else on threads."""

import contextlib
import logging
import sys
from collections.abc import Iterator
from typing import Any, Protocol

from dgraphon.common import Mapper
from dgraphon.errors import ClusterError
from dgraphon.execution.threads import Threads, available_memory
from dgraphon.planning.workload import Machines
from dgraphon.storage.folder import Folder, redact
from dgraphon.storage.group import METADATA

WAIT_FOR_WORKERS = 120.0
_CONNECT_SECONDS = 10


class Executor(Mapper, Protocol):
    machines: Machines

    def blind_to(self, folder: Folder, name: str) -> list[str]: ...


def choose_executor(
    client: Any = None,
    memory_limit: int | None = None,
    wait_for_workers: float = WAIT_FOR_WORKERS,
    progress: bool | None = None,
) -> Executor:
    # No client can be attached unless the caller has imported distributed.
    if client is None and (distributed := sys.modules.get("distributed")):
        with contextlib.suppress(ValueError):
            client = distributed.default_client()
    if client is None:
        return Threads(memory_limit, progress)
    from dgraphon.execution.cluster import Cluster

    return Cluster(client, memory_limit, wait_for_workers, progress)


def executor_near(folder: Folder, client: Any) -> Executor:
    """For later questions: the cluster if it is still up and sees the graph, else threads."""
    with contextlib.suppress(ClusterError):
        executor = choose_executor(client, wait_for_workers=0)
        if not executor.blind_to(folder, METADATA):
            return executor
    return Threads()


@contextlib.contextmanager
def scheduler_client(address: str | None, scheduler_file: str | None) -> Iterator[Any]:
    import distributed

    try:
        client = distributed.Client(
            address, scheduler_file=scheduler_file, timeout=_CONNECT_SECONDS, set_as_default=False
        )
    except (OSError, RuntimeError, ValueError) as error:
        where = redact(address or str(scheduler_file))
        raise ClusterError(f"Cannot reach the scheduler at {where}: {error}") from error
    with client:
        yield client


@contextlib.contextmanager
def local_client(workers: int, memory_limit: int | None) -> Iterator[Any]:
    """Worker processes on loopback. A throwaway TLS key keeps other local users out."""
    import dask
    import distributed

    # The HTTP ports are outside TLS, so they serve nothing.
    silent = {f"distributed.{role}.http.routes": [] for role in ("scheduler", "worker")}
    with (
        dask.config.set(silent),
        distributed.LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            memory_limit=memory_limit or available_memory() // workers,
            host="127.0.0.1",
            protocol="tls",
            security=True,
            dashboard_address="127.0.0.1:0",
            worker_dashboard_address=None,
            scheduler_kwargs={"dashboard": False},
            silence_logs=logging.ERROR,
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client

"""`plan`: what an analysis would cost, before it starts or its cluster exists."""

import time
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np

from dgraphon.api.graph import open_graph
from dgraphon.api.options import Options, byte_count, positive
from dgraphon.api.summaries import summarise_plan
from dgraphon.errors import InputError, whole
from dgraphon.execution.connect import WAIT_FOR_WORKERS, choose_executor
from dgraphon.execution.threads import available_memory
from dgraphon.kernels.gram import multiply, pack
from dgraphon.planning.planner import Plan, make_plan
from dgraphon.planning.workload import Machines, Workload
from dgraphon.stages.selection import Selection, sample_nodes
from dgraphon.storage.folder import Folder, Location
from dgraphon.storage.graph import GraphStore, check_size


class ShownPlan(Plan):
    """A plan that prints as a table, on a terminal and in a notebook."""

    def __repr__(self) -> str:
        return str(summarise_plan(self))

    def _repr_html_(self) -> str:
        return summarise_plan(self)._repr_html_()


def plan(
    source: Any = None,
    *,
    nodes: int | None = None,
    density: float = 0.3,
    sample: int | None = None,
    workers: int | None = None,
    threads: int = 1,
    memory_limit: int | str | None = None,
    client: Any = None,
    scratch: Location | None = None,
    chunk_size: int | None = None,
    storage_options: Mapping[str, Any] | None = None,
    **reader_options: Any,
) -> ShownPlan:
    """Peak memory, scratch, tasks and time of each stage. Raises if the job cannot fit in memory.

    The graph is `source`, or one of so many `nodes` at a `density`. The machines are `workers` of
    so many `threads` and `memory_limit` each, or else those that `analyze` would use. Times assume
    cores like this machine's. With a `scratch` folder, its disk must have the room.

    >>> plan(nodes=100_000, workers=2, memory_limit="2GB").peak_memory < 2e9
    True
    """
    sample, limit = Options(sample=sample).sample, byte_count(memory_limit)
    if (source is None) == (nodes is None):
        raise InputError("Give either a graph or its number of nodes.")
    if source is None:
        n = whole("nodes", nodes, 0)
        check_size(n)
        rows, degree = min(n, sample or n), positive("density", density, 1) * (n - 1)
        largest = min(n - 1, int(degree + 6 * degree**0.5))
        work = Workload(
            n, rows, largest, int(rows * degree), (rows * degree) ** 2 / n, density < 1 / 32
        )
    else:
        graph = open_graph(source, storage_options=storage_options, **reader_options).store
        work = workload(graph, Selection.of(graph.degrees, sample_nodes(graph, sample, 0)), 0)
    if workers is None:
        machines = choose_executor(client, limit, WAIT_FOR_WORKERS).machines
    else:
        count = whole("workers", workers, 1)
        machines = Machines(
            count, whole("threads", threads, 1), limit or available_memory() // count
        )
    chunk_size = None if chunk_size is None else whole("chunk_size", chunk_size, 1)
    made = make_plan(work, machines, chunk_size, _measure_gram_rate())
    if scratch is not None:
        folder = Folder(scratch, storage_options)
        # What the folder already holds is not the job's to reuse.
        made.check_disk((folder / "dgraphon-plan").room_bytes(), folder)
    return ShownPlan(**{field.name: getattr(made, field.name) for field in fields(made)})


def workload(graph: GraphStore, selection: Selection, extra_radii: int) -> Workload:
    lists = graph.layout == "lists"
    return Workload.of(graph.degrees, selection.rows, lists, Workload.radii + extra_radii)


def _measure_gram_rate() -> float:
    """Bit products per second on one core of this machine."""
    rows, words = 256, 256
    operand, out = (
        (pack(np.ones((rows, words), np.uint64)), np.zeros(rows, np.uint32)),
        np.empty((rows, rows), np.uint16),
    )
    seconds = []
    for _ in range(10):
        start = time.perf_counter()
        multiply(*operand, *operand, out)
        seconds.append(time.perf_counter() - start)
    return rows * rows * words * 64 / min(seconds)

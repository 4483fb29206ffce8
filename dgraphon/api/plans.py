"""`plan`: what an analysis would cost, before it starts or its cluster exists."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from dgraphon.api.graph import open_graph
from dgraphon.display.summaries import summarise_plan
from dgraphon.errors import InputError, positive, whole
from dgraphon.execution.threads import available_memory
from dgraphon.jobs.options import Options, Resources
from dgraphon.kernels.gram import measure_rate
from dgraphon.planning.planner import Plan, make_plan
from dgraphon.planning.workload import Machines, Workload
from dgraphon.stages.pipeline import workload
from dgraphon.stages.selection import Selection
from dgraphon.storage.disk import room_bytes
from dgraphon.storage.folder import Folder, Location
from dgraphon.storage.graph import check_size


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
    side: str | None = None,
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
    options = Options(sample=sample, side=side)
    resources = Resources(client=client, chunk_size=chunk_size, memory_limit=memory_limit)
    if (source is None) == (nodes is None):
        raise InputError("Give either a graph or its number of nodes.")
    if source is None:
        if side or any(value is not None for value in reader_options.values()):
            raise InputError(
                "--side and the options for reading go with a graph, not with --nodes."
            )
        check_size(n := whole("nodes", nodes, 0))
        work = Workload.of_density(n, min(n, options.sample or n), positive("density", density, 1))
    else:
        graph = open_graph(source, storage_options=storage_options, **reader_options).store
        work = workload(
            graph, Selection.of(graph, options.sample, 0, options.applied_to(graph).side)
        )
    if workers is None:
        machines = resources.executor().machines
    else:
        count = whole("workers", workers, 1)
        memory = resources.memory_limit or available_memory() // count
        machines = Machines(count, whole("threads", threads, 1), memory)
    made = make_plan(work, machines, resources.chunk_size, measure_rate())
    if scratch is not None:
        folder = Folder(scratch, storage_options)
        # What the folder already holds is not the job's to reuse.
        made.check_disk(room_bytes(folder / "dgraphon-plan"), folder)
    return ShownPlan(**{field.name: getattr(made, field.name) for field in fields(made)})

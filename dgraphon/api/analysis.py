"""`analyze`: from any source to a result, in memory or in a run folder."""

from collections.abc import Iterable, Mapping
from typing import Any

from dgraphon.api.result import Result
from dgraphon.display.summaries import finding
from dgraphon.execution.connect import WAIT_FOR_WORKERS
from dgraphon.jobs.life_cycle import Request, carry_out
from dgraphon.jobs.options import Options, Resources
from dgraphon.storage.folder import Folder, Location


def analyze(
    source: Any,
    radii: Iterable[float] | None = None,
    rho: float = 1.0,
    output: Location | None = None,
    scratch: Location | None = None,
    client: Any = None,
    chunk_size: int | None = None,
    *,
    side: str | None = None,
    sample: int | None = None,
    seed: int = 0,
    hub_guard: bool = True,
    max_dimension: float | None = None,
    null: bool = False,
    force: bool = False,
    keep_gram: Location | None = None,
    memory_limit: int | str | None = None,
    wait_for_workers: float = WAIT_FOR_WORKERS,
    storage_options: Mapping[str, Any] | None = None,
    progress: bool | None = None,
    **reader_options: Any,
) -> Result:
    """Estimate a graph's neighbourhood distances, covering numbers and dimension.

    `source` is a `Graph`, or anything that `open_graph` reads. The answer depends only on the
    graph, `radii`, `rho`, `side`, `sample`, `seed`, `hub_guard`, `max_dimension` and `null`. With
    an `output`, the result is stored there, and a later call resumes an interrupted run.
    docs/reference.md describes each option.

    >>> import dgraphon as dg
    >>> dg.analyze(dg.sample_graph("blocks", 2000, blocks=2), radii=[0.2]).covering_numbers
    array([2])
    """
    options = Options(radii, rho, sample, seed, hub_guard, max_dimension, null, side)
    run_at, scratch_at, gram_at = (
        None if url is None else Folder(url, storage_options)
        for url in (output, scratch, keep_gram)
    )
    resources = Resources(scratch_at, client, chunk_size, memory_limit, wait_for_workers, progress)
    request = Request(source, reader_options, storage_options, run_at, gram_at, force)
    found, graph = carry_out(
        request, options, resources, lambda first: f"First answer: {finding(first)}"
    )
    return Result(found.record, found.arrays, found.names, run_at, graph, client)

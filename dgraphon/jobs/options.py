"""The options that an analysis's answer depends on, and those that only say how it runs."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from dgraphon.errors import InputError, positive, whole
from dgraphon.execution.connect import WAIT_FOR_WORKERS, Executor, choose_executor
from dgraphon.storage.folder import Folder
from dgraphon.storage.graph import GraphStore

MAX_RADII = 1000
SIDES = ("left", "right")


def byte_count(value: int | float | str | None) -> int | None:
    if value is None:
        return None
    from dask.utils import parse_bytes

    try:
        return int(positive("memory_limit", parse_bytes(value)))
    except ValueError:
        raise InputError(f"memory_limit must be a size such as 2GB, not {value!r}.") from None


@dataclass
class Options:
    radii: Any = None
    rho: float = 1.0
    sample: int | None = None
    seed: int = 0
    hub_guard: bool = True
    max_dimension: float | None = None
    null: bool = False
    side: str | None = None

    def __post_init__(self) -> None:
        if self.radii is not None:
            given = self.radii if isinstance(self.radii, Iterable) else [self.radii]
            self.radii = sorted({positive("A radius", radius) for radius in given})
            if not 0 < len(self.radii) <= MAX_RADII:
                raise InputError(f"Give 1 to {MAX_RADII} radii, not {len(self.radii)}.")
        self.rho, self.seed = positive("rho", self.rho, 1), whole("seed", self.seed, 0)
        self.hub_guard, self.null = bool(self.hub_guard), bool(self.null)
        if self.sample is not None:
            self.sample = whole("sample", self.sample, 3)
        if self.max_dimension is not None:
            self.max_dimension = positive("max_dimension", self.max_dimension)
        if self.side not in (None, *SIDES):
            raise InputError(f"side must be left or right, not {self.side!r}.")

    def applied_to(self, graph: GraphStore) -> "Options":
        """With the side settled, now that the kind of graph is known."""
        if graph.kind != "bipartite":
            if self.side is not None:
                raise InputError("--side needs a graph with two sides. Read it with --bipartite.")
            return self
        side = self.side or SIDES[0]
        if (size := len(graph.side(side))) < 3:
            raise InputError(
                f"The {side} side has {size} node(s); distances need at least 3. Try the other "
                "--side."
            )
        return replace(self, side=side)


@dataclass
class Resources:
    """Where and how a job runs. None of it changes the answer."""

    scratch: Folder | None = None
    client: Any = None
    chunk_size: int | None = None
    memory_limit: Any = None
    wait_for_workers: float = WAIT_FOR_WORKERS
    progress: bool | None = None

    def __post_init__(self) -> None:
        self.memory_limit = byte_count(self.memory_limit)
        if self.chunk_size is not None:
            self.chunk_size = whole("chunk_size", self.chunk_size, 1)

    def executor(self) -> Executor:
        return choose_executor(self.client, self.memory_limit, self.wait_for_workers, self.progress)

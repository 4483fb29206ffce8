"""What the planner works with: the size of a job, its machines, and the cost of a stage."""

from dataclasses import astuple, dataclass, replace
from typing import NamedTuple

# Python with numpy, numba, Dask and the compiled kernels.
PROCESS_BYTES = 200 * 2**20
# Dask spills at 70% of a worker's limit, and pauses it at 80%.
USABLE_SHARE = 0.7


@dataclass(frozen=True)
class Rows:
    """What the sparse path sees of the analysed rows: of any number of twins, two."""

    count: int
    entries: int
    paths: float  # of two edges, between them
    hub_paths: float = 0  # those beyond what columns of equal height would give


class WholeGraph(NamedTuple):
    """What the search for groups and a latent space reads, whatever the sample."""

    entries: int
    directed: bool


@dataclass(frozen=True)
class Workload:
    nodes: int  # the n of the formulas: the columns of the analysed rows
    stored_nodes: int
    rows: int  # nodes analysed
    max_degree: int
    entries: int  # ones in the analysed rows of A
    distinct: Rows
    stored_as_lists: bool = False
    radii: int = 48
    whole: WholeGraph | None = None  # None if that search is no part of the job
    scatter: float = 1.0  # the share of nodes whose paths of two edges seldom meet

    @classmethod
    def of_density(cls, n: int, rows: int, density: float) -> "Workload":
        """So many rows of a random graph of n nodes, whose degrees are all about the same."""
        degree = density * (n - 1)
        largest, entries = min(n - 1, int(degree + 6 * degree**0.5)), int(rows * degree)
        distinct = Rows(rows, entries, entries + entries**2 / n)
        whole = WholeGraph(int(n * degree), directed=False)
        return cls(n, n, rows, largest, entries, distinct, density < 1 / 32, whole=whole)

    def sampled(self, rows: int) -> "Workload":
        """The same job on so many of its rows."""
        share, (count, entries, paths, hub_paths) = rows / self.rows, astuple(self.distinct)
        paths = entries * share + (paths - entries) * share**2
        distinct = Rows(min(count, rows), int(entries * share), paths, hub_paths * share**2)
        return replace(self, rows=rows, entries=int(self.entries * share), distinct=distinct)


@dataclass(frozen=True)
class Machines:
    workers: int
    threads: int  # per worker
    memory: int  # bytes per worker
    embedded: bool = False  # the one worker is the caller's own process

    @property
    def cores(self) -> int:
        return self.workers * self.threads

    @property
    def usable_bytes(self) -> int:
        """For the tasks of one worker."""
        return int(USABLE_SHARE * self.memory - PROCESS_BYTES)

    @property
    def task_bytes(self) -> int:
        return self.usable_bytes // self.threads


class Rates(NamedTuple):
    """Seconds for each unit of some sizes. `python benchmarks/planner_fit.py` refits all rates."""

    shared: tuple[float, ...]  # between the cores
    serial: tuple[float, ...]

    def seconds(self, sizes: tuple[float, ...]) -> tuple[float, float]:
        shared, serial = (sum(r * x for r, x in zip(rates, sizes, strict=True)) for rates in self)
        return shared, serial


@dataclass(frozen=True)
class StageCost:
    name: str
    tasks: int
    task_bytes: int
    scratch_bytes: int  # in use while the stage runs
    traffic_bytes: int  # read and written
    core_seconds: float  # that the cores share
    serial_seconds: float = 0.0  # besides, in the driver or in a single task

"""What the planner is told: the size of a job, and the machines that will run it."""

from dataclasses import dataclass

import numpy as np

from dgraphon.common import Array

# Python with numpy, numba, Dask and the compiled kernels.
PROCESS_BYTES = 200 * 2**20


@dataclass(frozen=True)
class Workload:
    nodes: int  # the n of the formulas: columns of the analysed rows
    rows: int  # nodes analysed
    max_degree: int
    entries: int  # ones in the analysed rows of A
    paths: float  # paths of two edges between analysed nodes
    stored_as_lists: bool = False
    radii: int = 48

    @classmethod
    def of_density(cls, n: int, rows: int, density: float) -> "Workload":
        """So many rows of a random graph of n nodes, whose degrees are all about the same."""
        degree = density * (n - 1)
        largest = min(n - 1, int(degree + 6 * degree**0.5))
        return cls(n, rows, largest, int(rows * degree), (rows * degree) ** 2 / n, density < 1 / 32)

    @classmethod
    def of(cls, degrees: Array, rows: Array, stored_as_lists: bool, radii: int) -> "Workload":
        # TRANSITION
        own = degrees[rows]
        reached = degrees * (own.sum() / max(1, degrees.sum()))
        paths = float(np.square(reached).sum())
        size = len(degrees), len(rows), int(own.max()), int(own.sum())
        return cls(*size, paths, stored_as_lists, radii)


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
    def task_bytes(self) -> int:
        """What one task may use. A Dask worker spills at 70% of its limit, and pauses at 80%."""
        return int((0.7 * self.memory - PROCESS_BYTES) / self.threads)

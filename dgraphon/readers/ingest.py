"""The state that all readers of one source share."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from dgraphon.common import Mapper, format_bytes
from dgraphon.errors import ResourceError
from dgraphon.readers.options import ReadOptions
from dgraphon.readers.weights import WeightRule
from dgraphon.storage.folder import Folder
from dgraphon.storage.graph import MAX_NODES, GraphStore, check_size
from dgraphon.storage.graph_writer import Content, seal

Item = TypeVar("Item")
Value = TypeVar("Value")
NodeIds = Sequence[str | int] | None

COUNTS = (
    *("self_loops", "self_loop_records", "repeats", "one_way", "both_ways"),
    *("zero_weights", "below_threshold"),
)
# What Python and the libraries take before any data is read.
BASELINE_BYTES = 230 * 10**6
# A hash table of names while reading, and later a Python string and its JSON for the store.
BYTES_PER_NAME, BYTES_PER_CHARACTER = 150, 6


class Ingest:
    def __init__(self, folder: Folder, options: ReadOptions, work: Path, run: Mapper) -> None:
        self.folder, self.options, self.work, self.run = folder, options, work, run
        self.rule = WeightRule(options.threshold)
        self.notes: list[str] = []
        self.format = ""
        self.most_tasks = 32
        limit = options.memory_limit
        self.budget = max(limit - BASELINE_BYTES, limit // 8)
        self.spare = self.budget
        """What the names of the nodes leave of the budget."""

    def map(
        self, task: Callable[[Item], Value], items: Iterable[Item], task_bytes: int
    ) -> Iterator[Value]:
        """Results in order, with only as many tasks under way as half the spare memory holds."""
        width = min(max(self.spare // 2 // task_bytes, 1), self.most_tasks)
        remaining = enumerate(items)
        while window := list(itertools.islice(remaining, width)):
            done = {k: value for (k, _), value in self.run(lambda p: task(p[1]), window, "read")}
            yield from (done.pop(k) for k in sorted(done))

    def require(self, size: int, what: str, remedy: str = "") -> None:
        if size > self.budget:
            raise ResourceError(
                f"{what} would take about {format_bytes(size)}, more than the memory limit of "
                f"{format_bytes(self.options.memory_limit)} leaves. Raise --memory-limit{remedy}."
            )

    def require_names(self, n: int, characters: int = 0) -> None:
        if n > MAX_NODES:
            check_size(n)
        size = n * BYTES_PER_NAME + characters * BYTES_PER_CHARACTER
        self.require(size, f"The names of {n:,} nodes")
        self.spare = max(self.budget - size, self.budget // 8)

    def finish(self, content: Content, node_ids: NodeIds) -> GraphStore:
        counts = {name: self.rule.counts[name] for name in COUNTS}
        info = {"format": self.format, "threshold": self.rule.threshold, **counts}
        return seal(self.folder, content, node_ids, {**info, "notes": self.notes})

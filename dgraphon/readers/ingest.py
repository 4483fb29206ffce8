"""The state that all readers of one source share."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from dgraphon.common import Mapper, format_bytes
from dgraphon.errors import InputError, ResourceError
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
# A hash table of names while reading, and later a Python string for the store.
BYTES_PER_NAME, BYTES_PER_CHARACTER = 150, 6
# Rounding leaves a few exact zeros in a table of similarities.
FULL_SHARE = 0.99
# A weighted triangle is a fair edge list, though it joins every pair.
FEWEST_SIMILAR = 6


class Nodes(NamedTuple):
    """The nodes of the graph to be stored. With two sides, the ``n_left`` left ones come first."""

    n: int
    ids: NodeIds = None
    n_left: int | None = None


class Ingest:
    def __init__(self, folder: Folder, options: ReadOptions, work: Path, run: Mapper) -> None:
        self.folder, self.options, self.work, self.run = folder, options, work, run
        self.rule = WeightRule(options)
        self.notes: list[str] = []
        self.format = ""
        self.directed: bool | None = None
        """What the source declares, if anything. If False, (v, u) repeats (u, v)."""
        self.sides: tuple[int, int] | None = None
        """The sizes of the two sides that a graph has, though it is read as a plain one."""
        self.most_tasks = 32
        limit = options.memory_limit
        self.budget = max(limit - BASELINE_BYTES, limit // 8)
        self.spare = self.budget
        """What the names of the nodes leave of the budget."""

    def map(
        self, task: Callable[[Item], Value], items: Iterable[Item], task_bytes: int
    ) -> Iterator[Value]:
        """Results in order, with only as many tasks under way as half the spare memory holds."""
        remaining = enumerate(items)
        while window := list(
            itertools.islice(remaining, min(max(self.spare // 2 // task_bytes, 1), self.most_tasks))
        ):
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

    def numbered(self, n: int) -> list[str]:
        """The ids of a format that counts its nodes from 1."""
        self.require_names(n)
        return list(map(str, range(1, n + 1)))

    def two_sides(self, ids: Sequence[str | int], n_left: int) -> Nodes:
        """The nodes of a source that declares two sides, which an option may overrule."""
        plain = self.options.bipartite is False or self.options.directed
        return Nodes(len(ids), ids, None if plain else n_left)

    def matrix_nodes(
        self, shape: tuple[int, ...], rows: NodeIds = None, columns: NodeIds = None
    ) -> Nodes:
        """A matrix joins its rows to each other or, with two sides, to its columns."""
        if len(shape) == 2 and min(shape) and self.options.bipartite:
            check_size(n := int(shape[0]) + int(shape[1]))
            self.require_names(n)
            return Nodes(n, [*(rows or range(shape[0])), *(columns or range(shape[1]))], shape[0])
        if len(shape) != 2 or shape[0] != shape[1]:
            hint = " If rows and columns are different things, give --bipartite." * (
                len(shape) == 2
            )
            if len(shape) == 2 and 2 <= shape[1] <= max(3, shape[0] // 2):
                hint += " If each row is an edge, give --format edgelist."
            raise InputError(f"An adjacency matrix must be square, but the shape is {shape}.{hint}")
        check_size(int(shape[0]))
        return Nodes(int(shape[0]), rows or columns)

    def finish(self, content: Content, nodes: Nodes, is_dense: bool = False) -> GraphStore:
        options, counts = self.options, {name: self.rule.counts[name] for name in COUNTS}
        self._refuse_similarities(content, nodes, is_dense)
        dropped = []
        if self.rule.is_varied and not options.cut:
            dropped.append(
                "Varied weights were dropped: --threshold or --keep-strongest uses them."
            )
        if counts["one_way"] and (self.directed or counts["both_ways"]):
            dropped.append(
                f"Directions were dropped, and {counts['one_way']:,} edge(s) go one way only: "
                "--directed uses them."
            )
        if self.sides and nodes.n_left is None:
            dropped.append(
                "The graph has two sides, of {:,} and {:,} nodes, which were read as one: "
                "--bipartite tells them apart.".format(*self.sides)
            )
        shaping = {"threshold": self.rule.threshold, "keep_strongest": self.rule.share}
        info = {
            "format": self.format,
            **shaping,
            "summed": self.rule.sums,
            **counts,
            "dropped": dropped,
            "notes": self.notes,
        }
        plain = "directed" if options.directed else "undirected"
        kind = plain if nodes.n_left is None else "bipartite"
        return seal(self.folder, content, nodes.ids, info, kind=kind, n_left=nodes.n_left)

    def _refuse_similarities(self, content: Content, nodes: Nodes, is_dense: bool) -> None:
        """Varied weights on every pair would be read as a complete graph, which says nothing."""
        if not self.rule.is_varied or self.options.cut:
            return
        degrees = content.summary[:, 0]
        edges, linked = int(degrees.sum()) // 2, int(np.count_nonzero(degrees))
        left = self.sides[0] if self.sides else int(np.count_nonzero(degrees[: nodes.n_left or 0]))
        if left:
            # A few hubs that are joined to everything are a fair graph too.
            pairs, enough = left * (linked - left), 2 * min(left, linked - left) >= FEWEST_SIMILAR
        else:
            # With directions, a node without data has an empty row, and may have a full column.
            pairs = (linked - 1) ** 2 if self.options.directed else linked * (linked - 1) // 2
            enough = linked >= FEWEST_SIMILAR or (is_dense and linked == nodes.n)
        if enough and edges >= FULL_SHARE * pairs:
            raise InputError(
                f"Nearly every pair of nodes ({edges:,}) has a nonzero weight, so this looks like "
                "a full similarity matrix, whose graph would be complete. Give --threshold T to "
                "keep the weights above T, or --keep-strongest 0.1 for a tenth of the pairs."
            )

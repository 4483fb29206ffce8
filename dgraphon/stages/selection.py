"""Which rows of A an analysis takes, and the norms and reach that define its balls."""

import hashlib
from dataclasses import dataclass

import numpy as np

from dgraphon.common import Array
from dgraphon.execution.runner import Runner, Task
from dgraphon.stages.gram import pivot_columns
from dgraphon.storage.graph import GraphStore
from dgraphon.storage.scratch import Arrays


def sample_nodes(graph: GraphStore, size: int | None, seed: int) -> Array:
    """The nodes whose ids hash lowest, so that a sample persists as a graph grows."""
    if size is None or size >= graph.n_nodes:
        return np.arange(graph.n_nodes)
    texts = (f"{seed}:{name}".encode(errors="surrogatepass") for name in graph.node_ids.tolist())
    digests = (hashlib.blake2b(text, digest_size=8).digest() for text in texts)
    hashes = np.fromiter(digests, "S8", graph.n_nodes).view("<u8")
    return np.sort(np.argsort(hashes, kind="stable")[:size])


@dataclass(frozen=True)
class Selection:
    """Isolated nodes are all alike, so the stages see only the first two, whatever their number.

    Their columns of G are zero and ties go to the lowest index: the others are nobody's neighbour
    or centre, and only add weight to the balls that hold the first.
    """

    nodes: Array  # analysed
    kept: Array  # per analysed node
    isolated: Array  # positions among `rows`

    @classmethod
    def of(cls, degrees: Array, nodes: Array) -> "Selection":
        kept = degrees[nodes] > 0
        kept[np.flatnonzero(~kept)[:2]] = True
        return cls(nodes, kept, np.flatnonzero(degrees[nodes[kept]] == 0))

    @property
    def rows(self) -> Array:
        return np.asarray(self.nodes[self.kept])

    @property
    def dropped(self) -> int:
        return int(len(self.kept) - self.kept.sum())

    def expand(self, values: Array, fill: int = 0) -> Array:
        out = np.full(len(self.nodes), fill, np.uint32)
        out[self.kept] = values
        return out

    def expand_neighbors(self, positions: Array) -> Array:
        first = self.isolated[0] if self.dropped else 0
        return self.expand(self.rows[positions], self.rows[min(first, positions[first])])


def first_twins(hashes: Array) -> Array:
    """Per row, the first row with the same neighbours, counting the node itself or not."""
    twins = np.arange(len(hashes))
    for column in hashes.T:
        _, first, group = np.unique(column, return_index=True, return_inverse=True)
        twins = np.minimum(twins, first[group])
    return twins


def guard_hubs(commons: Array, degrees: Array, n: int) -> Array:
    """A true norm is at least F = degree² // n; a proxy far below F has no real neighbour."""
    floor = degrees**2 // n
    return np.where((floor > commons) & ((floor - commons) ** 2 > 16 * floor), floor, commons)


def find_reach(runner: Runner, norms: Array) -> int:
    """A threshold on D at which some pivot's ball holds every node."""
    runner.share("norms", norms=norms)
    return int(runner.run("cover-reach", _reach, tasks=1)[0]["reach"])


def _reach(task: Task) -> Arrays:
    norms, pivots, columns = (
        task.shared("norms")["norms"],
        task.shared("rows")["pivots"],
        pivot_columns(task),
    )
    pieces = (slice(start, start + 4096) for start in range(0, len(norms), 4096))
    farthest = [(norms[k, None] - 2 * columns[k].astype(np.int64)).max(axis=0) for k in pieces]
    return {"reach": np.array((np.max(farthest, axis=0) + norms[pivots]).min())}

"""Which rows of A an analysis takes."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dgraphon.common import Array
from dgraphon.stages.twins import Twins
from dgraphon.storage.graph import GraphStore

_IDS_AT_ONCE = 1 << 16


def sample_nodes(graph: GraphStore, size: int | None, seed: int, side: str | None = None) -> Array:
    """The nodes whose ids hash lowest, so that a sample persists as a graph grows."""
    pool = graph.side(side)
    if size is None or size >= len(pool):
        return np.arange(pool.start, pool.stop)
    ids, hashes = graph.node_ids[pool.start : pool.stop], np.empty(len(pool), "<u8")
    for start in range(0, len(pool), _IDS_AT_ONCE):
        names = ids[start : start + _IDS_AT_ONCE].tolist()
        texts = (f"{seed}:{name}".encode(errors="surrogatepass") for name in names)
        digests = b"".join(hashlib.blake2b(text, digest_size=8).digest() for text in texts)
        hashes[start : start + len(names)] = np.frombuffer(digests, "<u8")
    (low,) = np.nonzero(hashes <= np.partition(hashes, size - 1)[size - 1])
    return pool.start + np.sort(low[np.argsort(hashes[low], kind="stable")[:size]])


@dataclass(frozen=True)
class Selection:
    """Isolated nodes are all alike, so the stages see only the first two, whatever their number.

    Their columns of G are zero and ties go to the lowest index: the others are nobody's neighbour
    or centre, and only add weight to the balls that hold the first.
    """

    graph: GraphStore
    nodes: Array  # analysed, ascending
    kept: Array  # per analysed node, whether the stages see it
    degrees: Array  # of `rows`
    population: int  # nodes that the analysed ones were chosen from
    columns: range  # where their rows have ones

    @classmethod
    def of(
        cls, graph: GraphStore, sample: int | None = None, seed: int = 0, side: str | None = None
    ) -> "Selection":
        nodes, columns = sample_nodes(graph, sample, seed, side), range(graph.n_columns)
        if graph.kind == "bipartite":
            columns = graph.side("left" if side == "right" else "right")
        kept = graph.degrees[nodes] > 0
        kept[np.flatnonzero(~kept)[:2]] = True
        return cls(graph, nodes, kept, graph.degrees[nodes[kept]], len(graph.side(side)), columns)

    @property
    def n(self) -> int:
        """The n of every formula."""
        return len(self.columns)

    @cached_property
    def rows(self) -> Array:
        """The nodes that the stages see. A *position* is an index into these."""
        return np.asarray(self.nodes[self.kept])

    @cached_property
    def isolated(self) -> Array:
        """Positions: at most two."""
        return np.flatnonzero(self.degrees == 0)

    @cached_property
    def twins(self) -> Twins:
        return Twins.of(self.graph.hashes[self.rows])

    @property
    def dropped(self) -> int:
        return len(self.nodes) - len(self.degrees)

    def expand(self, values: Array, fill: int = 0) -> Array:
        """Values by position, as values by analysed node."""
        out = np.full(len(self.nodes), fill, np.uint32)
        out[self.kept] = values
        return out

    def expand_nearest(self, positions: Array) -> Array:
        """m by position, as the node m(i) of each analysed node."""
        first = self.isolated[0] if self.dropped else 0
        return self.expand(self.rows[positions], self.rows[min(first, positions[first])])

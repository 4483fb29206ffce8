"""Random parts of two graphs that have the same numbers of nodes, and about as many edges."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from dgraphon.common import Array
from dgraphon.stages.alignment import induced, links_among, store_rows
from dgraphon.storage.folder import Folder
from dgraphon.storage.graph import GraphStore

# Even the smaller graph loses some nodes, so that repeats show how firm its answer is.
_SHARE = 0.9


class Part(NamedTuple):
    graph: GraphStore
    nodes: Array
    links: int  # that are wanted
    share: float  # of those among `nodes`
    salt: int

    def write(self, folder: Folder) -> GraphStore:
        return store_rows(self.graph, self.nodes, self._rows(), self.links, folder)

    def _rows(self) -> Iterator[Any]:
        n = len(self.nodes)
        for numbers, rows in induced(self.graph, self.nodes):
            near, far = np.repeat(numbers, np.diff(rows.indptr)), rows.indices
            # An edge is in two rows, and must have one fate in both.
            backward = far >= n if self.graph.kind == "directed" else far < near
            tail, head = np.where(backward, far % n, near), np.where(backward, near, far % n)
            rows.data = _uniform(tail.astype(np.int64) * n + head + self.salt) < self.share
            rows.eliminate_zeros()
            yield rows


def _uniform(keys: Array) -> Array:
    """Numbers in [0, 1) that follow from the keys alone."""
    from pandas.util import hash_array

    return np.asarray(hash_array(keys) / 2.0**64)


def matched_parts(graphs: Sequence[GraphStore], rng: np.random.Generator) -> list[Part]:
    """Isolated nodes are left out first. The sides of two-sided graphs are matched one by one."""
    chosen: list[list[Array]] = []
    for name in ["left", "right"] if graphs[0].kind == "bipartite" else ["left"]:
        pools = [g.side(name).start + np.flatnonzero(g.degrees[g.side(name)]) for g in graphs]
        size = round(_SHARE * min(map(len, pools)))
        chosen.append([np.sort(rng.choice(pool, size, replace=False)) for pool in pools])
    nodes = [np.concatenate(sides) for sides in zip(*chosen, strict=True)]
    links = [int(links_among(*pair).sum()) for pair in zip(graphs, nodes, strict=True)]
    return [
        Part(graph, some, min(links), min(links) / max(own, 1), int(rng.integers(1 << 62)))
        for graph, some, own in zip(graphs, nodes, links, strict=True)
    ]

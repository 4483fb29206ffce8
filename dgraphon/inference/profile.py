"""What the statistics need from the Gram matrix: a short summary of a few of its rows.

For each *probe* node the summary holds its sorted distances at a ladder of ranks, and its
common neighbours with a fixed set of *landmark* nodes.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dgraphon.common import Array

PROBES = 2000
# Enough that a block of 2% of the nodes all but surely holds some.
LANDMARKS = 320
# Half an octave apart, up to the largest graph.
RANKS = np.unique(np.rint(2 ** np.arange(0, 26, 0.5)).astype(np.int64))
# The distance within which this share of the nodes lies stands for the diameter.
FAR = 0.9
# Below this many common neighbours, counts are too far from Gaussian for the noise model.
MIN_COMMON_NEIGHBORS = 8
# Entries sorted at once, so that they stay in the CPU's cache.
BATCH = 1 << 16


@dataclass(frozen=True)
class Nodes:
    """Per-node arrays over the s analysed nodes of a graph of n nodes.

    `norms` is q after the hub guard, `neighbors` is m, and `twin` is the first analysed node
    with the same neighbours. `isolated` counts the isolated nodes of the whole graph.
    """

    n: int
    degrees: Array
    norms: Array
    guarded: Array
    neighbors: Array
    twin: Array
    isolated: int

    @cached_property
    def loose(self) -> Array:
        """Isolated nodes, and in a dense graph those that hang on by an edge or two."""
        joined = self.degrees > 0
        dense = joined.any() and np.median(self.norms[joined]) >= 5 * MIN_COMMON_NEIGHBORS
        return np.asarray(self.degrees <= (2 if dense else 0))

    @cached_property
    def distinct(self) -> Array:
        """The nodes that the fit sees: no loose node, no lone hub, and twins only once."""
        first = self.twin == np.arange(len(self.twin))
        kept = np.flatnonzero(first & ~self.loose & ~self.guarded)
        return kept if len(kept) else np.zeros(1, np.int64)

    @cached_property
    def copied(self) -> Array:
        """Whether m(i) is a twin of i. Its edges are no independent draw, so q is the degree."""
        return np.asarray(self.twin[self.neighbors] == self.twin)

    @cached_property
    def copies(self) -> float:
        """The mean size of a neighbour's class of twins, which multiplies every variance."""
        sizes = np.bincount(self.twin)[self.twin]
        return max(
            1.0, float(np.sum(sizes * self.degrees.astype(float)) / max(self.degrees.sum(), 1))
        )

    @cached_property
    def ranks(self) -> Array:
        return RANKS[: RANKS.searchsorted(FAR * (len(self.distinct) - 1))]

    @cached_property
    def landmarks(self) -> Array:
        return _choose(self.distinct, LANDMARKS, np.random.default_rng([0, 1]))


def choose_probes(nodes: Nodes, seed: int) -> Array:
    """Sorted positions of the nodes whose rows of G go to `profile_rows`; at least one."""
    measured = nodes.distinct[~nodes.copied[nodes.distinct]]
    pool = measured if 2 * len(measured) > len(nodes.distinct) else nodes.distinct
    return _choose(pool, PROBES, np.random.default_rng(seed))


def _choose(pool: Array, count: int, rng: np.random.Generator) -> Array:
    return np.sort(rng.choice(pool, min(count, len(pool)), replace=False))


def profile_rows(nodes: Nodes, positions: Array, gram_rows: Array) -> Array:
    """One row per probe, which depends on that probe alone. `Profile` names the columns."""
    out = np.empty((len(positions), len(nodes.ranks) + 2 + len(nodes.landmarks)))
    out[:, -len(nodes.landmarks) :] = gram_rows[:, nodes.landmarks]
    columns = nodes.distinct
    rungs = np.append(nodes.ranks - 1, int(FAR * max(len(columns) - 2, 0)))
    degrees = np.maximum(nodes.degrees[columns], 1).astype(np.float32)
    copied = nodes.copied[columns]
    known_norms = np.where(copied, 0, nodes.norms[columns]).astype(np.float32)
    copied_degrees = copied * degrees
    step = max(1, BATCH // len(columns))
    for start in range(0, len(positions), step):
        rows = slice(start, start + step)
        counts = gram_rows[rows]
        if len(columns) < counts.shape[1]:
            counts = counts.take(columns, axis=1)
        counts = counts.astype(np.float32)
        own = columns.searchsorted(positions[rows])
        diagonal = np.arange(len(own)), own
        counts[diagonal] = 0
        norms = known_norms[own]
        if copied[own].any():
            # The largest overlap with a node that is no twin stands in for q.
            overlap = (counts / np.maximum(degrees, degrees[own, None])).max(axis=1)
            norms = norms + overlap * copied_degrees[own]
        counts *= -2
        counts += known_norms
        if copied.any():
            # Only nodes near the probe matter, and they share its ratio of norm to degree.
            counts += (norms / degrees[own])[:, None] * copied_degrees
        counts[diagonal] = np.inf if len(columns) > 1 else 0
        counts.sort(axis=1)
        out[rows, : len(rungs)] = counts[:, rungs] + norms[:, None]
        out[rows, len(rungs)] = norms
    return out


class Profile:
    """The probes' rows by name. Distances are unclipped and in counts, D = n rho² r²."""

    def __init__(self, nodes: Nodes, probes: Array, rows: Array) -> None:
        self.nodes, self.probes = nodes, probes
        rungs = len(nodes.ranks)
        self.ladder, self.far, self.norms = rows[:, :rungs], rows[:, rungs], rows[:, rungs + 1]
        self.counts = rows[:, rungs + 2 :].copy()
        self.same = probes[:, None] == nodes.landmarks
        # On the diagonal G holds a degree, which is no inner product.
        self.counts[self.same] = np.rint(self.norms[self.same.any(axis=1)])
        self.degrees = nodes.degrees[probes].astype(float)
        # Between near nodes D has variance sum W²(1 - W)(5 - 3W) over all nodes. Degree and
        # norm give the first two moments of W; the others are those of a two-valued W.
        level = np.minimum(self.norms / np.maximum(self.degrees, 1), 1)
        variance = nodes.copies * self.norms * (1 - level) * (5 - 3 * level)
        self.noise = np.sqrt(np.maximum(variance, 1))

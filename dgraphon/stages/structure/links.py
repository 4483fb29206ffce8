"""Weighted graphs that are small enough to hold, and the ways in which they are cut down."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from dgraphon.common import Array
from dgraphon.kernels import diffusion
from dgraphon.kernels.diffusion import Links
from dgraphon.storage.graph import offsets

# A link counts in full once its detours carry this share of the typical link's, and is dropped
# when it would count for less than the second share.
FULL_SUPPORT, LEAST_SUPPORT = 0.7, 0.02
_WIDEST_DETOUR, _WIDEST_TIP = 256, 16


class Pieces(NamedTuple):
    """Connected pieces. Piece k is order[starts[k]:starts[k + 1]], in breadth-first order."""

    order: Array
    starts: Array

    @property
    def sizes(self) -> Array:
        return np.diff(self.starts)


def size(links: Links) -> int:
    return len(links.starts) - 1


def masses(links: Links) -> Array:
    """Each row's total weight."""
    totals, (linked,) = np.zeros(size(links), np.float32), np.nonzero(np.diff(links.starts))
    totals[linked] = np.add.reduceat(links.weights, links.starts[linked])
    return totals


def owners(links: Links) -> Array:
    """Each link's row."""
    return np.repeat(np.arange(size(links)), np.diff(links.starts))


def pieces(links: Links) -> Pieces:
    n = size(links)
    hops, order = np.full(n, -1), np.empty(n, np.int64)
    diffusion.search(links, np.arange(n), hops, order)
    return Pieces(order, np.append(np.flatnonzero(hops[order] == 0), n))


def contracted(
    blocks: Iterable[tuple[int, Links]],
    lengths: Array,
    labels: Array,
    rows: range,
) -> Links:
    """These `rows` of the graph in which the nodes of each label are one, and label −1 is gone.

    `blocks` are the old rows, each run with its first node, and `lengths` their numbers of links.
    """
    own = np.where((labels >= rows.start) & (labels < rows.stop), labels - rows.start, -1)
    starts = offsets(np.bincount(own + 1, lengths, len(rows) + 1)[1:].astype(np.int64))
    merged = Links(starts, np.empty(starts[-1], np.uint32), np.empty(starts[-1], np.float32))
    cursors, targets = starts.copy(), labels.astype(np.uint32)
    for first, block in blocks:
        here = own[first : first + size(block)]
        diffusion.deal_links(block, here, targets, cursors, merged.ends, merged.weights)
    diffusion.merge_links(merged, rows.start, np.full(int(labels.max(initial=-1)) + 1, -1))
    return Links(starts, merged.ends[: starts[-1]], merged.weights[: starts[-1]])


def heaviest(links: Links, most: int) -> Links:
    """Rows that have more than `most` links keep so many, by falling weight."""
    lengths, (starts, ends, weights) = np.diff(links.starts), links
    kept = offsets(np.minimum(lengths, most))
    chosen = np.arange(kept[-1]) + np.repeat(starts[:-1] - kept[:-1], np.diff(kept))
    for row in np.flatnonzero(lengths > most).tolist():
        ranked = np.argsort(-weights[starts[row] : starts[row + 1]], kind="stable")
        chosen[kept[row] : kept[row + 1]] = starts[row] + ranked[:most]
    return Links(kept, ends[chosen], weights[chosen])


def relabelled(links: Links, labels: Array) -> Links:
    rows = range(int(labels.max(initial=-1)) + 1)
    return contracted([(0, links)], np.diff(links.starts), labels, rows)


def among(links: Links, nodes: Array) -> Links:
    """The graph on these nodes, in this order."""
    labels = np.full(size(links), -1)
    labels[nodes] = np.arange(len(nodes))
    return relabelled(links, labels)


def both_ways(links: Links) -> Links:
    """The mean of a graph and its transpose, without the links that weigh nothing."""
    from scipy.sparse import csr_array

    half = csr_array((links.weights / 2, links.ends, links.starts), shape=(size(links),) * 2)
    both = half + half.T
    return Links(both.indptr.astype(np.int64), both.indices.astype(np.uint32), both.data)


def without_shortcuts(links: Links) -> Links:
    """Weaken the links that no short detour supports: they jump across the space.

    This is done once, from the graph alone. Cutting links by how far apart they end up, round after
    round, breaks any graph into clumps that look like geometry.
    """
    support = diffusion.detours(links, masses(links), _WIDEST_DETOUR) / links.weights
    if not len(support) or (typical := float(np.median(support))) < 1e-6:
        return links
    shares = np.minimum(1, support / np.float32(FULL_SUPPORT * typical)) ** 2
    return both_ways(links._replace(weights=links.weights * shares * (shares > LEAST_SUPPORT)))


def dangling_share(links: Links, rounds: int) -> float:
    """The share of the linked nodes that go when the tips are plucked so many times."""
    left = np.diff(links.starts) > 0
    linked = max(1, int(left.sum()))
    for _ in range(rounds):
        left &= ~diffusion.tips(links, left, _WIDEST_TIP)
    return 1 - int(left.sum()) / linked

"""Loops that follow a weighted graph's links. A *field* is float32[node, column]."""

from typing import NamedTuple

import numpy as np

from dgraphon.common import Array
from dgraphon.kernels.jit import float_kernel, kernel, tight_kernel
from dgraphon.kernels.simd import item, prefetch

# Links ahead of the one in use whose rows are fetched into the cache.
AHEAD = 12


class Links(NamedTuple):
    """Compressed rows of a weighted graph, or of a run of its rows."""

    starts: Array  # int64[row + 1], from 0
    ends: Array  # uint32[link], the node at the other end
    weights: Array  # float32[link]


@tight_kernel
def weigh_links(links: Links, first: int, factors: Array) -> None:
    """Give each link the product of its ends' factors. The rows start at node `first`."""
    starts, ends, weights = links
    for row in range(len(starts) - 1):
        own = factors[first + row]
        for at in range(starts[row], starts[row + 1]):
            weights[np.uint64(at)] = own * factors[np.uint64(item(ends, at))]


@float_kernel
def sum_by(labels: Array, weights: Array, field: Array, out: Array) -> None:
    """Add each weighted row of the field to out[label]."""
    for row in range(len(field)):
        label, weight = labels[row], weights[row]
        for k in range(field.shape[1]):
            out[label, k] += weight * field[row, k]


@float_kernel
def center_rows(labels: Array, means: Array, field: Array) -> None:
    """Subtract means[label] from each row, and scale it to length 1."""
    for row in range(len(field)):
        label, square = labels[row], np.float32(1e-30)
        for k in range(field.shape[1]):
            field[row, k] -= means[label, k]
            square += field[row, k] * field[row, k]
        scale = np.float32(1) / np.sqrt(square)
        for k in range(field.shape[1]):
            field[row, k] *= scale


@float_kernel
def closest_links(links: Links, first: int, field: Array, partners: Array, gaps: Array) -> None:
    """Per row, from node `first`: the linked node of highest cosine, and the mean of 1 − cosine.

    The field's rows have length 1. A node without links is its own partner.
    """
    starts, ends, weights = links
    for row in range(len(starts) - 1):
        node, best, gap, mass = first + row, np.float32(-2), 0.0, 1e-30
        partners[node] = node
        for at in range(starts[row], starts[row + 1]):
            prefetch(field, item(ends, min(at + AHEAD, len(ends) - 1)) * field.shape[1])
            other, cosine = ends[at], np.float32(0)
            for k in range(field.shape[1]):
                cosine += field[node, k] * field[other, k]
            gap, mass = gap + weights[at] * (1 - cosine), mass + weights[at]
            if cosine > best:
                best, partners[node] = cosine, other
        gaps[node] = gap / mass


@kernel
def join_partners(partners: Array) -> Array:
    """Number the sets that arise when each node joins its partner; −1 where it has none."""
    n = len(partners)
    parents, labels, count = np.arange(n), np.full(n, -1), 0
    for node in range(n):
        a, b = node, np.int64(partners[node])
        while parents[a] != a:
            parents[a] = parents[parents[a]]
            a = parents[a]
        while parents[b] != b:
            parents[b] = parents[parents[b]]
            b = parents[b]
        parents[np.maximum(a, b)] = np.minimum(a, b)
    for node in range(n):
        if parents[node] != node:
            labels[node] = labels[parents[node]]
        elif partners[node] != node:
            labels[node], count = count, count + 1
    return labels


@kernel
def deal_links(
    links: Links, row_labels: Array, labels: Array, cursors: Array, ends: Array, weights: Array
) -> None:
    """File each row's links at cursors[its label], under their ends' labels. −1 skips a row."""
    for row in range(len(row_labels)):
        label = row_labels[row]
        if label >= 0:
            for at in range(links.starts[row], links.starts[row + 1]):
                ends[cursors[label]] = labels[links.ends[at]]
                weights[cursors[label]] = links.weights[at]
                cursors[label] += 1


@tight_kernel
def merge_links(links: Links, first: int, places: Array) -> None:
    """In place: add up repeated links. The rows start at node `first`.

    Loops go, and so do links to anything but the nodes, each of which has −1 in `places`.
    """
    starts, ends, weights = links
    n, at, kept = len(places), 0, 0
    for row in range(len(starts) - 1):
        begin = kept
        while at < starts[row + 1]:
            end = ends[at]
            if end < n and end != first + row:
                if places[end] < 0:
                    places[end], ends[kept], weights[kept] = kept, end, weights[at]
                    kept += 1
                else:
                    weights[places[end]] += weights[at]
            at += 1
        for k in range(begin, kept):
            places[ends[k]] = -1
        starts[row] = begin
    starts[-1] = kept


@kernel
def detours(links: Links, masses: Array, widest: int) -> Array:
    """Per link, what a walk carries between its ends in two or three steps over other links.

    Walks avoid nodes with more than `widest` links, which are near everything.
    """
    starts, ends, weights = links
    two, found = np.zeros(len(masses)), np.zeros(len(ends), np.float32)
    for i in range(len(masses)):
        for first in range(starts[i], starts[i + 1]):
            j = ends[first]
            if starts[j + 1] - starts[j] <= widest:
                for second in range(starts[j], starts[j + 1]):
                    two[ends[second]] += weights[first] * weights[second] / masses[j]
        for first in range(starts[i], starts[i + 1]):
            j = ends[first]
            total = two[j]
            if starts[j + 1] - starts[j] <= widest:
                for last in range(starts[j], starts[j + 1]):
                    k = ends[last]
                    if k != i and starts[k + 1] - starts[k] <= widest:
                        through_j = weights[first] * weights[last] / masses[j]
                        total += (two[k] - through_j) * weights[last] / masses[k]
            found[first] = max(total, 0)
        for first in range(starts[i], starts[i + 1]):
            j = ends[first]
            if starts[j + 1] - starts[j] <= widest:
                for second in range(starts[j], starts[j + 1]):
                    two[ends[second]] = 0
    return found


@kernel
def _are_linked(links: Links, a: np.int64, b: np.int64) -> bool:
    if links.starts[a + 1] - links.starts[a] > links.starts[b + 1] - links.starts[b]:
        a, b = b, a
    at = links.starts[a]
    while at < links.starts[a + 1] and links.ends[at] != b:
        at += 1
    return bool(at < links.starts[a + 1])


@kernel
def tips(links: Links, left: Array, widest: int) -> Array:
    """Among the nodes that are left, those whose few neighbours are all linked to one another.

    Such a node closes no loop but its own clique: it is a leaf, or part of one.
    """
    found, near = np.zeros(len(left), np.bool_), np.empty(widest, np.int64)
    for node in range(len(left)):
        count, is_tip = 0, left[node]
        for at in range(links.starts[node], links.starts[node + 1]):
            if is_tip and left[links.ends[at]]:
                is_tip = count < widest
                for k in range(count):
                    is_tip = is_tip and _are_linked(links, near[k], np.int64(links.ends[at]))
                if is_tip:
                    near[count] = links.ends[at]
                    count += 1
        found[node] = is_tip
    return found


@kernel
def search(links: Links, sources: Array, hops: Array, order: Array) -> int:
    """Breadth first, from each source in turn that is not yet reached (hops of −1).

    Fills in the hops from the source, lists the nodes as reached, and returns their number.
    """
    done = reached = 0
    for source in sources:
        if hops[source] < 0:
            hops[source], order[reached] = 0, source
            reached += 1
        while done < reached:
            node = order[done]
            done += 1
            for at in range(links.starts[node], links.starts[node + 1]):
                other = links.ends[at]
                if hops[other] < 0:
                    hops[other], order[reached] = hops[node] + 1, other
                    reached += 1
    return reached

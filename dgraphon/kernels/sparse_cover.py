"""Greedy covers on a sparse G.

At threshold t, the ball of j holds its *base*, every i with q(i) + q(j) ≤ t, and its *exceptions*,
which are brought in by G[i,j] > 0. A gain is a prefix sum over the uncovered nodes by q, plus a
count of exceptions that is lowered as nodes are covered. A *key* is gain << 32 | INDEX − id.

A node is *high* at t if it lies in no base. The first ball covers most other nodes, so what is left
are pairs with a high node. They are few where the graph has a geometry, and are then kept in *near
lists*, each as level << 24 | node, where the level counts the thresholds below D. A long list
keeps only its lowest levels.
"""

from typing import NamedTuple

from dgraphon.common import Array
from dgraphon.kernels.distance import distance
from dgraphon.kernels.heap import INDEX, replace_top
from dgraphon.kernels.jit import inner_kernel, tight_kernel
from dgraphon.kernels.paths import Lists, Paths, Row, count_row, look_ahead
from dgraphon.kernels.simd import item, prefetch, put

NODE_BITS = 24
MAX_LEVELS = (1 << 32 - NODE_BITS) - 1
# Centres that share one place in the heap.
BLOCK = 32
_NODE = (1 << NODE_BITS) - 1
_distance = inner_kernel(distance)


class Levels(NamedTuple):
    """The balls at several thresholds."""

    ids: Array  # [node], uint32
    norms: Array  # [node], uint32
    weights: Array  # [node], uint32: how many nodes it stands for
    thresholds: Array  # [level], ascending
    below: Array  # [D], the thresholds below it; the last entry serves for all higher D
    up_to: Array  # [q], the weight of the nodes whose norm is no higher
    least_norm: int


class Survey(NamedTuple):
    """What one pass over the rows of G leaves."""

    first_keys: Array  # [level], the best ball's
    near: Array  # the lists, end to end
    sizes: Array  # [node], in: the most that its list may hold; out: its length
    served: Array  # [node], the levels at which its list is complete
    steps: Array  # [3, level + 1], zeros


class Source(NamedTuple):
    """Where the exceptions at one threshold come from."""

    paths: Paths
    near: Lists
    listed: Array  # [node], whether its near list is held and has all that matter
    norms: Array  # [node], uint32
    threshold: int
    level: int
    row: Row


class Greedy(NamedTuple):
    """The state of one cover."""

    ids: Array  # [node]
    by_id: Array  # [id], its node
    weights: Array  # [node]
    uncovered: Array  # [node], its weight, or 0 once covered
    gains: Array  # [node], the uncovered weight of its exceptions; too high while nodes are pending
    slack: Array  # [node], what has been taken off its gain ahead of the pending nodes
    low: Array  # the nodes that were uncovered and not high at the start, by norm
    by_norm: Array  # [q], their uncovered weight; empty if there were none
    up_to: Array  # [q], room for its running sum
    heap: Array  # [block], a max-heap of upper bounds on each block's best key
    covered: Array  # [node], room for those that one ball covers
    picks: Array  # [node], out: ids
    pending: Array  # [node], out: covered, but their lists were not held to lower the gains


@tight_kernel
def survey_rows(paths: Paths, nodes: Array, levels: Levels, row: Row, out: Survey) -> int:
    """Raise the first keys by these nodes' balls, and write their near lists; return the length."""
    ids, norms, weights, thresholds, below, up_to, least_norm = levels
    first_keys, near, sizes, served, steps = out
    entering, leaving, lengths = steps[0], steps[1], steps[2]
    last, written = len(below) - 1, 0
    for a in range(len(nodes)):
        look_ahead(paths, nodes, a)
        j = item(nodes, a)
        size, norm, kept = count_row(paths, j, row), item(norms, j), 0
        # G[j,j] is the degree, which no norm exceeds: a ball always holds its centre.
        put(row.nodes, size, j)
        put(row.counts, j, norm)
        for at in range(size + 1):
            i = item(row.nodes, at)
            other, weight = item(norms, i), item(weights, i)
            d = _distance(norm, other, item(row.counts, i))
            put(row.counts, i, 0)
            # Node i is an exception from the first of these levels up to the second.
            enters, leaves = item(below, min(max(d, 0), last)), item(below, min(norm + other, last))
            put(entering, enters, item(entering, enters) + weight)
            put(leaving, leaves, item(leaving, leaves) + weight)
            put(row.nodes, kept, enters << NODE_BITS | i)
            kept += (enters < leaves) & (d < max(norm, other) + least_norm)
        complete = len(thresholds)
        if kept > item(sizes, a):
            complete = _levels_that_fit(row.nodes[:kept], item(sizes, a), lengths)
        start = written
        for at in range(kept if complete else 0):
            put(near, written, item(row.nodes, at))
            written += item(row.nodes, at) >> NODE_BITS < complete
        sizes[a], served[a], exceptions = written - start, complete, 0
        for r in range(len(thresholds)):
            exceptions += item(entering, r) - item(leaving, r)
            entering[r] = leaving[r] = 0
            room = min(item(thresholds, r) - norm, len(up_to) - 1)
            gain = exceptions + (item(up_to, room) if room >= 0 else 0)
            put(first_keys, r, max(item(first_keys, r), gain << 32 | INDEX - item(ids, j)))
    return written


@inner_kernel
def _levels_that_fit(entries: Array, room: int, lengths: Array) -> int:
    """How many of the lowest levels of a near list fit in the room. All of them do not."""
    lengths[:] = 0
    for at in range(len(entries)):
        level = item(entries, at) >> NODE_BITS
        put(lengths, level, item(lengths, level) + 1)
    level = 0
    while lengths[level] <= room:
        room -= lengths[level]
        level += 1
    return level


@tight_kernel
def list_exceptions(source: Source, j: int) -> int:
    """Put the exceptions of j's ball in the source's row of nodes; return their number."""
    found, size = source.row.nodes, 0
    if item(source.listed, j):
        starts, near = source.near
        for at in range(item(starts, j), item(starts, j + 1)):
            put(found, size, item(near, at) & _NODE)
            size += item(near, at) >> NODE_BITS <= source.level
        return size
    norms, counts, threshold = source.norms, source.row.counts, source.threshold
    length, norm = count_row(source.paths, j, source.row), item(norms, j)
    for at in range(length):
        i = item(found, at)
        other = item(norms, i)
        put(found, size, i)
        size += (_distance(norm, other, item(counts, i)) <= threshold) & (norm + other > threshold)
        put(counts, i, 0)
    put(found, size, j)
    return int(size + (2 * norm > threshold))


@tight_kernel
def add_gains(source: Source, nodes: Array, weights: Array, sign: int, gains: Array) -> None:
    """D is symmetric: add sign × weights[node] to the gains of each node's exceptions."""
    for a in range(len(nodes)):
        i = item(nodes, a)
        weight = sign * item(weights, i)
        for at in range(list_exceptions(source, i)):
            j = item(source.row.nodes, at)
            put(gains, j, item(gains, j) + weight)


@inner_kernel
def _base(up_to: Array, room: int) -> int:
    return item(up_to, min(room, len(up_to) - 1)) if room >= 0 and len(up_to) else 0


@inner_kernel
def _best_of_block(state: Greedy, norms: Array, threshold: int, first: int) -> int:
    ids, gains, up_to, key = state.ids, state.gains, state.up_to, 0
    if len(up_to) and item(up_to, len(up_to) - 1):
        for j in range(first, min(first + BLOCK, len(gains))):
            gain = item(gains, j) + _base(up_to, threshold - item(norms, j))
            key = max(key, gain << 32 | INDEX - item(ids, j))
    else:
        for j in range(first, min(first + BLOCK, len(gains))):
            key = max(key, item(gains, j) << 32 | INDEX - item(ids, j))
    return key


@inner_kernel
def _fetch_next_blocks(source: Source, state: Greedy) -> None:
    """Ask the memory for the blocks that come after the best. Each step needs the one before."""
    heap, by_id = state.heap, state.by_id
    for at in range(3, min(7, len(heap))):
        prefetch(by_id, INDEX - (item(heap, at) & INDEX))
    for at in range(1, min(3, len(heap))):
        j = item(by_id, INDEX - (item(heap, at) & INDEX))
        prefetch(source.near.starts, j)
        prefetch(source.listed, j)
        prefetch(state.uncovered, j)
        for line in range(j // BLOCK * BLOCK, j // BLOCK * BLOCK + BLOCK + 1, 16):
            prefetch(state.gains, line)
            prefetch(state.ids, line)


@inner_kernel
def _accumulate(values: Array, out: Array) -> None:
    total = 0
    for k in range(len(out)):
        total += item(values, k)
        put(out, k, total)


@tight_kernel
def pick_centers(source: Source, state: Greedy) -> tuple[int, int]:
    """Pick until all is covered or the best ball is not held; count the picks and the pending."""
    weights, uncovered, gains, slack = state.weights, state.uncovered, state.gains, state.slack
    low, by_norm, up_to = state.low, state.by_norm, state.up_to
    heap, covered, picks, pending = state.heap, state.covered, state.picks, state.pending
    norms, threshold, members = source.norms, source.threshold, source.row.nodes
    picked = waiting = passed = 0
    _accumulate(by_norm, up_to)
    while item(heap, 0) >> 32:
        top = item(heap, 0)
        j = item(state.by_id, INDEX - (top & INDEX))
        _fetch_next_blocks(source, state)
        key = _best_of_block(state, norms, threshold, j // BLOCK * BLOCK)
        if key < top:
            replace_top(heap, 0, len(heap), key)
            continue
        if not item(source.listed, j) | item(source.paths.held, j):
            break
        room, size = threshold - item(norms, j), 0
        gain = _base(up_to, room)
        for at in range(list_exceptions(source, j)):
            i = item(members, at)
            prefetch(source.near.starts, i)
            put(covered, size, i)
            size += item(uncovered, i) > 0
            gain += item(uncovered, i)
        if gain < key >> 32:
            put(slack, j, item(slack, j) + (key >> 32) - gain)
            put(gains, j, item(gains, j) - (key >> 32) + gain)
            continue
        put(picks, picked, item(state.ids, j))
        picked += 1
        while passed < len(low) and item(norms, item(low, passed)) <= room:
            put(covered, size, item(low, passed))
            size, passed = size + (item(uncovered, item(low, passed)) > 0), passed + 1
        ready, bases_changed = 0, False
        for at in range(size):
            i = item(covered, at)
            put(uncovered, i, 0)
            if len(by_norm) and item(norms, i) < len(by_norm):
                put(by_norm, item(norms, i), item(by_norm, item(norms, i)) - item(weights, i))
                bases_changed = True
            if item(source.listed, i) | item(source.paths.held, i):
                prefetch(source.near.items, item(source.near.starts, i))
                put(covered, ready, i)
                ready += 1
            else:
                put(pending, waiting, i)
                waiting += 1
        add_gains(source, covered[:ready], weights, -1, gains)
        if bases_changed:
            _accumulate(by_norm, up_to)
    return picked, waiting

"""What the dimension needs from G: a few of its rows, chosen whatever the order of the nodes.

The *distinct* nodes are the analysed ones, with twins counted once and loose nodes left out.
They are shuffled by a hash of their surroundings. The first few thousand form the *pool*, and the
first of those are the *probes*. Nothing here uses m or q, whose ties go to the lowest index.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from dgraphon.common import Array
from dgraphon.execution.runner import Runner, Task
from dgraphon.kernels.distance import distance
from dgraphon.kernels.paths import SparseRows
from dgraphon.stages.gram import gram_rows
from dgraphon.stages.products import batch_size
from dgraphon.stages.records import collect, joined, keyed, share, shared
from dgraphon.stages.selection import Selection
from dgraphon.storage.graph import LIST_CHUNK, GraphStore

PROBES, POOL = 1024, 8192
# Of both, in a graph too sparse for a dimension: enough to say how far degree explains it.
SPARSE_PROBES = 256
# Window k of a ladder holds the nodes of rank EDGES[k] up to EDGES[k + 1]; rank 1 is the nearest.
EDGES = np.unique(np.rint(2 ** np.arange(0, 12.5, 0.5)).astype(np.int64))
# With fewer common neighbours than this, counts are too coarse to compare.
MIN_COMMON_NEIGHBORS = 8
# A node is loose when the median degree is this many times its own.
LOOSE = 20
# A column's colour has this many bits.
_COLOR_BITS = 6
# So many nodes with equal surroundings stay side by side in the shuffle.
_TOGETHER = 8
# Farther than any Hamming distance.
_BEYOND = 1 << 29
_HASHING = "cover-surroundings"


@dataclass(frozen=True)
class Profile:
    """A graph, as far as its dimension goes.

    Attributes:
        n: The n of the formulas.
        analysed: The number of nodes analysed.
        isolated, loose: How many analysed nodes have no edge, and how many others are loose.
        density: The share of possible edges that the analysed nodes have.
        median_degree: Of those that have any.
        copies: The mean size of a neighbour's class of twins, which multiplies every variance.
        sizes: For each distinct node, pool first, the size of its class of twins.
        degrees: [pool]
        counts: [probe, pool], the block of G. Its diagonal holds degrees.
        ladders: [probe, window], the mean Hamming distance to the distinct nodes of those ranks.
    """

    n: int
    analysed: int
    isolated: int
    loose: int
    density: float
    median_degree: float
    copies: float
    sizes: Array
    degrees: Array
    counts: Array
    ladders: Array


class _Choice(NamedTuple):
    """Positions among the analysed rows."""

    probes: Array  # ascending
    pool: Array
    lengths: Array  # for each row its degree, or _BEYOND if it is not distinct


class _Rows(NamedTuple):
    counts: Array
    ladders: Array


class _Nodes(NamedTuple):
    nodes: Array


class _Surroundings(NamedTuple):
    hashes: Array


def measure_profile(runner: Runner, selection: Selection, seed: int) -> Profile:
    """Needs the Gram stage, and costs one more pass over G."""
    degrees = selection.degrees
    median = float(np.median(degrees[degrees > 0])) if degrees.any() else 0.0
    attached = degrees * LOOSE > median
    twins = selection.twins
    sizes = np.bincount(twins.kept[twins.first[twins.stand_in]], minlength=len(degrees))
    distinct = np.flatnonzero(attached & (sizes > 0))
    copies, rows = 1.0, _Rows(np.zeros((0, 0), np.uint16), np.zeros((0, 0), np.float32))
    if median >= MIN_COMMON_NEIGHBORS:
        share(runner, _HASHING, _Nodes(selection.rows))
        found = joined(collect(runner, _HASHING, _Surroundings, _surroundings))
        copies, keys = _copies(runner.graph, selection), _lots(found.hashes[distinct], seed)
        distinct, rows = _read_probes(runner, distinct, keys, degrees, POOL)
    elif len(distinct):
        keys = np.random.default_rng(seed).permutation(len(distinct))
        distinct, rows = _read_probes(runner, distinct, keys, degrees, SPARSE_PROBES)
    own_columns = {"undirected": 1, "directed": 2, "bipartite": 0}[runner.graph.kind]
    return Profile(
        n=selection.n,
        analysed=len(selection.nodes),
        isolated=len(selection.isolated) + selection.dropped,
        loose=int(np.sum(~attached & (degrees > 0))),
        density=float(degrees.sum() / len(selection.nodes) / (selection.n - own_columns)),
        median_degree=median,
        copies=copies,
        sizes=sizes[distinct],
        degrees=degrees[distinct[: rows.counts.shape[1]]],
        counts=rows.counts,
        ladders=rows.ladders,
    )


def window_edges(nodes: int) -> Array:
    """The edges of the windows of a ladder that reaches the nearer half of so many nodes."""
    return EDGES[: max(2, EDGES.searchsorted(nodes / 2, "right"))]


def window_means(ordered: Array, edges: Array) -> Array:
    """[probe, rank] as [probe, window]."""
    sums = np.add.reduceat(ordered[:, : edges[-1] - 1], edges[:-1] - 1, axis=1, dtype=float)
    return np.asarray(sums / np.diff(edges), np.float32)


def _mix(values: Array) -> Array:
    """A bijection of 64-bit words that looks random."""
    words = values.astype(np.uint64) + np.uint64(1)
    for _ in range(3):
        words *= np.uint64(0x9E3779B97F4A7C15)
        words ^= words >> np.uint64(29)
    return words


def _surroundings(task: Task) -> _Surroundings:
    """Hash each row's number of neighbours of each colour. A colour stands for a degree."""
    graph, every_row = task.graph, shared(task, task.stage, _Nodes).nodes
    nodes = np.array_split(every_row, task.tiling.parts)[task.index]
    degrees, every_degree = graph.degrees[nodes], np.arange(graph.degrees.max() + 1)
    colors = _mix(every_degree) >> np.arange(_COLOR_BITS, dtype=np.uint64)[:, None] & np.uint64(1)
    salts, columns = _mix(np.arange(_COLOR_BITS)), np.resize(graph.degrees, graph.n_columns)
    sums = [np.empty(0, np.uint64)]
    if graph.layout == "lists":
        weights = (salts @ colors)[columns]
        cuts = np.flatnonzero(np.diff(np.cumsum(degrees) // LIST_CHUNK)) + 1
        for batch in np.split(nodes, cuts) if len(nodes) else ():
            starts, neighbors = graph.lists(batch)
            running = np.pad(np.cumsum(weights[neighbors]), (1, 0))
            sums.append(np.diff(running[starts]))
    else:
        flags = np.pad(colors.astype(bool)[:, columns], ((0, 0), (0, -len(columns) % 64)))
        masks = np.ascontiguousarray(np.packbits(flags, axis=1, bitorder="little")).view(np.uint64)
        for first, last in pairwise([*range(0, len(nodes), batch_size(graph)), len(nodes)]):
            bits = graph.bits(nodes[first:last])
            sums.append(salts @ [np.bitwise_count(bits & mask).sum(axis=1) for mask in masks])
    return _Surroundings(_mix(np.concatenate(sums)) + degrees.astype(np.uint64))


def _lots(hashes: Array, seed: int) -> Array:
    """Keys that look random. They depend on the nodes' order only where many hashes are equal."""
    scattered = np.random.default_rng(0).permutation(len(hashes))
    order = scattered[np.argsort(hashes[scattered], kind="stable")]
    # A lattice has thousands of equal hashes, which must not all be chosen, or all passed over.
    ordered, keys = hashes[order], np.empty_like(hashes)
    lot = (np.arange(len(order)) - ordered.searchsorted(ordered)) // _TOGETHER
    keys[order] = _mix(_mix(ordered + np.uint64(seed % 2**64)) + lot.astype(np.uint64))
    return keys


def _copies(graph: GraphStore, selection: Selection) -> float:
    nodes = slice(selection.columns.start, selection.columns.stop)
    _, classes, sizes = np.unique(graph.hashes[nodes, 0], return_inverse=True, return_counts=True)
    return float(np.average(sizes[classes], weights=graph.degrees[nodes]))


def _read_probes(
    runner: Runner, distinct: Array, keys: Array, degrees: Array, most: int
) -> tuple[Array, _Rows]:
    """The distinct nodes in the order of their keys, and the rows of the first ones."""
    distinct, keys = distinct[np.argsort(keys)], np.sort(keys)
    # Nodes with equal keys are taken or left together.
    count, size = (
        keys.searchsorted(keys[k]) if k < len(keys) else len(keys)
        for k in (min(PROBES, most), most)
    )
    lengths = np.full(len(degrees), _BEYOND, np.int32)
    lengths[distinct] = degrees[distinct]
    choice = _Choice(np.sort(distinct[:count]), distinct[:size].copy(), lengths)
    name = keyed("cover-profile", choice.pool)
    share(runner, name, choice)
    found = joined(collect(runner, name, _Rows, _probe))
    rows = choice.probes.searchsorted(distinct[:count])
    # Among such probes, their distances to the other nodes decide.
    order = np.lexsort((found.ladders[rows].sum(axis=1, dtype=float), keys[:count]))
    moved, counts = np.flatnonzero(order != np.arange(count)), found.counts[rows[order]]
    counts[:, moved], distinct[moved] = counts[:, order[moved]], distinct[order[moved]]
    return distinct, _Rows(counts, found.ladders[rows[order]])


def _probe(task: Task) -> _Rows:
    choice = shared(task, task.stage, _Choice)
    lengths = choice.lengths
    edges = window_edges(int(np.sum(lengths < _BEYOND)))
    places = np.full(len(lengths), len(choice.pool), np.int32)
    places[choice.pool] = np.arange(len(choice.pool))
    # No count exceeds a degree.
    kind = np.uint16 if lengths[choice.pool].max(initial=0) < 65535 else np.uint32
    counts = [np.empty((0, len(choice.pool)), kind)]
    ladders = [np.empty((0, len(edges) - 1), np.float32)]
    for positions, rows in gram_rows(task, choice.probes):
        own = lengths[positions, None]
        if isinstance(rows, np.ndarray):
            counts.append(rows.take(choice.pool, axis=1).astype(kind, copy=False))
            hamming = np.where(rows, distance(own, lengths, rows.astype(np.int32)), _BEYOND)
        else:
            counts.append(_sparse_counts(rows, places, counts[0]))
            hamming = _sparse_distances(rows, own, lengths, edges[-1])
        # Distances stop at that of a like node with no common neighbour.
        hamming = np.minimum(hamming, 2 * own, out=hamming)
        hamming.sort(axis=1)
        ladders.append(window_means(hamming[:, min(1, hamming.shape[1] - 1) :], edges))
    return _Rows(np.concatenate(counts), np.concatenate(ladders))


def _sparse_counts(rows: SparseRows, places: Array, like: Array) -> Array:
    sizes = np.diff(rows.starts)
    out = np.zeros((len(sizes), like.shape[1] + 1), like.dtype)
    out[np.repeat(np.arange(len(sizes)), sizes), places[rows.columns]] = rows.counts
    return out[:, :-1]


def _sparse_distances(rows: SparseRows, own: Array, lengths: Array, width: int) -> Array:
    """From each probe to the nearest `width` nodes that share a neighbour with it, padded."""
    sizes, counts = np.diff(rows.starts), rows.counts.astype(np.int64)
    probe = np.repeat(np.arange(len(sizes)), sizes)
    found = np.where(counts, distance(own[probe, 0], lengths[rows.columns], counts), _BEYOND)
    ordered, rank = np.sort(probe << 32 | found), np.arange(len(probe)) - rows.starts[probe]
    out, kept = np.full((len(sizes), width), _BEYOND, np.int32), rank < width
    out[probe[kept], rank[kept]] = ordered[kept] & 0xFFFFFFFF
    return out

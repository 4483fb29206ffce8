"""The exact nearest neighbour m(i), from a few columns of G.

Let g = G[i,k]. Any j with f(i,j) < g is k itself or has G[j,k] > 0, so column k, the *anchor*,
lists all candidates below g. A node takes its cheap anchors first, and dearer ones with higher
counts only while its best is not below g. At its highest count only ties are left to look up.
"""

import itertools
from typing import NamedTuple

import numpy as np

from dgraphon.common import Array, aligned, ceil_div
from dgraphon.execution.runner import Runner, Task
from dgraphon.kernels.heap import INDEX
from dgraphon.kernels.paths import Lists, new_row, transposed
from dgraphon.kernels.peaks import (
    CHEAPEST,
    COUNT_SHIFT,
    NO_ANCHOR,
    PER_DOUBLING,
    choose_anchors,
    find_peaks,
)
from dgraphon.kernels.proxy import proxies
from dgraphon.kernels.simd import LANES
from dgraphon.kernels.sparse_neighbors import (
    FINISHED,
    UNKNOWN,
    Landscape,
    Postponed,
    Queries,
    Room,
    search,
)
from dgraphon.stages.locality import inverse, stable_order
from dgraphon.stages.records import collect, joined, load_each, save
from dgraphon.stages.sparse.lists import node_ids
from dgraphon.stages.sparse.source import PathSource
from dgraphon.stages.twins import Twins
from dgraphon.storage.graph import offsets

_PEAKS, _SEARCH = "neighbors-0-peaks", "neighbors-1-search"
_MAX_POSTPONED = 1 << 20


class _Peaks(NamedTuple):
    peaks: Array  # [node, rank]


class _Found(NamedTuple):
    nearest: Array  # ids
    commons: Array


def find_neighbors(runner: Runner, twins: Twins) -> tuple[Array, Array]:
    """Return m(i) as positions, and G[i, m(i)]."""
    runner.run(_PEAKS, _find_peaks)
    nearest, commons = joined(collect(runner, _SEARCH, _Found, _search))
    runner.release(_PEAKS)
    nodes = inverse(node_ids(runner))[twins.stand_in]
    return twins.kept[nearest[nodes]], commons[nodes].astype(np.int64)


def _find_peaks(task: Task) -> None:
    source = PathSource(task)
    nodes, row = source.own_nodes, new_row(source.size)
    # Counts of paths stay below 2⁴⁸.
    cheapness = (CHEAPEST - PER_DOUBLING * np.log2(source.paths + 1, dtype=np.float32)).astype(
        np.uint8
    )
    peaks = np.zeros((len(nodes), task.tiling.row_peaks), np.int64)
    for batch, paths in source.each(nodes):
        find_peaks(paths, nodes[batch], cheapness, row, peaks[batch])
    save(task, "peaks", _Peaks(peaks))


def _landscape(task: Task, source: PathSource) -> Landscape:
    peaks, pieces = (
        aligned((source.size, task.tiling.row_peaks), np.int64),
        range(task.tiling.parts),
    )
    for k, part in enumerate(load_each(task, _PEAKS, ((k, "peaks") for k in pieces), _Peaks)):
        peaks[source.cuts[k] : source.cuts[k + 1]] = part.peaks
    summits = peaks[:, 0].copy()
    top = summits[source.by_id]
    highest = top >> COUNT_SHIFT
    columns = Lists(offsets(highest > 0), top[highest > 0].astype(np.uint32))
    owners = transposed(columns, source.size)
    first_low = np.searchsorted(-np.minimum.accumulate(highest), -np.arange(highest.max() + 1))
    return Landscape(source.ids, source.by_id, peaks, summits, source.paths, owners, first_low)


def _search(task: Task) -> _Found:
    source = PathSource(task)
    known, nodes, size = _landscape(task, source), source.own_nodes, source.size
    room = Room(
        own=new_row(source.size),
        other=new_row(source.size),
        column=np.empty(size, np.uint32),
        counts=np.empty(size, np.uint32),
        summits=np.empty(size, np.int64),
        ends=np.empty(source.degrees.max() + 1, np.uint32),
        bitmap=np.zeros(ceil_div(size, 64), np.int64),
        waiting=np.empty(size + 1, np.int64),
        marks=np.zeros(source.n_columns + LANES, np.uint32),
        tall=np.empty(2 * int(source.degrees.max()), np.int64),
    )
    found = _Found(*np.empty((2, len(nodes)), np.uint32))
    queries = Queries(nodes, *np.zeros((5, len(nodes)), np.int64))
    queries.best.fill(UNKNOWN)
    for wave in itertools.count():
        if not len(queries.nodes):
            break
        choose_anchors(known.peaks, queries.nodes, queries.floors, queries.anchors)
        queries = _take(queries, stable_order(queries.anchors & INDEX))
        _follow_anchors(source, known, queries, room, 2 << min(wave, 10))
        finished = queries.frontiers == FINISHED
        queries.frontiers[finished] = 0
        queries.floors[finished] = queries.anchors[finished] >> COUNT_SHIFT
        settled = finished & (
            (queries.anchors == NO_ANCHOR) | (queries.best >> 32 < queries.floors)
        )
        places = queries.nodes - nodes[0]
        found.nearest[places], found.commons[places] = queries.best & INDEX, queries.commons
        queries = _take(queries, ~settled)
    return found


def _take(queries: Queries, which: Array | slice) -> Queries:
    return Queries(*(field[which] for field in queries))


def _follow_anchors(
    source: PathSource, known: Landscape, queries: Queries, room: Room, quota: int
) -> None:
    """Search, and then evaluate for each query up to `quota` pairs whose lists were not held."""
    columns = np.where(queries.anchors == NO_ANCHOR, queries.nodes, queries.anchors & INDEX)
    for batch, paths in source.each(queries.nodes, columns):
        some = _take(queries, batch)
        each = 0 if source.is_whole else max(1, min(quota, _MAX_POSTPONED // len(some.nodes)))
        pairs, commons = np.empty((2, each * len(some.nodes)), np.int64)
        count = search(paths, known, some, room, Postponed(pairs, commons, each))
        del paths
        _evaluate(source, some, pairs[:count], commons[:count], room)


def _evaluate(
    source: PathSource, queries: Queries, pairs: Array, commons: Array, room: Room
) -> None:
    which, others = pairs >> 32, pairs & INDEX
    nodes, values = queries.nodes[which], np.zeros(len(pairs), np.int64)
    for batch, paths in source.each(nodes, others):
        proxies(paths, nodes[batch], others[batch], room.other, room.tall, values[batch])
    keys = values << 32 | source.ids[others]
    np.minimum.at(queries.best, which, keys)
    won = keys == queries.best[which]
    queries.commons[which[won]] = commons[won]

"""Shortlists from two-sided bounds on pairs, for graphs in which noise decides the neighbour.

There, a column that refutes a pair is an outlier of one node or of the other, so one node's
markers leave hundreds of pairs where both leave a few. Node i's markers are read against j in
j's tile and j's against i in i's, so the bounds meet in scratch, at one byte for each pair.
Two *benches* of 64 seats whose ranges on some pivot lie far apart are passed over.
"""

import itertools
from typing import NamedTuple

import numpy as np

from dgraphon.common import Array, aligned, ceil_div, round_up
from dgraphon.execution.runner import Runner, Task
from dgraphon.kernels.coarse import (
    STEP,
    WIDE,
    ByteScale,
    CoarseMarkers,
    Squares,
    TilePair,
    keep_lowest,
    raise_bounds,
)
from dgraphon.kernels.neighbors import FIELD
from dgraphon.kernels.simd import LANES
from dgraphon.planning.tiling import Tiling
from dgraphon.stages.gram import Columns, seated_pivots, seating
from dgraphon.stages.neighbors.evaluation import (
    Search,
    Shortlisted,
    offered_markers,
    save_shortlist,
)
from dgraphon.stages.records import collect, load, save, save_bundle, share, shared

_ONE = 1 << 16
# Bytes are at most this far apart, the short way round.
_RANGE = 128


class _Best(NamedTuple):
    keys: Array  # [node]


class _Bounds(NamedTuple):
    squares: Array  # [square, node, lane], row by row of the near benches of two tiles


class _Benches:
    """Each bench's range on each pivot, and the largest f that one of its nodes still wants."""

    def __init__(self, task: Task, best: Array) -> None:
        tiling, (pivots, columns) = task.tiling, seated_pivots(task)
        self.per_tile = ceil_div(tiling.tile, WIDE)
        starts = np.add.outer(tiling.tile * np.arange(tiling.tiles), range(0, tiling.tile, WIDE))
        self.starts = np.minimum(np.r_[starts.ravel(), tiling.rows], tiling.rows)
        # Benches in the last tile's padding repeat the last one.
        firsts, which = self.starts[self.starts < tiling.rows], np.arange(starts.size)
        self._low, self._high, self._wanted = (
            extreme.reduceat(values, firsts).take(which, axis=0, mode="clip").astype(np.int32)
            for extreme, values in [
                (np.minimum, columns),
                (np.maximum, columns),
                (np.maximum, best >> 32),
            ]
        )
        # A pivot says nothing about its own pairs.
        own = self.starts.searchsorted(pivots, "right") - 1, np.arange(len(pivots))
        self._low[own], self._high[own] = 0, tiling.skip

    def near(self, tile: int) -> Array:
        """[tile, its bench, bench of this tile]: whether a pair of theirs may be a node's best."""
        found = []
        for own in range(tile * self.per_tile, (tile + 1) * self.per_tile):
            apart = np.maximum(self._low - self._high[own], self._low[own] - self._high)
            found.append(apart.max(axis=1) <= np.maximum(self._wanted, self._wanted[own]))
        return np.stack(found, axis=1).reshape(-1, self.per_tile, self.per_tile)


def shortlist_coarsely(
    runner: Runner, name: str, search: Search, nodes: Array
) -> list[Shortlisted]:
    # The finest steps that still span most open nodes' best. Later rounds take the others.
    typical = int(np.quantile(search.best[nodes] >> 32, 0.9, method="higher"))
    factor = max(1, min(_ONE, _ONE * (_RANGE - 2) // max(1, typical)))
    # No key is below 0, so a settled node keeps nothing.
    best = np.zeros_like(search.best)
    best[nodes] = search.best[nodes]
    share(runner, name, _Best(best))
    blocks = _blocks(runner.tiling)
    runner.run(f"{name}-markers", _pack_markers, factor, tasks=len(blocks))
    runner.run(f"{name}-bounds", _bound_pairs, name)
    shortlists = collect(runner, f"{name}-shortlist", Shortlisted, _select, name, factor)
    runner.release(f"{name}-markers", f"{name}-bounds")
    return shortlists


def _blocks(tiling: Tiling) -> list[range]:
    """Runs of parts, whose columns' rows are held in the cache together."""
    edges = [*range(0, tiling.parts, tiling.parts_per_block), tiling.parts]
    return [range(*pair) for pair in itertools.pairwise(edges)]


def _rows(tiling: Tiling, block: range) -> slice:
    return slice(tiling.part_rows(block[0]).start, tiling.part_rows(block[-1]).stop)


def _pack_markers(task: Task, factor: int) -> None:
    tiling, block = task.tiling, _blocks(task.tiling)[task.index]
    rows = _rows(tiling, block)
    void = rows.stop - rows.start
    packed = np.full(
        (tiling.rows, round_up(len(block) * tiling.offers, STEP)), void << 8, np.uint32
    )
    for part in range(tiling.parts):
        offers = np.hstack(
            [offered_markers(task, source, part)[:, : tiling.offers] for source in block]
        )
        row = np.minimum((offers >> 24 & FIELD) - rows.start, void)
        byte = (offers & FIELD) * factor >> 16 & 255
        packed[tiling.part_rows(part), : offers.shape[1]] = row << 8 | byte
    save(task, "markers", CoarseMarkers(packed, rows.start, factor))


def _bound_pairs(task: Task, name: str) -> None:
    tiling, columns = task.tiling, Columns(task)
    benches = _Benches(task, shared(task, name, _Best).keys)
    panel = aligned((tiling.tiles * benches.per_tile**2, WIDE, WIDE), np.uint8)
    for tile in tiling.part_tiles(task.index):
        near, strips = benches.near(tile), columns.of_tile(tile)
        places = np.where(near.ravel(), near.cumsum() - 1, -1).reshape(-1, benches.per_tile)
        squares = Squares(places.T.copy(), benches.starts, panel[: near.sum()])
        squares.bounds.fill(0)
        for k, block in enumerate(_blocks(tiling)):
            rows = _rows(tiling, block)
            room = aligned((rows.stop - rows.start + 1, WIDE), np.uint8)
            room[-1] = 0
            markers = load(task, f"{name}-markers", k, "markers", CoarseMarkers)
            raise_bounds(strips, markers, room, squares)
        by_tile = np.split(squares.bounds, near.sum(axis=(1, 2)).cumsum()[:-1])
        save_bundle(task, tile, map(_Bounds, by_tile))


def _select(task: Task, name: str, factor: int) -> Shortlisted:
    tiling, here = task.tiling, task.tiling.part_rows(task.index)
    best, positions = shared(task, name, _Best).keys, seating(task).positions
    benches, heaps = _Benches(task, best), np.repeat(best[here, None], tiling.survivors + 1, axis=1)
    values = np.r_[0, np.arange(_RANGE) * _ONE // factor + 1]
    meaning = ByteScale(values, np.searchsorted(values, np.arange(values[-1] + 2)))
    room = np.empty((LANES + 1, LANES), np.uint8)

    def bounds(rows: int, columns: int) -> Array:
        owner = tiling.part_of_tile(columns)
        return load(task, f"{name}-bounds", owner, columns, _Bounds, rows).squares

    for tile in tiling.part_tiles(task.index):
        near, rows = benches.near(tile), tiling.tile_rows(tile)
        own = heaps[rows.start - here.start : rows.stop - here.start]
        pairs = [(tile, other) for other in np.flatnonzero(near.any(axis=(1, 2))).tolist()]
        found = task.scratch.folder.each(lambda pair: [*map(bounds, pair, pair[::-1])], pairs)
        for (_, other), (forward, backward) in zip(pairs, found, strict=True):
            mine, theirs = np.nonzero(near[other].T)
            places = near[other].cumsum().reshape(near[other].shape)[theirs, mine] - 1
            squares, columns = np.c_[mine, theirs, places], tiling.tile_rows(other)
            both = TilePair(
                forward, backward, squares, rows.start, columns.start, columns.stop, positions
            )
            keep_lowest(both, meaning, own, room)
    return save_shortlist(task, heaps[best[here] > 0])

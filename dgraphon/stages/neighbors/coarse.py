"""Shortlists from two-sided bounds on all pairs, for graphs in which noise decides the neighbour.

There, a column that refutes a pair is an outlier of one node or of the other, so one node's
markers leave hundreds of pairs where both leave a few. Node i's markers are read against j in
j's tile and j's against i in i's, so the bounds meet in scratch, at one byte for each pair.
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
    TilePair,
    keep_lowest,
    raise_bounds,
)
from dgraphon.kernels.neighbors import FIELD
from dgraphon.kernels.simd import LANES
from dgraphon.planning.tiling import Tiling
from dgraphon.stages.gram import Columns
from dgraphon.stages.neighbors.evaluation import (
    Search,
    Shortlisted,
    offered_markers,
    save_shortlist,
)
from dgraphon.stages.records import collect, load, save, share, shared
from dgraphon.storage.scratch import block_room

_ONE = 1 << 16
# Bytes are at most this far apart, the short way round.
_RANGE = 128


class _Best(NamedTuple):
    keys: Array  # [node]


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
    bounds = aligned((tiling.tiles, ceil_div(tiling.tile, WIDE), tiling.tile, WIDE), np.uint8)
    for tile in tiling.part_tiles(task.index):
        bounds.fill(0)
        strips = columns.of_tile(tile)
        for k, block in enumerate(_blocks(tiling)):
            rows = _rows(tiling, block)
            room = aligned((rows.stop - rows.start + 1, WIDE), np.uint8)
            room[-1] = 0
            markers = load(task, f"{name}-markers", k, "markers", CoarseMarkers)
            raise_bounds(strips, markers, room, bounds)
        task.scratch.save_blocks(task.stage, task.index, tile, bounds)


def _select(task: Task, name: str, factor: int) -> Shortlisted:
    tiling, here = task.tiling, task.tiling.part_rows(task.index)
    best = shared(task, name, _Best).keys[here]
    heaps = np.repeat(best[:, None], tiling.survivors + 1, axis=1)
    values = np.r_[0, np.arange(_RANGE) * _ONE // factor + 1]
    meaning = ByteScale(values, np.searchsorted(values, np.arange(values[-1] + 2)))
    square = np.empty((LANES + 1, LANES), np.uint8)

    rooms = [block_room(round_up(tiling.tile, WIDE) * tiling.tile) for _ in range(2)]

    def bounds(rows: int, columns: int, room: Array) -> Array:
        owner = tiling.part_of_tile(columns)
        found = task.scratch.load_block(f"{name}-bounds", owner, columns, rows, room)
        return found.reshape(-1, tiling.tile, WIDE)

    pairs = list(itertools.product(tiling.part_tiles(task.index), range(tiling.tiles)))
    found = task.scratch.folder.each(lambda pair: [*map(bounds, pair, pair[::-1], rooms)], pairs)
    for (tile, other), (forward, backward) in zip(pairs, found, strict=True):
        rows, first = tiling.tile_rows(tile), other * tiling.tile
        own = heaps[rows.start - here.start : rows.stop - here.start]
        both = TilePair(forward, backward, rows.start, first, tiling.rows)
        keep_lowest(both, meaning, own, square)
    return save_shortlist(task, heaps[best > 0])

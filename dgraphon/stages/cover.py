"""The distributed greedy cover, with exactly the centres that sequential greedy picks.

In a round, each tile of columns counts its balls' uncovered nodes at every open radius, and sends
its best balls. One merge per radius then runs greedy on them for as long as its best ball beats
every ball that was not sent. Gains only fall, so each pick is the sequential one. The merge also
sets a key above which every ball is sent next time, for graphs whose best balls lie in few tiles.
"""

import itertools
from typing import NamedTuple

import numpy as np

from dgraphon.common import Array, aligned, ceil_div, round_up
from dgraphon.execution.runner import Runner, Task
from dgraphon.kernels import cover as kernels
from dgraphon.kernels.cover import BLOCK, Extraction, OpenBalls, SentBalls
from dgraphon.kernels.heap import INDEX
from dgraphon.kernels.simd import LANES
from dgraphon.planning.tiling import Tiling
from dgraphon.stages.gram import Columns
from dgraphon.stages.records import collect, joined, keyed, load_each, save_bundle, share, shared
from dgraphon.storage.graph import offsets

_NEVER = np.iinfo(np.int64).max


class Balls(NamedTuple):
    """What defines the balls. Position `heavy` stands for itself and `extra` isolated nodes."""

    norms: Array
    thresholds: Array
    heavy: int
    extra: int


class _Round(NamedTuple):
    """The state of the radii that are still open."""

    limits: Array  # [radius], the threshold + 1
    uncovered: Array  # [radius, word]
    send_above: Array  # [radius], a key


class _Offer(NamedTuple):
    """The balls of one tile at one radius. Those of size 0 were not sent."""

    keys: Array  # [ball]
    sizes: Array  # [ball], in words
    bonuses: Array  # [ball]
    members: Array


class _Picks(NamedTuple):
    centers: Array
    uncovered: Array  # [word]
    send_above: int


def cover_by_tiles(runner: Runner, balls: Balls) -> list[Array]:
    """The centres for each threshold."""
    rows, count = runner.tiling.rows, len(balls.thresholds)
    norms = np.pad(balls.norms, (0, -rows % LANES), constant_values=1 << 30).astype(np.uint32)
    key = keyed("balls", balls.norms, balls.thresholds, np.array(balls.extra))
    share(runner, key, balls._replace(norms=norms))
    # No distance exceeds twice the largest norm: beyond that, the first ball holds every node.
    whole = balls.thresholds >= 2 * balls.norms.max()
    centers = [[np.zeros(int(covered), np.int64)] for covered in whole]
    uncovered = _pack(np.broadcast_to(~whole[:, None], (count, rows)))
    send_above = np.full(count, _NEVER)
    for number in itertools.count():
        (radii,) = np.nonzero(uncovered.any(axis=1))
        if not len(radii):
            break
        name = key.replace("balls", f"cover-{number}")
        state = _Round(balls.thresholds[radii] + 1, uncovered[radii], send_above[radii])
        share(runner, name, state)
        offers, merges = (key.replace("balls", f"cover-{number}-{s}") for s in ("offer", "merge"))
        runner.run(offers, _offer, key, name)
        picks = collect(runner, merges, _Picks, _merge, name, offers, tasks=len(radii))
        runner.release(offers)
        for r, picked in zip(radii, picks, strict=True):
            centers[r].append(picked.centers)
            uncovered[r], send_above[r] = picked.uncovered, picked.send_above
    return [np.concatenate(picked) for picked in centers]


def _pack(flags: Array) -> Array:
    packed = np.packbits(flags, axis=-1, bitorder="little")
    padding = [(0, 0)] * (flags.ndim - 1) + [(0, -packed.shape[-1] % 4)]
    return np.ascontiguousarray(np.pad(packed, padding)).view(np.uint32)


def _unpack(words: Array, count: int) -> Array:
    return np.unpackbits(words.view(np.uint8), count=count, bitorder="little").view(bool)


def _affordable(keys: Array, left: Array, words: Array) -> Array:
    """Per row of keys, the least key such that the balls from it up fit in so many words."""
    ordered = np.sort(keys, axis=1)[:, ::-1]
    cost = np.cumsum(np.minimum(ordered >> 32, (left[:, None] + 31) // 32), axis=1)
    fitting = np.maximum((cost <= words[:, None]).sum(axis=1), 1)
    return np.asarray(ordered[np.arange(len(keys)), fitting - 1])


def _allowance(tiling: Tiling, keys: Array, left: Array) -> Array:
    """Words that a radius may send. Little, when one ball takes most nodes and voids the rest."""
    balls_needed = left / np.maximum(keys.max(axis=1) >> 32, 1)
    words = tiling.ball_bytes // 4 * np.clip((balls_needed - 1) / 2, 1 / 64, 1)
    return np.asarray(np.maximum(words, 4 * tiling.rows))


def _offer(task: Task, key: str, name: str) -> None:
    """Save, for each tile of the part and each radius, all keys and the best balls."""
    tiling, (limits, uncovered, send_above) = task.tiling, shared(task, name, _Round)
    norms, _, heavy, extra = shared(task, key, Balls)
    ranks = np.pad(np.bitwise_count(uncovered), ((0, 0), (1, 0))).cumsum(axis=1, dtype=np.uint32)
    left = ranks[:, -1].astype(np.int64)
    places = np.empty((len(limits), left.max()), np.uint16)
    for r, words in enumerate(uncovered):
        places[r, : left[r]] = np.flatnonzero(_unpack(words, tiling.rows)) % BLOCK * LANES
    block = aligned(
        (BLOCK * (LANES + 1),), np.uint16 if limits.max(initial=0) < 65536 else np.uint32
    )
    wanted = np.bitwise_or.reduce(uncovered, axis=0)
    balls = OpenBalls(norms, limits, uncovered, wanted, block)
    bonus = extra * (uncovered[:, heavy // 32] >> (heavy % 32) & 1).astype(np.int64)
    columns = Columns(task)
    for tile in tiling.part_tiles(task.index):
        here = tiling.tile_rows(tile)
        width = round_up(here.stop - here.start, LANES)
        counts = np.zeros((width // LANES, len(limits), LANES), np.uint32)
        strips = columns.of_tile(tile)
        kernels.count_gains(strips, balls, counts)
        gains = counts.transpose(1, 0, 2).reshape(len(limits), width).astype(np.int64)
        gains[:, here.stop - here.start :] = 0
        # An isolated node is at distance q(j) from j.
        bonuses = bonus[:, None] * (norms[here.start :][:width] < limits[:, None])
        keys = (gains + bonuses) << 32 | INDEX - np.arange(here.start, here.start + width)
        quota = _allowance(tiling, keys, left) * width / tiling.rows
        most = np.full(len(limits), tiling.ball_bytes / tiling.tiles)
        least = np.minimum(_affordable(keys, left, quota), send_above)
        least = np.maximum(least, _affordable(keys, left, np.maximum(most, quota)))
        words = (left[:, None] + 31) // 32
        sizes = np.minimum(gains, words) * (keys >= least[:, None])
        starts = offsets(sizes.reshape(-1))
        members = np.zeros(starts[-1], np.uint32)
        cursors = _by_strip(starts[:-1].reshape(sizes.shape))
        kinds = _by_strip((sizes > 0) & (sizes < words)), _by_strip(sizes == words)
        masks = np.concatenate([_pack(k) for k in kinds], axis=2)
        spare = np.empty(2 * LANES, block.dtype)
        extraction = Extraction(ranks, places, masks, cursors, members, spare)
        if len(members):
            kernels.extract_balls(strips, balls, extraction)
        sent = np.split(members, starts[width:-1:width])
        save_bundle(task, tile, map(_Offer, keys, sizes, bonuses, sent))
        del members, extraction, sent  # before the next tile's are made


def _by_strip(table: Array) -> Array:
    """[radius, column] as [strip, radius, lane]."""
    return table.reshape(len(table), table.shape[1] // LANES, LANES).transpose(1, 0, 2).copy()


def _merge(task: Task, name: str, offers: str) -> _Picks:
    tiling, uncovered = task.tiling, shared(task, name, _Round).uncovered[task.index]
    pieces = ((tiling.part_of_tile(tile), tile) for tile in range(tiling.tiles))
    keys, sizes, bonuses, members = joined(
        list(load_each(task, offers, pieces, _Offer, task.index))
    )
    flags = _unpack(uncovered, tiling.rows)
    left, (sent,) = int(flags.sum()), np.nonzero(sizes)
    rival = int(keys[sizes == 0].max(initial=0))
    # With equal gains, the balls whose centres come before the rival's still win.
    floor = rival >> 32 << 32 | INDEX - int(np.searchsorted(sent, INDEX - (rival & INDEX)))
    heap = np.sort(keys[sent] >> 32 << 32 | INDEX - np.arange(len(sent)))[::-1].copy()
    still, picks = np.full(ceil_div(left, 32), INDEX, np.uint32), np.empty(len(sent), np.int64)
    balls = SentBalls(heap, bonuses[sent], offsets(sizes[sent]), members)
    taken = kernels.pick_greedily(balls, floor, still, picks)
    flags[flags] = _unpack(still, left)
    counted = sent[INDEX - (heap & INDEX)]
    keys[counted] = heap >> 32 << 32 | INDEX - counted
    remaining = flags.sum(keepdims=True)
    send_above = _affordable(keys[None], remaining, _allowance(tiling, keys[None], remaining))
    return _Picks(sent[picks[:taken]], _pack(flags), send_above[0])

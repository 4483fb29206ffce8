"""The distributed greedy cover, with exactly the centres that sequential greedy picks.

In a round, each tile of columns counts its balls' uncovered nodes at every open radius, and sends
its best balls. One merge per radius then runs greedy on them for as long as its best ball beats
every ball that was not sent. Gains only fall, so each pick is the sequential one. The merge also
sets a key above which every ball is sent next time, for graphs whose best balls lie in few tiles.
"""

import itertools
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from dgraphon.common import Array, aligned, ceil_div
from dgraphon.execution.runner import Runner, Task
from dgraphon.kernels import cover as kernels
from dgraphon.kernels.cover import BLOCK, Extraction, OpenBalls, SentBalls
from dgraphon.kernels.heap import INDEX
from dgraphon.kernels.simd import LANES
from dgraphon.kernels.strips import Strips
from dgraphon.planning.tiling import Tiling
from dgraphon.stages.gram import Columns, find_seating
from dgraphon.stages.records import collect, joined, keyed, load, save_bundle, share, shared
from dgraphon.storage.graph import offsets

_NEVER = np.iinfo(np.int64).max


class Balls(NamedTuple):
    """What defines the balls. Node `heavy` stands for itself and `extra` isolated nodes."""

    norms: Array
    thresholds: Array
    heavy: int
    extra: int


class _Round(NamedTuple):
    """The state of the radii that are still open."""

    limits: Array  # [radius], the threshold + 1
    uncovered: Array  # [radius, word], by seats
    send_above: Array  # [radius], a key


class _Offer(NamedTuple):
    """The balls of one tile at one radius, by positions. Those of size 0 were not sent."""

    keys: Array  # [ball]
    sizes: Array  # [ball], in words
    bonuses: Array  # [ball]
    members: Array
    source: Array  # [1], the radius whose offer holds: this one, or an earlier one just like it


class _Picks(NamedTuple):
    """Of some radii."""

    centers: Array  # radius after radius
    counts: Array  # [radius], of its centres
    uncovered: Array  # [radius, word]
    send_above: Array  # [radius]


class _Names(NamedTuple):
    """Of one round's shared records and stages."""

    balls: str
    state: str
    offers: str
    merges: str


def cover_by_tiles(runner: Runner, balls: Balls) -> list[Array]:
    """The centres for each threshold."""
    rows, count = runner.tiling.rows, len(balls.thresholds)
    positions, seats = find_seating(runner)
    norms = balls.norms[positions[:rows]].astype(np.uint32)
    norms = np.pad(norms, (0, -rows % LANES), constant_values=1 << 30)
    key = keyed("", balls.norms, balls.thresholds, np.array(balls.extra))
    share(runner, f"balls{key}", balls._replace(norms=norms, heavy=seats[balls.heavy]))
    # No distance exceeds twice the largest norm: beyond that, the first ball holds every node.
    whole = balls.thresholds >= 2 * balls.norms.max()
    centers = [[np.zeros(int(covered), np.int64)] for covered in whole]
    uncovered = _pack(np.broadcast_to(~whole[:, None], (count, rows)))
    send_above = np.full(count, _NEVER)
    for number in itertools.count():
        (radii,) = np.nonzero(uncovered.any(axis=1))
        if not len(radii):
            break
        steps = (f"cover-{number}-{step}{key}" for step in ("state", "offer", "merge"))
        names = _Names(f"balls{key}", *steps)
        state = _Round(balls.thresholds[radii] + 1, uncovered[radii], send_above[radii])
        share(runner, names.state, state)
        runner.run(names.offers, _offer, names)
        tasks = min(len(radii), 2 * runner.tiling.parts)
        picks = joined(collect(runner, names.merges, _Picks, _merge, names, tasks, tasks=tasks))
        runner.release(names.offers)
        uncovered[radii], send_above[radii] = picks.uncovered, picks.send_above
        for r, picked in zip(radii, np.split(picks.centers, picks.counts.cumsum()), strict=False):
            centers[r].append(picked)
    return [np.concatenate(picked) for picked in centers]


def _pack(flags: Array) -> Array:
    packed = np.packbits(flags, axis=-1, bitorder="little")
    padding = [(0, 0)] * (flags.ndim - 1) + [(0, -packed.shape[-1] % 4)]
    return np.ascontiguousarray(np.pad(packed, padding)).view(np.uint32)


def _unpack(words: Array, count: int) -> Array:
    return np.unpackbits(words.view(np.uint8), count=count, bitorder="little").view(bool)


def _words(left: Array) -> Array:
    """The size of a ball as bits, when so many nodes are uncovered."""
    return np.asarray((left + 31) // 32)


def _affordable(keys: Array, left: Array, words: Array) -> Array:
    """Per row of keys, the least key such that the balls from it up fit in so many words."""
    ordered = np.sort(keys, axis=1)[:, ::-1]
    cost = np.cumsum(np.minimum(ordered >> 32, _words(left)[:, None]), axis=1)
    fitting = np.maximum((cost <= words[:, None]).sum(axis=1), 1)
    return np.asarray(ordered[np.arange(len(keys)), fitting - 1])


def _allowance(tiling: Tiling, keys: Array, left: Array) -> Array:
    """Words that a radius may send. Little, when one ball takes most nodes and voids the rest."""
    balls_needed = left / np.maximum(keys.max(axis=1) >> 32, 1)
    words = tiling.ball_bytes // 4 * np.clip((balls_needed - 1) / 2, 1 / 64, 1)
    return np.asarray(np.maximum(words, 4 * tiling.rows))


def _offer(task: Task, names: _Names) -> None:
    """Save, for each tile of the part and each radius, all keys and the best balls."""
    offering, columns = _Offering(task, names), Columns(task)
    for tile in task.tiling.part_tiles(task.index):
        save_bundle(task, tile, offering.of(columns.of_tile(tile)))


class _Offering:
    """One round's view of the uncovered nodes. Its tables are [radius, ball of one tile]."""

    def __init__(self, task: Task, names: _Names) -> None:
        limits, uncovered, self._send_above = shared(task, names.state, _Round)
        norms, _, heavy, extra = shared(task, names.balls, Balls)
        block = aligned((BLOCK * (LANES + 1),), np.uint16 if limits.max() < 65536 else np.uint32)
        self._balls = OpenBalls(norms, limits, uncovered, np.bitwise_or.reduce(uncovered), block)
        self._tiling, self._differs = task.tiling, (uncovered[1:] != uncovered[:-1]).any(axis=1)
        self._bonus = extra * (uncovered[:, heavy // 32] >> (heavy % 32) & 1).astype(np.int64)
        per_word = np.pad(np.bitwise_count(uncovered), ((0, 0), (1, 0)))
        self._ranks = per_word.cumsum(axis=1, dtype=np.uint32)
        self._left = self._ranks[:, -1].astype(np.int64)
        self._places = np.empty((len(limits), self._left.max()), np.uint16)
        for places, left, words in zip(self._places, self._left, uncovered, strict=True):
            places[:left] = np.flatnonzero(_unpack(words, task.tiling.rows)) % BLOCK * LANES

    def of(self, strips: Strips) -> Iterator[_Offer]:
        """A tile's offer at each radius."""
        norms, limits = self._balls.norms, self._balls.limits
        centers = strips.first + np.arange(len(strips.counts) * LANES)
        counts = np.zeros((len(strips.counts), len(limits), LANES), np.uint32)
        kernels.count_gains(strips, self._balls, counts)
        order = strips.positions[centers] - strips.first
        lanes = np.argsort(order)
        gains = np.hstack(list(counts))[:, lanes].astype(np.int64) * (centers < self._tiling.rows)
        # An isolated node is at distance q(j) from j.
        bonuses = self._bonus[:, None] * (norms[strips.first + lanes] < limits[:, None])
        keys = (gains + bonuses) << 32 | INDEX - centers
        sizes = np.minimum(gains, _words(self._left)[:, None]) * self._chosen(keys)
        # Balls only grow with the radius, so equal gains mean equal balls, as between blocks.
        is_new = np.r_[True, self._differs | (keys[1:] != keys[:-1]).any(axis=1)]
        sources = np.flatnonzero(is_new)[is_new.cumsum() - 1]
        members = self._members(strips, sizes * is_new[:, None], order)
        return map(_Offer, keys, sizes, bonuses, members, sources[:, None])

    def _chosen(self, keys: Array) -> Array:
        """The tile's share of the allowance, and the balls that the last merge asked for."""
        tiling, left = self._tiling, self._left
        quota = _allowance(tiling, keys, left) * keys.shape[1] / tiling.rows
        most = np.maximum(tiling.ball_bytes / tiling.tiles, quota)
        least = np.minimum(_affordable(keys, left, quota), self._send_above)
        return np.asarray(keys >= np.maximum(least, _affordable(keys, left, most))[:, None])

    def _members(self, strips: Strips, sizes: Array, order: Array) -> list[Array]:
        """`order` holds, for each of the strips' columns, its ball's place in `sizes`."""
        starts, as_bits = offsets(sizes.reshape(-1)), sizes == _words(self._left)[:, None]
        members, width = np.zeros(starts[-1], np.uint32), sizes.shape[1]
        if len(members):
            masks = [_pack(_by_strip(kind, order)) for kind in ((sizes > 0) & ~as_bits, as_bits)]
            extraction = Extraction(
                ranks=self._ranks,
                places=self._places,
                masks=np.concatenate(masks, axis=2),
                cursors=_by_strip(starts[:-1].reshape(sizes.shape), order),
                members=members,
                spare=np.empty(2 * LANES, self._balls.block.dtype),
            )
            kernels.extract_balls(strips, self._balls, extraction)
        return np.split(members, starts[width:-1:width])


def _by_strip(table: Array, order: Array) -> Array:
    """[radius, ball] as [strip, radius, lane]."""
    return table[:, order].reshape(len(table), -1, LANES).transpose(1, 0, 2).copy()


def _merge(task: Task, names: _Names, tasks: int) -> _Picks:
    uncovered = shared(task, names.state, _Round).uncovered
    radii = np.array_split(np.arange(len(uncovered)), tasks)[task.index].tolist()
    return joined([_pick(task, names.offers, r, uncovered[r]) for r in radii])


def _load_offer(task: Task, offers: str, radius: int, tile: int) -> _Offer:
    offer = load(task, offers, task.tiling.part_of_tile(tile), tile, _Offer, radius)
    source = int(offer.source[0])
    return offer if source == radius else _load_offer(task, offers, source, tile)


def _pick(task: Task, offers: str, radius: int, uncovered: Array) -> _Picks:
    tiling, read = task.tiling, partial(_load_offer, task, offers, radius)
    each = task.scratch.folder.each
    keys, sizes, bonuses, members, _ = joined(list(each(read, range(tiling.tiles))))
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
    return _Picks(sent[picks[:taken]], np.array([taken]), _pack(flags[None]), send_above)

"""The distributed greedy cover, with exactly the centres that sequential greedy picks.

In a round, each tile of columns counts its balls' uncovered nodes at every open radius, and sends
its best balls. One merge per radius then runs greedy on them for as long as its best ball beats
every ball that was not sent. Gains only fall, so each pick is the sequential one. The merge also
sets a key above which every ball is sent next time, for graphs whose best balls lie in few tiles.
"""

import itertools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from dgraphon.common import Array, aligned, ceil_div, round_up
from dgraphon.execution.runner import Runner, Task
from dgraphon.kernels import cover as kernels
from dgraphon.kernels.cover import BLOCK
from dgraphon.kernels.heap import INDEX
from dgraphon.kernels.simd import LANES
from dgraphon.planning.tiling import Tiling
from dgraphon.stages.gram import Columns
from dgraphon.storage.graph import offsets
from dgraphon.storage.scratch import Arrays

# Given a task, returns a function of (positions, their rows of G) with one output row for each.
Profiler = Callable[[Task], Callable[[Array, Array], Array]]
_NEVER = np.iinfo(np.int64).max
_PROBE_BATCH = 16


@dataclass(frozen=True)
class Balls:
    """What defines the balls. Position `heavy` stands for itself and `extra` isolated nodes."""

    norms: Array
    thresholds: Array
    heavy: int
    extra: int


def find_covers(
    runner: Runner, balls: Balls, probes: Array, profiler: Profiler
) -> tuple[list[Array], Array]:
    """Return the centres for each threshold, and the probes' profiles from the first round."""
    rows, count = runner.tiling.rows, len(balls.thresholds)
    norms = np.pad(balls.norms, (0, -rows % LANES), constant_values=1 << 30).astype(np.uint32)
    runner.share("balls", norms=norms, heavy=np.array([balls.heavy, balls.extra]), probes=probes)
    # No distance exceeds twice the largest norm: beyond that, the first ball holds every node.
    whole = balls.thresholds >= 2 * balls.norms.max()
    centers = [[np.zeros(int(covered), np.int64)] for covered in whole]
    uncovered = _pack(np.broadcast_to(~whole[:, None], (count, rows)))
    send_above = np.full(count, _NEVER)
    for number in itertools.count():
        (radii,) = np.nonzero(uncovered.any(axis=1))
        if number and not len(radii):
            break
        name, limits = f"cover-{number}", balls.thresholds[radii] + 1
        runner.share(name, limits=limits, uncovered=uncovered[radii], send_above=send_above[radii])
        offers = runner.run(f"{name}-offer", _offer, name, None if number else profiler)
        if number == 0:
            profiles = [offer["profile"] for offer in offers if offer] or [np.empty((0, 0))]
        merges = runner.run(f"{name}-merge", _merge, name, tasks=len(radii)) if len(radii) else []
        runner.release(f"{name}-offer")
        for r, merge in zip(radii, merges, strict=True):
            centers[r].append(merge["centers"])
            uncovered[r], send_above[r] = merge["uncovered"], merge["send_above"]
    return [np.concatenate(picked) for picked in centers], np.concatenate(profiles)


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


def _offer(task: Task, name: str, profiler: Profiler | None) -> Arrays:
    """Save, for each tile of the part and each radius, all keys and the best balls."""
    tiling, state, shared = task.tiling, task.shared(name), task.shared("balls")
    limits, uncovered = state["limits"], state["uncovered"]
    per_word = np.bitwise_count(uncovered).astype(np.int64)
    left, ranks = per_word.sum(axis=1), (per_word.cumsum(axis=1) - per_word).astype(np.uint32)
    block = aligned(
        (BLOCK * (LANES + 1),), np.uint16 if limits.max(initial=0) < 65536 else np.uint32
    )
    wanted = np.bitwise_or.reduce(uncovered, axis=0)
    balls = shared["norms"], limits, uncovered, wanted, block
    heavy, extra = shared["heavy"].tolist()
    bonus = extra * (uncovered[:, heavy // 32] >> (heavy % 32) & 1).astype(np.int64)
    columns = Columns(task, None if profiler else _unpack(wanted, tiling.rows).nonzero()[0])
    probing = _Probing(task, shared["probes"], profiler)
    for tile in tiling.part_tiles(task.index):
        here = tiling.tile_rows(tile)
        width = round_up(here.stop - here.start, LANES)
        counts = np.zeros((width // LANES, len(limits), LANES), np.uint32)
        for first, strips in columns.of_tile(tile):
            kernels.count_gains(strips, first, *balls, counts[(first - here.start) // LANES :])
            probing.collect(first, strips)
        gains = counts.transpose(1, 0, 2).reshape(len(limits), width).astype(np.int64)
        gains[:, here.stop - here.start :] = 0
        # An isolated node is at distance q(j) from j.
        bonuses = bonus[:, None] * (shared["norms"][here.start :][:width] < limits[:, None])
        keys = (gains + bonuses) << 32 | INDEX - np.arange(here.start, here.start + width)
        share = _allowance(tiling, keys, left) * width / tiling.rows
        most = np.full(len(limits), tiling.ball_bytes / tiling.tiles)
        least = np.minimum(_affordable(keys, left, share), state["send_above"])
        least = np.maximum(least, _affordable(keys, left, np.maximum(most, share)))
        words = (left[:, None] + 31) // 32
        sizes = np.minimum(gains, words) * (keys >= least[:, None])
        starts = offsets(sizes.reshape(-1))
        members = np.zeros(starts[-1], np.uint32)
        cursors = _by_strip(starts[:-1].reshape(sizes.shape))
        kinds = _by_strip((sizes > 0) & (sizes < words)), _by_strip(sizes == words)
        masks, spare = np.concatenate([_pack(k) for k in kinds], axis=2), np.empty(LANES, np.uint32)
        for first, strips in columns.of_tile(tile) if len(members) else ():
            k = (first - here.start) // LANES
            kernels.extract_balls(
                strips, first, *balls, ranks, masks[k:], cursors[k:], spare, members
            )
        for r in range(len(limits)):
            sent = slice(starts[r * width], starts[(r + 1) * width])
            table = np.stack([keys[r], sizes[r], bonuses[r]])
            task.save(f"{tile}-{r}", table=table, members=members[sent])
        del members  # before the next tile's are made
    return probing.result()


def _by_strip(table: Array) -> Array:
    """[radius, column] as [strip, radius, lane]."""
    return table.reshape(len(table), table.shape[1] // LANES, LANES).transpose(1, 0, 2).copy()


class _Probing:
    """Profiles the probes whose columns, and so by symmetry whose rows, pass through a task."""

    def __init__(self, task: Task, probes: Array, profiler: Profiler | None) -> None:
        self._task, self._probes = task, probes if profiler else probes[:0]
        self._profiles: list[Array] = []
        if profiler:
            self._profile, self._degrees = profiler(task), task.shared("rows")["degrees"]

    def collect(self, first: int, strips: Array) -> None:
        low, high = np.searchsorted(self._probes, [first, first + len(strips) * LANES])
        batch = max(_PROBE_BATCH, 2**18 // self._task.tiling.rows)
        for start in range(low, high, batch):
            probes = self._probes[start : min(start + batch, high)]
            rows = strips[(probes - first) // LANES, : self._task.tiling.rows, probes % LANES]
            rows[np.arange(len(probes)), probes] = self._degrees[probes]
            self._profiles.append(self._profile(probes, rows))

    def result(self) -> Arrays:
        return {"profile": np.concatenate(self._profiles)} if self._profiles else {}


def _merge(task: Task, name: str) -> Arrays:
    tiling, uncovered = task.tiling, task.shared(name)["uncovered"][task.index]
    pieces = ((tiling.part_of_tile(tile), f"{tile}-{task.index}") for tile in range(tiling.tiles))
    offers = list(task.scratch.load_each(f"{name}-offer", pieces))
    keys, sizes, bonuses = np.concatenate([offer["table"] for offer in offers], axis=1)
    members = np.concatenate([offer["members"] for offer in offers])
    del offers
    flags = _unpack(uncovered, tiling.rows)
    left, (sent,) = int(flags.sum()), np.nonzero(sizes)
    rival = int(keys[sizes == 0].max(initial=0))
    # With equal gains, the balls whose centres come before the rival's still win.
    floor = rival >> 32 << 32 | INDEX - int(np.searchsorted(sent, INDEX - (rival & INDEX)))
    heap = np.sort(keys[sent] >> 32 << 32 | INDEX - np.arange(len(sent)))[::-1].copy()
    still, picks = np.full(ceil_div(left, 32), INDEX, np.uint32), np.empty(len(sent), np.int64)
    taken = kernels.pick_greedily(
        heap, bonuses[sent], offsets(sizes[sent]), members, floor, still, picks
    )
    flags[flags] = _unpack(still, left)
    counted = sent[INDEX - (heap & INDEX)]
    keys[counted] = heap >> 32 << 32 | INDEX - counted
    remaining = flags.sum(keepdims=True)
    send_above = _affordable(keys[None], remaining, _allowance(tiling, keys[None], remaining))
    return {"centers": sent[picks[:taken]], "uncovered": _pack(flags), "send_above": send_above[0]}

"""Peak memory, scratch, traffic, tasks and time of each stage, as arithmetic on a tiling."""

from dataclasses import dataclass

import numpy as np

from dgraphon.planning.tiling import CANDIDATES, LANES, PIVOTS, Tiling
from dgraphon.planning.workload import Workload

# Core-seconds, fitted to the benchmarks in docs/performance.md.
GRAM_RATE = 3.0e12  # bit products per second
_READ = 0.25e-9  # per byte read from scratch and checked
_WRITE = 0.6e-9
_PATH = 1.3e-9  # per path of two edges counted
_CLEAR = 0.03e-9  # per entry of a sparse strip
_NEIGHBOR_WORK, _COVER_WORK = 3.0e-9, 1.5e-9  # per entry of G
_TASK = 2e-3
# Typical passes over G. The counts depend on the graph.
_NEIGHBOR_PASSES, _COVER_ROUNDS = 3, 5


@dataclass(frozen=True)
class StageCost:
    name: str
    tasks: int
    task_bytes: int
    scratch_bytes: int  # in use while the stage runs
    traffic_bytes: int  # read and written
    core_seconds: float


def stage_costs(work: Workload, tiling: Tiling, gram_rate: float = GRAM_RATE) -> list[StageCost]:
    s, size, part = tiling.rows, np.dtype(tiling.dtype).itemsize, tiling.part_size
    tile_bits = tiling.tile * (work.nodes // 8 + 48)
    stored = tiling.tiles * (tiling.tiles + 1) // 2 * tiling.tile**2 * size
    # Degrees and hashes of the whole graph, buffers for its chunks, and the per-node vectors.
    base = 48 * work.nodes + 200 * s + (40 << 20 if work.stored_as_lists else 12 << 20)
    if tiling.sparse:
        stored = pass_bytes = 8 * (work.entries + work.nodes + s)
        held, pass_bytes = stored + LANES * s * size, stored * tiling.parts
        reading = 0 if work.stored_as_lists else 256 * work.nodes
        gram = 2, 16 * work.entries + reading + 2 * PIVOTS * s * size, stored, stored
        gram_seconds = 20e-9 * work.entries
        one_pass = _PATH * work.paths + _CLEAR * s * s + _READ * pass_bytes
    else:
        held = tiling.tile * (tiling.height + tiling.tile) * size
        pass_bytes, packed = tiling.tiles**2 * tiling.tile**2 * size, tiling.tiles * tile_bits
        listing = 4 * min(work.entries, tiling.tile * work.max_degree) * work.stored_as_lists
        tasks = tiling.gram_tasks + 2 * tiling.parts
        traffic = stored + 3 * packed + 2 * tiling.span * tile_bits * tiling.gram_tasks
        peak = max(tiling.span + 2, 3) * tile_bits + listing + 3 * tiling.tile**2 * size
        gram = tasks, peak, stored + packed, traffic
        gram_seconds = stored / size * (work.nodes + 1000) / gram_rate
        gram_seconds += _WRITE * (stored + 2 * packed) + _READ * (traffic - stored)
        one_pass = _READ * pass_bytes

    offers = 8 * s * tiling.offers
    witnesses, heaps = 8 * tiling.witness_room, 8 * part * tiling.survivors
    neighbor_peak = max(
        4 * PIVOTS * size * s + 32 * PIVOTS * part,
        held + offers * (1 + 1 / tiling.parts) + CANDIDATES * (8 + 2 * size) * s,
        held + 4 * CANDIDATES * (8 + 2 * size) * s + heaps,
        held + witnesses * (1 + 2 / tiling.parts) + 2.5 * heaps + 16 * s,
        2 * offers + 0,
        4 * heaps + 4 * CANDIDATES * 48 * part * 4,
    )
    shuffled = max(offers * tiling.parts + witnesses, witnesses + 2.5 * heaps * tiling.parts)
    neighbor_tasks = (3 * _NEIGHBOR_PASSES + 1) * tiling.parts
    neighbor_traffic = _NEIGHBOR_PASSES * pass_bytes + 2 * shuffled + witnesses * tiling.parts

    # A radius sends its allowance twice at most: each tile's best, and the best of all tiles.
    all_balls = s * (s // 8 + 4)
    sent = min(2 * max(tiling.ball_bytes, 16 * s), all_balls)
    tile_balls = work.radii * min(2 * sent, all_balls) / tiling.tiles
    cover_peak = max(held + tile_balls + work.radii * (s + 100 * tiling.tile), 2 * sent + 130 * s)
    balls = work.radii * (sent // 2 + 24 * s)
    cover_tasks = _COVER_ROUNDS * (tiling.parts + work.radii // 2)
    cover_passes = _COVER_ROUNDS * (2 if tiling.sparse else 1)
    return [
        StageCost("gram", gram[0], base + gram[1], *gram[2:], gram_seconds + _TASK * gram[0]),
        StageCost(
            "neighbors",
            neighbor_tasks,
            int(base + neighbor_peak),
            int(stored + shuffled),
            int(neighbor_traffic),
            _NEIGHBOR_PASSES * one_pass + _NEIGHBOR_WORK * s * s + _TASK * neighbor_tasks,
        ),
        StageCost(
            "cover",
            cover_tasks,
            int(base + cover_peak),
            stored + balls,
            cover_passes * pass_bytes + 2 * balls,
            cover_passes * one_pass + _COVER_WORK * s * s + _TASK * cover_tasks,
        ),
    ]

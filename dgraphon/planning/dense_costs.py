"""Peak memory, scratch, traffic, tasks and time of each stage of the dense path, as arithmetic.

Memory and scratch are worst cases. Passes and seconds are typical: they depend on the graph.
"""

import numpy as np

from dgraphon.common import ceil_div, round_up
from dgraphon.kernels.adders import WIDTH
from dgraphon.kernels.gram import PANEL, ROWS_AT_ONCE, lines_per_row
from dgraphon.planning.tiling import CANDIDATES, PIVOTS, Tiling
from dgraphon.planning.workload import StageCost, Workload

# Core-seconds on a machine whose Gram kernel adds so many lines a second.
GRAM_RATE = 5.5e8
_READ, _WRITE = 0.5e-9, 1.0e-9  # per byte of scratch
_FILE, _TASK = 60e-6, 1e-3
_MARKER = 1.3e-9 / 64  # per pair and coarse marker
_SEARCH, _COVER = 5e-9, 6e-9  # per pair, besides reading
_COVER_ROUNDS = 4
# Whether a graph needs the coarse bounds is not known beforehand; this share of them is counted.
_NOISY = 0.8
# Measured time over the sum of those terms, from `benchmarks/dense_fit.py seconds`.
SCALES = {"gram": 0.94, "neighbors": 0.56, "cover": 0.85}


def dense_costs(work: Workload, tiling: Tiling, gram_rate: float) -> list[StageCost]:
    costs = _Costs(work, tiling, gram_rate)
    return [costs.gram(gram_rate), costs.neighbors(), costs.cover()]


class _Costs:
    def __init__(self, work: Workload, tiling: Tiling, gram_rate: float) -> None:
        self.work, self.tiling = work, tiling
        # Passes over G wait for memory too, so a faster processor speeds them less.
        self.slowness = (GRAM_RATE / gram_rate) ** 0.5
        self.size = np.dtype(tiling.dtype).itemsize
        self.stored = tiling.tiles * (tiling.tiles + 1) // 2 * tiling.tile**2 * self.size
        self.held = tiling.tile * (tiling.height + tiling.tile) * self.size
        self.pass_bytes = tiling.height**2 * self.size
        self.pass_seconds = _FILE * tiling.tiles**2 + _READ * self.pass_bytes

    def _stage(self, name: str, tasks: float, *sizes: float, seconds: float) -> StageCost:
        peak, scratch, traffic = map(int, sizes)
        # Per-node vectors, and what the allocator keeps of earlier tasks' temporaries.
        peak += 160 * self.tiling.rows + min(32 << 20, 4 * self.tiling.rows**2)
        seconds = SCALES[name] * (seconds + _TASK * tasks)
        return StageCost(name, int(tasks), peak, scratch, traffic, seconds)

    def gram(self, rate: float) -> StageCost:
        work, tiling = self.work, self.tiling
        pivots = PIVOTS * tiling.rows * self.size
        # The whole graph's degrees and hashes, and the temporaries of one chunk of lists.
        reading = 56 * work.stored_nodes + 40 * min(work.entries, 1 << 20) * work.stored_as_lists
        tile_bits = tiling.tile * (work.nodes // 8 + 48)
        reading += 4 * min(work.entries, tiling.tile * work.max_degree) * work.stored_as_lists
        width = tiling.span * tiling.tile
        height = min(width, max(tiling.tile, ROWS_AT_ONCE))
        # Both sides' bits; their product, with its copies as tiles; the left side's lists.
        multiplying = (width + height) // tiling.tile * tile_bits + tile_bits + (1 << 20)
        multiplying += height * (3 * (width + WIDTH) * self.size + 2 * min(work.nodes, PANEL) + 512)
        peak = max(reading + 3 * tile_bits, multiplying)
        packed = tiling.tiles * tile_bits
        # A sample still reads every band of the graph.
        graph_bytes = (
            4 * work.entries if work.stored_as_lists else work.stored_nodes * work.nodes // 8
        )
        read = 2 * packed + 2 * tiling.span * tile_bits * tiling.gram_tasks + 8 * graph_bytes
        written = self.stored + packed + pivots
        lines = lines_per_row(work.entries / (work.rows * work.nodes), work.nodes)
        lines *= self.stored / self.size / width * ceil_div(width, WIDTH)
        seconds = lines / rate + self.slowness * (_READ * read + _WRITE * written)
        tasks, traffic = tiling.gram_tasks + 2 * tiling.parts, read - 7 * graph_bytes + written
        return self._stage("gram", tasks, peak, written, traffic, seconds=seconds)

    def neighbors(self) -> StageCost:
        tiling, s, part = self.tiling, self.tiling.rows, self.tiling.part_size
        offers, slots = tiling.offers + tiling.peaks, tiling.slots + tiling.peaks
        markers, pivots = offers * tiling.parts, PIVOTS * s * self.size
        lists = 8 * max(tiling.list_room, part * tiling.survivors)
        pairs = 4 * CANDIDATES * s * (16 + 2 * self.size)
        peaks = [
            4.2 * pivots + 100 * part,  # scanning the pivots
            self.held
            + pairs / 4
            + 8 * (slots + offers) * s
            + 24 * slots * part,  # the first evaluation
            self.held + pairs + 3 * lists,  # later ones
            7 * lists,  # merging them
            2 * pivots + 32 * part * (markers + 3 * PIVOTS),  # choosing markers
            max(self.held, 8 * tiling.marker_room) + 8 * tiling.marker_room + lists + 16 * s,
        ]
        offered = 8 * markers * s + pivots
        scratch = 8 * tiling.marker_room + 2 * lists * tiling.parts + pairs / 2 * tiling.parts
        passes, seconds, traffic = 5.0, _SEARCH * s * s, 2.0 * offered
        if tiling.coarse_above < s:
            block = 4 * s * round_up(tiling.offers * tiling.parts_per_block, 4)
            panel = round_up(tiling.tile, 64) ** 2 * tiling.tiles
            # An object store is sent a copy of the panel.
            peaks += [self.held + 2 * panel + 2 * block + 128 * part * tiling.parts_per_block]
            blocks = block * ceil_div(tiling.parts, tiling.parts_per_block)
            scratch = max(scratch, panel * tiling.tiles + blocks + lists * tiling.parts)
            read = 2 * panel * tiling.tiles + blocks * tiling.tiles
            coarse = _MARKER * markers * s * s + _READ * read + _WRITE * panel * tiling.tiles
            passes, seconds = 1 + 4 * _NOISY, seconds + _NOISY * coarse
            traffic += _NOISY * (read + panel * tiling.tiles)
        seconds += passes * (self.pass_seconds + 2 * _FILE * tiling.parts**2) + _WRITE * offered
        sizes = max(peaks), self.stored + offered + scratch, traffic + passes * self.pass_bytes
        tasks = (3 * passes + 1) * tiling.parts
        return self._stage("neighbors", tasks, *sizes, seconds=self.slowness * seconds)

    def cover(self) -> StageCost:
        tiling, s, radii = self.tiling, self.tiling.rows, self.work.radii
        allowance, all_balls = max(tiling.ball_bytes, 16 * s), s * (s // 8 + 4)
        # A tile may send four times its share, and a radius gets its allowance twice at most.
        from_tile = radii * (min(4 * allowance, all_balls) / tiling.tiles + s // 8)
        to_merge = min(2 * allowance, all_balls)
        profiles = 64 * max(16 * s, min(2**18, s * s))
        offering = self.held + max(2 * from_tile, profiles) + radii * (3 * s + 160 * tiling.tile)
        passes = _COVER_ROUNDS
        sent = radii * (min(allowance, all_balls) + 24 * s)
        seconds = passes * self.pass_seconds + _COVER * s * s
        seconds += _COVER_ROUNDS * _FILE * radii * tiling.tiles
        sizes = max(offering, 2 * to_merge), self.stored + sent, passes * self.pass_bytes + sent
        tasks = _COVER_ROUNDS * (tiling.parts + radii // 2)
        return self._stage("cover", tasks, *sizes, seconds=self.slowness * seconds)

"""Peak memory, scratch, traffic, tasks and time of each stage of the sparse path, as arithmetic.

Memory and scratch are worst cases. Seconds are typical: they depend on the graph.
"""

from dgraphon.common import ceil_div, round_up
from dgraphon.planning.tiling import NEAR_PER_EDGE, NEAR_PER_NODE, Tiling
from dgraphon.planning.workload import Machines, Rates, Rows, StageCost, Workload

# For each of the `sizes`.
RATES = {
    "gram": Rates(
        shared=(0, 2.7e-07, 4e-08, 0, 3e-10, 0, 0), serial=(0.0046, 3.4e-07, 7.2e-09, 0, 0, 0, 0)
    ),
    "neighbors": Rates(
        shared=(0, 9.7e-07, 2.5e-07, 2.2e-09, 0, 1.5e-08, 1.5e-07),
        serial=(0, 2.7e-08, 4.3e-09, 0, 0, 1e-10, 1.6e-08),
    ),
    "cover": Rates(
        shared=(0, 0, 3.2e-07, 3.5e-10, 8e-09, 6.3e-09, 0),
        serial=(0.17, 0, 4.5e-08, 0, 0, 4.4e-10, 0),
    ),
}
_READ = 0.5e-9  # core-seconds for a byte of scratch
# Bytes that a task holds for each node, twin set aside and column, besides the lists.
_NODE_BYTES, _TWIN_BYTES, _COLUMN_BYTES = 180, 100, 32
# Rows of G that a task asks for, per node, if it cannot hold all the lists.
_ROWS_COUNTED = {"neighbors": 30, "cover": 6}
# A part's tasks should last this many times as long as they take to read the lists, which is so
# many seconds for each node and entry; but no longer than the third number.
_WORTH_READING, _READING, _PART_SECONDS = 8, 6e-8, 40
_MOST_PARTS_PER_CORE, _MOST_PARTS = 8, 4096
_PATHS_PER_PEAK = 16


def sizes(work: Workload) -> tuple[float, ...]:
    """What the time follows. Scattered paths cost more, most of all a hub's in a large graph."""
    rows = work.distinct
    far = rows.hub_paths * (min(rows.count, work.nodes) / 1e6) ** 0.5
    scattered = work.scatter * rows.paths, work.scatter * far
    return 1, rows.count, rows.entries, rows.paths, rows.hub_paths, *scattered


def near_entries(rows: Rows) -> int:
    """The most that the near lists can hold."""
    return int(
        min(NEAR_PER_EDGE * rows.entries + NEAR_PER_NODE * rows.count, rows.paths + rows.count)
    )


def fixed_bytes(work: Workload, parts: int, peaks: int) -> int:
    """What a task holds besides the lists: vectors, and one block as it is read or made."""
    block = 4 * ceil_div(near_entries(work.distinct), parts)
    each = _NODE_BYTES + 8 * peaks + 8 * peaks // parts
    twins, columns = work.rows - work.distinct.count, max(work.nodes, work.stored_nodes)
    return each * work.distinct.count + _TWIN_BYTES * twins + _COLUMN_BYTES * columns + block


def sparse_tiling(work: Workload, machines: Machines, chunk_size: int | None, busy: int) -> Tiling:
    """Few parts, since each task reads all the lists; but none that is large or takes long.

    If only `busy` of a worker's threads are to share its memory, there are just so many parts.
    """
    rows, cores, memory = work.distinct, machines.cores, max(1, machines.usable_bytes // busy)
    seconds = sum(rates.seconds(sizes(work))[0] for rates in RATES.values())
    reading = 0.1 + _READING * (rows.count + rows.entries)
    each = min(max(1, int(seconds / cores / reading / _WORTH_READING)), _MOST_PARTS_PER_CORE)
    wanted = cores * each, seconds / _PART_SECONDS, 32 * near_entries(rows) / memory
    parts = round_up(int(min(max(wanted), _MOST_PARTS)), cores)
    parts = min(parts if busy == machines.threads else busy, ceil_div(rows.count, 256))
    if chunk_size:
        parts = min(parts, ceil_div(work.rows, chunk_size))
    # With too little room the lists would be read again for every few nodes.
    least = min(2 * rows.entries, 1 << 22)
    # More peaks spare evaluations where rows are long, if they leave room for the lists.
    useful = [k for k in (32, 16) if rows.paths > _PATHS_PER_PEAK * k * rows.count]
    peaks = next((k for k in useful if fixed_bytes(work, parts, k) + 8 * rows.entries <= memory), 8)
    held = max((memory - fixed_bytes(work, parts, peaks)) // 4, least)
    return Tiling(work.rows, "uint32", True, ceil_div(work.rows, parts), parts, held, peaks)


def _batches(work: Workload, room: int) -> float:
    """In one pass over the rows of G, if the lists do not fit in `room` bytes. Each reads them all.

    Scattered nodes share no columns, and the others most of theirs.
    """
    rows = work.distinct
    return 12 * (rows.entries + work.scatter * rows.paths) / max(room, 1)


def sparse_costs(work: Workload, tiling: Tiling) -> list[StageCost]:
    rows, parts, room = work.distinct, tiling.parts, 4 * tiling.held_entries
    lists, near, peaks = 8 * rows.entries, 4 * near_entries(rows), 8 * tiling.row_peaks * rows.count
    fixed, vectors = fixed_bytes(work, parts, tiling.row_peaks), 80 * work.rows + 32 * work.nodes

    def stage(name: str, tasks: int, peak: int, scratch: int, read: float) -> StageCost:
        # The rates are of jobs in two parts, whose tasks hold all the lists.
        again = (read + tasks * vectors) * max(0, 1 - 2 / parts)
        if name in _ROWS_COUNTED and lists > room:
            again += lists * _ROWS_COUNTED[name] * _batches(work, room)
        shared, serial = RATES[name].seconds(sizes(work))
        traffic = int(max(read, again)) + scratch
        return StageCost(
            name, tasks, peak, scratch + vectors, traffic, shared + _READ * again, serial
        )

    # The whole graph's degrees and hashes, and the temporaries of one chunk or band of its rows.
    chunk = 40 * min(work.entries, 1 << 20) if work.stored_as_lists else 512 * work.nodes
    listing = 56 * max(work.nodes, work.stored_nodes) + chunk + 40 * work.rows + 2 * lists // parts
    covering = min(parts, work.radii)
    return [
        stage("gram", 3 * parts + 1, listing, lists, (parts + 1) * lists),
        stage(
            "neighbors",
            2 * parts,
            fixed + min(lists, room),
            lists + peaks,
            parts * (2 * lists + peaks),
        ),
        stage(
            "cover",
            1 + parts + covering,
            fixed + min(lists + near, room),
            lists + near,
            (1 + parts) * lists + covering * (lists + near),
        ),
    ]

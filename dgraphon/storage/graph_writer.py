"""Writing a graph store, from tiles or from sorted rows. Nothing opens until it is sealed."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from dgraphon.common import Array, Mapper, ceil_div, serial
from dgraphon.kernels.bits import lists_to_bits, transpose_bits
from dgraphon.kernels.hashing import summarise_bits, summarise_lists
from dgraphon.storage.chunks import ChunkedArray
from dgraphon.storage.folder import Folder
from dgraphon.storage.graph import (
    LIST_CHUNK,
    TILE,
    GraphStore,
    bits_array,
    check_size,
    lists_array,
)
from dgraphon.storage.group import Variable, digest, write_group
from dgraphon.storage.ids import as_array, as_json, encode_ids

_TILES_PER_TASK = 16


@dataclass(frozen=True)
class Content:
    """What has been written: the layout, and each node's degree and two row hashes."""

    summary: Array
    record: dict[str, Any] = field(default_factory=lambda: {"layout": "bits"})


def write_tiles(
    folder: Folder, n: int, tile: Callable[[int, int], Array], run: Mapper = serial
) -> Content:
    """Store a dense graph, given `tile(a, b)` for a <= b: rows from a·TILE, columns from b·TILE.

    A tile is boolean, or little-endian packed bits of any unsigned type with nothing set past
    column n. Of a tile on the diagonal, only the part above the diagonal counts.
    """
    check_size(n)
    array = bits_array(folder, n, n)
    array.create()
    bands = ceil_div(n, TILE)
    step = min(_TILES_PER_TASK, ceil_div(bands, 4))
    tasks = [(a, b, min(b + step, bands)) for a in range(bands) for b in range(a, bands, step)]
    summary = np.zeros((bands, array.chunks[0], 3), np.uint64)
    for _, parts in run(partial(_write_tile_run, array, tile), tasks, "graph"):
        for band, part in parts.items():
            summary[band] += part
    return Content(summary.reshape(-1, 3)[:n])


def _write_tile_run(
    array: ChunkedArray, tile: Callable[[int, int], Array], task: tuple[int, int, int]
) -> dict[int, Array]:
    a, first, last = task
    side = array.chunks[0]
    parts = {band: np.zeros((side, 3), np.uint64) for band in (a, *range(first, last))}
    for b in range(first, last):
        block = tile(a, b)
        if block.dtype == bool:
            block = np.packbits(block, axis=1, bitorder="little")
        block = np.ascontiguousarray(block).view(np.uint8)[:side, : side // 8]
        bits, mirror = np.zeros((2, *array.chunks), np.uint64)
        bits.view(np.uint8)[: len(block), : block.shape[1]] = block
        if a == b:
            above = ~np.tri(side, dtype=bool)
            bits &= np.packbits(above, axis=1, bitorder="little").view(np.uint64)
        transpose_bits(bits, mirror)
        for (i, j), words in (
            {(a, b): bits, (b, a): mirror} if a < b else {(a, a): bits | mirror}
        ).items():
            array.write((i, j), words)
            part = np.empty((side, 3), np.uint64)
            summarise_bits(words, i * TILE, j * TILE // 64, part)
            parts[i] += part
    return parts


def write_rows(
    folder: Folder,
    n: int,
    blocks: Iterable[tuple[Array, Array]],
    n_entries: int,
    n_columns: int | None = None,
) -> Content:
    """Store a graph given as consecutive blocks of compressed rows, (starts from 0, columns).

    The rows are sorted and free of loops and repeats, and there are n in all. They are symmetric,
    or those of a directed graph, whose `n_columns` is 2n.
    `n_entries`, about twice the edges, only picks the layout that takes less room.
    """
    check_size(n)
    summary = np.zeros((n, 3), np.uint64)
    n_columns = n_columns or n
    dense = 32 * n_entries > n * n_columns
    writer = _BitWriter(folder, n, n_columns) if dense else _ListWriter(folder, n_entries)
    row = 0
    for starts, columns in blocks:
        starts, columns = np.array(starts, np.int64), np.require(columns, np.uint32, ["C", "W"])
        summarise_lists(starts, columns, row, summary[row : row + len(starts) - 1])
        writer.add(starts, columns)
        row += len(starts) - 1
    if row != n:
        raise AssertionError(f"{row} rows were given for {n} nodes")
    return Content(summary, writer.close())


class _BitWriter:
    def __init__(self, folder: Folder, n: int, n_columns: int) -> None:
        self.array, self.row = bits_array(folder, n, n_columns), 0
        self.band = np.zeros((self.array.chunks[0], self.array.shape[1]), np.uint64)

    def add(self, starts: Array, columns: Array) -> None:
        while len(starts) > 1:
            count = min(len(starts) - 1, TILE - self.row % TILE)
            lists_to_bits(starts[: count + 1], columns, self.band[self.row % TILE :])
            starts, self.row = starts[count:], self.row + count
            if self.row % TILE == 0 or self.row == self.array.shape[0]:
                words = self.array.chunks[1]
                for b, first in enumerate(range(0, self.band.shape[1], words)):
                    self.array.write(
                        ((self.row - 1) // TILE, b), self.band[:, first : first + words]
                    )
                self.band[:] = 0

    def close(self) -> dict[str, Any]:
        self.array.create()
        return {"layout": "bits"}


class _ListWriter:
    def __init__(self, folder: Folder, n_entries: int) -> None:
        self.folder, self.count = folder, 0
        self.chunk = np.zeros(min(LIST_CHUNK, max(n_entries, 1024)), np.uint32)

    def add(self, starts: Array, columns: Array) -> None:
        columns = columns[: starts[-1]]
        while len(columns):
            at = self.count % len(self.chunk)
            taken, columns = np.split(columns, [len(self.chunk) - at])
            self.chunk[at : at + len(taken)] = taken
            self.count += len(taken)
            if self.count % len(self.chunk) == 0:
                self._write(len(self.chunk))

    def _array(self) -> ChunkedArray:
        return lists_array(self.folder, self.count, len(self.chunk))

    def _write(self, size: int) -> None:
        self._array().write(((self.count - 1) // len(self.chunk),), self.chunk[:size])

    def close(self) -> dict[str, Any]:
        if rest := self.count % len(self.chunk):
            self._write(rest)
        self._array().create()
        return {"layout": "lists", "list_chunk": len(self.chunk)}


def seal(
    folder: Folder,
    content: Content,
    node_ids: Sequence[str | int] | None,
    info: Mapping[str, Any],
    latent: Array | None = None,
    *,
    kind: str = "undirected",
    n_left: int | None = None,
) -> GraphStore:
    """Make the folder a graph. `node_ids` are Python strings or ints; None numbers from 0."""
    degrees, hashes = content.summary[:, 0].astype(np.uint32), content.summary[:, 1:]
    arrays = {"degrees": Variable(("node",), degrees), "hashes": Variable(("node", "hash"), hashes)}
    digests: list[Any] = [digest(degrees), digest(hashes)]
    if node_ids is not None:
        arrays |= encode_ids(as_array(ids := list(node_ids)), "node")
        digests.append(digest(as_json(ids)))
    if latent is not None:
        axes = "node", *(f"latent_{k}" for k in range(1, latent.ndim))
        arrays["latent"] = Variable(axes, latent)
    shape = {} if kind == "undirected" else {"graph_kind": kind, "left_nodes": n_left}
    record = {
        **shape,
        "nodes": len(degrees),
        "edges": int(content.summary[:, 0].sum()) // 2,
        "fingerprint": digest([*digests, *shape.values()]),
        "info": dict(info),
    }
    return GraphStore(write_group(folder, "graph", record | content.record, arrays))

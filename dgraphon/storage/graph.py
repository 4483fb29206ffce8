"""The graph store: packed bits or neighbour lists, behind one way of reading rows."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from dgraphon.common import Array, ceil_div, round_up
from dgraphon.errors import DamagedError, InputError
from dgraphon.kernels import bits as bit_kernels
from dgraphon.kernels.hashing import summarise_bits, summarise_lists
from dgraphon.storage.chunks import ChunkedArray
from dgraphon.storage.folder import Folder
from dgraphon.storage.group import Group
from dgraphon.storage.ids import decode_ids

TILE = 2048
LIST_CHUNK = 1 << 20
MAX_NODES = 50_000_000


def check_size(n: int) -> None:
    if n < 3:
        raise InputError(f"The graph has {n} node(s); distances need at least 3 nodes.")
    if n > MAX_NODES:
        raise InputError(f"The graph has {n:,} nodes; the limit is {MAX_NODES:,}.")


def bits_array(folder: Folder, n: int, n_columns: int) -> ChunkedArray:
    side, shape = min(TILE, round_up(n_columns, 64)), (n, ceil_div(n_columns, 64))
    return ChunkedArray(folder / "bits", shape, (side, side // 64), "uint64", axes=("node", "word"))


def lists_array(folder: Folder, n_entries: int, chunk: int) -> ChunkedArray:
    return ChunkedArray(folder / "neighbors", (n_entries,), (chunk,), "uint32", axes=("entry",))


def offsets(counts: Array) -> Array:
    """Where each of several consecutive runs starts, and where the last one ends."""
    starts = np.zeros(len(counts) + 1, np.int64)
    np.cumsum(counts, out=starts[1:])
    return starts


class Shape:
    """A graph as a 0/1 matrix of `n_nodes` rows and `n_columns` columns. `kind` says what a row is.

    undirected: a node's neighbours.
    bipartite: the same, with the `n_left` left nodes first. An id may occur on both sides.
    directed: whom the node points to, then n + who points to it. `n_edges` counts arcs.
    """

    FIELDS = ("nodes", "edges", "graph_kind", "left_nodes")

    def __init__(self, record: Mapping[str, Any]) -> None:
        self.n_nodes: int = record["nodes"]
        self.n_edges: int = record["edges"]
        self.kind: str = record.get("graph_kind", "undirected")
        self.n_left: int | None = record.get("left_nodes")
        self.n_columns: int = self.n_nodes * (2 if self.kind == "directed" else 1)

    def side(self, name: str | None) -> range:
        """The nodes that an analysis of this side takes: the left by default, or else all."""
        if self.n_left is None:
            return range(self.n_nodes)
        return range(self.n_left, self.n_nodes) if name == "right" else range(self.n_left)

    def width(self, side: str | None) -> int:
        """The n of the formulas: the columns in which the rows of this side can have a one."""
        return self.n_columns - (0 if self.n_left is None else len(self.side(side)))


class GraphStore(Shape):
    """A stored graph. Per-node arrays load on first use, and are never pickled."""

    def __init__(self, group: Group) -> None:
        super().__init__(group.record)
        self.group, self.folder = group, group.folder
        self.layout: str = group.record["layout"]
        self.fingerprint: str = group.record["fingerprint"]
        self.info: dict[str, Any] = group.record["info"]

    def __reduce__(self) -> tuple[Any, ...]:
        return GraphStore, (self.group,)

    def __dask_tokenize__(self) -> tuple[str, str]:
        return self.folder.url, self.fingerprint

    @classmethod
    def open(cls, folder: Folder) -> "GraphStore":
        group = Group.find(folder)
        if group is None or group.kind != "graph":
            raise InputError(f"{folder} is not a dgraphon graph store.")
        return cls(group)

    @cached_property
    def degrees(self) -> Array:
        return self.group["degrees"].astype(np.int64)

    @cached_property
    def hashes(self) -> Array:
        """Per node, the hash of its neighbours, without and with the node itself."""
        return self.group["hashes"]

    @cached_property
    def names(self) -> Array | None:
        """The nodes' ids, unless they are only numbered."""
        return decode_ids(self.group)

    @cached_property
    def node_ids(self) -> Array:
        return np.arange(self.n_nodes) if self.names is None else self.names

    @property
    def latent(self) -> Array | None:
        return self.group["latent"] if "latent" in self.group else None  # noqa: SIM401

    def copy_to(self, folder: Folder) -> "GraphStore":
        return GraphStore(self.group.copy_to(folder))

    def bits(self, nodes: Array) -> Array:
        """The rows of A for ascending `nodes`, as 64-bit words."""
        out = np.zeros((len(nodes), ceil_div(self.n_columns, 64)), np.uint64)
        if self.layout == "lists":
            bit_kernels.lists_to_bits(*self.lists(nodes), out)
            return out
        array = bits_array(self.folder, self.n_nodes, self.n_columns)
        words, found = array.chunks[1], np.zeros(len(nodes), np.uint64)
        for band, rows in _by_block(nodes // TILE):
            firsts = range(0, out.shape[1], words)
            tiles = self.folder.each(array.read, [(band, b) for b in range(len(firsts))])
            for first, tile in zip(firsts, tiles, strict=True):
                if rows.stop - rows.start < TILE:
                    tile = tile[nodes[rows] - band * TILE]
                out[rows, first : first + words] = tile[:, : out.shape[1] - first]
                summary = np.empty((len(tile), 3), np.uint64)
                summarise_bits(tile, 0, first, summary)
                found[rows] += summary[:, 1]
        self._verify(nodes, found, array)
        return out

    def lists(self, nodes: Array) -> tuple[Array, Array]:
        """The rows of A for ascending `nodes`, as compressed rows: (starts, columns)."""
        starts = offsets(self.degrees[nodes])
        out = np.empty(starts[-1], np.uint32)
        if self.layout == "bits":
            for _, rows in _by_block(nodes // TILE):
                bit_kernels.bits_to_lists(self.bits(nodes[rows]), out[starts[rows.start] :])
            return starts, out
        chunk = self.group.record["list_chunk"]
        array = lists_array(self.folder, 2 * self.n_edges, chunk)
        begin, end = self._starts[nodes], self._starts[nodes + 1]
        at = 0
        for k in range(begin[0] // chunk, ceil_div(end[-1], chunk)) if len(out) else ():
            # The part of each wanted row that lies in this chunk.
            rows = slice(end.searchsorted(k * chunk, "right"), begin.searchsorted((k + 1) * chunk))
            low, high = (np.clip(edge[rows] - k * chunk, 0, chunk) for edge in (begin, end))
            sizes = offsets(high - low)
            if sizes[-1]:
                wanted: slice | Array = slice(low[0], high[-1])
                if high[-1] - low[0] > sizes[-1]:  # other rows lie between
                    wanted = np.arange(sizes[-1]) + np.repeat(low - sizes[:-1], high - low)
                out[at : at + sizes[-1]] = array.read((k,))[wanted]
                at += sizes[-1]
        summary = np.empty((len(nodes), 3), np.uint64)
        summarise_lists(starts, out, 0, summary)
        self._verify(nodes, summary[:, 1], array)
        return starts, out

    @cached_property
    def _starts(self) -> Array:
        return offsets(self.degrees)

    def _verify(self, nodes: Array, hashes: Array, array: ChunkedArray) -> None:
        # A checksum passes a whole chunk of another graph; the rows' hashes do not.
        if not np.array_equal(hashes, self.hashes[nodes, 0]):
            raise DamagedError.at(array.folder, "damaged: its rows do not match the fingerprint")


def _by_block(blocks: Array) -> Iterator[tuple[int, slice]]:
    values, firsts, counts = np.unique(blocks, return_index=True, return_counts=True)
    for value, first, count in zip(values, firsts, counts, strict=True):
        yield int(value), slice(first, first + count)

"""Rows of a sparse G, counted when needed as the paths of two edges from a node."""

from typing import NamedTuple

import numpy as np

from dgraphon.common import Array
from dgraphon.kernels.jit import inner_kernel, tight_kernel
from dgraphon.kernels.simd import item, prefetch, put

# Lists whose first lines are asked for before the one that is being read.
_AHEAD = 16


class Lists(NamedTuple):
    """List k is items[starts[k]:starts[k + 1]]."""

    starts: Array  # [list + 1], int64
    items: Array  # uint32


class Paths(NamedTuple):
    """As much of a 0/1 matrix as the rows of G of some nodes need. Other lists are left empty."""

    rows: Lists  # per node, its columns, ascending
    columns: Lists  # per column, its nodes, ascending
    held: Array  # [node], whether all its paths are there


class Row(NamedTuple):
    """Room for one row of G. Whoever fills it sets the counts back to zero."""

    counts: Array  # [node], uint32
    nodes: Array  # [node + 1], those whose count is not zero


class SparseRows(NamedTuple):
    """Row k of G has counts[at] in columns[at], for `at` from starts[k] up to starts[k + 1]."""

    starts: Array
    columns: Array
    counts: Array


def new_row(size: int) -> Row:
    return Row(np.zeros(size, np.uint32), np.empty(size + 1, np.uint32))


@inner_kernel
def fetch_columns(paths: Paths, node: int) -> None:
    """Ask the memory for the beginnings of a node's first columns, all at once."""
    (row_starts, middles), (starts, ends), _ = paths
    first, last = item(row_starts, node), item(row_starts, node + 1)
    for edge in range(first, min(last, first + 2 * _AHEAD)):
        prefetch(starts, item(middles, edge))
    for edge in range(first, min(last, first + _AHEAD)):
        prefetch(ends, item(starts, item(middles, edge)))
        prefetch(ends, item(starts, item(middles, edge)) + 15)


@tight_kernel
def count_row(paths: Paths, node: int, row: Row) -> int:
    """Count G[node, k] for every k but the node itself; return how many are not zero."""
    (row_starts, middles), (starts, ends), _ = paths
    counts, nodes = row
    first, last = item(row_starts, node), item(row_starts, node + 1)
    fetch_columns(paths, node)
    size = 0
    put(counts, node, 1)  # so that it is never listed
    for edge in range(first, last):
        if edge + _AHEAD < last:
            prefetch(starts, item(middles, min(edge + 2 * _AHEAD, last - 1)))
            prefetch(ends, item(starts, item(middles, edge + _AHEAD)))
            prefetch(ends, item(starts, item(middles, edge + _AHEAD)) + 15)
        middle = item(middles, edge)
        for at in range(item(starts, middle), item(starts, middle + 1)):
            prefetch(counts, item(ends, min(at + _AHEAD, len(ends) - 1)))
            end = item(ends, at)
            count = item(counts, end)
            put(nodes, size, end)
            size += count == 0
            put(counts, end, count + 1)
    put(counts, node, 0)
    return size


@inner_kernel
def look_ahead(paths: Paths, nodes: Array, at: int) -> None:
    """Ask the memory for the lists of the nodes after nodes[at]. Each step needs the one before."""
    (row_starts, middles), starts = paths.rows, paths.columns.starts
    if at + 3 < len(nodes):
        prefetch(row_starts, item(nodes, at + 3))
        prefetch(middles, item(row_starts, item(nodes, at + 2)))
        prefetch(middles, item(row_starts, item(nodes, at + 2)) + 15)
        first, last = (
            item(row_starts, item(nodes, at + 1)),
            item(row_starts, item(nodes, at + 1) + 1),
        )
        for edge in range(first, min(last, first + 2 * _AHEAD)):
            prefetch(starts, item(middles, edge))


@inner_kernel
def clear_row(row: Row, size: int) -> None:
    for at in range(size):
        put(row.counts, item(row.nodes, at), 0)


@tight_kernel
def sum_over_lists(lists: Lists, values: Array, out: Array) -> None:
    """Put in out[list] the sum of values[item] over its items."""
    starts, items = lists
    for k in range(len(out)):
        total = 0
        for at in range(item(starts, k), item(starts, k + 1)):
            total += item(values, item(items, at))
        out[k] = total


@tight_kernel
def count_items(items: Array, lowest: int, counts: Array) -> None:
    """Add to counts[item − lowest] each item that falls within it."""
    for at in range(len(items)):
        place = item(items, at) - lowest
        if 0 <= place < len(counts):
            put(counts, place, item(counts, place) + 1)


@tight_kernel
def transpose(lists: Lists, first: int, lowest: int, out: Lists) -> None:
    """Append first + k to list (item − lowest) of `out`, for each item of list k that has one.

    The starts of `out` serve as cursors, and move on.
    """
    (starts, items), (cursors, transposed) = lists, out
    for k in range(len(starts) - 1):
        for at in range(item(starts, k), item(starts, k + 1)):
            place = item(items, at) - lowest
            if 0 <= place < len(cursors):
                cursor = item(cursors, place)
                put(transposed, cursor, first + k)
                put(cursors, place, cursor + 1)


def transposed(lists: Lists, count: int) -> Lists:
    """For each of so many items, the lists that have it."""
    sizes, starts = np.zeros(count, np.uint32), np.zeros(count + 1, np.int64)
    count_items(lists.items, 0, sizes)
    np.cumsum(sizes, out=starts[1:])
    out = Lists(starts, np.empty_like(lists.items))
    transpose(lists, 0, 0, out._replace(starts=starts.copy()))
    return out


@tight_kernel
def count_overlaps(rows: Lists, sets: Lists, out: Array) -> None:
    """Add to out[row, set] the items that they share. `sets` lists those that have each item."""
    for i in range(len(out)):
        for edge in range(item(rows.starts, i), item(rows.starts, i + 1)):
            column = item(rows.items, edge)
            for at in range(item(sets.starts, column), item(sets.starts, column + 1)):
                cell = i * out.shape[1] + item(sets.items, at)
                put(out, cell, item(out, cell) + 1)


@tight_kernel
def copy_lists(lists: Lists, places: Array, lowest: int, out: Lists) -> None:
    """Copy list k to list (places[k] − lowest) of `out`, if that exists and has room for it."""
    for k in range(len(places)):
        place, at = item(places, k) - lowest, item(lists.starts, k)
        if 0 <= place < len(out.starts) - 1:
            for to in range(item(out.starts, place), item(out.starts, place + 1)):
                put(out.items, to, item(lists.items, at))
                at += 1


@tight_kernel
def name_columns(rows: Lists, table: Array, heights: Array, most: int, named: Array) -> int:
    """Mark the columns of the nodes in table[line, any], line by line, within `most` entries.

    Returns the number of lines, which is 1 at least.
    """
    (starts, items), width, total = rows, table.shape[1], 0
    for line in range(len(table)):
        for marking in range(2):
            added = 0
            for node in range(line * width, (line + 1) * width):
                for at in range(
                    item(starts, item(table, node)), item(starts, item(table, node) + 1)
                ):
                    column = item(items, at)
                    if not item(named, column):
                        added += item(heights, column)
                        put(named, column, marking)
            if line and total + added > most:
                return line
        total += added
    return len(table)

"""An order of the nodes in which those that follow one another have neighbours in common.

A large graph's time goes into waiting for memory. Numbered in this order, the nodes of a region, or
those around a hub, share their lines of the cache, and their blocks on disk.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from dgraphon.common import Array
from dgraphon.kernels.heap import INDEX
from dgraphon.kernels.locality import NOTED, Patches, join_patches
from dgraphon.kernels.paths import Lists


class Order(NamedTuple):
    """The old numbers, as they now follow one another."""

    rows: Array
    columns: Array


def local_order(blocks: Iterable[tuple[slice, Lists]], rows: int, heights: Array) -> Order:
    """Columns go patch by patch, and each row with its tallest column. `heights` may be a guess.

    The patches, as rows that name those they touch, are ordered in the same way.
    """
    patches = Patches(
        np.zeros((len(heights), 2), np.uint32), np.zeros((rows + 1) * NOTED, np.uint32)
    )
    patches.columns[:, 1] = heights
    tallest, count = np.empty(rows, np.uint32), 1
    for run, block in blocks:
        count = join_patches(block, patches, count, tallest[run])
    places = patches.columns[:, 0]
    if count <= rows // 2:
        touching = Lists(np.arange(count + 1) * NOTED, patches.touching)
        found = local_order([(slice(count), touching)], count, np.ones(count))
        places = inverse(found.columns)[places]
    columns = stable_order(places)
    return Order(stable_order(inverse(columns)[tallest]), columns)


def stable_order(values: Array) -> Array:
    """A stable argsort of 32-bit values, by way of the much faster sort of values."""
    keys = values.astype(np.uint64)
    keys <<= 32
    keys |= np.arange(len(values), dtype=np.uint32)
    keys.sort()
    keys &= INDEX
    return keys.astype(np.uint32)


def inverse(order: Array) -> Array:
    """Where each number stands in a permutation."""
    places = np.empty(len(order), np.uint32)
    places[order] = np.arange(len(order), dtype=np.uint32)
    return places

"""The order of the rows within each tile of G: like nodes sit together.

A vector holds 32 consecutive columns, and a pass can skip it only if it can skip all of them. So
the dense stages work on *seats*. A node's seat lies in the same tile as its position, and ties
still go to the lowest position.
"""

from typing import NamedTuple

import numpy as np

from dgraphon.common import Array, cut_gains
from dgraphon.kernels.simd import LANES

# Each side of a cut has at least one row in so many, which bounds the depth.
_MOST_UNEVEN = 8


class Seating(NamedTuple):
    """Both run to the end of the last tile, whose padding stays where it is."""

    positions: Array  # [seat]
    seats: Array  # [position]

    @classmethod
    def of(cls, positions: Array, size: int) -> "Seating":
        positions = np.r_[positions, len(positions) : size].astype(np.uint32)
        return cls(positions, np.argsort(positions).astype(np.uint32))


def like_order(counts: Array) -> Array:
    """An order of the rows of counts[row, pivot], by cutting them in two again and again.

    Sums are of integers, so a task that is redone on another processor finds the same order.
    """
    counts = counts.astype(np.int64)
    one_end = counts[_farthest(counts, counts.sum(axis=0) // len(counts))]
    along = counts @ (counts[_farthest(counts, one_end)] - one_end)
    order = np.argsort(along, kind="stable")
    if len(order) <= 2 * LANES:
        return order
    least, gains = len(order) // _MOST_UNEVEN, cut_gains(along[order], np.ones_like(along))
    cut = least + np.argmax(gains[least - 1 : -least])
    return np.concatenate([side[like_order(counts[side])] for side in np.split(order, [cut])])


def _farthest(counts: Array, point: Array) -> int:
    apart = counts - point
    return int(np.einsum("ij,ij->i", apart, apart).argmax())

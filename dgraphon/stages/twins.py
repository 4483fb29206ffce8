"""Twins: nodes with the same neighbours, counting themselves or not.

Swapping two twins leaves G as it is, so of any number of them the sparse stages see only the first
two. Ties go to the lowest index, so the others are nobody's nearest neighbour or centre; as columns
they repeat the second; and they lie in exactly the balls that hold it.
"""

from typing import NamedTuple

import numpy as np

from dgraphon.common import Array


class Twins(NamedTuple):
    kept: Array  # ascending positions
    stand_in: Array  # per position, the place in `kept` of itself or of its second twin
    first: Array  # per place in `kept`, that of its first twin

    @classmethod
    def of(cls, hashes: Array) -> "Twins":
        """From hashes[position, 2] of the rows. Two different rows share one with odds of 2⁻⁶⁴."""
        first, everyone = first_twins(hashes), np.arange(len(hashes))
        later = np.flatnonzero(first < everyone)
        second = everyone.copy()
        second[first[later]] = len(hashes)
        np.minimum.at(second, first[later], later)
        stand_in = everyone.copy()
        stand_in[later] = second[first[later]]
        is_kept = stand_in == everyone
        kept, place = np.flatnonzero(is_kept), np.cumsum(is_kept) - 1
        return cls(kept, place[stand_in], place[first[kept]])


def first_twins(hashes: Array) -> Array:
    """Per row, the first row with the same neighbours, counting the node itself or not."""
    twins = np.arange(len(hashes))
    for column in hashes.T:
        # Sorting values is several times as fast as sorting indices, and most rows have no twin.
        ordered = np.sort(column)
        repeated = np.unique(ordered[1:][ordered[1:] == ordered[:-1]])
        if len(repeated):
            group = np.minimum(np.searchsorted(repeated, column), len(repeated) - 1)
            rows = np.flatnonzero(repeated[group] == column)
            first = np.full(len(repeated), len(hashes))
            np.minimum.at(first, group[rows], rows)
            twins[rows] = np.minimum(twins[rows], first[group[rows]])
    return twins

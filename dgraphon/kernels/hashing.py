"""Hashes of adjacency rows, equal for packed bits and for neighbour lists.

A row's hash is the sum, over its nonzero 64-bit words, of a mix of the word and its position.
Sums let tiles be hashed apart. They fingerprint a graph and find its twins. The second hash of
each row counts the node among its own neighbours, and so finds twins that are joined.
"""

import numpy as np

from dgraphon.common import Array
from dgraphon.kernels.jit import tight_kernel
from dgraphon.kernels.simd import item, popcount


@tight_kernel
def mix(x: np.uint64) -> np.uint64:
    """The finaliser of SplitMix64: a bijection of 64-bit words that looks random."""
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return x ^ (x >> np.uint64(31))


@tight_kernel
def _word_hash(word: np.uint64, position: int) -> np.uint64:
    salt = np.uint64(position + 1) * np.uint64(0x9E3779B97F4A7C15)
    return mix(mix(word) + salt) if word else np.uint64(0)


@tight_kernel
def _closing(word: np.uint64, node: int) -> np.uint64:
    """What setting the node's own bit adds to its row's hash."""
    own = np.uint64(1) << np.uint64(node & 63)
    return _word_hash(word | own, node >> 6) - _word_hash(word, node >> 6)


@tight_kernel
def summarise_bits(bits: Array, first_row: int, first_word: int, out: Array) -> None:
    """Fill out[row] with the degree and the two hashes that this tile contributes."""
    for row in range(len(out)):
        degree, total = 0, np.uint64(0)
        for w in range(bits.shape[1]):
            degree += popcount(bits[row, w])
            total += _word_hash(bits[row, w], first_word + w)
        out[row, 0], out[row, 1], out[row, 2] = degree, total, total
        own = ((first_row + row) >> 6) - first_word
        if 0 <= own < bits.shape[1]:
            out[row, 2] += _closing(bits[row, own], first_row + row)


@tight_kernel
def summarise_lists(starts: Array, columns: Array, first_row: int, out: Array) -> None:
    """The same for whole rows of sorted neighbours."""
    for row in range(len(out)):
        node, at, end = first_row + row, starts[row], starts[row + 1]
        total, own = np.uint64(0), np.uint64(0)
        while at < end:
            position, word = item(columns, at) >> 6, np.uint64(0)
            while at < end and columns[at] >> 6 == position:
                word |= np.uint64(1) << np.uint64(columns[at] & 63)
                at += 1
            total += _word_hash(word, position)
            if position == node >> 6:
                own = word
        out[row, 0], out[row, 1] = end - starts[row], total
        out[row, 2] = total + _closing(own, node)

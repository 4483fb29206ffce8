"""Conversions of packed bits: column j of a row is bit j % 64 of its word j // 64."""

import numpy as np

from dgraphon.common import Array
from dgraphon.kernels.jit import tight_kernel
from dgraphon.kernels.simd import item, lowest_bit


@tight_kernel
def transpose_bits(bits: Array, out: Array) -> None:
    """Transpose a bit matrix whose sides are multiples of 64."""
    for a in range(out.shape[1]):
        for b in range(bits.shape[1]):
            for k in range(64):
                out[64 * b + k, a] = bits[64 * a + k, b]
    # Within each 64 × 64 block, swap the off-diagonal halves at every scale.
    for first in range(0, len(out), 64):
        step, mask = 32, np.uint64(0xFFFFFFFF)
        while step:
            shift = np.uint64(step)
            for k in range(first, first + 64):
                if not k & step:
                    for a in range(out.shape[1]):
                        swap = ((out[k, a] >> shift) ^ out[k + step, a]) & mask
                        out[k, a] ^= swap << shift
                        out[k + step, a] ^= swap
            step >>= 1
            mask ^= mask << np.uint64(step)


@tight_kernel
def lists_to_bits(starts: Array, columns: Array, out: Array) -> None:
    for row in range(len(starts) - 1):
        for at in range(starts[row], starts[row + 1]):
            out[row, columns[at] >> 6] |= np.uint64(1) << np.uint64(columns[at] & 63)


@tight_kernel
def bits_to_lists(bits: Array, out: Array) -> None:
    at = 0
    for row in range(len(bits)):
        for w in range(bits.shape[1]):
            word = item(bits, row * bits.shape[1] + w)
            while word:
                out[at] = 64 * w + lowest_bit(word)
                at += 1
                word &= word - 1

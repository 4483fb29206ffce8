"""A hash table that numbers text ids in order of arrival, and lasts from batch to batch.

Texts come as in Arrow: text k is `text[offsets[k]:offsets[k + 1]]`. A slot is two words: a key,
and the name's number above the position of its bytes. A key of 0 marks a free slot.
"""

from typing import NamedTuple

import numpy as np

from dgraphon.common import Array
from dgraphon.kernels.hashing import mix
from dgraphon.kernels.jit import tight_kernel

# A text this short is its own key, so that finding it touches only its slot.
SHORT = 7
LENGTH_BITS, POSITION_BITS = 26, 38
# Slots are touched this many at a time, so that their cache misses overlap.
AHEAD = 32


class Texts(NamedTuple):
    text: Array
    """(bytes,) uint8."""
    offsets: Array
    """(texts + 1,) int64."""


@tight_kernel
def plain_integers(given: Texts, out: Array) -> bool:
    """Fill out (texts,) int32, unless some text is not up to 9 digits without a leading zero."""
    text, offsets = given
    for k in range(len(out)):
        start, stop, value = np.uint64(offsets[k]), np.uint64(offsets[k + 1]), 0
        if stop - start > 9 or (stop - start > 1 and text[start] == 48):
            return False
        for i in range(start, stop):
            if not 48 <= text[i] <= 57:
                return False
            value = 10 * value + text[i] - 48
        out[k] = value
    return True


@tight_kernel
def text_keys(given: Texts, keys: Array) -> None:
    """Fill keys (texts,) uint64. Equal keys mean equal lengths, and equal texts if short."""
    text, offsets = given
    for k in range(len(keys)):
        size, key, word = offsets[k + 1] - offsets[k], np.uint64(0), np.uint64(0)
        for i in range(size):
            word = word << np.uint64(8) | np.uint64(text[offsets[k] + i])
            if i & 7 == 7:
                key, word = mix(key ^ word), np.uint64(0)
        if size <= SHORT:
            keys[k] = word | np.uint64(size + 1) << np.uint64(56)
        else:
            hashed = mix(key ^ word) << np.uint64(LENGTH_BITS)
            keys[k] = hashed | np.uint64(size) | np.uint64(1) << np.uint64(63)


@tight_kernel
def intern(given: Texts, keys: Array, slots: Array, known: Texts, count: int, out: Array) -> int:
    """Fill out (texts,) with each text's number, and return how many names are now `known`.

    slots (a power of two, 2) uint64 and `known` must have room for every text to be new.
    """
    (text, offsets), (names, ends) = given, known
    mask, low = np.uint64(len(slots) - 1), np.uint64((1 << POSITION_BITS) - 1)
    for first in range(0, len(keys), AHEAD):
        last = min(first + AHEAD, len(keys))
        for k in range(first, last):
            out[k] = slots[mix(keys[k]) & mask, 1]
        for k in range(first, last):
            if keys[k] >> np.uint64(63):
                out[k] = names[slots[mix(keys[k]) & mask, 1] & low]
        for k in range(first, last):
            start, size, at = offsets[k], offsets[k + 1] - offsets[k], mix(keys[k]) & mask
            while slots[at, 0]:
                if slots[at, 0] == keys[k]:
                    position, differs = np.int64(slots[at, 1] & low), 0
                    for i in range(size if size > SHORT else 0):
                        differs |= names[position + i] ^ text[start + i]
                    if not differs:
                        break
                at = (at + np.uint64(1)) & mask
            if not slots[at, 0]:
                for i in range(size):
                    names[ends[count] + i] = text[start + i]
                slots[at, 0] = keys[k]
                slots[at, 1] = np.uint64(count) << np.uint64(POSITION_BITS) | np.uint64(ends[count])
                ends[count + 1] = ends[count] + size
                count += 1
            out[k] = slots[at, 1] >> np.uint64(POSITION_BITS)
    return count


@tight_kernel
def move_slots(slots: Array, larger: Array) -> None:
    mask = np.uint64(len(larger) - 1)
    for k in range(len(slots)):
        if slots[k, 0]:
            at = mix(slots[k, 0]) & mask
            while larger[at, 0]:
                at = (at + np.uint64(1)) & mask
            larger[at, 0], larger[at, 1] = slots[k, 0], slots[k, 1]

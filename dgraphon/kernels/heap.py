"""A max-heap of integer keys in one row of a table, for keeping the smallest keys seen."""

from dgraphon.common import Array
from dgraphon.kernels.jit import tight_kernel
from dgraphon.kernels.simd import item, put

# A key has a count in its high half, and in its low half the index that breaks ties.
INDEX = (1 << 32) - 1


@tight_kernel
def replace_top(heaps: Array, start: int, size: int, key: int) -> int:
    """Put `key` in place of the largest of the `size` keys at `start`; return the new largest."""
    hole = 0
    child = 1
    while child < size:
        left = item(heaps, start + child)
        right = item(heaps, start + min(child + 1, size - 1))
        child += right > left
        larger = max(left, right)
        if larger <= key:
            break
        put(heaps, start + hole, larger)
        hole = child
        child = 2 * hole + 1
    put(heaps, start + hole, key)
    return int(item(heaps, start))

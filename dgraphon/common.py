"""Types and small helpers that every layer uses."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array: TypeAlias = NDArray[Any]


class Mapper(Protocol):
    """Applies a function to every item, perhaps in parallel; yields (item, result) in any order."""

    def __call__(
        self, function: Callable[[Any], Any], items: Sequence[Any], label: str
    ) -> Iterator[tuple[Any, Any]]: ...


def serial(
    function: Callable[[Any], Any], items: Sequence[Any], label: str
) -> Iterator[tuple[Any, Any]]:
    return ((item, function(item)) for item in items)


def ceil_div(a: int, b: int) -> int:
    return -(-a // b)


def round_up(a: int, multiple: int) -> int:
    return ceil_div(a, multiple) * multiple


def aligned(shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """An uninitialised array that starts on a cache line, so that no vector straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.empty(size + 64, np.uint8)
    start = -raw.ctypes.data % 64
    return raw[start : start + size].view(dtype).reshape(shape)


def format_bytes(count: float) -> str:
    for unit, size in (("TB", 1e12), ("GB", 1e9), ("MB", 1e6)):
        if count >= size:
            return f"{count / size:,.{1 if count < 100 * size else 0}f} {unit}"
    return f"{count / 1e3:.0f} kB"


def spread(total: int, most: int) -> list[int]:
    """Up to `most` evenly spaced positions among `total`, ending with the last."""
    return list(range(total - 1, -1, -math.ceil(total / most)))[::-1]


def cut_gains(ordered: Array, weights: Array) -> Array:
    """For a cut after each value but the last, the weighted variance that it takes away.

    The sums run in one order, so every processor gives the same floats.
    """
    below, sums = np.cumsum(weights, dtype=float), np.cumsum(weights * ordered, dtype=float)
    excess = sums[:-1] - below[:-1] * sums[-1] / below[-1]
    return np.asarray(excess**2 / (below[:-1] * (below[-1] - below[:-1])))

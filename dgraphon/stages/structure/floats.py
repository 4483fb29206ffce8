"""Floating-point work that gives the same bits in any process."""

import contextlib
import functools
import threading
from collections.abc import Iterator
from typing import Any

import numpy as np
import threadpoolctl

_lock = threading.Lock()
_limits: list[Any] = []


@functools.cache
def _blas() -> Any:
    return threadpoolctl.ThreadpoolController().select(user_api="blas")


@contextlib.contextmanager
def one_thread() -> Iterator[None]:
    """BLAS orders its sums by its number of threads. That setting is the whole process's."""
    with _lock:
        _limits.append(_limits[0] if _limits else _blas().limit(limits=1))
    try:
        yield
    finally:
        with _lock:
            limit = _limits.pop()
            if not _limits:
                limit.restore_original_limits()


def stream(seed: int, purpose: str, index: int = 0) -> np.random.Generator:
    return np.random.default_rng([seed, index, *purpose.encode()])

"""The time that this process spends compiling kernels. No plan has it, and a first run has much."""

import math
import time

from numba.core import event

# Kernels are compiled in bursts, with a little work in between.
_LULL_SECONDS = 2.0


class Compiling(event.Listener):  # type: ignore[misc]
    """numba compiles under one lock, so calls nest and never overlap."""

    def __init__(self) -> None:
        self._depth, self._seconds, self._changed = 0, 0.0, -math.inf

    def on_start(self, _: object) -> None:
        if not self._depth:
            self._changed = time.monotonic()
        self._depth += 1

    def on_end(self, _: object) -> None:
        if self._depth == 1:
            now = time.monotonic()
            self._seconds, self._changed = self._seconds + now - self._changed, now
        self._depth -= 1

    @property
    def is_under_way(self) -> bool:
        return self._depth > 0 or time.monotonic() - self._changed < _LULL_SECONDS

    def clock(self) -> float:
        """Seconds on a clock that stands still while a kernel is compiled."""
        return (self._changed if self._depth else time.monotonic()) - self._seconds


event.register("numba:compile", compiling := Compiling())

"""The one rule that turns weights into edges, for every source."""

from __future__ import annotations

import threading
from collections import Counter
from collections.abc import Callable
from typing import SupportsInt

import numpy as np

from dgraphon.common import Array
from dgraphon.errors import InputError

Where = Callable[[int], str]
"""Names the place of a batch's k-th value for an error message, such as "line 12"."""

# Rounding leaves a few exact zeros in a table of similarities.
FULL_SHARE = 0.99


class WeightRule:
    """Decides which weights are edges, and keeps the counts. Safe to share between threads."""

    def __init__(self, threshold: float | None) -> None:
        self.threshold = None if threshold is None else float(threshold)
        self.counts: Counter[str] = Counter()
        self._levels: set[float] = set()
        self._lock = threading.Lock()

    def count(self, **amounts: SupportsInt) -> None:
        with self._lock:
            self.counts.update({name: int(amount) for name, amount in amounts.items()})

    def edges(self, weights: Array, where: Where) -> Array:
        """An array of the same shape that is nonzero at the edges; integer or boolean."""
        if weights.dtype.kind not in "biuf":
            raise InputError(f"Weights must be real numbers, not of type {weights.dtype}.")
        if weights.size == 0 or (weights.dtype.kind == "b" and self.threshold is None):
            return weights.astype(bool, copy=False)
        low, high = (0 if weights.dtype.kind in "bu" else weights.min()), weights.max()
        if not (np.isfinite(low) and np.isfinite(high)):
            k = int(np.argmin(np.isfinite(weights)))
            value = "NaN" if np.isnan(weights.flat[k]) else "infinite"
            raise InputError(f"The weight at {where(k)} is {value}. Use 0 for no edge.")
        if self.threshold is not None:
            return weights > self.threshold
        if low < 0:
            k = int(np.argmax(weights < 0))
            raise InputError(
                f"The weight at {where(k)} is negative ({weights.flat[k]}). Give --threshold T "
                "to keep the weights above T as edges."
            )
        whole = weights.dtype.kind != "f"
        edges = weights if whole and weights.itemsize == 1 else weights != 0
        if high > 0 and len(self._levels) < 2:
            self._levels.add(float(high))
            binary = whole and high == 1
            if not binary and np.count_nonzero(weights == high) != np.count_nonzero(edges):
                self._levels.add(0.0)
        return edges

    def listed(self, weights: Array | None, size: int, where: Where) -> Array | slice:
        """An index that selects the edges among ``size`` listed pairs."""
        if weights is None:
            if self.threshold is not None and size:
                raise InputError("--threshold was given, but the source has no weights.")
            return slice(None)
        keep = self.edges(weights, where).astype(bool, copy=False)
        dropped = size - int(np.count_nonzero(keep))
        self.count(**{"zero_weights" if self.threshold is None else "below_threshold": dropped})
        return keep if dropped else slice(None)

    def refuse_similarities(self, n: int, edges: int) -> None:
        """Varied weights on every pair would be read as a complete graph, which says nothing."""
        pairs = n * (n - 1) // 2
        if len(self._levels) > 1 and edges >= FULL_SHARE * pairs:
            raise InputError(
                f"{edges:,} of the {pairs:,} pairs have a nonzero weight, so this looks like a "
                "full similarity matrix. Give --threshold T to keep the weights above T as edges."
            )

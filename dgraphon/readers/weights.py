"""The one rule that turns weights into edges, for every source."""

from __future__ import annotations

import threading
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple, SupportsInt

import numpy as np

from dgraphon.common import Array
from dgraphon.errors import InputError
from dgraphon.readers.options import ReadOptions

Where = Callable[[int], str]
"""Names the place of a batch's k-th value for an error message, such as "line 12"."""


class Pairs(NamedTuple):
    """Some entries of a source, by node number. They have weights while the cut is to come."""

    u: Array
    v: Array
    weights: Array | None = None


class WeightRule:
    """Decides which weights are edges, and keeps the counts. Safe to share between threads."""

    def __init__(self, options: ReadOptions) -> None:
        self.threshold = None if options.threshold is None else float(options.threshold)
        self.share = None if options.keep_strongest is None else float(options.keep_strongest)
        self.sums, self.cut = options.repeats == "sum", options.cut
        self.waits = self.sums or self.share is not None
        """Whether no entry can be judged until all have been read."""
        self.zero_is_edge = False
        """For a format whose values are ratings or costs: without a cut, each entry is an edge."""
        self.counts: Counter[str] = Counter()
        self.is_varied = False
        self._levels: dict[int | None, float] = {}
        self._lock = threading.Lock()

    def count(self, **amounts: SupportsInt) -> None:
        with self._lock:
            self.counts.update({name: int(amount) for name, amount in amounts.items()})

    def check(self, weights: Array, where: Where) -> tuple[float, float]:
        """The least and greatest of some weights, which must be finite."""
        if weights.dtype.kind not in "biuf":
            raise InputError(f"Weights must be real numbers, not of type {weights.dtype}.")
        low = 0 if weights.dtype.kind in "bu" else weights.min(initial=0)
        high = weights.max(initial=0)
        if not (np.isfinite(low) and np.isfinite(high)):
            k = int(np.argmin(np.isfinite(weights)))
            value = "NaN" if np.isnan(weights.flat[k]) else "infinite"
            raise InputError(f"The weight at {where(k)} is {value}. Use 0 for no edge.")
        return low, high

    def edges(self, weights: Array, where: Where) -> Array:
        """An array of the same shape that is nonzero at the edges; integer or boolean."""
        if weights.dtype.kind == "b" and self.threshold is None:
            return weights
        low, high = self.check(weights, where)
        if self.threshold is not None:
            return weights > self.threshold
        if self.zero_is_edge:
            self.is_varied = self.is_varied or bool((weights != weights[:1]).any())
            return np.ones(weights.shape, bool)
        if low < 0:
            k = int(np.argmax(weights < 0))
            raise InputError(
                f"The weight at {where(k)} is negative ({weights.flat[k]}). Give --threshold T "
                "to keep the weights above T as edges, or --keep-strongest SHARE."
            )
        self.watch(weights, high)
        return weights if weights.dtype.kind != "f" and weights.itemsize == 1 else weights != 0

    def watch(self, weights: Array, high: float, column: int | None = None) -> None:
        """Notice whether the nonzero values of a column, whose greatest here is ``high``, vary."""
        if high > 0 and not self.is_varied:
            binary = weights.dtype.kind != "f" and high == 1
            mixed = not binary and np.count_nonzero(weights == high) != np.count_nonzero(weights)
            if mixed or self._levels.setdefault(column, high) != high:
                self.is_varied = True

    def listed(self, u: Array, v: Array, weights: Array | None, where: Where) -> Pairs:
        """The edges among some listed entries or, if the rule ``waits``, the checked entries."""
        if weights is None:
            if len(u):
                self.require_weights()
            return Pairs(u, v, np.ones(len(u)) if self.waits else None)
        if self.waits:
            self.check(weights, where)
            return Pairs(u, v, weights.astype(float, copy=False))
        return self.kept(u, v, self.edges(weights, where).astype(bool, copy=False))

    def require_weights(self) -> None:
        """For a source that turns out to have none."""
        if self.cut and not self.sums:
            raise InputError(
                f"{self.cut} was given, but the source has no weights. Name them third in "
                "--columns, or give --repeats sum to count how often each pair is listed."
            )

    def kept(self, u: Array, v: Array, keep: Array) -> Pairs:
        dropped = len(u) - int(np.count_nonzero(keep))
        self.count(**{"below_threshold" if self.cut else "zero_weights": dropped})
        return Pairs(u[keep], v[keep]) if dropped else Pairs(u, v)

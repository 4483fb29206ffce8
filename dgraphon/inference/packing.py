"""The packing test's bounds, and large sets of nodes that they prove far apart."""

import math

import numpy as np

from dgraphon.common import Array

BOUNDS = ("binomial", "paper")
_STARTS = 6


class Separation:
    """A lower bound on ρ² r² between two pairs {i, m(i)} and {j, m(j)}: lo(q) + lo(q') − 2 hi(M).

    `paper` is equation (19) less t_n. `binomial` has Clopper–Pearson limits that hold for all
    pairs of the `rows` analysed nodes at once, with probability 1 − alpha.
    """

    def __init__(self, bound: str, n: int, rows: int, max_count: int, alpha: float) -> None:
        counts = np.arange(max_count + 1)
        if bound == "paper":
            self._low = counts / n
            self._high = counts / n + 6 * math.sqrt(math.log(n) / n)
            return
        from scipy.special import betainccinv, betaincinv

        level, trials = alpha / (rows * (rows - 1)), n - 2
        self._low, self._high = np.zeros(len(counts)), np.ones(len(counts))
        some, not_all = counts[1 : trials + 1], counts[:trials]
        self._low[some] = betaincinv(some, trials - some + 1, level)
        self._high[not_all] = betainccinv(not_all + 1, trials - not_all, level)

    def __call__(self, row_norms: Array, column_norms: Array, largest: Array) -> Array:
        lows = self._low[row_norms][:, None] + self._low[column_norms]
        return np.asarray(lows - 2 * self._high[largest])


def large_packing(apart: Array) -> Array:
    """Many nodes that are pairwise `apart`: the best of several greedy runs, then swaps."""
    degrees = apart.sum(axis=1)
    order = np.argsort(-degrees, kind="stable")
    if degrees[order[0]] == 0:
        return order[:1]
    starts = order[np.linspace(0, np.count_nonzero(degrees) // 2, _STARTS, dtype=int)]
    best = max((_grow(apart, [start]) for start in starts), key=len)
    while (swapped := _swap(apart, best)) is not None:
        best = _grow(apart, swapped)
    return np.array(best)


def _grow(apart: Array, chosen: list[int]) -> list[int]:
    """Keep adding the node that rules out the fewest of those still allowed."""
    allowed = apart[chosen].all(axis=0)
    degrees = apart[allowed].sum(axis=0, dtype=np.int32)
    while allowed.any():
        node = int(np.argmax(np.where(allowed, degrees, -1)))
        chosen.append(node)
        degrees -= apart[allowed & ~apart[node]].sum(axis=0, dtype=np.int32)
        allowed &= apart[node]
    return chosen


def _swap(apart: Array, chosen: list[int]) -> list[int] | None:
    """Trade one chosen node for two that clash with it alone, if there are such."""
    clashes = ~apart[chosen]
    single = clashes.sum(axis=0) == 1
    for k, row in enumerate(clashes):
        (rivals,) = np.nonzero(row & single)
        pairs = np.argwhere(apart[np.ix_(rivals, rivals)])
        if len(pairs):
            return [*chosen[:k], *chosen[k + 1 :], *rivals[pairs[0]].tolist()]
    return None

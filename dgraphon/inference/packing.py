"""The packing test of §5: its outcome, and bounds that prove two nodes far apart."""

import math
from dataclasses import dataclass

import numpy as np

from dgraphon.common import Array

BOUNDS = ("binomial", "paper")
_BISECTIONS = 50


@dataclass(frozen=True)
class PackingTest:
    """With probability 1 − `level`, all certified packing numbers are true lower bounds at once.

    `witnesses` has one pair of node ids for each certified point: of each pair, one node is more
    than `radius` from the certified node of every other pair. `packing_numbers` follows `radii`.
    """

    k: int
    radius: float
    bound: str
    level: float
    reject: bool
    packing_number: int
    witnesses: Array
    radii: Array
    packing_numbers: Array
    sample: int | None


class Separation:
    """A lower bound on ρ² r² between two pairs {i, m(i)} and {j, m(j)}: lo(q) + lo(q') − 2 hi(M).

    lo and hi limit ρ² ⟨W_k, W_l⟩, given G[k,l]. With probability 1 − `level` they hold for all
    pairs of the `rows` analysed nodes at once. Given the positions of k and l, G[k,l] is a sum of
    independent, identical terms, one for each other node that both can be joined to:

    undirected: n − 2 terms of 0 or 1, so a binomial count, with Clopper–Pearson limits.
    bipartite: the same, with all n nodes of the other side.
    directed: n / 2 − 2 terms of 0, 1 or 2. The arcs that run each way between two nodes may depend
        on each other, so the count is not binomial. Hoeffding's first theorem limits it.

    `paper` is equation (19) less t_n. It rests on Hoeffding's inequality, which holds in all three
    cases if t_n counts the independent terms, and its logarithm covers the pairs of rows.
    """

    def __init__(
        self, bound: str, kind: str, n: int, rows: int, max_count: int, alpha: float
    ) -> None:
        counts, step = np.arange(max_count + 1), 2 if kind == "directed" else 1
        others = n // step
        if bound == "paper":
            most = max(others, rows)
            self.level = 2 / most
            self._low = counts / n
            self._high = counts / n + 6 * math.sqrt(math.log(most) / others)
            return
        self.level, each = alpha, alpha / (rows * (rows - 1))
        trials = others if kind == "bipartite" else others - 2
        limits = _hoeffding if kind == "directed" else _clopper_pearson
        self._low, self._high = limits(np.minimum(counts / step, trials), trials, each)

    def __call__(self, row_norms: Array, column_norms: Array, largest: Array) -> Array:
        lows = self._low[row_norms][:, None] + self._low[column_norms]
        return np.asarray(lows - 2 * self._high[largest])


def _clopper_pearson(sums: Array, trials: int, level: float) -> tuple[Array, Array]:
    from scipy.special import betainccinv, betaincinv

    low, high = (
        betaincinv(sums, trials - sums + 1, level),
        betainccinv(sums + 1, trials - sums, level),
    )
    return np.where(sums > 0, low, 0.0), np.where(sums < trials, high, 1.0)


def _hoeffding(sums: Array, trials: int, level: float) -> tuple[Array, Array]:
    """A mean x of terms in [0, 1] strays from p with chance at most exp(−trials KL(x ‖ p))."""
    from scipy.special import rel_entr

    mean = sums / trials
    inside, outside = np.stack([mean, mean]), np.array([[0.0], [1.0]])
    for _ in range(_BISECTIONS):
        p = (inside + outside) / 2
        far = trials * (rel_entr(mean, p) + rel_entr(1 - mean, 1 - p)) > -math.log(level)
        inside, outside = np.where(far, inside, p), np.where(far, p, outside)
    return outside[0], outside[1]

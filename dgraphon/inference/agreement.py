"""How far two divisions of the nodes agree, such as the groups and a user's own column."""

from typing import NamedTuple

import numpy as np

from dgraphon.common import Array

_MOST_NODES = 20_000
# Agreement is beyond chance if none of so many shuffles reaches it: a level of 1 in 200.
_SHUFFLES = 199


class Agreement(NamedTuple):
    score: float  # 0 by chance, and 1 if either division fixes the other
    beyond_chance: bool


def agreement(first: Array, second: Array) -> Agreement:
    """Of two labellings by small integers, in which −1 is unknown.

    The score is their mutual information as a share of the lesser entropy, less what shuffled
    labels share: the adjusted mutual information of Vinh, Epps and Bailey (2010).
    """
    rng = np.random.default_rng(0)
    known = np.flatnonzero((first >= 0) & (second >= 0))
    known = rng.choice(known, min(len(known), _MOST_NODES), replace=False)
    first, second = first[known].astype(np.int64), second[known].astype(np.int64)
    entropies, width = (_entropy(first), _entropy(second)), second.max(initial=0) + 1

    def shared(labels: Array) -> float:
        return sum(entropies) - _entropy(first * width + labels)

    found, chance = shared(second), [shared(rng.permutation(second)) for _ in range(_SHUFFLES)]
    usual = float(np.mean(chance))
    if (room := min(entropies) - usual) < 1e-9:
        return Agreement(0.0, False)
    return Agreement(max(0.0, found - usual) / room, found > max(chance) + 1e-9)


def _entropy(labels: Array) -> float:
    counts = np.bincount(labels)
    shares = counts[counts > 0] / max(1, len(labels))
    return float(-(shares * np.log(shares)).sum())

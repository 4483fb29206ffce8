"""Whether the ids that two runs share name the same nodes, or are mere numbers.

Ids are believed unless something that both runs have, unequal degrees or groups, does not go with
them. Where one run has nothing to tell its nodes apart, any matching is as good as the true one.
"""

import math

import numpy as np

from dgraphon.common import Array
from dgraphon.inference.changes import thresholds as tuned

LEAST_SHARED = 20
# A χ² of few degrees of freedom has a longer tail than its deviation says.
_TAIL = 10


def keeps_edges(old: Array, new: Array, both: int) -> bool:
    """Whether the sparser run has most of its edges in the other, beyond what degrees explain."""
    links, n = min(int(old.sum()), int(new.sum())), len(old)
    by_degrees = (old.astype(float) @ new) ** 2 / max(float(old.sum()) * float(new.sum()), 1)
    chance = min(1.0, max(by_degrees / max(links, 1), max(old.sum(), new.sum()) / n**2))
    return bool(both > links * (1 - tuned.MOST_LOST * (1 - chance)))


def degrees_differ(old: Array, new: Array) -> bool:
    """Whether both runs have nodes of unequal degree, and they are not the same nodes."""
    if np.array_equal(np.sort(old), np.sort(new)):
        return bool(np.mean(old == new) < 0.5)
    # The root of a Poisson count has a variance of at most about 1/4.
    roots = np.sqrt(np.array([old, new]) + 3 / 8)
    (first, shared), (_, second) = np.cov(roots)
    if min(first, second) < (1 + tuned.SIGNIFICANT * math.sqrt(2 / len(old))) / 4:
        return False
    # Of the smaller variance, as a change adds to one run what the other lacks.
    return bool(shared < tuned.LEAST_CARRIED * (min(first, second) - 1 / 4))


def groups_differ(old: Array, new: Array) -> bool:
    """Whether two sets of labels are independent. Two ways of cutting up one space are not."""
    linked = (old >= 0) & (new >= 0)
    rows, columns = (np.unique(labels[linked], return_inverse=True)[1] for labels in (old, new))
    if not linked.any() or not rows.max() or not columns.max():
        return False
    expected = np.outer(np.bincount(rows), np.bincount(columns)) / len(rows)
    table = np.bincount(rows * expected.shape[1] + columns, minlength=expected.size)
    squares, freedom = np.square(table - expected.ravel()), rows.max() * columns.max()
    # The 1 stops a chance meeting of two tiny groups from deciding.
    chance = freedom + tuned.SIGNIFICANT * math.sqrt(2 * freedom) + _TAIL
    related = np.sum(squares / (expected.ravel() + 1)) > chance
    return not (
        related and np.sum(squares / expected.ravel()) > freedom + tuned.LEAST_PHI * len(rows)
    )

"""Moving nodes between groups, under a block model."""

from typing import NamedTuple

import numpy as np

from dgraphon.common import Array
from dgraphon.kernels.jit import float_kernel, kernel
from dgraphon.kernels.paths import Lists


class Scores(NamedTuple):
    """A node scores priors[g] for group g, plus per_link[h, g] for each link to group h."""

    priors: Array  # float32[group]
    per_link: Array  # float32[group, group]


@kernel
def count_links(links: Lists, first: int, labels: Array, out: Array) -> None:
    """Add to out[g, h] the links from g to h, of the rows from node `first`."""
    for row in range(len(links.starts) - 1):
        for at in range(links.starts[row], links.starts[row + 1]):
            out[labels[first + row], labels[links.items[at]]] += 1


@float_kernel
def regroup(links: Lists, movable: Array, scores: Scores, labels: Array, out: Array) -> None:
    """Put in out[row] each movable row's best group. `out` may be part of `labels`."""
    totals = np.empty_like(scores.priors)
    for row in range(len(movable)):
        if not movable[row]:
            continue
        for g in range(len(totals)):
            totals[g] = scores.priors[g]
        for at in range(links.starts[row], links.starts[row + 1]):
            h = labels[links.items[at]]
            for g in range(len(totals)):
                totals[g] += scores.per_link[h, g]
        best = 0
        for g in range(len(totals)):
            if totals[g] > totals[best]:
                best = g
        out[row] = best

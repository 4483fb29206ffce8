"""Recognising a block model: a flat step of the covering curve, with only noise inside it."""

from dataclasses import dataclass

import numpy as np

from dgraphon.common import Array
from dgraphon.inference.profile import Profile

MIN_BLOCK = 8
# In noise units: a block's nodes lie this near each other, and a stray one no further than that.
BLOCK_RADIUS, STRAY_RADIUS = 3.0, 5.0
# The share of a cell's pairs that may lie just outside it.
MAX_SHELL = 0.05


@dataclass(frozen=True)
class Step:
    """A run of equal covering numbers, as indices into the radii."""

    height: int
    first: int
    last: int


def find_step(profile: Profile, thresholds: Array, covering_numbers: Array) -> Step | None:
    """The step whose balls are blocks. `thresholds` are the radii in units of D."""
    size = len(profile.nodes.degrees)
    noise = float(np.quantile(profile.noise, 0.9))
    firsts = np.flatnonzero(np.diff(covering_numbers, prepend=-1))
    found = None
    for first, last in zip(firsts, np.append(firsts[1:], len(thresholds)) - 1, strict=True):
        height = int(covering_numbers[first])
        top = np.inf if height == 1 else thresholds[last]
        wide = (last > first or height == 1) and top >= noise
        if not wide or height > min(size / MIN_BLOCK, 2 * np.sqrt(size)):
            continue
        limit = min(max(top, BLOCK_RADIUS * noise), np.finfo(float).max)
        cells = profile.distances <= limit
        pairs = np.count_nonzero(cells)
        shell = np.count_nonzero(profile.distances <= limit + noise) - pairs
        if shell > MAX_SHELL * pairs:
            continue
        if not _only_noise(profile, cells):
            # Larger balls hold whatever structure these do.
            break
        found = Step(height, int(first), int(last))
        # One stray node can hold up a step within the noise; the next step then counts.
        if top >= STRAY_RADIUS * noise + profile.distances[cells].sum() / max(pairs, 1):
            break
    return found


def _only_noise(profile: Profile, cells: Array) -> bool:
    """Whether the probes in each landmark's cell vary as the nodes of one block must.

    Within a block a degree has variance V = sum W(1 - W) = degree - norm. The common neighbours
    with a landmark are a part of that sum of independent edges. So if b is their slope on the
    degree, their residual variance is b(1 - b)V, whatever the block's probabilities are.
    """
    sizes = cells.sum(axis=0)
    if not (sizes > 2).any():
        return True
    counts, degrees = profile.counts * cells, profile.degrees
    sums, weights = counts.sum(axis=0), cells.astype(float)
    sizes, degree_sums = np.maximum(sizes, 1), degrees @ weights
    count_squares = np.einsum("ij,ij->j", counts, counts) - sums**2 / sizes
    degree_squares = degrees**2 @ weights - degree_sums**2 / sizes
    products = degrees @ counts - sums * degree_sums / sizes
    slope = products / np.maximum(degree_squares, 1)
    variance = profile.nodes.copies * (degree_sums - sums) / sizes
    freedom = np.maximum(sizes - 2, 0)
    residual = np.sum((count_squares - slope * products)[freedom > 0])
    expected = freedom @ (np.maximum(slope * (1 - slope), 0) * variance)
    # Four standard errors, and a margin for what the formulas leave out.
    tolerance = 1.04 + 4 * np.sqrt(4 / freedom.sum()) + 2 * len(sizes) / freedom.sum()
    degree_tolerance = 1.1 + 4 * np.sqrt(2 / len(degrees))
    return bool(
        residual <= tolerance * expected
        and degree_squares.sum() <= degree_tolerance * ((sizes - 1) @ variance)
    )

"""Recognising a block model: a flat step of the covering curve, with only noise inside it.

Noise makes short steps too, and so does any space near its diameter. A step of height K counts
only if the probes fall into K separate clusters, none of which varies more than one block must.
"""

from dataclasses import dataclass

import numpy as np

from dgraphon.common import Array
from dgraphon.inference import clusters
from dgraphon.inference.profile import MIN_COMMON_NEIGHBORS, Profile

MIN_MEAN_BLOCK = 8
# With fewer probes the tests below pass for want of power.
MIN_PROBES = 30
# In standard deviations of D: a step must end above the first, and start below the second.
STEP_END, STEP_START = 2.0, 8.0
MAX_TRIES = 6
# Clusters are separate when under 5% of any one's nodes lie in the middle third between centres.
MIDDLE, MAX_IN_MIDDLE = 1 / 3, 0.05


@dataclass(frozen=True)
class Step:
    """A run of equal covering numbers, as indices into the radii."""

    height: int
    first: int
    last: int


def find_step(profile: Profile, thresholds: Array, covering_numbers: Array) -> Step | None:
    """The step whose balls are blocks. `thresholds` are the radii in units of D."""
    nodes = profile.nodes
    steps = _steps(covering_numbers, len(nodes.degrees))
    # Where W is 0 or 1, the blocks are the classes of twins and there is no noise to test.
    classes = len(np.unique(nodes.twin))
    if exact := next((step for step in steps if step.height == classes), None):
        return exact
    independent_neighbors = np.median(profile.norms) / nodes.copies
    if len(profile.probes) < MIN_PROBES or independent_neighbors < MIN_COMMON_NEIGHBORS:
        return None
    # Where a norm is a degree, the cover sees every distance shifted by the difference.
    shift = np.max(profile.degrees - profile.norms) * nodes.copied[nodes.distinct].any()
    latest = STEP_START * profile.noise.max() + 2 * shift
    earliest = STEP_END * np.median(profile.noise)
    # Loose nodes and lone hubs may have balls of their own, but are not among the probes.
    unseen = int(nodes.loose.any()) + int(nodes.guarded.sum())
    tries = [
        (step, count)
        for step in steps
        if thresholds[step.first] <= latest
        and (step.height == 1 or thresholds[step.last] >= earliest)
        for count in sorted({step.height - unseen, step.height - min(unseen, 1), step.height})
        if 1 <= count <= len(profile.probes) / 3
    ]
    return next((step for step, count in tries[:MAX_TRIES] if _are_blocks(profile, count)), None)


def _steps(covering_numbers: Array, size: int) -> list[Step]:
    """Runs of two radii or more, low enough to be blocks. The widest come first, one ball last."""
    firsts = np.flatnonzero(np.diff(covering_numbers, prepend=-1))
    lasts = np.append(firsts[1:], len(covering_numbers)) - 1
    steps = [
        Step(int(height), int(first), int(last))
        for height, first, last in zip(covering_numbers[firsts], firsts, lasts, strict=True)
        if height <= min(size / MIN_MEAN_BLOCK, 2 * np.sqrt(size)) and (height == 1 or last > first)
    ]
    return sorted(steps, key=lambda step: (step.height == 1, step.first - step.last))


def _are_blocks(profile: Profile, count: int) -> bool:
    # The noise of a node's degree moves all its counts together, and would outweigh the rest.
    points = profile.counts - np.rint(0.8 * profile.counts.mean(axis=1, keepdims=True))
    centers, distances = clusters.find_clusters(points, count)
    labels = distances.argmin(axis=1)
    members = clusters.memberships(labels)
    if len(members) < count:
        return False
    between = clusters.between(centers)
    in_middle = distances - distances.min(axis=1, keepdims=True) < MIDDLE * between[labels]
    if (members @ in_middle.any(axis=1) > MAX_IN_MIDDLE * members.sum(axis=1)).any():
        return False
    return _only_noise(profile, members)


def _only_noise(profile: Profile, members: Array) -> bool:
    """Whether each cluster's degrees and counts vary as those of one block must.

    Within a block a degree has variance V = sum W(1 - W) = degree - norm. The common neighbours
    with a landmark are a part of that sum of independent edges. So if b is their slope on the
    degree, their residual variance is b(1 - b)V, whatever the block's probabilities are.
    """
    members = members[members.sum(axis=1) > 2]
    if not len(members):
        return True
    counts, degrees, sizes = profile.counts, profile.degrees, members.sum(axis=1, keepdims=True)
    sums, degree_sums = members @ counts, members @ degrees[:, None]
    squares = members @ counts**2 - sums**2 / sizes
    degree_squares = members @ degrees[:, None] ** 2 - degree_sums**2 / sizes
    products = (members * degrees) @ counts - sums * degree_sums / sizes
    slopes = np.clip(products / np.maximum(degree_squares, 1), 0, 1)
    # The sums of squares that a block's degrees have on average.
    norm_sums = (members * profile.norms).sum(axis=1, keepdims=True)
    variation = profile.nodes.copies * (degree_sums - norm_sums) * (1 - 1 / sizes)
    residual = (squares - slopes * products).sum(axis=1)
    # The edge to the landmark itself counts in a degree alone, and has variance up to 1/4.
    expected = (slopes * (1 - slopes) * variation + sizes / 4).sum(axis=1)
    # A margin for the error of the norms and for small clusters, then several standard errors.
    freedom = sizes[:, 0] - 2
    margin = 1.04 + 0.4 * profile.nodes.copied[profile.probes].mean() + 8 / freedom
    error = np.sqrt(2 / freedom)
    # Landmarks of one block share the noise of a probe's edges into it. With a single block the
    # degree takes that out; with several, few of the landmarks are independent.
    independent = counts.shape[1] if len(members) == 1 else 4
    counts_fit = residual <= (margin + 4 * error / np.sqrt(independent)) * expected
    degrees_fit = degree_squares[:, 0] <= (margin + 5 * error) * variation[:, 0]
    return bool(np.all(counts_fit & degrees_fit))

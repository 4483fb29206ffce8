"""Cutting a graph into a simpler and a more complex part, in case those differ in dimension."""

import numpy as np

from dgraphon.common import Array, cut_gains
from dgraphon.inference.clusters import k_means
from dgraphon.inference.constants import CONSTANTS
from dgraphon.inference.ladders import direct_steps, smoothed_steps
from dgraphon.inference.neighborhoods import Neighborhoods
from dgraphon.inference.smoothing import Pool

REGIONS = 8
PROBES_PER_REGION, _FEWEST_PROBES = 100, 32


def cut_by_dimension(pool: Pool, around: Neighborhoods) -> list[Array]:
    """The probes of the regions that read lower, and of the others. Empty if they read alike."""
    read = []
    for region in _regions(pool):
        steps = smoothed_steps(around, region) if pool.shows(region) else direct_steps(pool, region)
        if steps:
            read.append((-np.log(steps.rough_power()), region))
    if len(read) < 2:
        return []
    logs, regions = zip(*sorted(read, key=lambda pair: pair[0]), strict=True)
    sizes = np.array([len(region) for region in regions])
    cut = 1 + int(np.argmax(cut_gains(np.array(logs), sizes)))
    parts = [np.sort(np.concatenate(some)) for some in (regions[:cut], regions[cut:])]
    low, high = (np.average(logs[side], weights=sizes[side]) for side in np.s_[:cut, cut:])
    return parts if high - low > np.log(CONSTANTS.max_miss) else []


def _regions(pool: Pool) -> list[Array]:
    """Sets of probes that have their neighbours in the same places, whatever their degrees."""
    points = pool.points[: len(pool.counts)]
    count = min(REGIONS, len(points) // PROBES_PER_REGION)
    if count < 2:
        return []
    labels = k_means(points / (np.linalg.norm(points, axis=1, keepdims=True) + 1e-9), count)
    # A small part of a graph may be split among several small clusters.
    labels[np.bincount(labels)[labels] < _FEWEST_PROBES] = count
    regions = (np.flatnonzero(labels == label) for label in range(count + 1))
    return [region for region in regions if len(region) >= _FEWEST_PROBES]

"""Counting the blocks of a block model, from the nodes' rows of G.

Farthest-first traversal proposes counts: the distance left falls sharply once every block has a
centre. A proposal stands if its clusters are separate and each is uniform. The finest one wins.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from dgraphon.common import Array
from dgraphon.inference import clusters
from dgraphon.inference.constants import CONSTANTS, Constants
from dgraphon.inference.smoothing import MAX_DIRECTIONS, Pool
from dgraphon.inference.uniformity import Partition, has_only_noise
from dgraphon.kernels.distance import distance
from dgraphon.stages.profile import MIN_COMMON_NEIGHBORS, Profile

PROPOSALS = 4
_ROUNDS = 3


@dataclass(frozen=True)
class Blocks:
    """Separate clusters.

    Attributes:
        odd: The nodes with edges that fit none.
        inside: How the nodes of a cluster differ. With `structure`, the clusters are no blocks.
    """

    count: int
    odd: int
    inside: Literal["stray edges", "noise", "structure"]


def find_blocks(
    profile: Profile, pool: Pool | None, constants: Constants = CONSTANTS
) -> Blocks | None:
    """The finest blocks, or else the finest separate clusters, if there are several."""
    separate = None
    if pool and min(profile.median_degree, pool.typical_common) >= MIN_COMMON_NEIGHBORS:
        for labels in sorted(_proposals(pool, constants), key=lambda labels: -labels.max()):
            found = _confirm(pool, labels, constants)
            if found and found.inside != "structure":
                return found
            separate = separate or (found if found and found.count > 1 else None)
    # With more classes than probes, or too few edges for probes, twins alone can tell.
    return _classes_of_twins(profile) or separate


def _classes_of_twins(profile: Profile) -> Blocks | None:
    # A node without a twin may differ from a class by one stray edge.
    kept = _are_blocks(profile.sizes) & (profile.sizes > 1)
    odd = profile.loose + int(profile.sizes[~kept].sum())
    if profile.median_degree < CONSTANTS.min_block - 1 or not _are_few(odd, profile):
        return None
    return Blocks(int(kept.sum()), odd, "stray edges")


def _are_blocks(sizes: Array) -> Array:
    """Which clusters are blocks. Odd nodes are set apart from those by a gap in the sizes."""
    ordered = np.sort(sizes)
    # The size of the median node's cluster.
    typical = ordered[np.cumsum(ordered).searchsorted(sizes.sum() / 2)] if len(sizes) else 0
    if typical < CONSTANTS.min_block:
        return np.zeros(len(sizes), bool)
    least = min(typical, ordered[ordered >= CONSTANTS.sure_block].min(initial=typical))
    for size in np.unique(ordered[ordered < least])[::-1]:
        least = size if 2 * size >= least else least
    return np.asarray(sizes >= least)


def _are_few(odd: int, profile: Profile) -> bool:
    return odd <= CONSTANTS.max_strays * (profile.analysed - profile.isolated)


def _proposals(pool: Pool, constants: Constants) -> Iterator[Array]:
    """Labels for the pool."""
    probes, norms = len(pool.counts), pool.twin_norms.astype(np.float32)
    yield np.zeros(pool.counts.shape[1], np.int64)
    # The most blocks that there can be. Their mean size may lie below the median node's.
    room = int(pool.profile.sizes[:probes].sum()) // (constants.min_block - 1)
    if room >= probes == len(pool.profile.sizes):
        yield np.arange(probes)
    # Smoothing brings out weak blocks, but has too few directions for very many.
    if pool.is_complete:
        most = min(probes, MAX_DIRECTIONS + pool.points.shape[1])
        for centers in _sharp_drops(clusters.among(pool.points[:probes]), most, constants):
            yield clusters.nearest_center(pool.points, pool.points[centers])
        # Noise in many directions hides the drop, but most block models have one for each block.
        if pool.points.shape[1] > PROPOSALS:
            yield clusters.k_means(pool.points, pool.points.shape[1])
    if not pool.is_complete or pool.profile.sizes.max() > 1:

        def distances_from(k: int) -> Array:
            row = distance(norms[k], norms, pool.counts[k, :probes])
            row[k] = 0
            return np.asarray(row)

        for centers in _sharp_drops(distances_from, min(probes, room), constants):
            labels = distance(norms[centers, None], 0, pool.counts[centers]).argmin(axis=0)
            labels[centers] = np.arange(len(centers))
            yield labels


def _sharp_drops(
    distances_from: Callable[[int], Array], most: int, constants: Constants
) -> list[Array]:
    centers, left = clusters.farthest_first(distances_from, most)
    # A difference of an edge or two is no drop.
    drops = (left[:-1] + 2) / (left[1:] + 2)
    sharpest = np.argsort(-drops, kind="stable")[:PROPOSALS]
    return [centers[: k + 2] for k in sharpest if drops[k] > constants.min_drop]


def _confirm(pool: Pool, labels: Array, constants: Constants) -> Blocks | None:
    if (partition := _settle(pool, labels, constants)) is None:
        return None
    profile, probes, sharp = pool.profile, len(pool.counts), partition.sharp
    odd = profile.sizes[: len(labels)] * (partition.labels < 0)
    # A block that no probe fell in shows as odd nodes that are all outside the probes,
    expected = (odd[:probes].sum() + 1) * (len(odd) - probes) / probes
    # or as a class of twins.
    misses_a_block = odd[probes:].sum() > 3 * expected + 1 or odd.max() >= constants.sure_block
    count, strays = len(sharp), profile.loose + int(odd.sum())
    if _are_few(strays, profile) and not misses_a_block:
        if sharp.all():
            return Blocks(count, strays, "stray edges")
        if has_only_noise(partition, ~sharp):
            return Blocks(count, strays, "noise")
    return Blocks(count, strays, "structure") if strays < profile.analysed / 2 else None


def _settle(pool: Pool, labels: Array, constants: Constants) -> Partition | None:
    """Move nodes to their nearest cluster and set the odd ones aside. None unless separate."""
    probes, sizes = len(pool.counts), pool.profile.sizes[: len(labels)]
    for round_ in range(_ROUNDS):
        inside = labels >= 0
        kept = _are_blocks(np.bincount(labels[inside], sizes[inside]))
        kept &= np.isin(np.arange(len(kept)), labels[:probes])
        if not kept.any():
            return None
        partition = Partition.of(pool, np.where(inside & kept[labels], labels, -1), constants)
        labels = partition.improved()
        is_settled = np.array_equal(labels, partition.labels)
        # A proposal's own centres are outliers, so its first labels can be poor.
        if (round_ or is_settled) and not partition.is_separate():
            return None
        if is_settled:
            break
    return partition

"""Counting the blocks of a block model, from the nodes' rows of G.

Farthest-first traversal proposes counts: the distance left falls sharply once every block has a
centre. A proposal stands if its clusters are separate and each is uniform. The finest one wins.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from dgraphon.common import Array
from dgraphon.inference import clusters
from dgraphon.inference.constants import CONSTANTS
from dgraphon.inference.smoothing import MAX_DIRECTIONS, Pool
from dgraphon.inference.uniformity import Partition, has_only_noise, is_sharp
from dgraphon.kernels.distance import distance
from dgraphon.stages.profile import MIN_COMMON_NEIGHBORS, Profile

PROPOSALS = 4
_ROUNDS = 3


@dataclass(frozen=True)
class Blocks:
    """`odd` counts the nodes with edges that fit no block. In a `sharp` model W is 0 or 1."""

    count: int
    odd: int
    sharp: bool


def find_blocks(profile: Profile, pool: Pool | None) -> Blocks | None:
    is_dense = (
        pool and min(profile.median_degree, np.median(pool.twin_norms)) >= MIN_COMMON_NEIGHBORS
    )
    proposals = list(_proposals(pool)) if pool and is_dense else []
    proposals.sort(key=lambda labels: -labels.max())
    found = (blocks for labels in proposals if pool and (blocks := _confirm(pool, labels)))
    # With more classes than probes, or too few edges for probes, twins alone can tell.
    return next(found, None) or _classes_of_twins(profile)


def _classes_of_twins(profile: Profile) -> Blocks | None:
    kept = _are_blocks(profile.sizes)
    odd = profile.loose + int(profile.sizes[~kept].sum())
    if profile.median_degree < CONSTANTS.min_block - 1 or not _are_few(odd, profile):
        return None
    return Blocks(int(kept.sum()), odd, sharp=True)


def _are_blocks(sizes: Array) -> Array:
    """Which clusters are blocks. The others are a few odd nodes."""
    ordered = np.sort(sizes)
    # The size of the median node's cluster.
    typical = ordered[np.cumsum(ordered).searchsorted(sizes.sum() / 2)] if len(sizes) else 0
    least = np.clip(typical / CONSTANTS.min_block, 2, CONSTANTS.sure_block)
    return np.asarray((sizes >= least) & (typical >= CONSTANTS.min_block))


def _are_few(odd: int, profile: Profile) -> bool:
    return odd <= CONSTANTS.max_strays * (profile.analysed - profile.isolated)


def _proposals(pool: Pool) -> Iterator[Array]:
    """Labels for the pool."""
    probes, norms = len(pool.counts), pool.twin_norms.astype(np.float32)
    yield np.zeros(pool.counts.shape[1], np.int64)
    # Smoothing brings out weak blocks, but has too few directions for very many.
    if pool.is_complete:
        most = min(probes, MAX_DIRECTIONS + pool.points.shape[1])
        for centers in _sharp_drops(clusters.among(pool.points[:probes]), most):
            yield clusters.nearest_center(pool.points, pool.points[centers])
    if not pool.is_complete or pool.profile.sizes.max() > 1:

        def distances_from(k: int) -> Array:
            row = distance(norms[k], norms, pool.counts[k, :probes])
            row[k] = 0
            return np.asarray(row)

        most = min(probes, pool.profile.sizes[:probes].sum() // CONSTANTS.min_block)
        for centers in _sharp_drops(distances_from, most):
            labels = distance(norms[centers, None], 0, pool.counts[centers]).argmin(axis=0)
            labels[centers] = np.arange(len(centers))
            yield labels


def _sharp_drops(distances_from: Callable[[int], Array], most: int) -> list[Array]:
    centers, left = clusters.farthest_first(distances_from, most)
    # A difference of an edge or two is no drop.
    drops = (left[:-1] + 2) / (left[1:] + 2)
    sharpest = np.argsort(-drops, kind="stable")[:PROPOSALS]
    return [centers[: k + 2] for k in sharpest if drops[k] > CONSTANTS.min_drop]


def _confirm(pool: Pool, labels: Array) -> Blocks | None:
    profile, probes = pool.profile, len(pool.counts)
    sizes = profile.sizes[: len(labels)]
    for _ in range(_ROUNDS):
        inside = labels >= 0
        kept = _are_blocks(np.bincount(labels[inside], sizes[inside]))
        kept &= np.isin(np.arange(len(kept)), labels[:probes])
        if not kept.any():
            return None
        partition = Partition.of(pool, np.where(inside & kept[labels], labels, -1))
        labels = partition.improved()
        if not partition.is_separate():
            return None
        if np.array_equal(labels, partition.labels):
            break
    odd = sizes * (partition.labels < 0)
    # A block that no probe fell in shows as odd nodes that are all outside the probes.
    expected = (odd[:probes].sum() + 1) * (len(odd) - probes) / probes
    if not _are_few(profile.loose + odd.sum(), profile) or odd[probes:].sum() > 3 * expected + 1:
        return None
    # Such a block can also be a class of twins.
    if odd.max() >= CONSTANTS.sure_block:
        return None
    sharp = is_sharp(partition)
    if not sharp.all() and not has_only_noise(partition, ~sharp):
        return None
    return Blocks(len(sharp), profile.loose + int(odd.sum()), bool(sharp.all()))

"""Tests of a partition of the pool: are its clusters separate, and is each of them one block?"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dgraphon.common import Array
from dgraphon.inference.constants import CONSTANTS, Constants
from dgraphon.inference.smoothing import Pool, leading_axes
from dgraphon.kernels.distance import distance
from dgraphon.stages.profile import MIN_COMMON_NEIGHBORS

# With fewer nodes than this, a test of variances passes for want of power.
MIN_TESTED = 30


@dataclass(frozen=True)
class Partition:
    """Every cluster holds a probe. Means count each twin.

    Attributes:
        labels: [pool], −1 for a node in no cluster.
        weights: [cluster, pool], each row summing to 1.
        affinities: [cluster, pool], the mean of G between the cluster's probes and a node.
        norms, degrees: [cluster], the mean of G within it, and its mean degree.
    """

    pool: Pool
    labels: Array
    weights: Array
    affinities: Array
    norms: Array
    degrees: Array
    constants: Constants

    @classmethod
    def of(cls, pool: Pool, labels: Array, constants: Constants) -> "Partition":
        probes, used = len(pool.counts), np.unique(labels[labels >= 0])
        members = (labels == used[:, None]) * pool.profile.sizes[: len(labels)].astype(np.float32)
        weights = members / members.sum(axis=1, keepdims=True)
        of_probes = members[:, :probes] / members[:, :probes].sum(axis=1, keepdims=True)
        affinities = of_probes @ pool.counts
        # A node alone in its cluster is all that is known of it, so it has no noise.
        own = np.where(weights[:, :probes] == 1, pool.profile.degrees[:probes], pool.twin_norms)
        affinities[:, :probes] += of_probes * (own - pool.norms)
        norms, degrees = (weights * affinities).sum(axis=1), weights @ pool.profile.degrees
        labels = np.where(labels < 0, -1, used.searchsorted(labels))
        return cls(pool, labels, weights, affinities, norms, degrees, constants)

    @property
    def variances(self) -> Array:
        """[cluster]. Within a block, a degree has variance sum W(1 − W) = degree − norm."""
        return np.asarray(np.maximum(self.degrees - self.norms, 0))

    @cached_property
    def distances(self) -> Array:
        """[cluster, pool], up to a constant for each node."""
        return np.asarray(distance(self.norms[:, None], 0, self.affinities))

    @cached_property
    def extra(self) -> Array:
        """[cluster, pool], how much farther a node is from a cluster than from its own."""
        return np.asarray(self.distances - self.distances[self.labels, np.arange(len(self.labels))])

    @cached_property
    def gaps(self) -> Array:
        """[cluster, cluster], D between them."""
        return np.asarray(self.extra @ self.weights.T)

    @cached_property
    def edges(self) -> Array:
        """[cluster], how many edges of a node, or missing ones, set it apart from the others."""
        apart = np.where(np.eye(len(self.gaps)), np.inf, self.gaps).min(axis=0)
        missing = np.maximum(self.pool.profile.n - self.degrees, 0)
        return np.asarray(np.min([apart.clip(0), self.degrees, missing], axis=0))

    @cached_property
    def sharp(self) -> Array:
        """Per cluster, whether its nodes are twins but for a few stray edges, independent or not.

        The strays must also be within the sampling error of a count, or a packing could prove them.
        """
        # A few dozen points of a space fall into such clusters by chance.
        enough = min(1, self.pool.profile.analysed / CONSTANTS.min_nodes) ** 2
        few = self.constants.max_stray_edges * enough * self.edges
        few = 1 + np.minimum(few, CONSTANTS.test_errors * np.sqrt(self.edges))
        # Dependent strays fall unevenly, so a cluster may have more if the others have fewer.
        return np.asarray(self.variances <= few * (2 if self.variances.sum() <= few.sum() else 1))

    def improved(self) -> Array:
        """Each node's nearest cluster, or −1 if its degree or affinity is out of place there."""
        labels, profile = self.distances.argmin(axis=0), self.pool.profile
        noise, norms = profile.copies * self.variances[labels], self.norms[labels]
        own = self.affinities[labels, np.arange(len(labels))]
        degree = (profile.degrees - self.degrees[labels]) ** 2 / (noise + 1)
        affinity = (own - norms) ** 2 / (np.minimum(noise, profile.copies * norms) + 1)
        is_odd = np.maximum(degree, affinity) > CONSTANTS.test_errors**2
        # Among near twins, a node may have any number of strays that leaves it mostly like them.
        has_strays = distance(profile.degrees, norms, own) < self.edges[labels] / 2
        is_lone = profile.sizes[: len(labels)] < CONSTANTS.sure_block
        return np.where(is_odd & ~(has_strays & is_lone & self.sharp[labels]), -1, labels)

    def is_separate(self) -> bool:
        """Whether few of any cluster's nodes lie in the middle third between it and another."""
        between = (self.extra < self.gaps[:, self.labels] / 3).any(axis=0)
        crowded = (self.weights @ between).max() > self.constants.max_between
        others = self.gaps[~np.eye(len(self.gaps), dtype=bool)]
        return bool(not crowded and np.all(others > CONSTANTS.min_block - 0.5))


def has_only_noise(partition: Partition, tested: Array) -> bool:
    """Whether the nodes of these clusters differ no more than independent edges make them."""
    profile, clusters = partition.pool.profile, np.flatnonzero(tested)
    groups = [np.flatnonzero(partition.labels == cluster) for cluster in clusters]
    typical = np.median(partition.norms[partition.labels[partition.labels >= 0]])
    if sum(map(len, groups)) < MIN_TESTED or typical < MIN_COMMON_NEIGHBORS * profile.copies:
        return False
    # Independent edges leave no two nodes the same.
    sizes = profile.sizes[np.concatenate(groups)]
    if sizes[sizes > 1].sum() > CONSTANTS.max_strays * sizes.sum():
        return False
    variances = profile.copies * partition.variances[clusters]
    pairs = zip(groups, variances, strict=True)
    if not all(_varies_as_a_block(partition.pool, *pair) for pair in pairs):
        return False
    return not _has_a_direction(partition, tested)


def _varies_as_a_block(pool: Pool, nodes: Array, variance: float) -> bool:
    """A count sums some of the independent edges that a degree sums.

    So its variance equals its covariance with the degree, whatever the block's probabilities.
    """
    if len(nodes) < MIN_TESTED:
        return True
    limit = CONSTANTS.test_margin + CONSTANTS.test_errors * np.sqrt(2 / len(nodes))
    degrees = pool.profile.degrees[nodes] - pool.profile.degrees[nodes].mean()
    if degrees.var() > limit * variance:
        return False
    counts = pool.counts.take(nodes, axis=1)
    counts -= counts.mean(axis=1, keepdims=True)
    covariance = np.mean(counts.mean(axis=0) * degrees) * max(1, variance / (degrees.var() + 1e-9))
    # The edge between the two nodes adds up to 1/4.
    return bool(np.vdot(counts, counts) / counts.size <= limit * (covariance + 0.25))


def _has_a_direction(partition: Partition, tested: Array) -> bool:
    """Whether G has a large eigenvalue left, once the clusters' means are taken out."""
    labels = partition.labels[: len(partition.pool.counts)]
    probes = np.flatnonzero((labels >= 0) & tested[labels])
    if len(probes) < MIN_TESTED:
        return False
    used, labels = np.unique(labels[probes], return_inverse=True)
    means = (labels == np.arange(len(used))[:, None]).astype(np.float32)
    means /= means.sum(axis=1, keepdims=True)
    gram = partition.pool.counts.take(probes, axis=0).take(probes, axis=1)
    np.fill_diagonal(gram, partition.norms[used][labels])
    gram -= (means @ gram)[labels]
    gram -= (gram @ means.T).take(labels, axis=1)
    np.fill_diagonal(gram, 0)
    # Give every block's noise the same size.
    scale = (means @ np.einsum("ij,ij->i", gram, gram) + 1e-9)[labels] ** -0.25
    gram *= scale
    gram *= scale[:, None]
    values, _, chance = leading_axes(gram, partition.pool.profile, 1, rounds=12)
    # A count skips the two nodes' own columns, which adds A itself to the noise.
    skipped = 2 * partition.norms / partition.degrees / np.sqrt(partition.variances + 1)
    return bool(values[0] > (CONSTANTS.test_margin + skipped[used].max()) * chance[0])

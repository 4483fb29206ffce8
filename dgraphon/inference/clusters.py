"""k-means on the probes' counts.

Points and centres are whole numbers, so no label depends on how a BLAS orders its sums.
"""

import numpy as np

from dgraphon.common import Array

ROUNDS = 4


def squared_distances(points: Array, centers: Array) -> Array:
    """Between points and centres, less each point's own squared length."""
    return np.asarray((centers**2).sum(axis=1) - 2 * (points @ centers.T))


def memberships(labels: Array) -> Array:
    """One 0/1 row for each label in use."""
    return np.asarray(labels == np.unique(labels)[:, None], float)


def refine(points: Array, centers: Array) -> tuple[Array, Array]:
    """Lloyd's iterations: the last centres, and the distances to them. Empty clusters vanish."""
    for _ in range(ROUNDS):
        members = memberships(squared_distances(points, centers).argmin(axis=1))
        before, centers = centers, np.rint(members @ points / members.sum(axis=1)[:, None])
        if np.array_equal(before, centers):
            break
    return centers, squared_distances(points, centers)


def find_clusters(points: Array, count: int) -> tuple[Array, Array]:
    """`refine` from a good start. Spare centres absorb outliers, then the closest ones go."""
    centers, _ = refine(points, _farthest_first(points, count + count // 4))
    while len(centers) > count:
        gaps = between(centers) + np.diag(np.full(len(centers), np.inf))
        centers = np.delete(centers, gaps.min(axis=1).argmin(), axis=0)
    return refine(points, centers)


def between(centers: Array) -> Array:
    """The squared distances among centres."""
    return np.asarray(squared_distances(centers, centers) + (centers**2).sum(axis=1)[:, None])


def _farthest_first(points: Array, count: int) -> Array:
    """Starting centres that miss no small, distant cluster."""
    lengths = np.einsum("ij,ij->i", points, points)
    # Averaging a few points takes most of the noise out of a centre.
    few = int(np.clip(len(points) // (8 * count), 1, 6))
    centers, nearest, pick = [], np.full(len(points), np.inf), 0
    for _ in range(count):
        close = np.argsort(lengths - 2 * (points @ points[pick]), kind="stable")[:few]
        centers.append(np.rint(points[close].mean(axis=0, keepdims=True)))
        nearest = np.minimum(nearest, lengths + squared_distances(points, centers[-1])[:, 0])
        pick = int(nearest.argmax())
    return np.concatenate(centers)

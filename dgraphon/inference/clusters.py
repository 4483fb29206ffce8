"""Two plain ways to group points."""

from collections.abc import Callable

import numpy as np

from dgraphon.common import Array
from dgraphon.kernels.distance import distance

_ROUNDS = 6


def farthest_first(distances_from: Callable[[int], Array], count: int) -> tuple[Array, Array]:
    """Centres that miss no small, distant cluster, and the largest distance left after each."""
    centers, left, nearest = [0], [], distances_from(0)
    while True:
        left.append(nearest[pick := int(nearest.argmax())])
        if len(centers) >= count:
            return np.array(centers), np.maximum(left, 0)
        centers.append(pick)
        nearest = np.minimum(nearest, distances_from(pick))


def among(points: Array) -> Callable[[int], Array]:
    """The squared distances from one of these points to all."""
    lengths = (points**2).sum(axis=1)
    return lambda k: distance(lengths[k], lengths, points @ points[k])


def nearest_center(points: Array, centers: Array) -> Array:
    return np.asarray(distance((centers**2).sum(axis=1), 0, points @ centers.T).argmin(axis=1))


def k_means(points: Array, count: int) -> Array:
    """Labels, after a few of Lloyd's rounds. Empty clusters vanish."""
    labels = nearest_center(points, points[farthest_first(among(points), count)[0]])
    for _ in range(_ROUNDS):
        members = (labels == np.unique(labels)[:, None]).astype(points.dtype)
        labels = nearest_center(points, members @ points / members.sum(axis=1, keepdims=True))
    return labels

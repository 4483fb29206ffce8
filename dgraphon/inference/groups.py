"""How many kinds of node the modes show, who belongs to which, and whether that explains them."""

import numpy as np

from dgraphon.common import Array
from dgraphon.inference.latent_constants import LATENT, LatentConstants
from dgraphon.kernels import landmarks as kernels

# Modes that do not stand out still help to divide the nodes further, when that is asked for.
_LEAST_MODES = 8
# Stressing the strong modes smooths a cloud; squaring them would flatten its thin directions.
_CLOUD_POWER = 1.5
_MEANS_STEPS = 10


def count_modes(nodes: int, strengths: Array, constants: LatentConstants = LATENT) -> int:
    """The modes that stand out. The largest of noise strays from its limit by about n^(−2/3)."""
    margin = max(constants.noise_margin, constants.small_graph_margin * nodes ** (-2 / 3))
    return int(np.count_nonzero(strengths > 1 + margin))


def signals(strengths: Array) -> Array:
    """Each mode's t: noise lifts a signal t > 1 to (t + 1/t) / 2, and is 1/t² of its vector."""
    strengths = np.maximum(strengths, 1)
    return np.asarray(strengths + np.sqrt(strengths**2 - 1))


def feature_weights(degree_strength: float, strengths: Array, count: int, dimensions: int) -> Array:
    """For the degree mode, and then each mode that is used."""
    return np.append(degree_strength, strengths[: max(count, _LEAST_MODES, dimensions)])


def cloud(modes: Array, degree_mode: Array, strengths: Array) -> Array:
    """Nodes as points, whatever their degrees. Noise keeps all its many directions."""
    return np.asarray(modes / degree_mode[:, None] * signals(strengths) ** _CLOUD_POWER)


def divide(landmarks: Array, k: int) -> Array:
    """k groups of points: Ward's, which misses no cluster as random starts do, then k-means."""
    if k == 1:
        return np.zeros(len(landmarks), np.int64)
    points = landmarks.astype(np.float64)
    labels = first = ward_groups(points, k)
    count = int(first.max()) + 1
    for _ in range(_MEANS_STEPS):
        members = labels == np.arange(count)[:, None]
        centers = members @ points / members.sum(axis=1, keepdims=True)
        earlier, labels = labels, np.argmin(np.square(centers).sum(1) - 2 * points @ centers.T, 1)
        if len(np.unique(labels)) < count:
            return first
        if np.array_equal(labels, earlier):
            break
    return labels


def ward_groups(points: Array, k: int) -> Array:
    """Ward's tree cut into k groups; or into fewer, where it would have to part equal points."""
    n, everyone = len(points), np.arange(len(points))
    costs, parents, heights = np.empty((n, n)), everyone.copy(), np.full(n, np.inf)
    kernels.square_distances(points, costs)
    kernels.ward(costs, np.ones(n), everyone.copy(), parents, heights)
    cut = np.sort(heights)[n - k - 1] if k < n else 0
    roots = np.where(heights <= cut, parents, everyone)
    while not np.array_equal(roots, roots[roots]):
        roots = roots[roots]
    return np.unique(roots, return_inverse=True)[1]


def by_size(labels: Array) -> Array:
    """Numbered from the largest group down, with no number skipped. −1 stays."""
    order = np.argsort(-np.bincount(labels + 1)[1:], kind="stable")
    return np.asarray(np.append(np.argsort(order), -1)[labels])


def unexplained(modes: Array, degree_mode: Array, labels: Array, strengths: Array) -> float:
    """Over the modes, the largest share that is neither the same within each group nor noise.

    The rows are a sample in proportion to the squared degree mode, or all of the nodes.
    """
    values, sizes = modes / degree_mode[:, None], np.maximum(np.bincount(labels), 1)
    between = [(np.bincount(labels, column) ** 2 / sizes).sum() for column in values.T]
    within = 1 - np.array(between) / np.maximum(np.square(values).sum(axis=0), 1e-30)
    return float(np.max(within - signals(strengths) ** -2, initial=0))

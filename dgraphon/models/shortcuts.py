"""Drawing a sparse graph at the cost of its edges, for the models whose W allows it."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from dgraphon.common import Array, Mapper
from dgraphon.kernels import sampling
from dgraphon.models.model import Shortcut
from dgraphon.models.rank_one import expected_degrees

ROWS_PER_TASK = 1 << 16
# Each task of a hyperbolic graph is sent all points, so there are only this many.
_TREE_TASKS = 8


def ball_volume(dimension: int) -> float:
    return math.exp(dimension / 2 * math.log(math.pi) - math.lgamma(dimension / 2 + 1))


def by_weights(weights: Array) -> Shortcut:
    """W = min(1, w w′)."""
    order = np.argsort(-weights, kind="stable")

    def draw(rho: float, keys: Array, run: Mapper) -> Iterator[Array]:
        rows = partial(_draw_rows, weights[order], rho, keys)
        return (
            order[pairs] for _, pairs in run(rows, range(0, len(order), ROWS_PER_TASK), "graph")
        )

    return Shortcut(expected_degrees(weights[order[::-1]], np.ones(len(order))).sum() / 2, draw)


def _draw_rows(weights: Array, rho: float, keys: Array, start: int) -> Array:
    return sampling.draw_rank_one(weights, rho, keys, start, start + ROWS_PER_TASK)


def by_blocks(latent: Array, inside: float, between: float) -> Shortcut:
    """W = min(1, factor · w w′), with one factor inside blocks and another between them."""
    blocks, weights = latent[:, 0].astype(np.int64), latent[:, 1]
    members = np.split(np.argsort(blocks, kind="stable"), np.cumsum(np.bincount(blocks))[:-1])
    across = by_weights(weights * math.sqrt(between))
    within = [(nodes, by_weights(weights[nodes] * math.sqrt(inside))) for nodes in members]

    def draw(rho: float, keys: Array, run: Mapper) -> Iterator[Array]:
        for pairs in across.draw(rho, keys, run):
            yield pairs[blocks[pairs[:, 0]] != blocks[pairs[:, 1]]]
        # Other keys, or a node's edges inside its block would echo those outside.
        for nodes, block in within:
            yield from (nodes[pairs] for pairs in block.draw(rho, ~keys[nodes], run))

    return Shortcut(across.edges + sum(block.edges for _, block in within), draw)


def by_distance(points: Array, radius: float, torus: bool) -> Shortcut:
    """W = 1 within the radius. The graph is the one that tiles would give."""
    n, dimension = points.shape
    share = ball_volume(dimension) * np.prod(radius / np.ptp(points, axis=0))

    def draw(rho: float, keys: Array, _: Mapper) -> Iterator[Array]:
        from scipy.spatial import cKDTree

        tree = cKDTree(points, boxsize=1 if torus else None)
        pairs = tree.query_pairs(radius, output_type="ndarray")
        yield pairs[sampling.thinned(pairs, rho, keys)]

    # Pairs are listed before they are thinned, so a small rho saves nothing.
    return Shortcut(n * n * share / 2, draw, thins_cheaply=False)


def by_boxes(points: Array, alpha: float, mean_degree: float) -> Shortcut:
    """The hyperbolic model."""

    def draw(rho: float, keys: Array, run: Mapper) -> Iterator[Array]:
        tree = sampling.build_tree(points)
        task = partial(_draw_boxes, points, tree, alpha, rho, keys)
        return (pairs for _, pairs in run(task, range(_TREE_TASKS), "graph"))

    return Shortcut(len(points) * mean_degree / 2, draw)


def _draw_boxes(
    points: Array, tree: sampling.Tree, alpha: float, rho: float, keys: Array, part: int
) -> Array:
    rows = np.array_split(tree.order, _TREE_TASKS)[part]
    return sampling.draw_hyperbolic(points, tree, alpha, rho, keys, rows)

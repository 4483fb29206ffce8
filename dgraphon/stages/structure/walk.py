"""Turning a sparse graph into a cloud of points, at ever coarser resolutions.

Each node starts with random numbers, and smoothing along the edges makes near nodes alike. The
cosine of two nodes' rows then estimates the overlap of their diffused neighbourhoods.
"""

import numpy as np

from dgraphon.common import Array, aligned
from dgraphon.kernels import diffusion
from dgraphon.kernels.diffusion import Links
from dgraphon.kernels.diffusion_steps import Terms, spread
from dgraphon.stages.structure import links as graphs
from dgraphon.stages.structure.scales import LEAST_POINTS, PROBES, Scales, read_scale

WIDTH = 64
# A neighbourhood is the nodes whose cosine with the probe is at least this.
NEAR = 0.75
# Each round keeps the modes that are slower than this multiple of the field's roughness.
CUTOFF = 1.2
# Where nodes clump, the roughness falls at once, and would skip the scales between: so the cut-off
# keeps this share of the last. A round that keeps the second share of the roughness has stalled.
# A small graph has few scales, and can afford the more careful pace.
_BRISK, _CAREFUL, _SMALL = (0.5, 0.87), (0.7, 0.94), 6000
COARSEST_RESOLUTION = 10
# Pieces under this share of the largest are left out: they would end before they add a scale.
_SMALLEST_PIECE = 0.25
# Nodes merge once their links are this short and neighbourhoods hold this many of them.
_MERGE_ROUGHNESS, _MERGE_POINTS = 0.03, 160
_MOST_ROUNDS = 28
# After so many stalled rounds, no slower modes are left to find.
_PATIENCE = 2
# A few slow modes take some rounds to outweigh the many fast ones, and until then nothing moves.
_FIRST_ROUGHNESS, _WARM_UP = 0.55, 3
_SERIES_TOLERANCE = 3e-3


def read_by_walking(links: Links, rng: np.random.Generator) -> list[Scales]:
    parts = graphs.pieces(links)
    large = parts.sizes >= max(2, _SMALLEST_PIECE * parts.sizes.max(initial=0))
    if not large.any():
        return []
    links = graphs.among(links, parts.order[np.repeat(large, parts.sizes)])
    piece = np.repeat(np.arange(large.sum()), parts.sizes[large])
    field = rng.standard_normal((len(piece), WIDTH), np.float32)
    masses, roughness, stalled, scales = graphs.masses(links), _FIRST_ROUGHNESS, 0, []
    slowest, (step, stall) = 0.0, _CAREFUL if graphs.size(links) <= _SMALL else _BRISK
    for number in range(_MOST_ROUNDS):
        cutoff = max(CUTOFF * roughness, slowest)
        field, slowest = low_pass(links, masses, field, cutoff), step * cutoff
        center(field, piece, masses)
        # Nodes stand in the order of a search, so even steps spread the probes over the graph.
        probes = (np.arange(PROBES) * len(field) + rng.integers(len(field))) // PROBES
        room, limits = np.bincount(piece)[piece[probes]], np.full(PROBES, 1 - NEAR, np.float32)
        scales.append(scale := read_scale(field, 1 - field[probes] @ field.T, limits, room))
        # A small graph has enough points in a neighbourhood only when few of them fill it.
        starved = np.median(scale.points) < 2 * LEAST_POINTS
        if np.median(scale.resolutions) < COARSEST_RESOLUTION / (1 + starved):
            break
        earlier, (partners, roughness) = roughness, _closest(links, field)
        stalled = stalled + 1 if number >= _WARM_UP and roughness > stall * earlier else 0
        if stalled == _PATIENCE:
            break
        if roughness < _MERGE_ROUGHNESS and np.median(scale.points) > _MERGE_POINTS:
            labels = diffusion.join_partners(partners)
            links, field = graphs.relabelled(links, labels), merged(field, labels, masses)
            piece = piece[labels >= 0][np.unique(labels[labels >= 0], return_index=True)[1]]
            masses = graphs.masses(links)
            center(field, piece, masses)
            (_, smooth), earlier = _closest(links, field), roughness
            roughness, slowest = smooth, slowest * smooth / max(earlier, 1e-9)
    return scales


def _closest(links: Links, field: Array) -> tuple[Array, float]:
    """Each node's closest link; and the roughness, which is the field's typical decay rate."""
    partners, gaps = np.empty(len(field), np.uint32), np.empty(len(field), np.float32)
    diffusion.closest_links(links, 0, field, partners, gaps)
    return partners, float(gaps.mean())


def merged(field: Array, labels: Array, masses: Array) -> Array:
    """The weighted sum of the rows of each label. Label −1 is left out."""
    sums = np.zeros((int(labels.max(initial=-1)) + 2, field.shape[1]))
    diffusion.sum_by(labels, masses, field, sums)
    return sums[:-1].astype(np.float32)


def center(field: Array, piece: Array, masses: Array) -> None:
    """Remove what the walk keeps for ever, each piece's mean, and scale the rows to length 1."""
    totals = np.maximum(np.bincount(piece, masses), 1e-30).astype(np.float32)
    diffusion.center_rows(piece, merged(field, piece, masses) / totals[:, None], field)


def low_pass(links: Links, masses: Array, field: Array, cutoff: float) -> Array:
    """exp(−(L / cutoff)⁴) field, for the walk's Laplacian L = I − P, by Clenshaw's recurrence.

    The heat kernel exp(−t L) would let through too much of the noise just above its cut-off.
    """
    series = _series(max(cutoff, 1e-4))
    rates, itself = 1 / np.maximum(masses, 1e-30), np.arange(len(field), dtype=np.uint32)
    later, current = aligned((2, *field.shape), np.float32)
    later[:], current[:] = 0, np.float32(series[-1]) * field
    for k in range(len(series) - 2, -1, -1):
        amounts = np.full(len(field), series[k], np.float32)
        terms = Terms(2 * rates if k else rates, amounts, itself, field)
        spread(links, current, terms, later)
        later, current = current, later
    return np.asarray(current)


def _series(cutoff: float) -> Array:
    """The filter's Chebyshev coefficients, as a function of P."""
    angles = np.pi * (np.arange(count := int(20 / cutoff**0.5)) + 0.5) / count
    values = np.exp(-(((1 - np.cos(angles)) / cutoff) ** 4))
    series = np.cos(np.outer(np.arange(count), angles)) @ values * 2 / count
    series[0] /= 2
    return np.asarray(series[: np.flatnonzero(abs(series) > _SERIES_TOLERANCE * series[0])[-1] + 1])

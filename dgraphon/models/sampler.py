"""Drawing a graph from a model, straight into a graph store."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from dgraphon.common import Array, Mapper, serial
from dgraphon.errors import InputError, whole
from dgraphon.kernels.sampling import draw_block
from dgraphon.models.checks import check_number
from dgraphon.models.model import Model
from dgraphon.models.shortcuts import by_weights
from dgraphon.storage.folder import Folder
from dgraphon.storage.graph import TILE, GraphStore, check_size
from dgraphon.storage.graph_writer import Content, seal, write_rows, write_tiles

# Rows of W evaluated at once: a strip of a tile then stays in the CPU's cache.
STRIP = 64
# A drawn edge costs about as much as this many pairs of a tile.
PAIRS_PER_EDGE = 128
# The driver sorts the edges of a sparse graph, at about 50 bytes each.
MAX_SPARSE_EDGES = 120_000_000


def write_sample(
    model: Model, folder: Folder, n: int, seed: int, rho: float = 1.0, run: Mapper = serial
) -> GraphStore:
    """Draw n nodes, join each pair with probability rho W, and store positions and truth too."""
    whole("the number of nodes", n, 3)
    check_size(n)
    whole("seed", seed, 0)
    check_number("rho", rho, 0, 1, closed=True)
    latent = np.asarray(model.latent(np.random.default_rng(seed), n))
    if latent.shape[:1] != (n,) or latent.dtype.kind not in "biuf" or not np.isfinite(latent).all():
        raise InputError(
            f"The latent sampler must return {n} finite positions; it returned an array of "
            f"shape {latent.shape} and type {latent.dtype}."
        )
    draw = _Draw(model, latent, float(rho), int(seed))
    draw.check_symmetry()
    shortcut = model.shortcut(latent) if model.shortcut else None
    if model.weights is not None:
        shortcut = by_weights(np.array(model.weights(latent), np.float64))
    most_edges = min(n * n / 2 / PAIRS_PER_EDGE, MAX_SPARSE_EDGES)
    if shortcut and shortcut.edges * (rho if shortcut.thins_cheaply else 1) < most_edges:
        content = _write_pairs(shortcut.draw(draw.rho, draw.keys(0, n), run), folder, n)
    else:
        content = write_tiles(folder, n, draw.tile, run)
    info = {
        "model": model.name,
        "parameters": dict(model.parameters),
        "seed": draw.seed,
        "rho": draw.rho,
        "dimension": None if model.dimension is None else float(model.dimension),
        "blocks": None if model.blocks is None else int(model.blocks),
        "latent_dimension": model.latent_dimension,
        "groups": model.groups,
    }
    return seal(folder, content, None, info, latent)


@dataclass(frozen=True)
class _Draw:
    model: Model
    latent: Array
    rho: float
    seed: int

    def keys(self, start: int, count: int) -> Array:
        """One random word per node. The name keeps a graph and its null model independent."""
        stream = np.random.PCG64([self.seed, *self.model.name.encode()])
        return stream.advance(start).random_raw(count)

    def probabilities(self, x: Array, y: Array) -> Array:
        values = np.asarray(self.model.w(x, y))
        if values.shape != (len(x), len(y)):
            raise InputError(
                f"W must return one probability per pair, an array of shape {(len(x), len(y))}; "
                f"it returned shape {values.shape}."
            )
        return np.require(values, bool if values.dtype == bool else np.float64, ["C", "W"])

    def check_symmetry(self) -> None:
        x, y = self.latent[:STRIP], self.latent[-STRIP + 1 :]
        if not np.allclose(self.probabilities(x, y), self.probabilities(y, x).T, equal_nan=True):
            raise InputError("W must be symmetric, but W(x, y) differs from W(y, x).")

    def tile(self, a: int, b: int) -> Array:
        x, y = (self.latent[band * TILE : (band + 1) * TILE] for band in (a, b))
        row_keys, column_keys = self.keys(a * TILE, len(x)), self.keys(b * TILE, len(y))
        edges = np.empty((len(x), len(y)), bool)
        for start in range(0, len(x), STRIP):
            rows = slice(start, start + STRIP)
            chances = self.probabilities(x[rows], y)
            if draw_block(chances, self.rho, row_keys[rows], column_keys, edges[rows]):
                bad = chances[~((chances >= 0) & (chances <= 1))][0]
                raise InputError(f"W must return probabilities in [0, 1]; it returned {bad}.")
        return edges


def _write_pairs(pairs: Iterable[Array], folder: Folder, n: int) -> Content:
    parts = [np.empty(0, np.int64)]
    for i, j in (edges.T for edges in pairs):
        parts += [i << 32 | j, j << 32 | i]
    entries = np.concatenate(parts)
    parts.clear()
    entries.sort()
    starts = entries.searchsorted(np.arange(n + 1) << 32)
    return write_rows(folder, n, [(starts, entries.astype(np.uint32))], len(entries))

"""The null model: what a graph would look like if degrees were all there is to it."""

from dgraphon.common import Array, Mapper, serial
from dgraphon.models.rank_one import fit_weights, rank_one
from dgraphon.models.sampler import write_sample
from dgraphon.storage.folder import Folder
from dgraphon.storage.graph import GraphStore


def write_null(degrees: Array, folder: Folder, seed: int, run: Mapper = serial) -> GraphStore:
    """Draw a graph with independent edges in which each node expects the given degree."""
    weights = fit_weights(degrees)
    model = rank_one(lambda rng, n: weights, "null")
    return write_sample(model, folder, len(degrees), seed, run=run)

"""Graphs drawn from a table of probabilities, and their profiles."""

import dataclasses
import tempfile

import numpy as np
from scipy.spatial.distance import cdist

import dgraphon as dg
from dgraphon.common import serial
from dgraphon.execution.connect import choose_executor
from dgraphon.execution.runner import Runner
from dgraphon.inference.dimension import estimate_dimension
from dgraphon.models import make_model
from dgraphon.planning.planner import plan_path
from dgraphon.stages.gram import compute_gram
from dgraphon.stages.pipeline import workload
from dgraphon.stages.profile import measure_profile
from dgraphon.stages.selection import Selection
from dgraphon.stages.sparse.lists import list_paths
from dgraphon.storage.folder import Folder
from dgraphon.storage.scratch import Scratch


def draw(probabilities, seed=22):
    upper = np.triu(np.random.default_rng(seed).random(probabilities.shape) < probabilities, 1)
    return upper | upper.T


def matrix(name, n, seed=23, **parameters):
    model = make_model(name, **parameters)
    latent = model.latent(np.random.default_rng(seed), n)
    return draw(model.w(latent, latent))


def nearest_fifth(points):
    """A geometric graph of density 0.2."""
    apart = cdist(points, points)
    return draw(apart < np.quantile(apart[:200], 0.2))


def shuffled(a, seed):
    order = np.random.default_rng(seed).permutation(len(a))
    return a[order][:, order]


def profile_of(source, sample=None, sparse=False, chunk_size=None, **changes):
    """All that the verdict depends on, without the stages that it does not need."""
    graph = source if isinstance(source, dg.Graph) else dg.open_graph(source)
    selection = Selection.of(graph.store, sample)
    job = workload(graph.store, selection), choose_executor(None, None, 0, False).machines
    tiling = dataclasses.replace(plan_path(*job, chunk_size, sparse=sparse).tiling, **changes)
    with tempfile.TemporaryDirectory() as folder:
        runner = Runner(graph.store, Scratch(Folder(folder)), tiling, serial)
        (list_paths if sparse else compute_gram)(runner, selection)
        return measure_profile(runner, selection, 0)


def judged(source, max_dimension=None, **options):
    """The dimension of a graph, without what it takes from the covers."""
    one = np.ones(1, int)
    return estimate_dimension(profile_of(source, **options), one, one, 1.0, max_dimension)

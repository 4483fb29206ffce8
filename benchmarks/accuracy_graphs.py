"""The simulated graphs of the calibration and of the accuracy tables, each measured once.

The verdict depends on a graph's profile alone, which is kept in the system's temporary folder.
Delete `CACHE` after a change to `stages/profile.py` or to a family.
"""

import dataclasses
import hashlib
import inspect
import pickle
import tempfile
import zlib
from pathlib import Path
from typing import NamedTuple

import accuracy_blocks
import accuracy_families as families
import numpy as np
from accuracy_checked import CHECKED
from accuracy_unseen import UNSEEN

import dgraphon as dg
from dgraphon.common import serial
from dgraphon.execution.connect import choose_executor
from dgraphon.execution.runner import Runner
from dgraphon.inference import evidence, ladders, neighborhoods, regions, smoothing, verdict
from dgraphon.inference.constants import CONSTANTS
from dgraphon.planning.planner import make_plan
from dgraphon.stages.gram import compute_gram
from dgraphon.stages.pipeline import workload
from dgraphon.stages.profile import Profile, measure_profile
from dgraphon.stages.selection import Selection
from dgraphon.stages.sparse.lists import list_paths
from dgraphon.storage.folder import Folder
from dgraphon.storage.scratch import Scratch

CACHE = Path(tempfile.gettempdir()) / "dgraphon-profiles"
SIZES, LARGE = (1000, 2000, 4000), 10_000
MODELS = families.FITTED | CHECKED | UNSEEN | accuracy_blocks.FAMILIES
# Evidence is gathered again when one of these changes.
_SOURCES = [*map(inspect.getsource, (evidence, ladders, neighborhoods, regions, smoothing))]
_DEFINITIONS = CONSTANTS.min_nodes, CONSTANTS.max_miss, CONSTANTS.test_errors, CONSTANTS.test_margin
_VERSION = hashlib.sha256(repr((_SOURCES, _DEFINITIONS)).encode()).hexdigest()[:8]


class Case(NamedTuple):
    family: str
    setting: int
    nodes: int
    draw: int

    @property
    def model(self):
        return MODELS[self.family][self.setting]

    @property
    def seed(self):
        return zlib.crc32("".join(map(str, self)).encode())

    def graph(self):
        return dg.sample_graph(self.model, self.nodes, seed=self.seed, progress=False)

    def blocks(self):
        """The true count. Of many small blocks, some get no node."""
        if self.model.name != "blocks":
            return self.model.blocks
        return len(np.unique(self._cached("labels", lambda: self.graph().latent)))

    def profile(self):
        path = CACHE / f"{self.seed}.npz"
        if not path.exists():
            CACHE.mkdir(exist_ok=True)
            np.savez(path, **dataclasses.asdict(profile_of(self.graph())))
        with np.load(path) as arrays:
            return Profile(**{k: v if v.ndim else v.item() for k, v in arrays.items()})

    def pool(self):
        profile = self.profile()
        return profile, smoothing.Pool.of(profile) if len(profile.counts) else None

    def evidence(self):
        """None if the graph has too few nodes or edges for any."""

        def gather():
            profile, pool = self.pool()
            return None if verdict.too_little(profile, pool) else evidence.gather_evidence(pool)

        return self._cached(_VERSION, gather)

    def _cached(self, kind, make):
        path = CACHE / f"{self.seed}.{kind}"
        if not path.exists():
            made = pickle.dumps(make())
            CACHE.mkdir(exist_ok=True)
            path.write_bytes(made)
        return pickle.loads(path.read_bytes())


def cases(names, sizes, draws):
    settings = [(name, k) for name in names for k in range(len(MODELS[name]))]
    return [Case(*setting, n, draw) for setting in settings for n in sizes for draw in draws]


def profile_of(graph, sample=None):
    """The stages that the verdict needs, without the neighbours and covers that it does not."""
    selection, machines = (
        Selection.of(graph.store, sample),
        choose_executor(None, None, 0, False).machines,
    )
    tiling = make_plan(workload(graph.store, selection), machines, None).tiling
    with tempfile.TemporaryDirectory() as scratch:
        runner = Runner(graph.store, Scratch(Folder(scratch)), tiling, serial)
        (list_paths if tiling.sparse else compute_gram)(runner, selection)
        return measure_profile(runner, selection, seed=0)

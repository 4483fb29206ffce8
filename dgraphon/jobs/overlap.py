"""What two runs share, and what their edges say of it. Each part is read when first needed."""

from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dgraphon.common import Array
from dgraphon.inference.changes import nodes
from dgraphon.inference.changes import thresholds as tuned
from dgraphon.inference.changes.counts import Noise
from dgraphon.inference.changes.rings import find_rings
from dgraphon.jobs.questions import on_threads
from dgraphon.jobs.structure import divide, find_groups
from dgraphon.results.findings import Findings
from dgraphon.stages.alignment import Alignment, links_among, store_rows
from dgraphon.stages.cell_links import CellCounter
from dgraphon.stages.turnover import Turnover
from dgraphon.storage.folder import Folder
from dgraphon.storage.graph import GraphStore


class Run(NamedTuple):
    findings: Findings
    graph: GraphStore | None  # None when it is gone

    def labels(self, faint: bool = False) -> Array:
        """Each node's group, or −1 off the analysed side. One more may be `faint`."""
        labels, side = np.full(self.findings.n_nodes, -1), self.findings.side
        if (found := self.findings.structure) is not None:
            groups, k = found.groups, found.n_groups + 1
            hinted = np.sum(found.strengths > 1 - tuned.FAINT_MARGIN) >= found.n_groups
            if faint and hinted and not found.more_groups and k <= len(found.landmarks):
                groups = divide(found.landmarks, found.nearest_landmarks, k)
            labels[side.start : side.stop] = groups
        return labels


class Tested(NamedTuple):
    noise: Noise
    surprises: Array  # of the kept nodes
    rings: list[tuple[Array, Array]]  # the members, and the blocks of their links to each other


class Overlap:
    """`slack` is the factor by which ordinary growth may put one node ahead of the others."""

    def __init__(self, old: Run, new: Run, slack: float, folder: Path) -> None:
        self.old, self.new, self._slack, self._folder = old, new, slack, folder
        self.kept = shared_nodes(old.findings, new.findings)

    @property
    def runs(self) -> tuple[Run, Run]:
        return self.old, self.new

    @cached_property
    def lone_links(self) -> dict[int, tuple[Array, Array]]:
        """Of the nodes that a run alone has: their links to each other, and the usual share."""
        found = {}
        for k, (_, graph) in enumerate(self.runs):
            if graph is None:
                continue
            lone, share = np.ones(graph.n_nodes, bool), np.zeros(graph.n_nodes)
            lone[self.kept[k]] = False
            for near, far in (("left", "right"), ("right", "left")):
                ends, degrees = lone[graph.side(far)], graph.degrees[graph.side(far)]
                share[graph.side(near)] = max(ends.mean(), ends @ degrees / max(degrees.sum(), 1))
            found[k] = links_among(graph, np.flatnonzero(lone)), share[lone]
        return found

    @cached_property
    def both(self) -> Alignment:
        assert self.old.graph is not None and self.new.graph is not None
        return Alignment((self.old.graph, self.new.graph), self.kept, self._folder)

    @cached_property
    def cells(self) -> Array:
        """The union's groups on each side, numbered on. Isolated nodes may go anywhere."""
        assert self.old.graph is not None
        links = int(self.both.degrees.sum()) - self.both.common
        rows = (one + other for _, one, other in self.both)
        union = store_rows(
            self.old.graph, self.kept[0], rows, links, Folder(self._folder / "union")
        )
        cells = np.zeros(union.n_nodes, np.int64)
        for name in ["left", "right"] if union.kind == "bipartite" else ["left"]:
            side = union.side(name)
            labels = on_threads(union, partial(find_groups, side=side, seed=0))
            cells[side.start : side.stop] = np.maximum(labels, 0) + (side.start and cells.max() + 1)
        return cells

    @cached_property
    def _counter(self) -> CellCounter:
        return CellCounter(self.both, self.cells)

    @cached_property
    def blocks(self) -> Array:
        return self._counter.blocks()

    @cached_property
    def own_cells(self) -> dict[int, tuple[Array, Array]]:
        """For each run that has groups: those as cells, and their blocks."""
        found = {}
        for k, run in enumerate(self.runs):
            if (labels := run.labels(faint=True)[self.kept[k]]).max() > 0:
                # A run has no groups for the far side of a two-sided graph.
                far = labels.max() + 1 + self.cells if run.findings.shape.n_left else 0
                cells = np.unique(np.where(labels < 0, far, labels), return_inverse=True)[1]
                found[k] = cells, CellCounter(self.both, cells).blocks()
        return found

    @cached_property
    def tested(self) -> Tested:
        before, after = self.both.degrees
        noise, rng = Noise.of(before, after, self._slack), np.random.default_rng(0)
        rings = list(find_rings(Turnover(self.both, self._folder), noise, rng))
        scorer = nodes.Scorer(self.blocks.sum(axis=0), np.bincount(self.cells), noise)
        surprises = self._surprises(scorer, [ring.scores for ring in rings], rng)
        inside = [(ring.members, self._counter.blocks(among=ring.members)) for ring in rings]
        return Tested(noise, surprises, inside)

    def _surprises(
        self, scorer: nodes.Scorer, rings: list[nodes.Scores], rng: np.random.Generator
    ) -> Array:
        counter, blocks = self._counter, []
        shares, likeliest = np.zeros(counter.size), np.zeros((2, counter.size), np.int64)
        for cut, links in counter.links():
            shares[cut], likeliest[:, cut] = (
                scorer.shares_changed(links),
                scorer.likeliest_cells(links),
            )
            blocks.append((scorer.move(links, rng), scorer.any_change(links, rng)))
        moves, others = map(nodes.Scores.joined, zip(*blocks, strict=True))
        surprises = nodes.surprises(moves, others, rings)
        if not (suspects := nodes.discoveries(surprises)).any():
            return surprises
        # A node that moved has one cell in the union, which misleads its neighbours in one run.
        by_run = counter.links_by_run(np.where(suspects, likeliest, self.cells))
        moves = nodes.Scores.joined([scorer.move(links, rng) for links in by_run])
        # Those neighbours have also lost or gained an edge, but have not changed.
        blame, limit = np.where(suspects, shares, 0).astype(np.float32), tuned.BLAME * shares
        for cut, links in counter.links(lambda near, far: blame[far] < limit[near]):
            others.found[cut] = np.minimum(others.found[cut], scorer.difference(links))
        return nodes.surprises(moves, others, rings)


def shared_nodes(old: Findings, new: Findings) -> tuple[Array, Array]:
    """The indices, ascending in `old`, of the nodes that have one id and one side in both."""
    names = [None] if None in (old.shape.n_left, new.shape.n_left) else ["left", "right"]
    pairs = []
    for name in names:
        sides = [run.shape.side(name) for run in (old, new)]
        ids = [run.node_ids[s.start : s.stop] for run, s in zip((old, new), sides, strict=True)]
        pairs.append(_match(*ids) + np.array([[side.start] for side in sides]))
    before, after = np.hstack(pairs)
    order = np.argsort(before)
    return before[order], after[order]


def _match(old: Array, new: Array) -> Array:
    """A text file's ids are text, so 7 also finds "7"."""
    if old.dtype != object and new.dtype != object:
        return np.array(np.intersect1d(old, new, True, return_indices=True)[1:], np.int64)
    keys = [ids.tolist() if old.dtype == new.dtype else map(str, ids) for ids in (old, new)]
    before, after = ({key: k for k, key in enumerate(run)} for run in keys)
    pairs = [(k, after[key]) for key, k in before.items() if key in after]
    return np.array(pairs, np.int64).reshape(-1, 2).T

"""Following the nodes that two runs share: which of them changed, and which groups."""

import contextlib
import itertools
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dgraphon.common import Array
from dgraphon.inference.changes import groups, identity, nodes
from dgraphon.inference.changes.counts import Noise
from dgraphon.jobs.questions import on_threads
from dgraphon.jobs.structure import find_groups
from dgraphon.results.findings import Findings
from dgraphon.stages.alignment import Alignment, links_among, piece_sizes, store_rows
from dgraphon.stages.cell_links import CellCounter
from dgraphon.storage.folder import Folder
from dgraphon.storage.graph import GraphStore
from dgraphon.storage.temporary import Temporary

RENUMBERED = "the shared ids do not go with the same degrees or groups, as after a renumbering"
# Modes that are weaker than this many times the noise may be the noise.
_CLEAR_STRENGTH = 1.15


class Run(NamedTuple):
    findings: Findings
    graph: GraphStore | None  # None when it is gone

    def labels(self) -> Array:
        """The groups of all the graph's nodes: −1 off the analysed side."""
        labels, side = np.full(self.findings.n_nodes, -1), self.findings.side
        if self.findings.structure is not None:
            labels[side.start : side.stop] = self.findings.structure.groups
        return labels


@dataclass
class Followed:
    """Per-node arrays follow `kept`. Where `obstacle` says why, the nodes were not tested."""

    kept: tuple[Array, Array]
    obstacle: str = ""
    same_nodes: bool = False
    scores: Array | None = None
    changed: Array | None = None
    events: list[str] = field(default_factory=list)
    spread: float = 1.0  # of a typical node's degree, in multiples of a fresh draw's variance
    too_sparse: bool = False  # for a typical node's move to show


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


def follow(old: Run, new: Run, slack: float) -> Followed:
    """`slack` is the factor by which ordinary growth may put one node ahead of the others."""
    found = Followed(shared_nodes(old.findings, new.findings))
    kinds = [(run.findings.shape.kind, run.findings.options.get("side")) for run in (old, new)]
    if kinds[0] != kinds[1]:
        found.obstacle = "the runs are of different kinds of graph, or of different sides"
    elif len(found.kept[0]) < identity.LEAST_SHARED:
        found.obstacle = f"the runs share {len(found.kept[0])} ids, which is too few"
    elif old.graph is None or new.graph is None:
        which = "earlier" if old.graph is None else "later"
        found.obstacle = f"the graph of the {which} run is gone, or was overwritten"
        found.same_nodes = not _groups_differ(old, new, found.kept)
    else:
        with contextlib.closing(Temporary()) as temporary:
            _follow_edges(old, new, slack, Path(temporary.path), found)
    if found.same_nodes:
        found.events[:0] = _lone(old, found.kept[0], "gone") + _lone(new, found.kept[1], "new")
    return found


def _groups_differ(old: Run, new: Run, kept: tuple[Array, Array]) -> bool:
    found = [run.findings.structure for run in (old, new)]
    if not all(one and np.any(one.strengths > _CLEAR_STRENGTH) for one in found):
        return False
    return identity.groups_differ(old.labels()[kept[0]], new.labels()[kept[1]])


def _lone(run: Run, kept: Array, what: str) -> list[str]:
    """The groups that only this run has."""
    lone, side, graph = np.ones(run.findings.n_nodes, bool), run.findings.side, run.graph
    lone[kept] = False
    if lone.sum() < groups.LEAST_GROUP:
        return []
    analysed = slice(side.start, side.stop)
    named = groups.lone_groups(run.labels()[analysed], lone[analysed], what)
    if named or graph is None:
        return named
    # A group need not be one that the run could tell from the others.
    share = np.zeros(graph.n_nodes)
    for near, far in (("left", "right"), ("right", "left")):
        ends, degrees = lone[graph.side(far)], graph.degrees[graph.side(far)]
        share[graph.side(near)] = max(ends.mean(), ends @ degrees / max(degrees.sum(), 1))
    who = np.flatnonzero(lone)
    clan = who[groups.clannish(links_among(graph, who), graph.degrees[who], share[who])]
    return groups.lone_clans(piece_sizes(graph, clan), len(who), what)


def _follow_edges(old: Run, new: Run, slack: float, folder: Path, found: Followed) -> None:
    assert old.graph is not None and new.graph is not None
    kept, graph = found.kept, old.graph
    both = Alignment((old.graph, new.graph), kept, folder)
    before, after = both.degrees
    if not before.any() or not after.any():
        found.obstacle = "in one of the runs, no edge joins two shared nodes"
        return
    if not identity.keeps_edges(before, after, both.common) and (
        identity.degrees_differ(before, after) or _groups_differ(old, new, kept)
    ):
        found.obstacle = RENUMBERED
        return
    found.same_nodes, found.scores = True, np.zeros(both.size)
    if both.common == before.sum() == after.sum():
        found.changed = np.zeros(both.size, bool)
        return
    links = int(both.degrees.sum()) - both.common
    rows = (one + other for _, one, other in both)
    union = store_rows(graph, kept[0], rows, links, Folder(folder / "union"))
    cells, noise = _find_cells(union), Noise.of(before, after, slack)
    counter, sizes = CellCounter(both, cells), np.bincount(cells)
    blocks, side = counter.blocks(), old.findings.side
    found.spread = float(noise.variance(np.median(before + after)))
    found.too_sparse = np.median((before + after)[before + after > 0]) < 2 * nodes.TELLING_DEGREE
    found.scores = _surprises(counter, nodes.Scorer(blocks.sum(axis=0), sizes, noise))
    analysed = (kept[0] >= side.start) & (kept[0] < side.stop)
    found.changed = changed = np.zeros(both.size, bool)
    for part in (analysed, ~analysed):
        changed[part] = nodes.discoveries(found.scores[part])
    names = [_commonest(cells, run.labels()[at]) for run, at in zip((old, new), kept, strict=True)]

    def events(blocks: Array) -> groups.Events:
        # With directions, a cell has two columns: edges to it, and edges from it.
        ends = blocks.reshape(2, len(sizes), -1, len(sizes)).sum(axis=2)
        return groups.among_kept(groups.Cells(sizes, *ends, *names), noise)

    seen = events(blocks)
    if changed.any():
        inside = counter.blocks(among=changed)
        within = inside.sum(axis=(1, 2)).astype(np.int64)
        outside = both.degrees[:, changed].sum(axis=1) - within
        if ring := groups.ring(int(changed.sum()), within, outside, noise, seen):
            found.events, seen = [ring], events(blocks - inside)
    found.events += itertools.chain(*seen)
    changed &= analysed


def _find_cells(union: GraphStore) -> Array:
    """The groups of each side, numbered on. Isolated nodes may go anywhere."""
    cells = np.zeros(union.n_nodes, np.int64)
    for name in ["left", "right"] if union.kind == "bipartite" else ["left"]:
        side = union.side(name)
        labels = on_threads(union, partial(find_groups, side=side, seed=0))
        cells[side.start : side.stop] = np.maximum(labels, 0) + (side.start and cells.max() + 1)
    return cells


def _commonest(cells: Array, labels: Array) -> Array:
    table = np.zeros((cells.max() + 1, max(labels.max(), 0) + 1), np.int64)
    np.add.at(table, (cells, np.maximum(labels, 0)), labels >= 0)
    return np.asarray(table.argmax(axis=1))


def _surprises(counter: CellCounter, scorer: nodes.Scorer) -> Array:
    scores, shares, tossed = np.zeros((2, counter.size)), np.zeros(counter.size), []
    rng = np.random.default_rng(0)
    for cut, links in counter.links():
        scores[:, cut], shares[cut] = scorer.scores(links), scorer.shares_changed(links)
        tossed.append(scorer.null_scores(links, rng))
    null = np.hstack(tossed)
    surprises = nodes.surprise(scores, null)
    if not (suspects := nodes.discoveries(surprises)).any():
        return surprises
    # The neighbours of a node that moved have lost an edge, but have not changed.
    blame = np.where(suspects, shares, 0).astype(np.float32)
    limit = nodes.BLAME * shares
    for cut, links in counter.links(lambda near, far: blame[far] < limit[near]):
        scores[:, cut] = np.minimum(scores[:, cut], scorer.scores(links))
    # Tossing the edges of a node that moved gives higher scores than chance does.
    return nodes.surprise(scores, null[:, ~suspects] if suspects.mean() < 0.5 else null)

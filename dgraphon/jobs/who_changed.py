"""Following the nodes that two runs share: which of them changed, and which groups."""

import itertools
from dataclasses import dataclass, field

import numpy as np

from dgraphon.common import Array
from dgraphon.inference.changes import groups, identity, nodes
from dgraphon.inference.changes import thresholds as tuned
from dgraphon.jobs.overlap import Overlap, Run
from dgraphon.stages.alignment import piece_sizes

RENUMBERED = "the shared ids do not go with the same degrees or groups, as after a renumbering"
# Nodes that move lose their edges. If less than this share is lost, few can have, however sparse.
_FEW_LOST = 0.01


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


def follow(overlap: Overlap) -> Followed:
    old, new, found = overlap.old, overlap.new, Followed(overlap.kept)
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
        _follow_edges(overlap, found)
    if found.same_nodes:
        found.events[:0] = _lone(overlap, 0, "gone") + _lone(overlap, 1, "new")
    return found


def _groups_differ(old: Run, new: Run, kept: tuple[Array, Array]) -> bool:
    found = [run.findings.structure for run in (old, new)]
    if not all(one and np.any(one.strengths > 1 + tuned.CLEAR_MARGIN) for one in found):
        return False
    return identity.groups_differ(old.labels()[kept[0]], new.labels()[kept[1]])


def _lone(overlap: Overlap, k: int, what: str) -> list[str]:
    """The groups that only run k has."""
    run, kept = overlap.runs[k], overlap.kept[k]
    lone, side, graph = np.ones(run.findings.n_nodes, bool), run.findings.side, run.graph
    lone[kept] = False
    if lone.sum() < groups.LEAST_GROUP:
        return []
    analysed = slice(side.start, side.stop)
    named = groups.lone_groups(run.labels()[analysed], lone[analysed], what)
    if named or graph is None:
        return named
    # A group need not be one that the run could tell from the others.
    who = np.flatnonzero(lone)
    among, share = overlap.lone_links[k]
    clan = who[groups.clannish(among, graph.degrees[who], share)]
    if len(clan) < groups.LEAST_GROUP:
        return []
    return groups.lone_clans(piece_sizes(graph, clan), len(who), what)


def _follow_edges(overlap: Overlap, found: Followed) -> None:
    old, new, kept, both = overlap.old, overlap.new, overlap.kept, overlap.both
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
    noise, found.scores, _ = overlap.tested
    side, lost = old.findings.side, 1 - both.common / before.sum()
    found.spread = float(noise.variance(np.median(before + after)))
    found.too_sparse = lost > _FEW_LOST and nodes.too_sparse((before + after) / 2)
    analysed = (kept[0] >= side.start) & (kept[0] < side.stop)
    found.changed = np.zeros(both.size, bool)
    found.changed[analysed] = nodes.discoveries(found.scores[analysed])
    found.events = _events(overlap)


def _events(overlap: Overlap) -> list[str]:
    """Rings, and then what is left of the changes within and between cells."""
    (noise, _, rings), blocks = overlap.tested, overlap.blocks
    seen, said = groups.among_kept(_cells(overlap, overlap.cells, blocks), noise), []
    for members, inside in rings:
        within = inside.sum(axis=(1, 2)).astype(np.int64)
        outside = overlap.both.degrees[:, members].sum(axis=1) - within
        if ring := groups.ring_event(int(members.sum()), within, outside, noise, seen):
            said.append(ring)
            blocks = np.maximum(blocks - inside, 0)
    if said:
        seen = groups.among_kept(_cells(overlap, overlap.cells, blocks), noise)
    if said := [*said, *itertools.chain(*seen)]:
        return said
    for run, own in overlap.own_cells.items():
        alone = 1 - overlap.both.common / overlap.both.degrees[run].sum()
        said += groups.among_own(_cells(overlap, *own), noise, run, alone)
    return said


def _cells(overlap: Overlap, cells: Array, blocks: Array) -> groups.Cells:
    runs, sizes = zip(overlap.runs, overlap.kept, strict=True), np.bincount(cells)
    # With directions, a cell has two columns: edges to it, and edges from it.
    ends = blocks.reshape(2, len(sizes), -1, len(sizes)).sum(axis=2)
    return groups.Cells(sizes, *ends, *(_commonest(cells, run.labels()[at]) for run, at in runs))


def _commonest(cells: Array, labels: Array) -> Array:
    table = np.zeros((cells.max() + 1, max(labels.max(), 0) + 1), np.int64)
    np.add.at(table, (cells[labels >= 0], labels[labels >= 0]), 1)
    return np.asarray(table.argmax(axis=1))

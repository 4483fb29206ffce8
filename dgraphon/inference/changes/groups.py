"""Changes in groups: in their strength and, where ids are shared, in who is joined to whom."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dgraphon.common import Array
from dgraphon.inference.changes import thresholds as tuned
from dgraphon.inference.changes.counts import Noise, evidence
from dgraphon.inference.changes.measure import CHANGED, SAME, UNKNOWN, Measure

GROUPS = "groups"
# Fewer nodes than this are not called a group that came or went.
LEAST_GROUP = 20
# A group is said to be new or gone in whole from this share of its nodes.
_MOSTLY = 0.8
_SENTENCES = 5


class Kinds(NamedTuple):
    """A run's groups, without their members."""

    number: int
    more: bool
    strengths: Array
    nodes: int
    too_sparse: bool = False  # for a group's split to show


class Cells(NamedTuple):
    """The kept nodes, divided as a rule by the union of both graphs."""

    sizes: Array
    old: Array  # [g, h]: the ends in h of the edges of g
    new: Array
    old_names: Array  # for each cell, the group of the old run that most of it is in
    new_names: Array


def compare_groups(
    old: Kinds, new: Kinds, degree_shift: float, events: Sequence[str], followed: bool
) -> Measure:
    """`events` is what the shared ids show. If `followed`, that covers the kept nodes too.

    A count flips when one mode crosses the noise, so the strengths decide, and not the counts.
    """
    common = min(len(old.strengths), len(new.strengths))
    before, after = (np.append(np.maximum(k.strengths[:common], 1), 1) for k in (old, new))
    shifts = np.log(after / before)
    shift = float(shifts[np.argmax(np.abs(shifts))])
    # More edges make the same groups stand out more, as the root of the degree.
    slack = tuned.STRENGTH_SLACK + tuned.SMALL_GRAPH_SLACK / math.sqrt(min(old.nodes, new.nodes))
    slack += abs(degree_shift) / 2
    counts = ", then ".join(f"{'at least ' * k.more}{k.number}" for k in (old, new))
    strength = (
        f"{counts}; the contrast that differs most is {math.exp(shift):,.2f} times as strong, "
        f"where chance gives {math.exp(-slack):.2f} to {math.exp(slack):,.2f}"
    )
    if events:
        more = f"; and {len(events) - _SENTENCES} more" * (len(events) > _SENTENCES)
        status, text = CHANGED, "; ".join(events[:_SENTENCES]) + more
    elif abs(shift) > slack:
        status, text = CHANGED, strength
    elif followed:
        status, text = SAME, f"{counts}, with edges within and between them as before"
    elif old.more or new.more:
        status, text = UNKNOWN, f"{counts}: too many to count, though the strongest are as before"
    elif old.too_sparse or new.too_sparse:
        status, text = UNKNOWN, f"{counts}, but most nodes have too few edges for a split to show"
    elif old.number != new.number:
        status, text = UNKNOWN, f"{counts}, but those that differ barely stand out from chance"
    else:
        status, text = SAME, strength
    return Measure(GROUPS, status, text, *(math.expm1(shift + k * slack) for k in (0, -1, 1)))


class Events(NamedTuple):
    merged: list[str]
    split: list[str]
    other: list[str]


def among_kept(cells: Cells, noise: Noise) -> Events:
    """Groups that merged or split, and other changes in the edges within and between cells."""
    old, new = (ends / (1 + np.eye(len(ends))) for ends in (cells.old, cells.new))
    variance = _variance(cells, noise)
    slack = max(1 + tuned.BLOCK_CHANGE, noise.slack)
    found = evidence(old, new, noise.ratio, slack) / variance
    moved = np.triu(found > tuned.BLOCK_EVIDENCE + math.log(found.size))
    # A ring also sets its members apart from their old group, but leaves the edges to it alone.
    ring = np.logical_or.outer(*[moved.diagonal()] * 2) & _is_steady(old, new, noise)
    merged, split = (_alike(cells, noise, run, variance) & ~ring for run in (0, 1))
    events = Events(_merges(cells, merged), _splits(cells, split), [])
    told = np.isin(np.arange(len(old)), np.argwhere(merged | split))
    for g, h in sorted(np.argwhere(moved & ~told & ~told[:, None]), key=lambda at: -found[*at]):
        where = f"within a group of {cells.sizes[g]:,}"
        if g != h:
            where = f"between groups of {cells.sizes[g]:,} and {cells.sizes[h]:,}"
        events.other.append(f"edges {where} nodes went from {old[g, h]:,.0f} to {new[g, h]:,.0f}")
    if not any(events):
        # Stray edges that are too few for any two cells may add up.
        was, now = (np.triu(edges, 1).sum() for edges in (old, new))
        if evidence(was, now, noise.ratio, slack) > tuned.BLOCK_EVIDENCE * variance.mean():
            events.other.append(f"edges between groups went from {was:,.0f} to {now:,.0f}")
    return events


def among_own(cells: Cells, noise: Noise, run: int, alone: float) -> list[str]:
    """The same for cells that are one run's groups. The union halves, and may lose, a contrast.

    Only a contrast that this run has and the other lacks can be seen, and only if fitting the
    groups to this run's luck cannot have made it. That luck lies in the share of its edges that
    it has `alone`.
    """
    least = tuned.FITTED_DIFFERENCE * alone * np.add.outer(cells.sizes, cells.sizes)
    alike = _alike(cells, noise, run, _variance(cells, noise), least)
    return (_splits if run else _merges)(cells, alike)


def _variance(cells: Cells, noise: Noise) -> Array:
    degrees = (cells.old + cells.new).sum(axis=1) / np.maximum(cells.sizes, 1)
    return noise.variance(np.maximum.outer(degrees, degrees))


def _alike(cells: Cells, noise: Noise, run: int, variance: Array, least: Array | int = 0) -> Array:
    """[g, h], above the diagonal: whether two cells differ in this run, and not in the other."""
    both = _differences(cells.old), _differences(cells.new) / noise.ratio
    clear = both[run] > np.maximum(tuned.CLEAR_DIFFERENCE, least) * variance
    return np.triu(clear & (both[1 - run] < tuned.LIKENESS * both[run]), 1)


def _merges(cells: Cells, pairs: Array) -> list[str]:
    sizes, names = cells.sizes, cells.new_names
    return [
        f"groups of {sizes[g]:,} and {sizes[h]:,} nodes merged, into group {names[g]}"
        for g, h in np.argwhere(pairs)
    ]


def _splits(cells: Cells, pairs: Array) -> list[str]:
    sizes, names = cells.sizes, cells.old_names
    return [
        f"group {names[g]} split, into {sizes[g]:,} and {sizes[h]:,} nodes"
        for g, h in np.argwhere(pairs)
    ]


def _is_steady(old: Array, new: Array, noise: Noise) -> Array:
    return np.asarray(np.abs(np.log((new + 0.5) / (noise.ratio * old + 0.5))) < tuned.STEADY)


def ring_event(
    size: int, inside: Array, outside: Array, noise: Noise, events: Events
) -> str | None:
    """Whether a ring is a group that formed or dissolved, and nothing else about its nodes.

    `inside` and `outside` are their links to each other and to the rest, in the old and new run.
    """
    formed = inside[1] > noise.ratio * inside[0]
    if (events.merged if formed else events.split) or not _is_steady(outside[0], outside[1], noise):
        return None
    what = "formed a new group" if formed else "were a group, which dissolved"
    edges = f"edges among them went from {inside[0] // 2:,} to {inside[1] // 2:,}"
    return f"{size:,} kept nodes {what}: {edges}"


def _differences(ends: Array) -> Array:
    """[g, h]: the log likelihood ratio against g and h having one profile, less that of chance."""

    def fit(rows: Array) -> Array:
        totals = np.maximum(rows.sum(axis=-1, keepdims=True), 1)
        return np.asarray(np.sum(rows * np.log(np.maximum(rows, 1) / totals), axis=-1))

    alone = fit(ends)
    together = np.array(
        [fit(row + ends) + np.count_nonzero(row + ends, axis=1) / 2 for row in ends]
    )
    return np.asarray(np.maximum(alone[:, None] + alone - together, 0))


def lone_groups(labels: Array, lone: Array, what: str) -> list[str]:
    """A run's groups that have far more than their share of the nodes that only this run has."""
    sizes, missing = (np.bincount(labels + 1, weights)[1:] for weights in (None, lone))
    elsewhere = (missing.sum() - missing + 1) / (sizes.sum() - sizes + 1)
    found = (missing >= LEAST_GROUP) & (missing > np.maximum(tuned.PARTLY, elsewhere) * sizes)
    # At more than twice the odds of a node elsewhere.
    odds = elsewhere / (1.001 - elsewhere)
    found &= evidence(sizes - missing, missing, odds, 2) > tuned.BLOCK_EVIDENCE
    return [
        f"group {g} is {'partly ' * int(missing[g] < _MOSTLY * sizes[g])}{what}, with "
        f"{missing[g]:,.0f} of its {sizes[g]:,} nodes"
        for g in np.flatnonzero(found)
    ]


def clannish(among: Array, degrees: Array, share: Array) -> Array:
    """Which lone nodes have far more than the usual `share` of their edges `among` themselves."""
    from scipy.special import bdtrc

    return np.asarray(bdtrc(among - 1, degrees, share) < math.exp(-tuned.CLANNISH))


def lone_clans(sizes: Array, lone: int, what: str) -> list[str]:
    """`sizes` are those of the connected sets of clannish nodes, out of so many lone ones."""
    least = LEAST_GROUP + 3 * math.exp(-tuned.CLANNISH) * lone
    return [
        f"a group of about {size:,} nodes is {what}"
        for size in np.sort(sizes[sizes >= least])[::-1]
    ]

"""Rings: sets of kept nodes among which many edges came, or went, whatever their groups.

A member's few new edges are lost among its others, so the set must be found first. The search sees
two thirds of the pairs of nodes. The last third, which it cannot have fitted, tests what it found.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from dgraphon.common import Array
from dgraphon.inference.changes import thresholds as tuned
from dgraphon.inference.changes.counts import Noise, evidence
from dgraphon.inference.changes.nodes import Scores, tosses
from dgraphon.stages.turnover import BOTH, HELD_OUT, SEARCHED, Turnover

# A smaller ring is left to the test of single nodes.
LEAST_RING = 15
_MOST_RINGS = 5  # of either kind
# Each step of the search keeps this share of its nodes, and the members settle in so many more.
_SHRINK, _SETTLING = 0.75, 4


class Ring(NamedTuple):
    members: Array  # a mask
    scores: Scores


class _Edges(NamedTuple):
    """Each node's edges to a set: in the run without the ring, in that with it, and in both."""

    without: Array
    within: Array
    common: Array


def find_rings(turnover: Turnover, noise: Noise, rng: np.random.Generator) -> Iterator[Ring]:
    """Those that formed, and then those that dissolved."""
    for formed in (True, False):
        search = _Search(turnover, noise, formed)
        for _ in range(_MOST_RINGS):
            if (members := search.next_set()) is None:
                break
            if search.is_ring(members):
                yield Ring(members, search.scores(members, rng))


class _Search:
    def __init__(self, turnover: Turnover, noise: Noise, formed: bool) -> None:
        self._turnover, self._noise, self._formed = turnover, noise, formed
        self._ratio = noise.ratio if formed else 1 / noise.ratio
        self._free = np.ones(turnover.size, bool)

    def next_set(self) -> Array | None:
        """Of the nodes that no earlier set has: those among which edges surely grew."""
        strength, members = max(self._candidates(), key=lambda found: found[0], default=(0, None))
        if members is None or strength < tuned.BLOCK_EVIDENCE:
            return None
        for _ in range(_SETTLING):
            gains = self._gains(self._edges(self._turnover.counts(members), BOTH))
            members = self._free & (gains > np.median(gains[members]) / 2)
            if members.sum() < LEAST_RING:
                return None
        counts = self._turnover.counts(members)
        gain = np.median(self._gains(self._edges(counts, BOTH))[members])
        least = max(tuned.RING_GAIN * self._noise.spread, tuned.RING_DENSITY * members.sum())
        if gain < least or self._strength(counts, members, BOTH) < tuned.BLOCK_EVIDENCE:
            return None
        self._free &= ~members
        return members

    def is_ring(self, members: Array) -> bool:
        """Nodes that join a group gain edges with it too, but its own nodes gain none together."""
        gains = self._gains(self._edges(self._turnover.counts(members), BOTH))
        lesser = members & (gains <= np.median(gains[members]))
        among = self._gains(self._edges(self._turnover.counts(lesser), BOTH))
        even = gains[lesser].mean() * lesser.sum() / members.sum()
        return bool(among[lesser].mean() > even / 2)

    def _candidates(self) -> Iterator[tuple[float, Array]]:
        """Ever smaller sets, each of the nodes that gained most surely towards the set before."""
        members, size = self._free, int(self._free.sum())
        while size >= LEAST_RING:
            counts = self._turnover.counts(members)
            yield self._strength(counts, members, HELD_OUT), members
            edges, size = self._edges(counts, SEARCHED), int(_SHRINK * size)
            variance = edges.within + self._ratio * (edges.without - 2 * edges.common)
            sure = self._gains(edges) / np.sqrt(np.abs(variance) + 1)
            members = np.zeros_like(members)
            members[np.argpartition(np.where(self._free, -sure, np.inf), size)[:size]] = True

    def _edges(self, counts: Array, pairs: slice) -> _Edges:
        lost, gained, common = counts[pairs].sum(axis=0)
        old, new = lost + common, gained + common
        return _Edges(old, new, common) if self._formed else _Edges(new, old, common)

    def _gains(self, edges: _Edges) -> Array:
        return np.asarray(edges.within - self._ratio * edges.without)

    def _strength(self, counts: Array, members: Array, pairs: slice) -> float:
        """The evidence that the edges among `members` grew by more than any block's may."""
        without, within, _ = (ends.sum() / 2 for ends in self._edges(counts[..., members], pairs))
        if within <= self._ratio * without:
            return 0.0
        # Where most pairs are joined, edges have less room to grow, and vary less.
        room = max(self._turnover.pairs(int(members.sum()), pairs), within) + 1
        before = self._ratio * without / room
        slack = (1 - (1 - before) ** (1 + tuned.BLOCK_CHANGE)) / before if before else np.inf
        slack = np.clip(slack, self._noise.slack, max(self._noise.slack, 1 + tuned.BLOCK_CHANGE))
        variance = self._noise.spread * (1 - (without + within) / (2 * max(room, without + 1)))
        return float(evidence(without, within, self._ratio, slack) / variance)

    def scores(self, members: Array, rng: np.random.Generator) -> Scores:
        """The log likelihood ratio of a typical member's gain against none, for normal counts."""
        edges = self._edges(self._turnover.counts(members), BOTH)
        typical, (without, within, common) = np.median(self._gains(edges)[members]), edges
        # The ring is beyond doubt by now, so edges that both runs have stay where they are.
        turned, share = without + within - 2 * common, self._ratio / (1 + self._ratio)
        variance = self._ratio * np.maximum(turned, 1) * self._noise.spread

        def score(gained: Array) -> Array:
            gains = self._gains(_Edges(common + turned - gained, common + gained, common))
            return np.asarray(typical * (gains - typical / 2) / variance)

        null = [score(rng.binomial(turned, share)) for _ in range(tosses(len(turned)))]
        return Scores(score(within - common), np.column_stack(null).astype(np.float32))

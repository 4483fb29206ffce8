"""Which kept nodes changed their connections by more than a fresh draw would.

A node is seen as its numbers of edges to each cell, in either run. The cells come from the union of
both graphs, and so favour neither. If the node has not changed, each of its edges falls to the old
or the new run by the toss of a coin. Tossing again gives the null distribution of any score, with
no model of the network. The model in `_move` can therefore only add power.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from dgraphon.common import Array
from dgraphon.inference.changes import thresholds as tuned
from dgraphon.inference.changes.counts import Noise, evidence
from dgraphon.stages.cell_links import Links

FALSE_DISCOVERY_RATE = 0.05
# That rate would ring on one quiet night in 20. Fewer than `_MANY` nodes are therefore named only
# if some would be at `_ALARM_RATE`.
_MANY, _ALARM_RATE = 10, 0.002
# Null scores in all, and how many of the highest anchor the tail beyond them.
_NULL_SCORES, _MOST_TOSSES, _TAIL = 40_000, 100, 10
# A likelihood ratio under e is no evidence.
_LEAST_SCORE = 1.0
# The null scores are pooled again so many times, without the nodes that were found.
_ROUNDS = 3


class Scores(NamedTuple):
    found: Array  # [node]
    null: Array  # [node, toss]

    @classmethod
    def joined(cls, blocks: Sequence["Scores"]) -> "Scores":
        return cls(*map(np.concatenate, zip(*blocks, strict=True)))


def too_sparse(degrees: Array) -> bool:
    """Whether a typical node has too few edges for its move to show."""
    return not degrees.any() or bool(np.median(degrees[degrees > 0]) < tuned.TELLING_DEGREE)


def tosses(nodes: int) -> int:
    return min(_MOST_TOSSES, 1 + _NULL_SCORES // nodes)


class Scorer:
    def __init__(self, blocks: Array, sizes: Array, noise: Noise) -> None:
        """`blocks[g, h]` counts both runs' edges from the `sizes[g]` nodes of g to cell h."""
        self._noise = noise
        self._shares = np.log((blocks + 0.5) / (blocks + 0.5).sum(axis=1, keepdims=True))
        self._priors = np.log((sizes + 0.5) / (sizes + 0.5).sum())
        self._tosses = tosses(int(sizes.sum()))

    def any_change(self, links: Links, rng: np.random.Generator) -> Scores:
        """Held against a fresh draw of all edges."""
        return self._with_null(self.difference, links, 0, rng)

    def move(self, links: Links, rng: np.random.Generator) -> Scores:
        """A move is a large change by itself, so edges that both runs have stay where they are.

        That finds movers with few edges, where the other nodes keep most of theirs.
        """
        return self._with_null(self._move, links, links.common, rng)

    def _with_null(
        self,
        score: Callable[[Links], Array],
        links: Links,
        staying: Array | int,
        rng: np.random.Generator,
    ) -> Scores:
        both, share = links.old + links.new, self._noise.ratio / (1 + self._noise.ratio)
        draws = (staying + rng.binomial(both - 2 * staying, share) for _ in range(self._tosses))
        null = [score(links._replace(old=both - new, new=new)) for new in draws]
        return Scores(score(links), np.column_stack(null).astype(np.float32))

    def likeliest_cells(self, links: Links) -> Array:
        """[run, node]."""
        return np.array([fit.argmax(axis=1) for fit in self._fits(links)])

    def _fits(self, links: Links) -> list[Array]:
        """For either run, [node, cell]: the log of the chance of that cell and the node's edges."""
        from scipy.sparse import csr_array

        starts = np.searchsorted(links.node, np.arange(links.nodes + 1))
        shape = links.nodes, self._shares.shape[1]
        return [
            csr_array((counts, links.cell, starts), shape) @ self._shares.T + self._priors
            for counts in (links.old, links.new)
        ]

    def shares_changed(self, links: Links) -> Array:
        """Per node, the share of its connections that would have to change to undo the change."""
        expected = self._noise.ratio * links.old
        moved = links.by_node(np.abs(links.new - expected))
        return np.asarray(moved / np.maximum(links.by_node(links.new + expected), 1e-9))

    def difference(self, links: Links) -> Array:
        """In degree, in one cell, or a little in many: the last is Chernoff's bound for a χ²."""
        ratio, slack = self._noise.ratio, self._noise.slack
        old, new = links.by_node(links.old), links.by_node(links.new)
        variance, best = self._noise.variance(old + new), np.zeros(links.nodes)
        each = evidence(links.old, links.new, ratio, slack) / variance[links.node]
        np.maximum.at(best, links.node, each)
        cells = np.maximum(np.bincount(links.node, minlength=links.nodes), 1)
        spread = np.maximum(2 * links.by_node(each) / cells, 1)
        ways = [
            evidence(old, new, ratio, slack) / variance,
            best - np.log(cells),
            cells / 2 * (spread - 1 - np.log(spread)),
        ]
        return np.asarray(np.max(ways, axis=0))

    def _move(self, links: Links) -> Array:
        """The log odds of two cells against one under a block model, but at most z²/2 of the move.

        The odds find a mover with few edges. The z clears a node that lies between two cells.
        """
        old, new = links.by_node(links.old), links.by_node(links.new)
        before, after = self._fits(links)
        odds = _log_sum(before) + _log_sum(after) - _log_sum(before + after - self._priors)
        origin, goal = (fit.argmax(axis=1)[links.node] for fit in (before, after))
        toward = self._shares[goal, links.cell] - self._shares[origin, links.cell]
        both, edges = links.old + links.new, np.maximum(old + new, 1)
        toward -= (links.by_node(toward * both) / edges)[links.node]
        variance = links.by_node(toward**2 * both) * old * new / edges**2
        contrast = links.by_node(toward * links.new) ** 2 / np.maximum(2 * variance, 1e-9)
        # A shift that stays within ordinary growth is none, however many edges show it.
        beyond = links.by_node(evidence(links.old, links.new, self._noise.ratio, self._noise.slack))
        return np.asarray(
            np.minimum(odds, np.minimum(contrast, beyond) / self._noise.variance(edges))
        )


def _log_sum(logs: Array) -> Array:
    top = logs.max(axis=1)
    terms = np.exp(np.maximum(logs - top[:, None], -50, dtype=np.float32))
    return np.asarray(top + np.log(terms.sum(axis=1)))


def surprises(moves: Scores, others: Scores, rings: Sequence[Scores] = ()) -> Array:
    """Per node, −log10 of the chance of such scores, by a weighted Bonferroni bound.

    Movers have the fewest edges to show their change, so they get most of the weight.
    """
    rest = tuned.OTHER_CHANGES / (1 + len(rings))
    weighted = [(moves, 1 - tuned.OTHER_CHANGES), *((one, rest) for one in (others, *rings))]
    usual = np.ones(len(moves.found), bool)
    for _ in range(1 + _ROUNDS):
        logs = [_log_chance(one.found, one.null[usual]) - np.log(w) for one, w in weighted]
        found = np.maximum(-np.min(logs, axis=0), 0) / np.log(10)
        # Tossing the edges of a node that changed gives higher scores than chance does.
        usual = ~discoveries(found)
        if usual.all() or usual.mean() < 0.5:
            break
    return np.asarray(found)


def _log_chance(found: Array, null: Array) -> Array:
    """The null scores are pooled over the nodes."""
    usual = np.sort(null, axis=None)
    # A log likelihood ratio has a tail that falls at least as e^−t.
    anchor = max(_LEAST_SCORE, float(usual[-min(_TAIL, len(usual))]))
    # The null scores are rounded to single precision.
    above = len(usual) - np.searchsorted(usual, np.minimum(found, anchor) * (1 - 1e-6))
    logs = np.log(np.maximum(above, _TAIL) / max(len(usual), _TAIL)) - np.maximum(found - anchor, 0)
    # Where hardly an edge has changed, even a trifle would top the null scores.
    return np.where(found < _LEAST_SCORE, 0, logs)


def discoveries(surprises: Array) -> Array:
    """Benjamini and Hochberg's choice among these nodes, unless that could be a false alarm.

    Where the changed nodes stand well apart, that choice would end with nodes that are nearly all
    false. It therefore stops where further nodes would be more often false than true.
    """
    ordered = np.sort(surprises)[::-1]
    named, by_chance = np.arange(1, len(ordered) + 1), len(ordered) * 10.0**-ordered
    allowed = by_chance <= FALSE_DISCOVERY_RATE * named
    if not (allowed[_MANY - 1 :].any() or np.any(by_chance <= _ALARM_RATE * named)):
        return np.zeros(len(surprises), bool)
    last = np.argmax(np.where(allowed, named - 2 * by_chance, 0))
    return np.asarray(surprises >= ordered[last])

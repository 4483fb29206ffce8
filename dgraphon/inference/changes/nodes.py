"""Which kept nodes changed their connections by more than a fresh draw would.

A node is seen as its numbers of edges to each cell, in either run. The cells come from the union of
both graphs, and so favour neither. If the node has not changed, each of its edges falls to the old
or the new run by the toss of a coin. Tossing again gives the null distribution of any score, with
no model of the network. The model in `_move` can therefore only add power.
"""

import numpy as np

from dgraphon.common import Array
from dgraphon.inference.changes.counts import Noise, evidence
from dgraphon.stages.cell_links import Links

FALSE_DISCOVERY_RATE = 0.05
# That rate would ring on one quiet night in 20. Fewer than `_MANY` nodes are therefore named only
# if some would be at `_ALARM_RATE`.
_MANY, _ALARM_RATE = 10, 0.002
# A node with fewer edges than this can move them all, and a fresh draw would too often do the same.
TELLING_DEGREE = 5
# A changed edge has two ends. It is put down to one alone if that changed this many times more.
BLAME = 3.0
# Null scores in all, and how many of the highest anchor the tail beyond them.
_NULL_SCORES, _MOST_TOSSES, _TAIL = 40_000, 100, 10
_LEAST_SCORE = 1.0


class Scorer:
    def __init__(self, blocks: Array, sizes: Array, noise: Noise) -> None:
        """`blocks[g, h]` counts both runs' edges from the `sizes[g]` nodes of g to cell h."""
        self._noise = noise
        self._shares = np.log((blocks + 0.5) / (blocks + 0.5).sum(axis=1, keepdims=True))
        self._priors = np.log((sizes + 0.5) / (sizes + 0.5).sum())
        self._tosses = min(_MOST_TOSSES, 1 + _NULL_SCORES // int(sizes.sum()))

    def scores(self, links: Links) -> Array:
        """[2, node]: the evidence for any change, and for a move from one cell to another."""
        return np.array([self._any_change(links), self._move(links)])

    def null_scores(self, links: Links, rng: np.random.Generator) -> Array:
        """[2, node, toss]. Any change is held against a fresh draw of all edges.

        A move is a large change by itself, so edges that both runs have stay where they are. That
        finds movers with few edges, where the other nodes keep most of theirs.
        """
        both, share = links.old + links.new, self._noise.ratio / (1 + self._noise.ratio)

        def tossed(staying: Array | int) -> Links:
            new = staying + rng.binomial(both - 2 * staying, share)
            return links._replace(old=both - new, new=new)

        draws = (tossed(0) for _ in range(self._tosses))
        return np.dstack([[self._any_change(d), self._move(tossed(links.common))] for d in draws])

    def shares_changed(self, links: Links) -> Array:
        """Per node, the share of its connections that would have to change to undo the change."""
        expected = self._noise.ratio * links.old
        moved = links.by_node(np.abs(links.new - expected))
        return np.asarray(moved / np.maximum(links.by_node(links.new + expected), 1e-9))

    def _any_change(self, links: Links) -> Array:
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
        from scipy.sparse import csr_array

        old, new = links.by_node(links.old), links.by_node(links.new)
        starts = np.searchsorted(links.node, np.arange(links.nodes + 1))
        shape = links.nodes, self._shares.shape[1]
        before, after = (
            csr_array((counts, links.cell, starts), shape) @ self._shares.T + self._priors
            for counts in (links.old, links.new)
        )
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
    return np.asarray(top + np.log(np.exp(np.maximum(logs - top[:, None], -50)).sum(axis=1)))


def surprise(scores: Array, null: Array) -> Array:
    """Per node, −log10 of the chance of such scores. `null` is pooled over its nodes."""
    logs = []
    for found, usual in zip(scores, np.sort(null.reshape(len(null), -1)), strict=True):
        # A log likelihood ratio has a tail that falls at least as e^−t.
        anchor = max(_LEAST_SCORE, usual[-min(_TAIL, len(usual))])
        above = len(usual) - np.searchsorted(usual, np.minimum(found, anchor) - 1e-9)
        chance = np.maximum(above, _TAIL) / max(len(usual), _TAIL)
        logs.append(np.log(chance) - np.maximum(found - anchor, 0))
        # Where hardly an edge has changed, even a trifle would top the null scores.
        logs[-1][found < _LEAST_SCORE] = 0
    return np.asarray(np.maximum(-np.min(logs, axis=0) - np.log(len(scores)), 0) / np.log(10))


def discoveries(surprises: Array) -> Array:
    """Benjamini and Hochberg's choice among these nodes, unless that could be a false alarm."""
    ordered = np.sort(surprises)[::-1]
    needed = np.log10(len(ordered) / np.arange(1, len(ordered) + 1))
    cut = ordered[ordered >= needed - np.log10(FALSE_DISCOVERY_RATE)].min(initial=np.inf)
    found = np.asarray(surprises >= cut)
    sure = found.sum() >= _MANY or np.any(ordered >= needed - np.log10(_ALARM_RATE))
    return found if sure else np.zeros_like(found)

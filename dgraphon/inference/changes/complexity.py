"""Which of two networks is more complex, from repeated parts of equal size and density.

A dimension decides where both have one, and groups count as dimension 0. Where neither is a space,
the number of groups decides.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dgraphon.inference.changes.dimensions import DIMENSION, LATENT
from dgraphon.inference.dimension import Dimension
from dgraphon.inference.latent import Latent

GROUP_COUNT = "number of groups"
_LEAST_REPEATS = 3
# Of either count of groups, so that two counts that never vary differ by ±0.5.
_COUNT_ERROR = 0.35


class Reading(NamedTuple):
    """What one analysis says about complexity."""

    latent: Latent
    dimension: Dimension
    n_groups: int
    more_groups: bool


@dataclass(frozen=True)
class Complexity:
    """Which of two networks is more complex.

    Attributes:
        more_complex: `first` or `second`; None if they cannot be told apart.
        measure: What was compared; None if nothing could be.
        first, second: Its values.
        difference, low, high: The second less the first, with its 90% interval. An end is None
            where groups are too many to count.
        nodes, edges: The size of the parts compared; None if the whole networks were.
        reason: All that in a sentence.
    """

    reason: str
    more_complex: str | None = None
    measure: str | None = None
    first: float | None = None
    second: float | None = None
    difference: float | None = None
    low: float | None = None
    high: float | None = None
    nodes: int | None = None
    edges: int | None = None

    def __str__(self) -> str:
        return self.reason


class _Value(NamedTuple):
    value: float
    error: float  # half of its interval
    at_least: bool = False


def _of_estimate(found: Latent | Dimension) -> _Value | None:
    if not found.value or found.low is None or found.high is None:
        return None
    return _Value(found.value, (found.high - found.low) / 2)


# A part that has lost its network's structure to thinning says nothing about that network.
def _latent(part: Reading, whole: Reading) -> _Value | None:
    if part.latent.verdict in ("groups", "none") and whole.latent.verdict == part.latent.verdict:
        return _Value(0, 0)
    return _of_estimate(part.latent)


def _minkowski(part: Reading, _: Reading) -> _Value | None:
    return _of_estimate(part.dimension)


def _groups(part: Reading, whole: Reading) -> _Value | None:
    lost = part.n_groups == 1 < whole.n_groups
    if lost or "resolved" in (part.latent.verdict, whole.latent.verdict):
        return None
    return _Value(part.n_groups, _COUNT_ERROR, part.more_groups)


_MEASURES: dict[str, Callable[[Reading, Reading], _Value | None]] = {
    LATENT: _latent,
    DIMENSION: _minkowski,
    GROUP_COUNT: _groups,
}


def judge_complexity(
    wholes: Sequence[Reading], repeats: Sequence[Sequence[Reading]], nodes: int, edges: int
) -> Complexity:
    matched = f"at {nodes:,} nodes and about {edges:,} edges each"
    for name, read in _MEASURES.items():
        pairs = _pairs(read, repeats, wholes)
        if len(pairs) >= max(_LEAST_REPEATS, len(repeats) / 2):
            return _verdict(name, pairs, matched, nodes, edges)
    # Once resolved, a dimension does not depend on size or density.
    if pairs := _pairs(_latent, [wholes], wholes):
        return _verdict(LATENT, pairs, f"in full, as too little is left {matched}", None, None)
    return Complexity(
        f"Cannot tell: {matched}, they have neither a dimension nor a number of groups that can "
        "be read in both.",
        nodes=nodes,
        edges=edges,
    )


def _pairs(
    read: Callable[[Reading, Reading], _Value | None],
    repeats: Sequence[Sequence[Reading]],
    wholes: Sequence[Reading],
) -> list[tuple[_Value, _Value]]:
    """The repeats in which both have a value, and the two can be ranked."""
    values = [tuple(map(read, parts, wholes)) for parts in repeats]
    return [
        (a, b)
        for a, b in values
        if a and b and a.value + b.value and not (a.at_least and b.at_least)
    ]


def _verdict(
    name: str, pairs: list[tuple[_Value, _Value]], where: str, nodes: int | None, edges: int | None
) -> Complexity:
    from scipy.special import stdtrit

    values, errors, bounds = np.array(pairs, float).T  # each [network, repeat]
    first, second = values.mean(axis=1).tolist()
    difference, error, count = second - first, math.hypot(*errors.mean(axis=1)), len(pairs)
    if count > 1:
        # The repeats share their networks, so more of them do not narrow the interval.
        error = math.hypot(error, stdtrit(count - 1, 0.95) * np.std(values[1] - values[0], ddof=1))
    low = -math.inf if bounds[0].any() else difference - error
    high = math.inf if bounds[1].any() else difference + error
    more = "second" if low > 0 else "first" if high < 0 else None
    digits = 1 if name == GROUP_COUNT else 2
    shown = [
        f"{'at least ' * bool(open_end.any())}{value:.{digits}f}"
        for value, open_end in zip((first, second), bounds, strict=True)
    ]
    reason = (
        f"{f'The {more} is more complex' if more else 'Neither is clearly more complex'}: {name} "
        f"{shown[0]} against {shown[1]}, {where}. The difference is {difference:+.{digits}f} "
        f"({low:+.{digits}f} to {high:+.{digits}f})."
    )
    lowest, highest = (end if math.isfinite(end) else None for end in (low, high))
    return Complexity(reason, more, name, first, second, difference, lowest, highest, nodes, edges)

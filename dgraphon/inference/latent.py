"""The latent dimension, its interval and the verdict. See docs/latent.md."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from dgraphon.common import Array
from dgraphon.inference.latent_constants import LATENT, LatentConstants
from dgraphon.stages.structure.shape import View
from dgraphon.stages.structure.walk import COARSEST_RESOLUTION

if TYPE_CHECKING:
    import pandas as pd

# Above this, a neighbourhood holds too few nodes to show the drop after the last direction.
HIGHEST = 6
# A graph is a tree, or dust, rather than a space, beyond these shares of its nodes.
_MOST_DANGLING, _LEAST_WHOLE = 0.7, 0.2
# Setting long-range links aside must leave this share of the nodes in one piece.
_LEAST_KEPT = 0.8
# The factor in resolution over which a dimension must hold, if it was lower from closer up;
# and over which it stands even if the whole space, at the very end, looks larger.
_SETTLED, _BEYOND_DOUBT = 2.5, 10
_BUMP, _MOST_DOUBT, _LINE = 0.55, 0.5, 1.03
_UNCLEAR = "No one dimension stands out, in narrow neighbourhoods or in wide ones."
# While neighbourhoods are small, only the probes in the densest spots are heard.
_LEAST_HEARD = 0.75
_CERTAIN_DROP = 30
# Nearly all of a neighbourhood lies within half its radius.
_CLUMP_GROWTH = 0.15
# Multiples of the least drop.
_IF_CLUMPY, _IF_PRUNED, _PLAIN = 4, 2, 2.4
TWO_SPACES = "Wide neighbourhoods show fewer dimensions than narrow ones, and neither prevails."
_CLUMPS = "The nodes sit in separate clumps, and fill no space."
# A probe disagrees plainly if a direction that counts is this thin there, or the next this wide.
_THIN, _WIDE = 0.02, 0.3
_MODES_PER_DIRECTION = 4


@dataclass(frozen=True, kw_only=True)
class Latent:
    """The dimension of the space that the nodes live in, and how far the data support that.

    Attributes:
        value: The dimension; None unless the verdict is `resolved`.
        low, high: Its 90% interval. `low` alone means "at least".
        verdict: `resolved`, `groups`, `none` or `unresolved`.
        reason: The verdict in one sentence.
        resolutions, dimensions, used: The columns of `profile`.
    """

    value: float | None = None
    low: float | None = None
    high: float | None = None
    verdict: str = "unresolved"
    reason: str = ""
    resolutions: tuple[float, ...] = field(default=(), repr=False)
    dimensions: tuple[float, ...] = field(default=(), repr=False)
    used: tuple[bool, ...] = field(default=(), repr=False)

    @property
    def profile(self) -> "pd.DataFrame":
        """The dimension seen at each resolution, and whether the value rests on that reading."""
        import pandas as pd

        columns = {"resolution": self.resolutions, "dimension": self.dimensions, "used": self.used}
        return pd.DataFrame(columns).astype({"resolution": float, "dimension": float, "used": bool})


class _Profile(NamedTuple):
    """One entry for each scale at which most probes had enough points, from fine to coarse."""

    resolutions: Array
    heard: Array  # the share of probes with enough points
    growth: Array
    dimensions: Array
    doubts: Array  # how far from 0 or 1 the directions count, in all
    counted: Array  # the directions that count by more than half
    drops: Array  # the spread of the last of those, over that of the next
    mixed: Array  # the share of probes that plainly see another number


def _profile(view: View, constants: LatentConstants) -> _Profile:
    seen = np.isfinite(view.growth).mean(axis=1) >= 0.5
    spreads = np.empty((int(seen.sum()), view.spreads.shape[2]))
    for out, rows in zip(spreads, view.spreads[seen], strict=True):
        out[:] = np.quantile(rows[np.isfinite(rows[:, 0])], constants.probe_quantile, axis=0)
    spreads = np.minimum.accumulate(np.maximum(spreads, 1e-6), axis=1)
    ranks = np.arange(2, spreads.shape[1] + 1)
    halves = constants.half_spread * (ranks / 2) ** -constants.half_spread_decay
    # A direction counts if it is wide, and no cliff lies between it and the one before.
    halves = np.maximum(halves, constants.cliff * spreads[:, :-1] * (ranks > 2))
    shares = np.cumprod(1 / (1 + (halves / spreads[:, 1:]) ** (1 / constants.softness)), axis=1)
    counted = np.minimum(1 + (shares > 0.5).sum(axis=1), spreads.shape[1] - 1)
    rows, probes = np.arange(len(spreads)), view.spreads[seen]
    return _Profile(
        np.median(view.resolutions[seen], axis=1),
        np.isfinite(view.growth[seen]).mean(axis=1),
        np.array([np.median(row[np.isfinite(row)]) for row in view.growth[seen]]),
        1 + shares.sum(axis=1),
        np.minimum(shares, 1 - shares).sum(axis=1),
        counted,
        spreads[rows, counted - 1] / spreads[rows, counted],
        ((probes[rows, :, counted - 1] < _THIN) | (probes[rows, :, counted] > _WIDE)).mean(axis=1),
    )


def judge(view: View, modes: int, constants: LatentConstants = LATENT) -> tuple[Latent, bool]:
    """`resolved` or `unresolved`, from one way of looking at a graph with so many clear modes.

    And whether some scale shows an evenly filled surface, even if that is too little to go on.
    """
    profile = _profile(view, constants)
    filled = (profile.drops >= _CERTAIN_DROP) & (profile.growth >= profile.counted / 2)
    hint = bool(filled.any()) and view.dangling <= _MOST_DANGLING / 2
    return _verdict(view, profile, modes, constants), hint


def _verdict(view: View, profile: _Profile, modes: int, constants: LatentConstants) -> Latent:
    base = Latent(
        resolutions=tuple(profile.resolutions.round(1).tolist()),
        dimensions=tuple(profile.dimensions.round(2).tolist()),
        used=(False,) * len(profile.dimensions),
    )
    if view.dangling > _MOST_DANGLING:
        return replace(base, reason="Most nodes lie on branches, as in a tree, and fill no space.")
    if not len(profile.dimensions):
        return replace(base, reason="The nodes form no neighbourhoods large enough to measure.")
    even = profile.growth >= constants.least_growth * profile.counted
    if not even.any():
        return replace(base, reason=_CLUMPS)
    used = _plateau(view, profile, even, constants)
    if not used.any():
        return replace(base, low=_at_least(profile, modes), reason=_UNCLEAR)
    weights = used / (profile.doubts + 0.05) ** 2
    value = float(np.average(profile.dimensions, weights=weights))
    if objection := _objection(view, profile, weights, value, constants):
        return replace(base, low=_at_least(profile, modes), reason=objection)
    doubt = float(np.average(profile.doubts, weights=weights))
    # A second look is a second chance to be wrong. And very many directions leave so little room
    # that the thinnest may have gone unseen.
    if doubt > (constants.rival_doubt if view.pruned else _MOST_DOUBT) or round(value) >= HIGHEST:
        return replace(base, low=_at_least(profile, modes), reason=_UNCLEAR)
    error = constants.least_error * value + constants.doubt_error * doubt
    finest, coarsest = profile.resolutions[used].max(), profile.resolutions[used].min()
    sizes = f"{coarsest:,.0f}" + f" to {finest:,.0f}" * (round(finest) > round(coarsest))
    return replace(
        base,
        value=round(value, 3),
        low=round(value - error, 3),
        high=round(value + error, 3),
        verdict="resolved",
        reason=f"The same dimension shows with the network cut into {sizes} regions.",
        used=tuple(used.tolist()),
    )


def _room(dimension: Array | int, constants: LatentConstants) -> Array:
    """The resolution below which a space of this dimension may look curved, or thin."""
    return np.asarray(constants.room * constants.room_per_dimension**dimension)


def _plateau(view: View, profile: _Profile, even: Array, constants: LatentConstants) -> Array:
    """The scales that clearly show the highest dimension for which there is enough evidence.

    Noise makes no clear drop, while a thin direction vanishes at coarse resolutions.
    """
    # A few clumps can pass for a surface, and so can what is left when links are set aside.
    clumpy = np.any(profile.growth < _CLUMP_GROWTH)
    least_drop = constants.least_drop * (_IF_CLUMPY if clumpy else _IF_PRUNED if view.pruned else 1)
    clear = even & (profile.drops >= least_drop) & (profile.heard >= _LEAST_HEARD)
    # Near the end of a walk, only scales that back up a finer one count.
    flat = ~np.bool_(view.walked) | (profile.resolutions >= _room(profile.counted, constants))
    clear &= flat | (profile.resolutions >= _room(profile.counted - 1, constants))
    best, most = np.zeros_like(clear), constants.least_evidence
    for dimension in range(HIGHEST, 0, -1):
        used = clear & (profile.counted == dimension)
        if not np.any(used & flat) or (used.sum() < 2 and (view.pruned or not view.walked)):
            continue
        # A scale adds only as much as it is coarser than the one before: up to a factor of 2.
        reached = np.log2(np.minimum.accumulate(profile.resolutions[used]))
        steps = np.minimum(-np.diff(reached, prepend=np.inf), 1)
        evidence = steps @ np.log(np.minimum(profile.drops[used], _CERTAIN_DROP))
        if evidence >= most:
            best, most = used, evidence
        # A plain drop rules out every lower dimension, even where it is too little to go on.
        if profile.drops[used & flat].max() >= _PLAIN * least_drop:
            break
    return np.asarray(best)


def _objection(
    view: View, profile: _Profile, weights: Array, value: float, constants: LatentConstants
) -> str | None:
    """Why the plateau is no dimension of the whole network, if it is not."""
    best, used = int(np.argmax(weights)), weights > 0
    d = int(profile.counted[best])
    room = float(_room(d, constants))
    # Clumps and branches fit a surface of few dimensions, and more of them one of more. Roads too
    # are lines from close up, but then stay a plane for long.
    coarser = profile.dimensions[best:][profile.resolutions[best:] >= room]
    rises_later = np.any(coarser[-1:] > value + constants.most_rise * max(d, 2))
    rose = np.any(profile.counted[:best][profile.drops[:best] >= constants.least_drop] < d)
    span = profile.resolutions[used].max() / profile.resolutions[used].min()
    if (rises_later and span < _BEYOND_DOUBT) or (rose and not (view.walked and span >= _SETTLED)):
        return "The dimension keeps rising as wider neighbourhoods are taken."
    # Noise only fades as neighbourhoods widen. A reading that rose and fell saw a real direction.
    finer = profile.dimensions[:best]
    if np.any((finer > value + _BUMP) & (finer > np.minimum.accumulate(finer) + _BUMP)):
        return "A further direction shows in some neighbourhoods, too faintly to count."
    if np.any(profile.growth[:best] < _CLUMP_GROWTH):
        return _CLUMPS
    if profile.mixed[used].min() > constants.most_mixed:
        return "Parts of the network differ in dimension."
    if profile.resolutions.min() > constants.reach * max(room, COARSEST_RESOLUTION):
        return "Nodes have near neighbours, but no order beyond them."
    # Only a line stays what it was when it is cut to pieces.
    is_line = profile.dimensions.max() < _LINE
    if view.largest_piece < (_LEAST_KEPT if view.pruned else _LEAST_WHOLE) and not is_line:
        return "The network falls into pieces that are too small to fill a space."
    return TWO_SPACES if _has_rival(view, profile, weights, constants) else None


def _has_rival(view: View, profile: _Profile, weights: Array, constants: LatentConstants) -> bool:
    """Whether other scales show another dimension, with as good a claim.

    The fuzz around hubs is a direction that fades as neighbourhoods widen. But so is the width of a
    strip, or of clusters in a row. Only the clearer of the two readings tells them apart.
    """
    best, used = int(np.argmax(weights)), weights > 0
    d, is_coarser = int(profile.counted[best]), np.arange(len(weights)) >= best
    fewer = is_coarser & (profile.counted < d) & (profile.resolutions >= _room(d, constants))
    plainest = profile.drops[used].max() / (_IF_PRUNED if view.pruned else 1)
    if plainest < min(constants.rival * profile.drops[fewer].max(initial=0), _CERTAIN_DROP / 2):
        return True
    clear = profile.drops >= constants.least_drop
    more = np.any(clear & ~is_coarser & (profile.counted > d))
    if more and d == 1 and profile.growth[used].max() < constants.line_growth:
        return True
    differs = more or np.any(clear & is_coarser & (profile.counted < d))
    return bool(differs and np.average(profile.doubts, weights=weights) > constants.rival_doubt)


def _at_least(profile: _Profile, modes: int) -> float | None:
    """A dimension that any space behind the network must have, where that is worth saying.

    Curvature adds directions, so only the lowest reading counts, and only so far. With few modes,
    noise may be all that adds them.
    """
    least = min(float(np.floor(profile.dimensions.min() + 0.1)), HIGHEST - 1.0)
    return least if least >= 3 and modes >= _MODES_PER_DIRECTION * least else None

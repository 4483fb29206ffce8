"""The dimension of a set of probes, beside two other readings of the same data.

The value comes from distances. Angles give a second reading. And the Minkowski dimension is that
of the most complex place, however few nodes live there, so the emptiest places give a third.
"""

from dataclasses import dataclass

import numpy as np

from dgraphon.common import Array
from dgraphon.inference.constants import CONSTANTS, Constants
from dgraphon.inference.ladders import Steps, ladders_of
from dgraphon.inference.neighborhoods import Neighborhoods
from dgraphon.inference.scaling import Scaling, fit_scaling
from dgraphon.inference.smoothing import Pool
from dgraphon.stages.profile import EDGES

# One probe in so many lives in an empty place, going by the distance to its node of this rank.
EMPTIEST, SPACING_RANK = 5, 40


@dataclass(frozen=True)
class Evidence:
    """All that the readings need. It depends on no fitted constant.

    Attributes:
        ladders, emptiest: The ladders of all the probes, and of those in the emptiest places.
        directions: From the angles; None where the pool is too thin to show them.
        is_complete, level: Those of `Pool`; the level is the median.
        span: The smoothed diameter, in units of its noise.
    """

    ladders: list[Steps]
    emptiest: list[Steps]
    directions: float | None
    is_complete: bool
    level: float
    span: float

    @classmethod
    def of(cls, pool: Pool, around: Neighborhoods, probes: Array) -> "Evidence":
        if not pool.shows(probes):
            return cls(ladders_of(pool, around, probes), [], None, False, 0.0, np.inf)
        spacing = around.smoothed[probes, EDGES.searchsorted(SPACING_RANK)]
        emptiest = probes[np.argsort(-spacing, kind="stable")[: len(probes) // EMPTIEST]]
        return cls(
            ladders=ladders_of(pool, around, probes),
            emptiest=ladders_of(pool, around, emptiest),
            directions=around.directions(probes),
            is_complete=pool.is_complete,
            level=float(np.median(pool.levels[probes])),
            span=float(around.far[probes].mean() / around.noise[probes].mean()),
        )


@dataclass(frozen=True)
class Reading:
    """A fit, and what the other readings say of it.

    Attributes:
        angles: The least and the largest dimension that the angles allow, if they were read.
        dissent: The factor by which the value lies outside that.
        is_crowded: Whether the emptiest places are, or may well be, more complex.
    """

    fit: Scaling
    angles: tuple[float, float] | None
    dissent: float
    is_crowded: bool


def read(evidence: Evidence, constants: Constants = CONSTANTS) -> Reading | None:
    """None when the probes have no range of scales."""
    # Blocks too close to tell apart make a cloud that has the shape of the noise.
    if evidence.span < constants.min_range:
        return None
    if (fit := fit_scaling(evidence.ladders, constants)) is None:
        return None
    angles = _allowed_by_angles(evidence, fit, constants)
    least, largest = angles or (fit.value, fit.value)
    # Where the density is even, the emptiest places are only the boundary and the unlucky.
    unevenness, is_crowded = evidence.ladders[-1].unevenness, False
    if unevenness > constants.min_unevenness:
        empty = fit_scaling(evidence.emptiest, constants)
        is_crowded = empty is not None and empty.value > constants.max_crowding * fit.value
    # A line has no simpler part to crowd on.
    if (evidence.directions or 1) > constants.line_directions:
        is_rough = fit.error > constants.max_uneven_error
        is_crowded |= unevenness > (
            constants.min_unevenness if is_rough else constants.lumpy_unevenness
        )
    dissent = max(1, least / fit.value, fit.value / largest)
    return Reading(fit, angles, dissent, is_crowded)


def _allowed_by_angles(
    evidence: Evidence, fit: Scaling, constants: Constants
) -> tuple[float, float] | None:
    """A direction counts once where W is smooth along it, and twice where W jumps."""
    if (directions := evidence.directions) is None:
        return None
    jump = min(1, fit.detail / constants.sharp_detail)
    is_sharp = fit.is_exact or jump == 1 or evidence.level > constants.sharp_level
    if is_sharp and not evidence.is_complete:
        return 2 * (directions - constants.sharp_slack), 2 * (directions + constants.sharp_slack)
    return directions, (1 + jump if evidence.is_complete and not fit.is_exact else 2) * directions

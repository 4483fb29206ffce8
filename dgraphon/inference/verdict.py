"""Whether a fitted dimension can be trusted, and what can be said if not.

Each reason for doubt adds to the error. A value is given when its interval is still narrow.
"""

import math
from dataclasses import dataclass, replace

from dgraphon.inference.constants import CONSTANTS, Constants
from dgraphon.inference.evidence import gather_evidence
from dgraphon.inference.scaling import Scaling, fit_scaling
from dgraphon.inference.smoothing import Pool
from dgraphon.stages.profile import MIN_COMMON_NEIGHBORS, Profile

_AGREEMENT = math.log(CONSTANTS.max_miss)
_NOISY = (
    "Noise hides the small differences between nodes, and the large ones are too few or too "
    "irregular to give a dimension. More nodes would help."
)
_DISSENT = "Two ways of measuring it, by distances and by angles, disagree."
_SQUEEZED = (
    "The space shows no whole number of directions, so it is a fractal, or too narrow for so few "
    "nodes. Either way, noise hides the scales that would give its dimension."
)
_CROWDED = (
    "The nodes crowd on parts of their space. The emptier places may be more complex, and hold too "
    "few nodes to measure."
)
_COMPLEX_PART = "One part is more complex than the rest, but gives no value; analyse it apart."


@dataclass(frozen=True)
class Reading:
    """A fit, checked against the rest of the evidence.

    Attributes:
        value: That of the fit, moved some way towards the second reading.
        doubts: Standard errors of the log of the value, each under the words for its cause.
        agrees: Whether the second reading does.
        least: The least dimension that the angles allow, or 0 if they were not read.
        simpler: The dimension of a simpler part, if the fit is that of the more complex one.
    """

    fit: Scaling
    value: float
    doubts: dict[str, float]
    agrees: bool
    least: float = 0.0
    simpler: float | None = None

    @property
    def error(self) -> float:
        return math.hypot(*self.doubts.values())

    def interval(self, constants: Constants = CONSTANTS) -> tuple[float, float]:
        factor = math.exp(min(constants.interval_width * self.error, 10))
        return self.value / factor, self.value * factor


@dataclass(frozen=True)
class Finding:
    """A `reading` that can be trusted, or the `reason` why there is none."""

    reading: Reading | None = None
    reason: str = ""
    at_least: float | None = None


def judge(profile: Profile, pool: Pool | None, max_dimension: float | None = None) -> Finding:
    if reason := too_little(profile, pool):
        return Finding(reason=reason)
    assert pool is not None
    found = decide(read([fit_scaling(part) for part in gather_evidence(pool)]))
    if found.reading and max_dimension is not None and found.reading.interval()[0] > max_dimension:
        bound = f"the bound of {max_dimension:g}"
        return Finding(reason=f"The fit lies above {bound}; raise or drop max_dimension.")
    return found


def too_little(profile: Profile, pool: Pool | None) -> str | None:
    """Why no fit is worth trying, if so."""
    needs = f"and this measure needs {MIN_COMMON_NEIGHBORS}."
    if pool is None or profile.median_degree < MIN_COMMON_NEIGHBORS:
        typical = f"{profile.median_degree:.0f} neighbour{'s' * (profile.median_degree != 1)}"
        return f"Too few edges: a typical node has {typical}, {needs}"
    if (common := pool.typical_common) < MIN_COMMON_NEIGHBORS:
        shares = f"shares {common} neighbour{'s' * (common != 1)} with the node most like it"
        return f"Too few edges: a typical node {shares}, {needs}"
    if len(profile.sizes) < CONSTANTS.min_nodes:
        return (
            f"Too few nodes: {len(profile.sizes)} have edges and differ from each other, and this "
            f"measure needs {CONSTANTS.min_nodes}."
        )
    return None


def read(fits: list[Scaling | None], constants: Constants = CONSTANTS) -> Reading | None:
    """From the fits of the parts of `gather_evidence`: that of the most complex one that stands."""
    whole, *parts = (_checked(fit, constants) if fit else None for fit in fits)
    if len(sides := [part for part in parts if part]) < 2:
        return whole
    low, high = sorted(sides, key=lambda side: side.value)
    chance = constants.parts_errors * math.hypot(low.error, high.error)
    # The error of a small part is large, but needs no allowance if the angles say the same.
    by_angles = high.agrees and high.least > constants.max_miss * low.least
    differ = math.log(high.value / low.value) > _AGREEMENT + chance * (not by_angles)
    return replace(high, simpler=low.value) if differ else whole


def _checked(fit: Scaling, constants: Constants) -> Reading:
    part = fit.part
    # Where the pool is too thin for angles, the second reading is the ladder's first step.
    if part.directions is None:
        return Reading(fit, fit.value, {_NOISY: fit.error}, agrees=fit.is_exact)
    # Roughness makes a line look thicker than it is.
    directions = 1 if part.directions < constants.line_directions else part.directions
    # A space looks thinner where it is squeezed, and the more so the more directions it has.
    error = constants.error_angles * max(1, directions - 1)
    # A direction counts once where W is smooth along it, and twice where W jumps.
    jumps = fit.is_exact or part.sharpness > constants.sharp_level
    factors = [2] if jumps else [1] if part.flatness == 1 else [1, 2]
    shift = min((math.log(k * directions / fit.value) for k in factors), key=abs)
    gap = abs(shift)
    # Where noise leaves only scales that reach a boundary, both readings fall short together.
    fraction = abs(math.log(round(directions) / directions))
    # Nodes that keep to the corners and edges of a flat space hide how many directions it has.
    crowding = part.flatness * part.ladders[-1].unevenness * (directions > 1)
    doubts = {
        _NOISY: fit.error,
        _SQUEEZED: constants.error_fraction * fraction * fit.error,
        _DISSENT: constants.error_dissent * max(0, gap - error),
        _CROWDED: constants.error_crowding * crowding,
    }
    # An exact ladder needs no help.
    value = fit.value * math.exp(constants.weight_angles * shift * (not fit.is_exact))
    return Reading(fit, value, doubts, gap <= _AGREEMENT, directions * (2 if fit.is_exact else 1))


def decide(reading: Reading | None, constants: Constants = CONSTANTS) -> Finding:
    if reading is None:
        return Finding(reason=_NOISY)
    value, part, low = reading.value, reading.fit.part, reading.interval(constants)[0]
    # Each dimension multiplies the nodes that it takes to see one range of scales.
    highest = constants.dimensions_per_doubling * math.log2(part.nodes)
    if reading.agrees and value <= highest and reading.error <= constants.max_error:
        return Finding(reading)
    # Noise raises both distances and angles, so the lower one counts, less a margin.
    least = min(min(low, reading.least) / constants.max_miss, highest)
    # Where no scale stands clear of noise, both readings measure the noise.
    is_clear = part.ladders[-1].signal.max() >= constants.test_errors
    is_firm = is_clear and least >= constants.min_bound and (reading.agrees or value > highest)
    at_least = math.floor(10 * least) / 10 if is_firm else None
    if value > highest and at_least:
        reason = (
            f"{part.nodes:,} nodes are too few for so high a dimension: even the nearest lie far "
            "apart, and it takes many times as many to bring them closer."
        )
    elif reading.least and not reading.agrees:
        reason = _DISSENT
    else:
        reason = max(reading.doubts, key=reading.doubts.__getitem__)
    return Finding(reason=_COMPLEX_PART if reading.simpler else reason, at_least=at_least)

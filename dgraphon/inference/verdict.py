"""Whether a fitted dimension can be trusted, and what can be said if not."""

import math
from dataclasses import dataclass, replace

import numpy as np

from dgraphon.inference.constants import CONSTANTS, Constants
from dgraphon.inference.neighborhoods import Neighborhoods
from dgraphon.inference.readings import Evidence, Reading, read
from dgraphon.inference.regions import split_by_dimension
from dgraphon.inference.scaling import Scaling
from dgraphon.inference.smoothing import Pool
from dgraphon.stages.profile import MIN_COMMON_NEIGHBORS, Profile

_TOO_FEW_SCALES = (
    "The scales between the noise and the diameter are too few, or too irregular, to fix a "
    "dimension; analysing more nodes would add some."
)
_TRY_THE_CORE = (
    f"and {MIN_COMMON_NEIGHBORS} are needed; try the graph's dense core, or compare the covering "
    "curve with the null model."
)


@dataclass(frozen=True)
class Finding:
    """A trusted `fit`, with the dimension of a `simpler` part if there is one; or a `reason`."""

    fit: Scaling | None = None
    simpler: float | None = None
    reason: str = ""
    at_least: float | None = None


def judge(profile: Profile, pool: Pool | None, max_dimension: float | None = None) -> Finding:
    if reason := too_little(profile, pool):
        return Finding(reason=reason)
    assert pool is not None
    around = Neighborhoods.of(pool)
    parts, probes, simpler = split_by_dimension(pool, around), np.arange(len(pool.counts)), None
    if parts and parts.differ:
        probes, simpler = parts.complex_probes, parts.low
    if (reading := read(Evidence.of(pool, around, probes))) is None:
        return Finding(reason=_TOO_FEW_SCALES)
    fit, nodes = reading.fit, len(profile.sizes) * len(probes) // len(pool.counts)
    if simpler:
        fit = replace(fit, error=math.hypot(fit.error, CONSTANTS.border_error))
    elif parts:
        # One part may be the more complex, so the interval must reach it.
        doubt = max(0, math.log(parts.high / fit.value)) / CONSTANTS.interval_width
        fit = replace(fit, error=math.hypot(fit.error, doubt))
    if reason := obstacle(replace(reading, fit=fit), nodes):
        if simpler:
            reason = "One part is more complex than the rest, but gives no value; analyse it apart."
        return Finding(reason=reason, at_least=at_least(reading, nodes))
    if max_dimension is not None and fit.interval()[0] > max_dimension:
        bound = f"the bound of {max_dimension:g}"
        return Finding(reason=f"The fit lies above {bound}; raise or drop max_dimension.")
    return Finding(fit, simpler)


def too_little(profile: Profile, pool: Pool | None) -> str | None:
    """Why no fit is worth trying, if so."""
    if pool is None or profile.median_degree < MIN_COMMON_NEIGHBORS:
        typical = f"{profile.median_degree:.0f} neighbour{'s' * (profile.median_degree != 1)}"
        return f"Too few edges: a typical node has {typical}, {_TRY_THE_CORE}"
    if (common := int(np.median(pool.twin_norms))) < MIN_COMMON_NEIGHBORS:
        shares = f"shares {common} neighbour{'s' * (common != 1)} with its nearest node"
        return f"Too few edges: a typical node {shares}, {_TRY_THE_CORE}"
    if len(profile.sizes) < CONSTANTS.min_nodes:
        return (
            f"Too few nodes: {len(profile.sizes)} are distinct and connected, and a range of "
            f"scales takes at least {CONSTANTS.min_nodes}."
        )
    return None


def obstacle(reading: Reading, nodes: int, constants: Constants = CONSTANTS) -> str | None:
    """Why the reading of so many distinct nodes cannot be trusted, if it cannot."""
    fit = reading.fit
    if fit.value > _highest_visible(nodes):
        too_high = (
            f"{nodes:,} nodes are too few for so high a dimension: even the nearest lie far "
            "apart, and it takes many times as many to bring them closer."
        )
        return too_high if at_least(reading, nodes) else _TOO_FEW_SCALES
    # Where the pool is too thin for angles, the second reading is the ladder's first step.
    if fit.error > constants.max_error or not (reading.angles or fit.is_exact):
        return _TOO_FEW_SCALES
    if reading.dissent > constants.max_dissent:
        return (
            "The distances to a node's neighbours and the angles between them give different "
            "dimensions, so no single one holds at the scales that can be seen."
        )
    if reading.is_crowded:
        return (
            "The nodes crowd on parts of the space. The emptier places may be more complex, "
            "and hold too few nodes to measure."
        )
    return None


def at_least(reading: Reading, nodes: int) -> float | None:
    """What distances and angles both allow. Noise raises either, so the lower one counts."""
    fit, highest = reading.fit, _highest_visible(nodes)
    agree = reading.dissent <= CONSTANTS.max_dissent
    is_close = agree and fit.error <= CONSTANTS.max_bound_error
    if reading.angles is None or not (is_close or fit.value > highest):
        return None
    least = min(CONSTANTS.bound_share * min(fit.value, reading.angles[agree]), highest)
    least = math.floor(10 * min(least, fit.interval()[0])) / 10
    return least if least >= CONSTANTS.min_bound else None


def _highest_visible(nodes: int) -> float:
    """Each dimension multiplies the nodes that it takes to see one range of scales."""
    return CONSTANTS.dimensions_per_doubling * math.log2(nodes)

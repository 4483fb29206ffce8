"""The dimension of a graph, its interval and the verdict. See docs/dimension.md."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from dgraphon.common import Array
from dgraphon.inference import diagnostics
from dgraphon.inference.blocks import Blocks, find_blocks
from dgraphon.inference.constants import CONSTANTS
from dgraphon.inference.paper import find_plateau, least_rho
from dgraphon.inference.smoothing import Pool
from dgraphon.inference.verdict import Finding, judge
from dgraphon.kernels.distance import to_radius
from dgraphon.stages.profile import Profile


@dataclass(frozen=True, kw_only=True)
class Dimension:
    """How complex a graph is, and how far the data support that.

    Attributes:
        value: The Minkowski dimension: 0 when `finite`, None when `unresolved`.
        low, high: Its 90% interval, systematic error included. When `unresolved`, `high` is None
            and `low` is None or says "at least".
        verdict: `resolved`, `mixed`, `finite` or `unresolved`.
        reason: The verdict in one sentence.
        paper: The paper's ratio, averaged over the radii in `plateau`.
        correlation: The correlation dimension over the radii in `fit_range`.
        blocks: The number of blocks, when `finite`; the cover at `block_radius` finds them.
        strays: When `finite`, the nodes in no block: isolated ones, lone hubs and other odd ones.
        resolution: The radius below which nothing can be seen.
        noise_floor: The radius below which distances are mostly noise.
        reading_radii, readings: Where there is a value, the dimension that the scales around
            each of these radii give alone, with no correction.
        degree_share: How much of the order of distances follows from degrees alone, 0 to 1.
        density, density_needed, dense_enough: The graph against the paper's condition (21).
    """

    value: float | None = None
    low: float | None = None
    high: float | None = None
    verdict: str = "unresolved"
    reason: str = ""
    paper: float | None = None
    correlation: float | None = None
    blocks: int | None = None
    block_radius: float | None = None
    strays: int = 0
    resolution: float
    noise_floor: float
    fit_range: tuple[float, float] | None = None
    plateau: tuple[float, float] | None = None
    reading_radii: tuple[float, ...] = field(default=(), repr=False)
    readings: tuple[float, ...] = field(default=(), repr=False)
    degree_share: float | None
    density: float
    density_needed: float
    dense_enough: bool


def estimate_dimension(
    profile: Profile,
    radii: Array,
    covering_numbers: Array,
    rho: float,
    max_dimension: float | None = None,
) -> Dimension:
    """Judge a graph from its profile alone.

    `rho` sets the unit of the radii. The covers, on the default grid, give the paper's ratio and
    the radius at which to look for the blocks.
    """

    def radius(distance: float) -> float:
        return float(to_radius(np.array(distance), profile.n, rho))

    pool = Pool.of(profile) if len(profile.counts) else None
    noise = np.median(pool.noise) if pool else math.sqrt(max(profile.median_degree, 1))
    floor, needed = CONSTANTS.noise_floor * float(noise), least_rho(profile.n)
    paper, plateau = find_plateau(radii, covering_numbers, radius(floor)) or (None, None)
    base = Dimension(
        paper=paper,
        plateau=plateau,
        resolution=radius(floor),
        noise_floor=radius(floor),
        degree_share=diagnostics.degree_share(pool) if pool else None,
        density=profile.density,
        density_needed=needed,
        # The density is at most rho, which the default of 1 says nothing about.
        dense_enough=profile.density >= needed or needed <= rho < 1,
    )
    blocks = find_blocks(profile, pool)
    # Hundreds of classes of twins can still trace out a space.
    if blocks and blocks.count < CONSTANTS.min_nodes:
        return _finite(base, profile, blocks, radii, covering_numbers)
    found = judge(profile, pool, max_dimension)
    if found.fit is None or pool is None:
        if blocks:
            return _finite(base, profile, blocks, radii, covering_numbers)
        return replace(base, reason=found.reason, low=found.at_least)
    near, far = found.fit.distances
    correlation = diagnostics.correlation_dimension(pool, max(near, floor), far, found.fit.is_exact)
    distances, readings = found.fit.readings()
    base = replace(
        base,
        correlation=correlation,
        reading_radii=tuple(map(radius, distances)),
        readings=tuple(readings.round(2).tolist()),
    )
    return _valued(base, found, (radius(near), radius(far)))


def _valued(base: Dimension, found: Finding, fit_range: tuple[float, float]) -> Dimension:
    assert found.fit is not None
    low, high = (round(end, 3) for end in found.fit.interval())
    scales = f"between radii {fit_range[0]:.3g} and {fit_range[1]:.3g}"
    return replace(
        base,
        value=round(found.fit.value, 3),
        low=low,
        high=high,
        verdict="mixed" if found.simpler else "resolved",
        reason=f"Regions differ in dimension, from about {found.simpler:.1f} to "
        f"{found.fit.value:.1f} {scales}; the value is the highest, so analyse the parts apart."
        if found.simpler
        else f"Distances follow one power law {scales}, and a second reading agrees.",
        resolution=fit_range[0],
        fit_range=fit_range,
    )


def _finite(
    base: Dimension, profile: Profile, blocks: Blocks, radii: Array, covering_numbers: Array
) -> Dimension:
    # An odd node may need a ball of its own, and the isolated ones share one.
    most = blocks.count + blocks.odd + min(profile.isolated, 1)
    # From here up no cover, and so no lower bound, has more balls than that.
    first = min(np.flatnonzero(covering_numbers > most).max(initial=-1) + 1, len(radii) - 1)
    heights, widths = np.unique(covering_numbers[first:], return_counts=True)
    widths[heights < blocks.count] = 0
    step = first + np.flatnonzero(covering_numbers[first:] == heights[widths.argmax()])
    block_radius = float(radii[step[len(step) // 2] if widths.any() else first])
    resolution = min(max(base.noise_floor, float(radii[first])), block_radius)
    counts = {"isolated": profile.isolated, "odd": blocks.odd}
    beside = [f"{k:,} {kind} node{'s' * (k > 1)}" for kind, k in counts.items() if k]
    words = [
        "One block" if blocks.count == 1 else f"{blocks.count:,} blocks",
        " of twins, give or take a few edges" if blocks.sharp else " with nothing but noise inside",
        f", beside {' and '.join(beside)}" if beside else "",
        f"; structure finer than radius {resolution:.3g} would take more nodes or edges to see.",
        "" if widths.any() else " They lie too close for a cover to label them exactly.",
    ]
    return replace(
        base,
        value=0.0,
        low=0.0,
        high=0.0,
        verdict="finite",
        reason="".join(words),
        blocks=blocks.count,
        block_radius=block_radius,
        strays=profile.isolated + blocks.odd,
        resolution=resolution,
        noise_floor=min(base.noise_floor, resolution),
    )

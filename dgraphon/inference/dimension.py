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
from dgraphon.inference.verdict import Reading, judge
from dgraphon.kernels.distance import to_radius
from dgraphon.stages.profile import Profile

_SMALL_SETS = (
    "The nodes fall into {:,} separate sets, but differ within them by more than chance. The sets "
    "are too small for a dimension of their own."
)
_INSIDE = {"stray edges": "have nearly the same neighbours", "noise": "differ only by chance"}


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
    clusters = find_blocks(profile, pool)
    blocks = clusters if clusters and clusters.inside != "structure" else None
    # Hundreds of classes of twins can still trace out a space.
    if blocks and blocks.count < CONSTANTS.min_nodes:
        return _finite(base, profile, blocks, radii, covering_numbers)
    if clusters and not blocks and len(profile.sizes) < clusters.count * CONSTANTS.min_nodes:
        return replace(base, reason=_SMALL_SETS.format(clusters.count))
    found = judge(profile, pool, max_dimension)
    if found.reading is None or pool is None:
        if blocks:
            return _finite(base, profile, blocks, radii, covering_numbers)
        return replace(base, reason=found.reason, low=found.at_least)
    fit = found.reading.fit
    (near, far), (distances, readings) = fit.distances(), fit.readings()
    base = replace(
        base,
        correlation=diagnostics.correlation_dimension(pool, max(near, floor), far, fit.is_exact),
        reading_radii=tuple(map(radius, distances)),
        readings=tuple(readings.round(2).tolist()),
    )
    return _valued(base, found.reading, (radius(near), radius(far)))


def _valued(base: Dimension, reading: Reading, fit_range: tuple[float, float]) -> Dimension:
    low, high = (round(end, 3) for end in reading.interval())
    value, radii = reading.value, f"from radius {fit_range[0]:.3g} to {fit_range[1]:.3g}"
    if reading.simpler:
        finding = (
            f"Regions differ in dimension, from about {reading.simpler:.1f} to {value:.1f}, so "
            f"analyse them apart. The value is the highest, and holds {radii}."
        )
    else:
        finding = f"The value holds {radii}, and a second way of measuring it agrees."
    return replace(
        base,
        value=round(value, 3),
        low=low,
        high=high,
        verdict="mixed" if reading.simpler else "resolved",
        reason=f"{finding} Anything finer, such as small blocks or a thin extra direction, would "
        "take more nodes to see.",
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
        f", whose nodes {_INSIDE[blocks.inside]}",
        f", beside {' and '.join(beside)}" if beside else "",
        f"; a division finer than radius {resolution:.3g} would take more nodes or edges to see.",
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

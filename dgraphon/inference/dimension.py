"""The dimension of a graph, its interval and the verdict. See docs/dimension.md."""

import math
from dataclasses import dataclass, replace

import numpy as np

from dgraphon.common import Array
from dgraphon.inference import diagnostics
from dgraphon.inference.blocks import Step, find_step
from dgraphon.inference.paper import find_plateau, least_rho
from dgraphon.inference.profile import MIN_COMMON_NEIGHBORS, Nodes, Profile
from dgraphon.inference.regions import split_by_dimension
from dgraphon.inference.scaling import Scaling, fit_scaling

MIN_NODES = 200
# In standard deviations of the noise of D.
NOISE_FLOOR, MIN_DIAMETER = 2.0, 6.0
# Of log dimension: the interval then reaches 30% above the value.
MAX_ERROR = 0.16
DIMENSION_LIMITS = 0.35, 16.0


@dataclass(frozen=True, kw_only=True)
class Dimension:
    """How complex a graph is, and how far the data support that.

    Attributes:
        value: The Minkowski dimension: 0 when `finite`, None when `unresolved`.
        low, high: Its 90% interval, systematic error included.
        verdict: `resolved`, `mixed`, `finite` or `unresolved`.
        reason: The verdict in one sentence.
        paper: The paper's ratio, averaged over the radii in `plateau`.
        correlation: The correlation dimension over the radii in `fit_range`.
        blocks: The number of blocks, when `finite`; the cover at `block_radius` finds them.
        resolution: The radius below which nothing can be seen.
        noise_floor: The radius below which distances are mostly noise.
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
    resolution: float
    noise_floor: float
    fit_range: tuple[float, float] | None = None
    plateau: tuple[float, float] | None = None
    degree_share: float | None
    density: float
    density_needed: float
    dense_enough: bool


def estimate_dimension(
    nodes: Nodes,
    probes: Array,
    profile: Array,
    radii: Array,
    covering_numbers: Array,
    rho: float,
    max_dimension: float | None = None,
) -> Dimension:
    """Judge a graph from its probes' `profile_rows` and its covers at the default radii.

    `rho` only sets the unit of the radii: the value and the verdict do not need it.
    """
    rows, unit = Profile(nodes, probes, profile), nodes.n * rho**2
    noise = float(np.median(rows.noise))
    floor = math.sqrt(NOISE_FLOOR * noise / unit)
    paper, plateau = find_plateau(radii, covering_numbers, floor) or (None, None)
    density, needed = diagnostics.density(nodes), least_rho(nodes.n)
    base = Dimension(
        paper=paper,
        plateau=plateau,
        resolution=floor,
        noise_floor=floor,
        degree_share=diagnostics.degree_share(rows),
        density=density,
        density_needed=needed,
        # The density is at most rho, which the default of 1 says nothing about.
        dense_enough=density >= needed or needed <= rho < 1,
    )
    common = float(np.median(rows.norms if len(nodes.distinct) >= MIN_NODES else nodes.norms))
    if common < MIN_COMMON_NEIGHBORS:
        return replace(
            base,
            reason=f"Too few edges: a typical node shares {common:.0f} neighbours with its "
            f"nearest node, and {MIN_COMMON_NEIGHBORS} are needed; try the graph's dense core, "
            "or compare the covering curve with the null model.",
        )
    if step := find_step(rows, unit * radii**2, covering_numbers):
        return _finite(base, step, radii)
    parts = split_by_dimension(rows)
    fit = parts[1] if parts else fit_scaling(rows)
    if reason := _obstacle(rows, fit, max_dimension):
        if parts and parts[1].error > MAX_ERROR:
            reason = (
                f"One part has dimension about {parts[0].value:.1f}, and another is more complex "
                "but has too few scales to measure; analyse the parts apart."
            )
        return replace(base, reason=reason)
    assert fit is not None
    near, far = max(fit.distances[0], NOISE_FLOOR * noise), fit.distances[1]
    fit_range = math.sqrt(near / unit), math.sqrt(max(far, near) / unit)
    low, high = (round(end, 3) for end in fit.interval())
    scales = f"between radii {fit_range[0]:.3g} and {fit_range[1]:.3g}"
    return replace(
        base,
        value=round(fit.value, 3),
        low=low,
        high=high,
        verdict="mixed" if parts else "resolved",
        reason=f"Regions differ in dimension, from about {parts[0].value:.1f} to "
        f"{fit.value:.1f} {scales}; the value is the highest, so analyse the parts apart."
        if parts
        else f"Distances follow one power law {scales}.",
        correlation=diagnostics.correlation_dimension(rows, near, far),
        resolution=fit_range[0],
        fit_range=fit_range,
    )


def _finite(base: Dimension, step: Step, radii: Array) -> Dimension:
    resolution = max(base.noise_floor, float(radii[step.first]))
    blocks = "One block" if step.height == 1 else f"{step.height} blocks"
    return replace(
        base,
        value=0.0,
        low=0.0,
        high=0.0,
        verdict="finite",
        reason=f"{blocks} with nothing but noise inside; structure finer than radius "
        f"{resolution:.3g} would take more nodes or edges to see.",
        blocks=step.height,
        block_radius=float(radii[(step.first + step.last + 1) // 2]),
        resolution=resolution,
    )


def _obstacle(rows: Profile, fit: Scaling | None, max_dimension: float | None) -> str | None:
    """Why the fit cannot be trusted, if it cannot."""
    nodes = rows.nodes
    more = "a larger sample" if len(nodes.degrees) + nodes.isolated < nodes.n else "more nodes"
    if len(nodes.distinct) < MIN_NODES:
        return (
            f"Too few nodes: {len(nodes.distinct)} are distinct and connected, and a range of "
            f"scales takes at least {MIN_NODES}."
        )
    diameter = float(np.median(rows.far / rows.noise))
    if diameter < MIN_DIAMETER:
        return (
            "The noise floor is near the diameter of the whole graph, which leaves no range of "
            "scales; it takes more nodes or edges to lower it."
        )
    if fit is None or fit.error > MAX_ERROR:
        return (
            "The scales between the noise floor and the diameter are too few, or too irregular, "
            f"to fix a dimension; {more} would add some."
        )
    if not DIMENSION_LIMITS[0] < fit.value < DIMENSION_LIMITS[1]:
        return (
            "The fit ran to its bound, so distances follow no power law; read the covering curve."
        )
    if max_dimension is not None and fit.interval()[0] > max_dimension:
        return f"The fit lies above the bound of {max_dimension:g}; raise or drop max_dimension."
    return None

"""The paper's measure in words: the Minkowski dimension, the covering curve and their figures."""

import math
from collections.abc import Iterator

from dgraphon.common import Array
from dgraphon.display.text import Facts, Summary, count, integers, rounded
from dgraphon.inference.dimension import Dimension
from dgraphon.results.findings import Findings

MEANING = "This dimension is about how varied the connections are, not the space the nodes lie in."
# Plain ASCII, which every terminal can show.
_BAR = "#"
_BAR_WIDTH = 24


def answer(dimension: Dimension) -> str:
    if dimension.value is None and dimension.low is not None:
        return f"Minkowski dimension at least {dimension.low:.1f}"
    if dimension.value is None:
        return "no Minkowski dimension can be read"
    if dimension.blocks is not None:
        return f"{count(dimension.blocks, 'block')} (Minkowski dimension 0)"
    interval = f"{dimension.value:.2f} (90% interval {dimension.low:.2f} to {dimension.high:.2f})"
    return f"{'highest ' * (dimension.verdict == 'mixed')}Minkowski dimension {interval}"


def headline(result: Findings) -> str:
    sample = f", from a sample of {len(result.nodes):,} nodes" * result.is_sample
    return f"{result.dimension.verdict.capitalize()}: {answer(result.dimension)}{sample}"


def summarise(result: Findings, lower_bounds: Array | None = None) -> Summary:
    """`lower_bounds` follow the radii of `result.brief`."""
    dimension, shown = result.dimension, result.brief
    radii, numbers = shown.radii.tolist(), shown.covering_numbers.tolist()
    table = {"radius": rounded(radii), "covering number": integers(numbers)}
    if lower_bounds is not None:
        table["lower bound"] = integers(lower_bounds)
    if shown.null_covering_numbers is not None:
        table["null model"] = integers(shown.null_covering_numbers)
    step = math.log(max(*numbers, 2)) / (_BAR_WIDTH - 1)
    table["log scale"] = [_BAR * (1 + round(math.log(number) / step)) for number in numbers]
    table[""] = [_zone(dimension, radius) for radius in radii]
    return Summary(headline(result), MEANING, table, list(_facts(result)), [dimension.reason])


def _zone(dimension: Dimension, radius: float) -> str:
    low, high = dimension.fit_range or (math.inf, 0)
    zones = {"noise": radius < dimension.noise_floor, "fitted": low <= radius <= high}
    return ", ".join(zone for zone, inside in zones.items() if inside)


def _facts(result: Findings) -> Facts:
    dimension = result.dimension
    floor = f"the noise floor is {dimension.noise_floor:.3g}: smaller distances are mostly chance"
    if dimension.resolution != dimension.noise_floor:
        floor = f"radius {dimension.resolution:.3g}; {floor}"
    yield "Resolution", floor
    if dimension.block_radius is not None:
        yield "Blocks", f"the cells of the cover at radius {dimension.block_radius:.3g}"
    others = "; ".join(_other_estimates(result))
    if others and dimension.value is None:
        others += "; the data do not support reading this as a dimension"
    yield "Estimates", others or "the paper's ratio has no plateau"
    standing = "enough" if dimension.dense_enough else "too low"
    rho = result.options["rho"]
    yield (
        "Density",
        f"{dimension.density:.3g}{f', with rho {rho:g}' * (rho < 1)}: {standing} for the paper's "
        f"guarantees, which need {dimension.density_needed:.3g}",
    )
    if dimension.degree_share is not None:
        yield "Degree", f"explains {dimension.degree_share:.0%} of the order of distances"
    if not result.options["hub_guard"]:
        yield "Hubs", "hub guard off"
    elif hubs := result.record["guarded_hubs"]:
        yield "Hubs", f"{hubs:,} resemble no other node, so the hub guard corrected their distances"
    if dimension.verdict == "unresolved" and result.null_covering_numbers is None:
        yield "Curve", "exact all the same; --null adds that of a random graph, to compare"


def _other_estimates(result: Findings) -> Iterator[str]:
    dimension = result.dimension
    if dimension.paper is not None and dimension.plateau is not None:
        low, high = dimension.plateau
        yield f"the paper's ratio {dimension.paper:.2f} (plateau, radii {low:.3g} to {high:.3g})"
    if theory := result.theoretical:
        value = "undefined" if theory["dimension"] is None else f"{theory['dimension']:.2f}"
        yield f"ratio {value} at the theoretical radius {theory['radius']:.3g}"
    if dimension.correlation is not None:
        yield f"correlation dimension {dimension.correlation:.2f}"

"""What graphs, plans, results and tests say of themselves, in plain words."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from dgraphon.common import Array, format_bytes, spread
from dgraphon.display.text import Summary, count, format_seconds, integers
from dgraphon.inference.dimension import Dimension
from dgraphon.inference.latent import HIGHEST
from dgraphon.inference.packing import PackingTest
from dgraphon.planning.planner import Plan
from dgraphon.results.findings import BRIEF_RADII, Findings
from dgraphon.results.structure import Structure
from dgraphon.storage.graph import GraphStore, Shape

Facts = Iterator[tuple[str, str]]
# Plain ASCII, which every terminal can show.
_BAR = "#"
_BAR_WIDTH = 24
_WITNESSES = 5
_READER_COUNTS = {
    "self_loops": ("self-loop", "dropped"),
    "repeats": ("repeat", "merged"),
    "both_ways": ("pair", "listed both ways"),
    "one_way": ("pair", "listed one way"),
    "zero_weights": ("zero weight", "ignored"),
    "below_threshold": ("weight", "not above the threshold"),
}


def answer(dimension: Dimension) -> str:
    if dimension.value is None and dimension.low is not None:
        return f"dimension at least {dimension.low:.1f}"
    if dimension.value is None:
        return "no dimension can be read from this graph"
    if dimension.blocks is not None:
        return f"{count(dimension.blocks, 'block')} (dimension 0)"
    interval = f"{dimension.value:.2f} (90% interval {dimension.low:.2f} to {dimension.high:.2f})"
    return f"{'highest ' * (dimension.verdict == 'mixed')}dimension {interval}"


def finding(structure: Structure) -> str:
    """The strongest true finding, in one line."""
    latent, groups = structure.latent, count(structure.n_groups, "group")
    if latent.value is not None:
        interval = f"90% interval {latent.low:.2f} to {latent.high:.2f}"
        return f"The nodes lie in a space of dimension {latent.value:.2f} ({interval})"
    if latent.verdict == "none":
        return "No structure beyond degree"
    if latent.verdict == "groups":
        return f"The nodes fall into {groups}"
    line = f"The nodes fall into {'at least ' * structure.more_groups}{groups}, "
    if latent.low is not None:
        return line + f"and any space behind them has at least {latent.low:.0f} dimensions"
    return line + "with no single dimension"


def headline(result: Findings) -> str:
    if result.structure is not None:
        return finding(result.structure)
    return f"{result.dimension.verdict.capitalize()}: {answer(result.dimension)}"


def _grounds(structure: Structure) -> str:
    latent = structure.latent
    if latent.verdict != "unresolved" or not latent.dimensions:
        return latent.reason
    low, high = min(latent.dimensions), max(latent.dimensions)
    top = f"{high:.1f}" if high < HIGHEST + 1 else f"over {HIGHEST}"
    span = top if low >= min(high - 0.05, HIGHEST + 1) else f"{low:.1f} to {top}"
    return f"{latent.reason} The readings are {span}."


def summarise_result(result: Findings, lower_bounds: Array | None = None) -> Summary:
    """`lower_bounds` follow the radii of `result.brief`."""
    dimension, shown = result.dimension, result.brief
    radii, numbers = shown.radii.tolist(), shown.covering_numbers.tolist()
    table = {"radius": _short(radii), "balls": integers(numbers)}
    if lower_bounds is not None:
        table["lower bound"] = integers(lower_bounds)
    if shown.null_covering_numbers is not None:
        table["null model"] = integers(shown.null_covering_numbers)
    step = math.log(max(*numbers, 2)) / (_BAR_WIDTH - 1)
    table["log scale"] = [_BAR * (1 + round(math.log(number) / step)) for number in numbers]
    table[""] = [_zone(dimension, radius) for radius in radii]
    paper = f"{dimension.verdict.capitalize()}: {answer(dimension)}"
    if result.is_sample:
        paper += f", from a sample of {len(result.nodes):,} nodes"
    facts, lead = list(_result_facts(result)), (paper, dimension.reason)
    if found := result.structure:
        facts.insert(0, ("Minkowski", f"{paper}. {dimension.reason}"))
        lead = finding(found), _grounds(found)
    notices = result.record["graph"]["info"].get("dropped", ())
    return Summary(*lead, table, facts, notices)


def _zone(dimension: Dimension, radius: float) -> str:
    low, high = dimension.fit_range or (math.inf, 0)
    return "noise" if radius < dimension.noise_floor else "fitted" * (low <= radius <= high)


def _result_facts(result: Findings) -> Facts:
    dimension, record = result.dimension, result.record
    graph = record["graph"]
    yield "Graph", f"{_size(result.shape)}, from {graph['source']}"
    if side := result.options.get("side"):
        compared = f"compared by their edges to the other {result.width:,}"
        yield "Side", f"the {len(result.side):,} {side} nodes, {compared}"
    yield from _source_facts(graph["info"])
    if result.is_sample:
        yield "Sample", f"covers count balls among {len(result.nodes):,} random nodes, not all"
    yield (
        "Resolution",
        f"radius {dimension.resolution:.3g}; the noise floor is {dimension.noise_floor:.3g}",
    )
    if dimension.block_radius is not None:
        yield "Blocks", f"the cells of the cover at radius {dimension.block_radius:.3g}"
    others = "; ".join(_other_estimates(result))
    if others and dimension.value is None:
        others += "; the data do not support reading this as a dimension"
    yield "Estimates", others or "the paper's ratio has no plateau"
    standing = "met" if dimension.dense_enough else "not met, so its guarantees do not apply"
    rho = result.options["rho"]
    yield (
        "Density",
        f"{dimension.density:.3g}{f', with rho {rho:g}' * (rho < 1)}; the paper's condition (21) "
        f"asks for {dimension.density_needed:.3g}: {standing}",
    )
    if dimension.degree_share is not None:
        yield "Degree", f"explains {dimension.degree_share:.0%} of the order of distances"
    guard = result.options["hub_guard"]
    hubs = f"{count(record['guarded_hubs'], 'hub')} guarded" if guard else "hub guard off"
    yield "Nodes", f"{record['isolated_nodes']:,} isolated; {hubs}"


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


def summarise_graph(graph: GraphStore, source: str, is_temporary: bool) -> Summary:
    degrees = graph.degrees
    facts = [
        ("Source", source),
        *_source_facts(graph.info),
        (
            "Degrees",
            f"mean {degrees.mean():,.1f}, largest {degrees.max():,}; "
            f"{count(int((degrees == 0).sum()), 'isolated node')}",
        ),
    ]
    if not is_temporary:
        facts.append(("Store", str(graph.folder)))
    return Summary(f"A graph of {_size(graph)}", facts=facts, notices=graph.info.get("dropped", ()))


def _source_facts(info: Mapping[str, Any]) -> Facts:
    if "model" in info:
        given = {**info["parameters"], **({"rho": info["rho"]} if info["rho"] < 1 else {})}
        parts = [", ".join([info["model"], *(f"{name}={value}" for name, value in given.items())])]
        if info.get("latent_dimension"):
            parts.append(f"true latent dimension {info['latent_dimension']}")
        if info.get("groups"):
            parts.append(f"in truth {count(info['groups'], 'group')}")
        if info["blocks"] is not None:
            parts.append(f"in truth {count(info['blocks'], 'block')}")
        elif info["dimension"] is not None:
            parts.append(f"true dimension {info['dimension']:.3g}")
        yield "Model", "; ".join(parts)
    elif "format" in info:
        met = [
            f"{count(info[key], noun)} {fate}"
            for key, (noun, fate) in _READER_COUNTS.items()
            if info.get(key)
        ]
        yield "Read as", f"{info['format']}: {', '.join(met) or 'no loops or repeats'}"
        yield from (("", note) for note in info.get("notes", ()))


def summarise_plan(plan: Plan) -> Summary:
    work, machines, stages = plan.work, plan.machines, plan.stages
    table = {
        "stage": [stage.name for stage in stages],
        "tasks": integers(stage.tasks for stage in stages),
        "memory": [format_bytes(plan.stage_memory(stage)) for stage in stages],
        "scratch": [format_bytes(stage.scratch_bytes) for stage in stages],
        "traffic": [format_bytes(stage.traffic_bytes) for stage in stages],
        "time": [format_seconds(plan.stage_seconds(stage)) for stage in stages],
    }
    path = "sparse" if plan.tiling.sparse else "dense"
    facts = [
        ("Job", f"{work.rows:,} of {work.nodes:,} nodes, {path} path, tiles of {plan.tiling.tile}"),
        ("Machines", describe_machines(vars(machines))),
        ("Traffic", "is to and from scratch: over the network, unless that is a local disk"),
    ]
    if plan.suggested_sample:
        facts.append(("Too long?", f"--sample {plan.suggested_sample} analyses random nodes only"))
    return Summary(
        f"About {format_seconds(plan.seconds)}, with {format_bytes(plan.peak_memory)} of memory "
        f"per process and {format_bytes(plan.scratch_bytes)} of scratch",
        "This is a projection, for cores like this machine's.",
        table,
        facts,
    )


def describe_machines(machines: Mapping[str, Any]) -> str:
    who = "one process" if machines["embedded"] else f"{count(machines['workers'], 'worker')}, each"
    return (
        f"{who} with {count(machines['threads'], 'thread')} and {format_bytes(machines['memory'])}"
    )


def summarise_test(test: PackingTest) -> Summary:
    claim = f"the packing number at radius {test.radius:g} is above {test.k}"
    if test.reject:
        headline = claim.capitalize()
        reason = (
            f"At least {test.packing_number:,} points are pairwise farther apart than that, so the "
            f"test rejects a bound of {test.k}."
        )
    else:
        headline = f"No evidence that {claim}"
        reason = (
            f"The certified packing has {count(test.packing_number, 'point')}. That does not show "
            "that the graph is simple: more nodes or a smaller radius may certify more."
        )
    rows = spread(len(test.radii), BRIEF_RADII)
    table = {
        "radius": _short(test.radii[rows]),
        "certified packing": integers(test.packing_numbers[rows]),
    }
    facts = [("Level", f"{test.level:.3g}, with the {test.bound} bound")]
    if test.sample:
        facts.append(("Sample", f"the points are among {test.sample:,} random nodes"))
    if test.packing_number > 1:
        pairs = [f"{one} or {other}" for one, other in test.witnesses[:_WITNESSES].tolist()]
        if more := test.packing_number - len(pairs):
            pairs.append(f"and {more:,} more, which --json lists")
        facts.append(("Witnesses", "; ".join(pairs)))
    return Summary(headline, reason, table, facts)


def _size(graph: Shape) -> str:
    edges = count(graph.n_edges, "directed edge" if graph.kind == "directed" else "edge")
    if graph.n_left is None:
        return f"{graph.n_nodes:,} nodes and {edges}"
    return f"{graph.n_left:,} left nodes, {graph.width('left'):,} right nodes and {edges}"


def _short(values: Any) -> list[str]:
    return [f"{value:.3g}" for value in values]

"""What graphs, plans, results and tests say of themselves, in plain words."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from dgraphon.common import Array, format_bytes, spread
from dgraphon.display import minkowski
from dgraphon.display.text import Facts, Summary, count, format_seconds, integers, rounded
from dgraphon.inference.latent import HIGHEST
from dgraphon.inference.packing import PackingTest
from dgraphon.planning.planner import Plan
from dgraphon.results.findings import BRIEF_RADII, Findings
from dgraphon.results.structure import Structure
from dgraphon.storage.graph import GraphStore, Shape

_LISTED_SIZES = 6
_WITNESSES = 5
# In a network of fewer nodes, even plain groups can be within chance.
_FEW_NODES = 200
_READER_COUNTS = {
    "self_loops": ("self-loop", "dropped"),
    "repeats": ("repeat", "merged"),
    "both_ways": ("pair", "listed both ways"),
    "one_way": ("pair", "listed one way"),
    "zero_weights": ("zero weight", "ignored"),
    "below_threshold": ("weight", "not above the threshold"),
}
_NEXT_STEPS = {
    "python": "`groups()` and `embedding()` give each node's group and place, and "
    "`dgraphon.write_report(result, 'report.html')` draws the map.",
    "none": "Add `--output RUN` to keep each node's group, and to get a report with the map.",
    "run": "Open the report for the map and the groups' members. `dgraphon export RUN groups "
    "groups.csv` lists each node's group, and `dgraphon report RUN --metadata FILE` says which of "
    "your own columns the groups follow.",
}


def finding(structure: Structure) -> str:
    """The strongest true finding, in one line."""
    latent, groups = structure.latent, count(structure.n_groups, "group")
    if latent.value is not None:
        interval = f"90% interval {latent.low:.2f} to {latent.high:.2f}"
        return f"The nodes lie in a space of dimension {latent.value:.2f} ({interval})"
    if latent.verdict == "none":
        return "No structure beyond degree"
    if structure.n_groups == 1:
        return "No groups stand out, and the network is too small to show a dimension"
    line = f"The nodes fall into {'at least ' * structure.more_groups}{groups}"
    if latent.verdict == "groups":
        return line
    if latent.low is not None:
        return f"{line}, and need {latent.low:.0f} or more dimensions"
    return f"{line}, with no single dimension"


def headline(result: Findings) -> str:
    return minkowski.headline(result) if result.structure is None else finding(result.structure)


def summarise_result(result: Findings, lower_bounds: Array | None = None) -> Summary:
    """The finding, and then the paper's measure. `lower_bounds` follow `result.brief.radii`."""
    paper, found = minkowski.summarise(result, lower_bounds), result.structure
    notices = result.record["graph"]["info"].get("dropped", ())
    if found is None:
        facts = [*graph_facts(result), *paper.facts]
        return replace(paper, facts=facts, notices=[*paper.notices, *notices])
    facts = [*finding_facts(found), ("Next", next_step(found, "python")), *graph_facts(result)]
    sequel = replace(paper, headline=f"The paper's measure. {paper.headline}")
    return Summary(finding(found), meaning(found), facts=facts, notices=notices, sequel=sequel)


def meaning(structure: Structure) -> str:
    """What the finding says of the network, for a reader who knows none of the method's terms."""
    if structure.latent.verdict == "resolved":
        return (
            "Who is joined to whom follows from where the nodes lie. A chain has dimension 1, a "
            "road map 2 and a block of tissue 3."
        )
    if structure.latent.verdict == "none":
        return "Apart from how many edges each node has, the network looks wired at random."
    return "The nodes of a group have the same kinds of partner, whether or not they are joined."


def finding_facts(structure: Structure) -> Facts:
    yield "How sure", " ".join(_evidence(structure))
    if structure.latent.verdict != "none":
        yield "Groups", describe_groups(structure)


def _evidence(structure: Structure) -> Iterator[str]:
    """For the first line's claims, in their order: the groups, and then the dimension."""
    latent = structure.latent
    if latent.verdict == "resolved":
        yield latent.reason
        yield f"It holds at {sum(latent.used)} of {count(len(latent.used), 'resolution')} tried."
        return
    if structure.n_groups > 1:
        times = f"{structure.strengths.max():.2f} times as strong as chance alone would make it"
        yield f"The clearest difference between nodes is {times}."
        if latent.verdict == "unresolved":
            yield "The groups may shade into each other, so their number is rough."
    yield latent.reason
    if latent.dimensions:
        low, high = min(latent.dimensions), max(latent.dimensions)
        top = f"{high:.1f}" if high < HIGHEST + 1 else f"over {HIGHEST}"
        span = top if low >= min(high - 0.05, HIGHEST + 1) else f"{low:.1f} to {top}"
        yield f"Readings of the dimension are {span}."
    if latent.verdict == "none" and len(structure.groups) < _FEW_NODES:
        yield "But among so few nodes, real groups often stay within chance."
    elif latent.verdict != "unresolved":
        yield "More edges could bring out fainter differences."


def describe_groups(structure: Structure) -> str:
    sizes = np.bincount(structure.groups[structure.groups >= 0], minlength=1)
    if len(sizes) == 1:
        return "none stand out"
    if len(sizes) > _LISTED_SIZES:
        of = f"{sizes.min():,} to {sizes.max():,}"
    else:
        of = f"{', '.join(integers(sizes[:-1]))} and {sizes[-1]:,}"
    line = f"{len(sizes)}, of {of} nodes"
    if structure.by_regions:
        line += ". There are too many kinds of node to count, so these are regions of the map"
    elif structure.latent.verdict == "resolved":
        line += ". They may be no more than regions of that space"
    return line + lopsided(sizes)


def lopsided(sizes: Array) -> str:
    """A remark to append where one part of many holds most of the nodes."""
    share = sizes.max() / sizes.sum()
    if len(sizes) < 3 or share <= 0.5:
        return ""
    return f". The largest holds {share:.0%} of the nodes, so the division says little of most"


def next_step(structure: Structure, place: str) -> str:
    """`place` is where the reader is: in `python`, or in a shell with a `run` or with `none`."""
    if structure.latent.verdict != "none":
        return _NEXT_STEPS[place]
    check = "Check that the graph was read as you meant."
    if len(structure.groups) >= _FEW_NODES:
        return f"{check} If so, the nodes' numbers of edges are all there is to model."
    how = "groups(2)" if place == "python" else "dgraphon report RUN --groups 2"
    return f"{check} `{how}` divides the nodes all the same."


def graph_facts(result: Findings) -> Facts:
    record = result.record
    size, isolated = _size(result.shape), record["isolated_nodes"]
    alone = f"; {count(isolated, 'isolated node')}" if isolated else ""
    yield "Graph", f"{size}, from {record['graph']['source']}{alone}"
    if side := result.options.get("side"):
        compared = f"compared by their edges to the other {result.width:,}"
        yield "Side", f"the {len(result.side):,} {side} nodes, {compared}"
    yield from _source_facts(record["graph"]["info"])
    if result.is_sample:
        yield "Sample", f"the paper's measure uses {len(result.nodes):,} random nodes, not all"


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
            parts.append(f"true Minkowski dimension {info['dimension']:.3g}")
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
    path = "sparse path" if plan.tiling.sparse else f"dense path, tiles of {plan.tiling.tile}"
    among = f" of the graph's {work.stored_nodes:,}" * (work.rows < work.stored_nodes)
    facts = [
        ("Job", f"{work.rows:,}{among} nodes, {path}"),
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
        "radius": rounded(test.radii[rows]),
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

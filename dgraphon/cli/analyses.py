"""The commands that analyse a graph, or say what that would take."""

import dataclasses
import logging
from pathlib import Path
from typing import Any

import click

import dgraphon as dg
from dgraphon.cli import options as opt
from dgraphon.cli.comparisons import growth_option
from dgraphon.cli.output import show
from dgraphon.cli.reader_options import reader

log = logging.getLogger("dgraphon")
# Beyond this, lower bounds would be a noticeable part of the wait, and only the report has them.
_BOUNDED_NODES = 4096
DEMO_PLOT = "dgraphon-demo.png"
_DEMO_MARK = "Made by dgraphon demo"
_AFTER_DEMO = (
    "This graph was drawn on a line, so the answer is right. The plot is the paper's Figure 1, "
    "about the other dimension below, which is 2. For a network of your own, run `dgraphon analyze "
    "edges.csv --output run`."
)
_analysis = opt.together(
    reader,
    opt.side,
    opt.seed,
    opt.sample,
    click.option(
        "--radii", type=opt.numbers, metavar="R,R,...", help="Of the curve. Default: by the data."
    ),
    opt.rho,
    click.option(
        "--max-dimension", type=float, help="Bound D, for the paper's theoretical radius."
    ),
    click.option("--null", is_flag=True, help="Add the curve of a random graph of equal degrees."),
    click.option(
        "--hub-guard/--no-hub-guard", default=True, help="Correct the norms of lone hubs."
    ),
    click.option("--keep-gram", metavar="URL", help="Store the Gram matrix as a zarr array."),
    opt.cluster,
    opt.wait_for_workers,
    opt.scratch,
    opt.chunk_size,
    opt.force,
    opt.as_json,
)


@click.command()
@click.argument("graph")
@click.option("--output", "-o", metavar="RUN", help="Store the run and its report here. Resumes.")
@_analysis
def analyze(graph: str, as_json: bool, **options: Any) -> None:
    """Find a network's groups, dimension and map.

    GRAPH is a file, a folder or glob of parts, a URL, or a graph store.
    """
    with opt.connect(options, graph) as client:
        result = dg.analyze(graph, client=client, **opt.given(options))
        files = {}
        if result.folder is not None:
            files = {"run": str(result.folder), **_leave_report(result)}
    _show_result(result, files, as_json)


@click.command()
@click.argument("graph")
@click.argument("runs")
@growth_option
@_analysis
def nightly(graph: str, runs: str, as_json: bool, **options: Any) -> None:
    """Analyse into a dated run, and compare with the last.

    The exit code is 1 if anything changed. The run is RUNS/<UTC date>. It is safe to
    repeat: an unfinished run resumes, and a finished one is only compared again, unless the graph
    has changed since.
    """
    with opt.connect(options, graph) as client:
        night = dg.nightly(graph, runs, client=client, **opt.given(options))
        files = {"run": str(night.result.folder), **_leave_report(night.result)}
    if night.page:
        files["page"] = night.page
    compared = night.comparison
    rows = compared.rows if compared else []
    _show_result(night.result, files, as_json, changed=night.changed, runs=rows)
    if compared and not as_json:
        show(f"\n{compared.summary()}", {}, as_json=False)
    click.get_current_context().exit(int(night.changed))


def _leave_report(result: "dg.Result") -> dict[str, str]:
    try:
        return {"report": dg.write_report(result)}
    except Exception as error:  # The run is safe, and its answer is still to be printed.
        log.warning("The report was not written (%r). `dgraphon report` tries again.", error)
        return {}


def _show_result(result: "dg.Result", files: dict[str, str], as_json: bool, **extra: Any) -> None:
    from dgraphon.display.summaries import next_step
    from dgraphon.results import labelled

    summary = result.summary(lower_bounds=not as_json and result.n_nodes <= _BOUNDED_NODES)
    if "plot" in files:
        summary = summary.with_facts(("Next", _AFTER_DEMO))
    elif result.structure is not None:
        place = "run" if "run" in files else "none"
        summary = summary.with_facts(("Next", next_step(result.structure, place)))
    data = {**labelled.as_json(result), **files, **extra}
    places = ((name.capitalize(), path) for name, path in files.items())
    show(summary.with_facts(*places), data, as_json)


@click.command()
@click.argument("source", metavar="GRAPH_OR_RUN")
@click.option("--k", type=click.IntRange(1), default=1, show_default=True, help="The bound K.")
@click.option("--radius", type=opt.POSITIVE, default=0.1, show_default=True, help="The radius.")
@click.option("--alpha", type=opt.SHARE, default=0.05, show_default=True, help="The level.")
@click.option(
    "--bound",
    type=click.Choice(["binomial", "paper"]),
    help="Exact binomial bounds (the default), or the paper's threshold, of level 2/n.",
)
@opt.rho
@opt.side
@opt.sample
@opt.seed
@reader
@opt.cluster
@opt.wait_for_workers
@opt.scratch
@opt.as_json
def test(source: str, as_json: bool, **options: Any) -> None:
    """Test whether the packing number is above K.

    Rejection proves, at the given level, that more than K hidden positions are pairwise over the
    radius apart. The exit code is 0 either way.
    """
    from dgraphon.display.summaries import summarise_test

    with opt.connect(options, source) as client:
        outcome = dg.packing_test(source, client=client, **opt.given(options))
    show(summarise_test(outcome), vars(outcome), as_json)


@click.command()
@click.argument("graph", required=False)
@click.option("--nodes", type=int, help="Plan for a graph of this size, in place of GRAPH.")
@click.option("--density", type=float, help="With --nodes: the share of pairs joined. Default 0.3.")
@opt.side
@opt.sample
@reader
@opt.scheduler
@click.option("--workers", type=int, help="Plan for so many workers. None is started.")
@click.option("--threads", type=int, help="With --workers: the threads of each. Default 1.")
@opt.memory_limit
@click.option("--scratch", metavar="URL", help="Check that this folder's disk has the room.")
@opt.chunk_size
@opt.as_json
def plan(graph: str | None, as_json: bool, **options: Any) -> None:
    """Say what an analysis would take: memory, disk and time."""
    for option, needs in (("threads", "workers"), ("density", "nodes")):
        if options[option] is not None and options[needs] is None:
            raise click.UsageError(f"--{option} goes with --{needs}.")
    with opt.connect(options, start_workers=False) as client:
        made = dg.plan(graph, client=client, **opt.given(options))
    stages: list[dict[str, Any]] = [
        {
            "name": stage.name,
            "tasks": stage.tasks,
            "peak_memory": made.stage_memory(stage),
            "scratch_bytes": stage.scratch_bytes,
            "traffic_bytes": stage.traffic_bytes,
            "seconds": made.stage_seconds(stage),
        }
        for stage in made.stages
    ]
    totals = ("seconds", "peak_memory", "scratch_bytes", "suggested_sample")
    data = {
        "nodes": made.work.nodes,
        **{name: getattr(made, name) for name in totals},
        **{name: sum(stage[name] for stage in stages) for name in ("tasks", "traffic_bytes")},
        "stages": stages,
        "machines": vars(made.machines),
        "tiling": dataclasses.asdict(made.tiling),
    }
    show(made, data, as_json)


@click.command()
@click.option("--output", "-o", metavar="FILE", default=DEMO_PLOT, help=f"Default: {DEMO_PLOT}.")
@opt.seed
@opt.force
@opt.as_json
def demo(output: str, force: bool, as_json: bool, **options: Any) -> None:
    """Reproduce the paper's Figure 1, and save the plot."""
    from dgraphon.api.figure1 import figure1
    from dgraphon.display.plots import render
    from dgraphon.storage.destination import Destination

    # An earlier demo's plot is ours to replace.
    ours = Path(output).is_file() and _DEMO_MARK.encode() in Path(output).read_bytes()
    plot = Destination(output, force or ours)
    kind, made = plot.kind("png"), figure1(**opt.given(options))
    plot.write(render(made.figure(), kind, dpi=110, metadata={"Software": _DEMO_MARK}))
    true = made.true_covering_numbers
    _show_result(made.result, {"plot": str(plot)}, as_json, true_covering_numbers=true)

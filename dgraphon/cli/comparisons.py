"""The command that compares runs."""

import dataclasses
from typing import Any

import click

import dgraphon as dg
from dgraphon.cli import options as opt
from dgraphon.cli.output import show

growth_option = click.option(
    "--growth",
    type=click.FloatRange(0),
    default=0.1,
    help="The share by which size and degrees may move between runs. Default 0.1.",
)


@click.command()
@click.argument("runs", nargs=-1, required=True, metavar="RUN RUN...")
@growth_option
@click.option("--nodes", metavar="FILE", help="Write who changed in the last run: .csv, .parquet.")
@click.option("--page", metavar="FILE", help="Write one self-contained .html page about the runs.")
@click.option("--plot", metavar="FILE", help="Draw the runs in this .png, .svg or .pdf file.")
@click.option("--complexity", is_flag=True, help="Ask which of the last two is more complex.")
@opt.force
@opt.as_json
def compare(
    runs: tuple[str, ...],
    growth: float,
    complexity: bool,
    force: bool,
    as_json: bool,
    **paths: str | None,
) -> None:
    """Say what changed from run to run, and who; exit 1 if anything did.

    Give the runs oldest first. Each is compared with the one before it.
    """
    from dgraphon.storage.destination import Destination

    known = {"nodes": ("csv", "parquet"), "page": ("html",), "plot": ("png", "svg", "pdf")}
    files = {name: Destination(path, force) for name, path in paths.items() if path is not None}
    kinds = {name: file.kind(*known[name]) for name, file in files.items()}
    comparison = dg.compare(runs, growth=growth)
    summary = comparison.summary()
    data: dict[str, Any] = {"changed": comparison.changed, "runs": comparison.rows}
    if complexity:
        found = comparison.complexity()
        summary = summary.with_facts(("Complexity", str(found)))
        data["complexity"] = dataclasses.asdict(found)
    for name, file in files.items():
        file.write(_contents(comparison, name, kinds[name]))
        summary, data[name] = summary.with_facts((name.capitalize(), str(file))), str(file)
    show(summary, data, as_json)
    click.get_current_context().exit(int(comparison.changed))


def _contents(comparison: Any, name: str, kind: str) -> bytes:
    if name == "nodes":
        from dgraphon.display.tables import encode_table

        return encode_table(comparison.nodes(), kind)
    if name == "plot":
        from dgraphon.display.plots import render

        return render(comparison.figure(), kind, dpi=120)
    return str(comparison.page()).encode()

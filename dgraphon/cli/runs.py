"""The commands that read finished runs."""

from typing import Any

import click

import dgraphon as dg
from dgraphon.cli import options as opt
from dgraphon.cli.output import show, written


@click.command()
@click.argument("run")
@click.option("--output", "-o", metavar="FILE", help="Default: report.html in RUN.")
@click.option("--metadata", metavar="FILE", help="Your own table of nodes, to colour the map by.")
@click.option("--id-column", metavar="NAME", help="Its column of ids, if that is not plain.")
@opt.force
@opt.as_json
def report(run: str, output: str | None, as_json: bool, **options: Any) -> None:
    """Write one self-contained HTML page about a run."""
    from dgraphon.api.reports import make_report
    from dgraphon.display.report import metadata

    path, own = make_report(run, output, **options)
    if own is None:
        return written("report", path, as_json)
    summary = metadata.summarise(own).with_facts(("Report", path))
    columns = [
        {"column": c.name, "agreement": c.agreement.score, "followed": c.followed or None}
        for c in own.columns
    ]
    show(summary, {"report": path, "matched": own.matched, "metadata": columns}, as_json)


@click.command()
@click.argument("run")
@click.argument("table", type=click.Choice(["nodes", "curve"]))
@click.argument("file")
@click.option("--radius", type=opt.POSITIVE, help="Label the nodes by the cover at this radius.")
@opt.force
@opt.as_json
def export(
    run: str, table: str, file: str, radius: float | None, force: bool, as_json: bool
) -> None:
    """Write a run's nodes or curve to a .csv or .parquet file."""
    from dgraphon.display.tables import KINDS
    from dgraphon.storage.destination import Destination

    if radius is not None and table == "curve":
        raise click.UsageError("--radius goes with the table of nodes.")
    destination = Destination(file, force)
    destination.kind(*KINDS)
    result = dg.load_result(run)
    frame = result.node_table(radius) if table == "nodes" else result.curve_table()
    dg.write_table(frame, file, force=force)
    written("table", str(destination), as_json)

"""The commands that read finished runs."""

import click

import dgraphon as dg
from dgraphon.cli import options as opt
from dgraphon.cli.output import written


@click.command()
@click.argument("run")
@click.option("--output", "-o", metavar="FILE", help="Default: report.html in RUN.")
@opt.force
@opt.as_json
def report(run: str, output: str | None, force: bool, as_json: bool) -> None:
    """Write one self-contained HTML page about a run."""
    written("report", dg.write_report(run, output, force=force), as_json)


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

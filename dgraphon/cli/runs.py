"""The commands that read finished runs."""

from typing import Any

import click

import dgraphon as dg
from dgraphon.cli import options as opt
from dgraphon.cli.output import show, written

_groups = click.option(
    "--groups", type=click.IntRange(1), metavar="K", help="Divide the nodes into so many groups."
)


@click.command()
@click.argument("run")
@click.option("--output", "-o", metavar="FILE", help="Default: report.html in RUN.")
@click.option("--metadata", metavar="FILE", help="Your own table of nodes, to colour the map by.")
@click.option("--id-column", metavar="NAME", help="Its column of ids, if that is not plain.")
@click.option("--encoding", metavar="NAME", help="Of that table, if it is text. Default utf-8.")
@_groups
@opt.force
@opt.as_json
def report(run: str, output: str | None, as_json: bool, **options: Any) -> None:
    """Write one self-contained HTML page about a run."""
    from dgraphon.api.reports import Request, make_report
    from dgraphon.display.report import metadata

    path, own = make_report(run, Request(output, **options))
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
@click.argument("table", type=click.Choice(["groups", "nodes", "curve"]))
@click.argument("file")
@click.option("--radius", type=opt.POSITIVE, help="Label the nodes by the cover at this radius.")
@_groups
@opt.force
@opt.as_json
def export(run: str, table: str, file: str, force: bool, as_json: bool, **options: Any) -> None:
    """Write a run's groups, nodes or curve as a table.

    FILE ends in .csv or .parquet. `groups` has every node's group and place on the map. `nodes` has
    those that the paper's measure took, with their nearest neighbours too.
    """
    from dgraphon.display.tables import KINDS, group_table
    from dgraphon.storage.destination import Destination

    radius, k = options["radius"], options["groups"]
    if radius is not None and table != "nodes":
        raise click.UsageError("--radius goes with the table of nodes.")
    if k is not None and table == "curve":
        raise click.UsageError("--groups goes with the tables of groups and of nodes.")
    destination = Destination(file, force)
    destination.kind(*KINDS)
    result = dg.load_result(run)
    if table == "groups":
        result = result.with_structure()
        labels = result.groups(k)
        assert result.structure is not None
        frame = group_table(result, labels, result.structure.embedding)
    else:
        frame = result.node_table(radius) if table == "nodes" else result.curve_table()
        if k is not None:
            frame["group"] = result.groups(k)[result.nodes - result.side.start]
    dg.write_table(frame, file, force=force)
    written("table", str(destination), as_json)

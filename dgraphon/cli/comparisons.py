"""The command that compares runs."""

import click

import dgraphon as dg
from dgraphon.cli import options as opt
from dgraphon.cli.output import show


@click.command()
@click.argument("runs", nargs=-1, required=True, metavar="RUN RUN...")
@click.option("--plot", metavar="FILE", help="Draw the runs in this .png, .svg or .pdf file.")
@opt.force
@opt.as_json
def compare(runs: tuple[str, ...], plot: str | None, force: bool, as_json: bool) -> None:
    """Say whether runs differ by more than noise; exit 1 if so.

    Give the runs oldest first. Each is compared with the one before it.
    """
    comparison = dg.compare(runs)
    summary, data = comparison.summary(), {"changed": comparison.changed, "runs": comparison.rows}
    if plot is not None:
        from dgraphon.display.plots import render
        from dgraphon.storage.destination import Destination

        file = Destination(plot, force)
        file.write(render(comparison.figure(), file.kind("png", "svg", "pdf"), dpi=120))
        summary, data["plot"] = summary.with_facts(("Plot", str(file))), str(file)
    show(summary, data, as_json)
    click.get_current_context().exit(int(comparison.changed))

"""The commands. Each imports what it needs when it runs, so that `--help` loads nothing."""

import json
from typing import Any

import click

import dgraphon as dg
from dgraphon.cli import options as opt


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(dg.__version__)
def group() -> None:
    """Measure how complex a network is."""


def _print(data: dict[str, Any]) -> None:
    click.echo(json.dumps(data, allow_nan=False))


@group.command()
@click.argument("graph")
@click.option("--output", "-o", metavar="RUN", help="Store the run here; resumes if interrupted.")
@click.option("--radii", type=opt.numbers, metavar="R,R,...", help="Default: chosen from the data.")
@click.option("--rho", type=float, help="Known share of edges kept, in the sparse setting.")
@opt.sample
@opt.seed
@click.option("--max-dimension", type=float, help="Bound D, for the paper's theoretical radius.")
@click.option("--null", is_flag=True, help="Add the curve of a random graph of equal degrees.")
@click.option("--hub-guard/--no-hub-guard", default=True, help="Correct the norms of lone hubs.")
@click.option("--keep-gram", metavar="URL", help="Store the Gram matrix as a zarr array.")
@opt.reader
@opt.cluster
@opt.wait_for_workers
@opt.scratch
@opt.chunk_size
@opt.force
@opt.as_json
def analyze(graph: str, as_json: bool, **options: Any) -> None:
    """Estimate the covering numbers and dimension of GRAPH: a file, URL or graph store."""
    import dataclasses

    with opt.connect(options) as client:
        result = dg.analyze(graph, client=client, **opt.given(options))
    _print(
        {
            "nodes": result.n_nodes,
            "edges": result.n_edges,
            "radii": result.radii.tolist(),
            "covering_numbers": result.covering_numbers.tolist(),
            "blocks": result.blocks,
            "dimension": dataclasses.asdict(result.dimension),
            "provenance": result.provenance,
        }
    )


@group.command()
@click.argument("source")
@click.argument("store")
@opt.reader
@opt.memory_limit
@opt.force
@opt.as_json
def ingest(source: str, as_json: bool, **options: Any) -> None:
    """Read SOURCE once, into the graph store STORE."""
    graph = dg.open_graph(source, **opt.given(options))
    _print({"nodes": graph.n_nodes, "edges": graph.n_edges, **graph.info})

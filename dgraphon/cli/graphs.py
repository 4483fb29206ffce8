"""The commands that write a graph store."""

from typing import Any

import click

import dgraphon as dg
from dgraphon.cli import options as opt
from dgraphon.cli.output import show
from dgraphon.cli.reader_options import reader


@click.command()
@click.argument("source")
@click.argument("store")
@reader
@opt.memory_limit
@opt.force
@opt.as_json
def ingest(source: str, as_json: bool, **options: Any) -> None:
    """Read a file once, into a graph store."""
    _show_graph(dg.open_graph(source, **opt.given(options)), as_json)


@click.command()
@click.argument("model")
@click.argument("store")
@click.option("--nodes", type=click.IntRange(3), required=True, help="How many to draw.")
@opt.seed
@click.option("--rho", type=float, help="Keep each edge with this probability.")
@click.option("--p", type=float, help="erdos-renyi: the probability of an edge.")
@click.option("--blocks", type=int, help="blocks, degree-blocks: how many.")
@click.option("--p-in", type=float, help="blocks: the probability within a block.")
@click.option("--p-out", type=float, help="blocks: the probability between blocks.")
@click.option("--sizes", type=opt.numbers, metavar="S,S,...", help="blocks: relative sizes.")
@click.option("--probabilities", type=opt.matrix, metavar="P,P;P,P", help="blocks: all of them.")
@click.option("--latent-dim", type=int, help="Models in space: the dimension of the cube.")
@click.option("--torus", is_flag=True, default=None, help="geometric, gaussian: wrap the cube.")
@click.option("--delta", type=float, help="geometric: join points within this distance.")
@click.option("--sigma", type=float, help="gaussian: the width of the kernel.")
@click.option("--alpha", type=float, help="holder: the exponent; hyperbolic: the decay.")
@click.option("--exponent", type=float, help="Models with hubs: of the degrees' tail.")
@click.option("--mean-degree", type=float, help="Sparse models: the expected mean degree.")
@click.option("--mixing", type=float, help="degree-blocks: the share of edges between blocks.")
@opt.cluster
@opt.force
@opt.as_json
def sample(model: str, store: str, nodes: int, force: bool, as_json: bool, **options: Any) -> None:
    """Draw a graph with a known answer, into a graph store.

    MODEL is erdos-renyi, blocks, geometric, gaussian, product, holder, or one of the sparse
    power-law, sparse-geometric, hyperbolic and degree-blocks.
    """
    from dgraphon.models import make_model

    cluster = opt.connect(options)
    del options["memory_limit"]
    draw = opt.given({name: options.pop(name) for name in ("seed", "rho")})
    made = make_model(model, **opt.given(options))
    with cluster as client:
        graph = dg.sample_graph(made, nodes, store=store, force=force, client=client, **draw)
    _show_graph(graph, as_json)


def _show_graph(graph: "dg.Graph", as_json: bool) -> None:
    from dgraphon.display.summaries import summarise_graph

    data = {"nodes": graph.n_nodes, "edges": graph.n_edges, "store": str(graph.store.folder)}
    data |= {"kind": graph.kind, "left_nodes": graph.n_left}
    summary = summarise_graph(graph.store, graph.source, graph.is_temporary)
    show(summary, {**graph.info, **data}, as_json)

"""The options of every command that reads a graph, under the names that `ReadOptions` has."""

import click

from dgraphon.cli.options import together

reader = together(
    click.option("--bipartite/--no-bipartite", default=None, help="Read two kinds of node."),
    click.option("--directed", is_flag=True, default=None, help="Keep the edges' directions."),
    click.option("--threshold", type=float, help="An edge is a weight above this."),
    click.option(
        "--keep-strongest", type=float, metavar="SHARE", help="Keep this share of all pairs."
    ),
    click.option("--repeats", metavar="merge|sum", help="Sum adds weights, or counts the rows."),
    click.option("--format", metavar="NAME", help="edgelist, matrix, mtx, parquet, ..."),
    click.option("--columns", metavar="A,B[,W]", help="Endpoints and weight: names, or from 1."),
    click.option("--header/--no-header", default=None, help="Whether row 1 names the columns."),
    click.option("--skip-rows", type=int, metavar="N", help="Lines to pass over at the top."),
    click.option("--delimiter", metavar="CHAR", help="One character, tab or space."),
    click.option("--comments/--no-comments", default=None, help="Whether #a,b is a comment."),
    click.option("--ids", metavar="text|numbers", help="Take ids as written, or 7.0 as 7."),
    click.option("--encoding", metavar="NAME", help="Of a text file. Default utf-8."),
    click.option("--select", metavar="NAME", help="The array, sheet or member of a zip to read."),
)

"""The options of every command that reads a graph, under the names that `ReadOptions` has."""

import click

from dgraphon.cli.options import together

reader = together(
    click.option("--format", metavar="NAME", help="edgelist, matrix, mtx, parquet, ..."),
    click.option("--columns", metavar="A,B[,W]", help="Endpoints and weight: names, or from 1."),
    click.option("--threshold", type=float, help="An edge is a weight above this."),
    click.option("--header/--no-header", default=None, help="Whether row 1 names the columns."),
    click.option("--delimiter", metavar="CHAR", help="One character, tab or space."),
    click.option("--comments/--no-comments", default=None, help="Whether #a,b is a comment."),
)

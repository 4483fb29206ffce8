"""The commands. Each imports what it needs when it runs, so that `--help` loads nothing."""

import click

import dgraphon as dg
from dgraphon.cli import analyses, comparisons, graphs, runs

group = click.Group(
    "dgraphon",
    [
        *(analyses.analyze, analyses.nightly, analyses.test, analyses.plan, analyses.demo),
        *(graphs.ingest, graphs.sample),
        *(runs.report, runs.export, comparisons.compare),
    ],
    help="Measure how complex a network is. Start with `dgraphon demo` or `dgraphon analyze FILE`.",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
click.version_option(dg.__version__)(group)

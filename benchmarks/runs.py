"""Timing `dgraphon` as a user runs it, and the words that the tables share."""

import re
import sys
import warnings

from watch import watch

import dgraphon as dg
from dgraphon.common import format_bytes

STAGES = ("structure", "gram", "neighbors", "cover")
STAGE_HEADER = ["Structure", "Gram", "Neighbours", "Cover"]
WORKERS = ("--workers", 2, "--memory-limit", "2GB")
RESOURCES = ["Job", "Seconds", "Planned", "Worker peak", "Planned", "Client", "Scratch"]


def number(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 1 else f"{value:.2f}"


def command(source, *options, cores=None, verb="analyze"):
    path = source.store.folder.url if isinstance(source, dg.Graph) else source
    run = watch(sys.executable, "-m", "dgraphon", verb, path, "--json", *options, cores=cores)
    if re.search(r"paus|restart|kill", run.log, re.IGNORECASE):
        warnings.warn(f"A worker was paused or killed:\n{run.log}", stacklevel=2)
    return run


def stage_seconds(output):
    return [output["provenance"]["seconds"][stage] for stage in STAGES]


def resources(name, graph, run, workers=2, limit="2GB", **options):
    plan = dg.plan(graph, workers=workers, memory_limit=limit, **options)
    sizes = run.worker_bytes, plan.peak_memory, run.client_bytes, run.scratch_bytes
    return [name, number(run.seconds), number(plan.seconds), *map(format_bytes, sizes)]

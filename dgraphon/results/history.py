"""Several runs, oldest first, each with what has changed since the one before."""

import itertools
from collections.abc import Sequence
from typing import Any

from dgraphon.inference.changes import find_changes
from dgraphon.results.findings import Findings

# The reader's options that shape a graph, and that it notes in the graph's `info`.
_CUTS = ("threshold", "keep_strongest")


def comparison_rows(runs: Sequence[Findings], places: Sequence[str]) -> list[dict[str, Any]]:
    pairs = list(itertools.pairwise(runs))
    changes = [find_changes(old.curve, new.curve) for old, new in pairs]
    if not any(changes):
        # A drift can pass every step, and still add up.
        drift = find_changes(runs[0].curve, runs[-1].curve)
        changes[-1] = [f"since the first run, {change}" for change in drift]
    options = [_option_differences(*pair) for pair in pairs]
    return [
        {
            "run": place,
            "finished": run.provenance["finished"],
            "nodes": run.n_nodes,
            "edges": run.n_edges,
            "verdict": run.dimension.verdict,
            "dimension": run.dimension.value,
            "low": run.dimension.low,
            "high": run.dimension.high,
            "blocks": run.blocks,
            "changes": moved,
            "different_options": differing,
        }
        for run, place, moved, differing in zip(
            runs, places, [[], *changes], [[], *options], strict=True
        )
    ]


def _option_differences(old: Findings, new: Findings) -> list[str]:
    before, after = (
        {
            **run.options,
            **{name: run.record["graph"]["info"].get(name) for name in _CUTS},
            "summed": bool(run.record["graph"]["info"].get("summed")),
            "kind": run.shape.kind,
        }
        for run in (old, new)
    )
    return [
        name if name == "radii" else f"{name} ({before.get(name)}, then {value})"
        for name, value in after.items()
        if before.get(name) != value
    ]

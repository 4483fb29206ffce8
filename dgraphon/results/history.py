"""Several runs, oldest first, each with what has changed since the one before."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from dgraphon.common import Array
from dgraphon.inference.changes.degrees import mean_degree
from dgraphon.inference.changes.measure import CHANGED, UNKNOWN, Measure
from dgraphon.results.findings import Findings

NODES = "nodes"
# The reader's options that shape a graph, and that it notes in the graph's `info`.
_CUTS = ("threshold", "keep_strongest")


@dataclass(frozen=True)
class Difference:
    """Between two runs. `scores` and `changed` follow `kept`, if the nodes could be tested."""

    old: Findings
    new: Findings
    measures: Sequence[Measure]
    kept: tuple[Array, Array]  # indices into either graph
    scores: Array | None
    changed: Array | None

    def sentences(self, status: str) -> list[str]:
        return [f"{one.name}: {one.text}" for one in self.measures if one.status == status]

    def node_columns(self) -> dict[str, Array]:
        """The later run's nodes in their order, then those that are gone: the analysed side."""
        side, gone = slice(self.new.side.start, self.new.side.stop), self._gone
        status = np.full(self.new.n_nodes, "new", object)
        scores, changed = np.full(len(status), np.nan), np.zeros(len(status), bool)
        status[self.kept[1]] = "kept"
        for column, values in ((scores, self.scores), (changed, self.changed)):
            if values is not None:
                column[self.kept[1]] = values
        ids = self.new.node_ids[side]
        return {
            "id": np.concatenate([ids, self.old.node_ids[gone]]) if len(gone) else ids,
            "status": np.append(status[side], np.full(len(gone), "gone", object)),
            "score": np.append(scores[side], np.full(len(gone), np.nan)),
            "changed": np.append(changed[side], np.zeros(len(gone), bool)),
        }

    @cached_property
    def tally(self) -> dict[str, int]:
        gone, changed = len(self._gone), 0 if self.changed is None else int(self.changed.sum())
        kept = len(self.old.side) - gone
        return {"kept": kept, "new": len(self.new.side) - kept, "gone": gone, "changed": changed}

    @property
    def _gone(self) -> Array:
        side = self.old.side
        return np.setdiff1d(np.arange(side.start, side.stop), self.kept[0], assume_unique=True)


def comparison_rows(
    places: Sequence[str], steps: Sequence[Difference], since: str | None
) -> list[dict[str, Any]]:
    """One plain record for each run. `since` names the last step's start, if that is a drift."""
    rows = [_row(places[0], steps[0].old, None)]
    rows += [_row(place, step.new, step) for place, step in zip(places[1:], steps, strict=True)]
    if since:
        rows[-1] |= {
            "since": since,
            "changes": [f"since {since}, {c}" for c in rows[-1]["changes"]],
        }
    return rows


def _row(place: str, run: Findings, step: Difference | None) -> dict[str, Any]:
    structure, changes = run.structure, step.sentences(CHANGED) if step else []
    latent = structure and structure.latent
    return {
        "run": place,
        "finished": run.provenance["finished"],
        "nodes": run.n_nodes,
        "edges": run.n_edges,
        "mean_degree": mean_degree(run.shape),
        "groups": structure and structure.n_groups,
        "more_groups": structure and structure.more_groups,
        "latent_verdict": latent and latent.verdict,
        "latent": latent and latent.value,
        "latent_low": latent and latent.low,
        "latent_high": latent and latent.high,
        "verdict": run.dimension.verdict,
        "dimension": run.dimension.value,
        "low": run.dimension.low,
        "high": run.dimension.high,
        "blocks": run.blocks,
        "curve": {"radii": run.grid.tolist(), "balls": run.grid_covering_numbers.tolist()},
        "changed": bool(changes),
        "changes": changes,
        "since": None,
        "cannot_tell": step.sentences(UNKNOWN) if step else [],
        "measures": [_record(one) for one in step.measures] if step else [],
        "who": step.tally if step and step.scores is not None else None,
        "different_options": _option_differences(step.old, step.new) if step else [],
    }


def _record(measure: Measure) -> dict[str, Any]:
    return {k: v for k, v in dataclasses.asdict(measure).items() if k != "on_border"}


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

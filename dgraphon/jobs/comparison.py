"""All that differs between two runs, measure by measure."""

import contextlib
import dataclasses
import math
import numbers
from pathlib import Path
from typing import Any

import numpy as np

from dgraphon.errors import InputError
from dgraphon.inference.changes import degrees, dimensions
from dgraphon.inference.changes import thresholds as tuned
from dgraphon.inference.changes.curve import CURVE, compare_curve
from dgraphon.inference.changes.groups import GROUPS, Kinds, compare_groups
from dgraphon.inference.changes.measure import CHANGED, SAME, UNKNOWN, Growth, Measure
from dgraphon.inference.changes.nodes import FALSE_DISCOVERY_RATE, too_sparse
from dgraphon.jobs.overlap import Overlap, Run
from dgraphon.jobs.who_changed import Followed, follow
from dgraphon.results.history import NODES, Difference
from dgraphon.storage.temporary import Temporary

GROWTH = 0.1
_NAMES = "size", "degrees", GROUPS, NODES, dimensions.LATENT, dimensions.DIMENSION, CURVE
_NO_STRUCTURE = "a run of format 1 has none on record, and its graph is gone"


def check_growth(growth: Any) -> float:
    if not isinstance(growth, numbers.Real) or not 0 <= float(growth) < math.inf:
        raise InputError(f"growth must be a share of 0 or more, such as 0.1; not {growth}.")
    return float(growth)


def compare_runs(old: Run, new: Run, growth: Growth) -> Difference:
    with contextlib.closing(Temporary()) as temporary:
        return judge(overlap_of(old, new, growth, Path(temporary.path)), growth)


def overlap_of(old: Run, new: Run, growth: Growth, folder: Path) -> Overlap:
    """Growth may go to some nodes and not to others: a step's worth, or as much as there was."""
    shift = degrees.degree_shift(old.findings.shape, new.findings.shape)
    return Overlap(old, new, math.exp(growth.explained(shift)), folder)


def judge(overlap: Overlap, growth: Growth) -> Difference:
    old, new = overlap.old, overlap.new
    before, after = old.findings, new.findings
    prints = {(r.record["graph"]["fingerprint"], r.side) for r in (before, after)}
    if len(prints) == 1:
        kept, same = overlap.kept, "the graph is the same"
        measures = [Measure(name, SAME, same, 0.0, 0.0, 0.0) for name in _NAMES]
        return Difference(before, after, measures, kept, np.zeros(len(kept[0])), None)

    followed = follow(overlap)
    shift = degrees.degree_shift(before.shape, after.shape)
    both = (old.graph.degrees, new.graph.degrees) if old.graph and new.graph else None
    known = followed.kept if followed.same_nodes else None
    of_groups, latent = _structures(old, new, shift, followed)
    found = Difference(before, after, [], followed.kept, followed.scores, followed.changed)
    measures = [
        degrees.compare_size(before.shape, after.shape, growth),
        degrees.compare_degrees(before.shape, after.shape, both, known, growth),
        of_groups,
        _nodes(found, followed),
        latent,
        dimensions.compare_dimension(before.dimension, after.dimension),
        compare_curve(before.curve, after.curve, min(abs(shift), growth.allowed(shift))),
    ]
    if not any(one.status == CHANGED and not one.on_border for one in measures):
        measures = [_unconfirmed(one) if one.on_border else one for one in measures]
    return dataclasses.replace(found, measures=measures)


def _unconfirmed(measure: Measure) -> Measure:
    text = f"{measure.text}; as nothing else moved, the verdict may just lie on a border"
    return dataclasses.replace(measure, status=UNKNOWN, text=text)


def _structures(old: Run, new: Run, shift: float, followed: Followed) -> tuple[Measure, Measure]:
    before, after = old.findings.structure, new.findings.structure
    if before is None or after is None:
        of_groups, latent = (
            Measure(n, UNKNOWN, _NO_STRUCTURE) for n in (GROUPS, dimensions.LATENT)
        )
        return of_groups, latent
    told = not (followed.obstacle or followed.too_sparse or followed.spread >= tuned.WIDE_SPREAD)
    sparse = [followed.too_sparse or _too_sparse(run) for run in (old, new)]
    one, other = (
        Kinds(found.n_groups, found.more_groups, found.strengths, len(found.groups), few)
        for found, few in zip((before, after), sparse, strict=True)
    )
    return (
        compare_groups(one, other, shift, followed.events, told),
        dimensions.compare_latent(before.latent, after.latent),
    )


def _too_sparse(run: Run) -> bool:
    return run.graph is not None and too_sparse(run.graph.degrees)


def _nodes(found: Difference, followed: Followed) -> Measure:
    if followed.obstacle:
        return Measure(NODES, UNKNOWN, followed.obstacle)
    kept, new, gone, changed = found.tally.values()
    text = f"{changed:,} of {kept:,} kept nodes changed their connections"
    if changed:
        text += f", of which about {FALSE_DISCOVERY_RATE:.0%} at most by chance"
    text += f"; {new:,} are new and {gone:,} gone"
    status = CHANGED if changed else SAME
    if followed.spread >= tuned.WIDE_SPREAD:
        status = CHANGED if changed else UNKNOWN
        text += (
            f"; a typical node's degree varies {followed.spread:,.1f} times as much as in a fresh "
            "draw, and only nodes that stand out from that are counted"
        )
    elif followed.too_sparse:
        status = CHANGED if changed else UNKNOWN
        text += "; most have too few edges for a move to show"
    share = changed / max(kept, 1)
    return Measure(NODES, status, text, share, share * (1 - FALSE_DISCOVERY_RATE), None)

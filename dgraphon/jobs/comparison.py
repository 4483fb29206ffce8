"""All that differs between two runs, measure by measure."""

import dataclasses
import math

import numpy as np

from dgraphon.inference.changes import degrees, dimensions
from dgraphon.inference.changes.curve import CURVE, compare_curve
from dgraphon.inference.changes.groups import GROUPS, Kinds, compare_groups
from dgraphon.inference.changes.measure import CHANGED, SAME, UNKNOWN, Growth, Measure
from dgraphon.inference.changes.nodes import FALSE_DISCOVERY_RATE
from dgraphon.jobs.who_changed import Followed, Run, follow, shared_nodes
from dgraphon.results.history import NODES, Difference

_NAMES = "size", "degrees", GROUPS, NODES, dimensions.LATENT, dimensions.DIMENSION, CURVE
_NO_STRUCTURE = "a run of format 1 has none on record, and its graph is gone"
# From this many times the variance of a fresh draw, the summary says that the test was widened.
_WIDE_SPREAD = 2.0


def compare_runs(old: Run, new: Run, growth: Growth) -> Difference:
    before, after = old.findings, new.findings
    prints = {(r.record["graph"]["fingerprint"], r.side) for r in (before, after)}
    if len(prints) == 1:
        kept, same = shared_nodes(before, after), "the graph is the same"
        measures = [Measure(name, SAME, same, 0.0, 0.0, 0.0) for name in _NAMES]
        return Difference(before, after, measures, kept, np.zeros(len(kept[0])), None)

    followed = follow(old, new, math.exp(growth.step))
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
    told = not (followed.obstacle or followed.too_sparse or followed.spread >= _WIDE_SPREAD)
    one, other = (
        Kinds(found.n_groups, found.more_groups, found.strengths, len(found.groups))
        for found in (before, after)
    )
    return (
        compare_groups(one, other, shift, followed.events, told),
        dimensions.compare_latent(before.latent, after.latent),
    )


def _nodes(found: Difference, followed: Followed) -> Measure:
    if followed.obstacle:
        return Measure(NODES, UNKNOWN, followed.obstacle)
    kept, new, gone, changed = found.tally.values()
    text = f"{changed:,} of {kept:,} kept nodes changed their connections"
    if changed:
        text += f", of which about {FALSE_DISCOVERY_RATE:.0%} at most by chance"
    text += f"; {new:,} are new and {gone:,} gone"
    status = CHANGED if changed else SAME
    if followed.spread >= _WIDE_SPREAD:
        status = CHANGED if changed else UNKNOWN
        text += (
            f"; a typical node's degree varies {followed.spread:,.1f} times as much as in a fresh "
            "draw, and only nodes that stand out from that are counted"
        )
    elif followed.too_sparse:
        status = CHANGED if changed else UNKNOWN
        text += "; most have too few edges for a change to show"
    share = changed / max(kept, 1)
    return Measure(NODES, status, text, share, share * (1 - FALSE_DISCOVERY_RATE), None)

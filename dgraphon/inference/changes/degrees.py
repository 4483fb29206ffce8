"""Changes in the number of nodes and in their degrees."""

import dataclasses
import math

import numpy as np

from dgraphon.common import Array
from dgraphon.inference.changes import thresholds as tuned
from dgraphon.inference.changes.measure import (
    CHANGED,
    GREW,
    SAME,
    UNKNOWN,
    Growth,
    Measure,
    percent,
    ratio_measure,
)
from dgraphon.storage.graph import Shape

# Where the degrees are gone, their deviation is taken to be this many times their mean.
_ASSUMED_SPREAD = 2.0


def mean_degree(shape: Shape) -> float:
    return 2 * shape.n_edges / shape.n_nodes


def degree_shift(old: Shape, new: Shape) -> float:
    """The log of the mean degrees' ratio. A graph without edges is given half of one."""
    return math.log(max(new.n_edges, 0.5) / max(old.n_edges, 0.5) * old.n_nodes / new.n_nodes)


def compare_size(old: Shape, new: Shape, growth: Growth) -> Measure:
    shift, gained = math.log(new.n_nodes / old.n_nodes), new.n_nodes - old.n_nodes
    # The counts are exact, but the number of arrivals is a matter of chance.
    luck = tuned.ALARM * math.sqrt(abs(gained)) / max(old.n_nodes, new.n_nodes)
    status = CHANGED if abs(shift) > growth.allowed(shift) + luck else GREW if gained else SAME
    text = f"{old.n_nodes:,} nodes, then {new.n_nodes:,}: {percent(shift)}"
    return Measure("size", status, text, *[math.expm1(shift)] * 3)


def compare_degrees(
    old: Shape,
    new: Shape,
    degrees: tuple[Array, Array] | None,
    kept: tuple[Array, Array] | None,
    growth: Growth,
) -> Measure:
    """`kept` are the nodes that are the same in both. All others count as drawn afresh."""
    variance = sum(1 / max(shape.n_edges, 1) for shape in (old, new))
    if degrees is None:
        variance += _ASSUMED_SPREAD**2 * (1 / old.n_nodes + 1 / new.n_nodes)
    else:
        for k, values in enumerate(degrees):
            drawn = values if kept is None else np.delete(values, kept[k])
            variance += np.square(drawn - values.mean()).sum() / max(float(values.sum()), 1) ** 2
    shift, error = degree_shift(old, new), math.sqrt(variance)
    if degrees is not None and kept is None:
        error = min(error, _error_by_bulk(degrees, shift))
    text = f"mean degree {mean_degree(old):,.1f}, then {mean_degree(new):,.1f}"
    found = ratio_measure("degrees", text, shift, error, growth)
    if found.status == CHANGED:
        return found
    if degrees is None:
        text = f"{found.text}; the degrees themselves went with the graph"
        return dataclasses.replace(found, status=UNKNOWN, text=text)
    slack = growth.explained(shift) + tuned.ALARM * error
    if moved := _shape_change(*degrees, math.exp(slack)):
        return dataclasses.replace(found, status=CHANGED, text=f"{moved}; {found.text}")
    return found


def _error_by_bulk(degrees: tuple[Array, Array], shift: float) -> float:
    """With heavy tails the mean is luck, but that luck shows: the bulk moves less than the mean.

    A hub that is drawn by chance moves the bulk by half as much as the mean, at most.
    """
    bulks = [
        np.sort(values)[: math.ceil((1 - tuned.HUB_SHARE) * len(values))] for values in degrees
    ]
    if not all(bulk.any() for bulk in bulks):
        return math.inf
    luck = 2 * abs(shift - math.log(bulks[1].mean() / bulks[0].mean()))
    # Twice the variance of a mean, as an edge has two ends.
    variance = sum(2 * bulk.var() / bulk.mean() ** 2 / len(bulk) for bulk in bulks)
    return math.sqrt(variance) + luck / tuned.ALARM


def _shape_change(old: Array, new: Array, slack: float) -> str | None:
    """Whether more nodes reach some degree than scaling the other run's by `slack` explains."""
    runs = np.sort(old), np.sort(new)
    levels = np.union1d(old, new)
    # Growth adds edges one at a time, so it also blurs the degrees.
    lowered = np.floor(levels / slack - tuned.SHAPE_BLUR * np.sqrt(levels * (1 - 1 / slack)))

    def reaching(run: Array, at: Array) -> Array:
        return np.asarray(1 - np.searchsorted(run, at) / len(run))

    # The arcsine gives a share one variance, so that a few hubs weigh as much as the middle.
    gaps = [
        np.arcsin(np.sqrt(reaching(one, levels))) - np.arcsin(np.sqrt(reaching(other, lowered)))
        for one, other in (runs, runs[::-1])
    ]
    scores = 2 * np.maximum(*gaps) / math.sqrt(1 / len(old) + 1 / len(new))
    if scores.max() <= tuned.SHAPE_ALARM:
        return None
    level = levels[np.argmax(scores)]
    before, after = (int(np.count_nonzero(run >= level)) for run in runs)
    return f"{before:,} nodes had degree {level:,} or more, then {after:,}"

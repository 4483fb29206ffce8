"""Changes in the covering curve, above the noise floor. Below it, covers count ties and luck."""

import math
from dataclasses import dataclass

import numpy as np

from dgraphon.common import Array
from dgraphon.inference.changes import thresholds as tuned
from dgraphon.inference.changes.measure import CHANGED, INTERVAL, MUST_SEE, SAME, UNKNOWN, Measure
from dgraphon.inference.dimension import Dimension
from dgraphon.inference.radii import STEPS_PER_OCTAVE

CURVE = "covering curve"
# With fewer balls than this, even twice as many would pass for chance.
_TELLING_COUNT = 20


@dataclass(frozen=True)
class Curve:
    """A run's verdict and its covering numbers on the default grid."""

    dimension: Dimension
    grid: Array
    counts: Array
    rho: float
    width: int  # the n of the formulas
    size: int  # the nodes covered


def compare_curve(old: Curve, new: Curve, degree_shift: float) -> Measure:
    """`degree_shift` is the log of the ordinary growth in degrees, by which radii may stretch."""
    runs = old, new
    # At equal degrees, radii shrink as 1 / √n.
    octaves = abs(math.log2(new.width / old.width)) / 2 + abs(degree_shift) / math.log(2)
    slide = STEPS_PER_OCTAVE * octaves
    blocks = all(run.dimension.blocks for run in runs)
    if blocks and (moved := _end_move(old, new, slide)):
        return moved
    floor = max(_steps(run, max(run.grid[0], run.dimension.noise_floor)) for run in runs)
    steps = np.union1d(*(_steps(run, run.grid) for run in runs))
    steps = np.append(steps[steps > floor], floor)
    measured = all(run.dimension.value is not None for run in runs)
    excess = _excess(old, new, steps, slide, measured)
    counts = np.array([_count_at(run, steps) for run in runs])
    changed = excess.max() > 1
    at = np.argmax(excess if changed else np.abs(np.diff(np.sqrt(counts), axis=0)))
    (before, after), radius = counts[:, at], 2 ** (steps[at] / STEPS_PER_OCTAVE) / new.rho
    shift, error = math.log(after / before), INTERVAL * math.sqrt(1 / before + 1 / after)
    change, low, high = (math.expm1(shift + k * error) for k in (0, -1, 1))
    text = (
        f"where it differs most, at radius {radius:.3g}, the covering number is {before:,.0f}, "
        f"then {after:,.0f}: {change:+,.0%} ({low:+,.0%} to {high:+,.0%})"
    )
    if changed:
        return Measure(CURVE, CHANGED, text, change, low, high)
    if abs(shift) > max(error, -math.log1p(-MUST_SEE)):
        text = f"{text}; chance and growth may still explain that"
        return Measure(CURVE, UNKNOWN, text, change, low, high)
    if blocks or (measured and counts.max() >= _TELLING_COUNT):
        return Measure(CURVE, SAME, text, change, low, high)
    why = "too little of it lies above the noise floor"
    if not measured:
        why = "without a Minkowski dimension in both runs, it may follow noise or a few hubs"
    return Measure(CURVE, UNKNOWN, why, change, low, high)


def _steps(curve: Curve, radii: Array | float) -> Array:
    """Positions on the grid, in units that do not depend on rho."""
    return np.asarray(STEPS_PER_OCTAVE * np.log2(radii * curve.rho))


def _count_at(curve: Curve, steps: Array) -> Array:
    """The curve is flat beyond both ends of a run's grid."""
    return np.interp(steps, _steps(curve, curve.grid), curve.counts)


def _excess(old: Curve, new: Curve, steps: Array, slide: float, resolved: bool) -> Array:
    """How far either curve rises above the other, where 1 is as far as chance goes."""
    slip, rise, deviations = (
        (tuned.RESOLVED_STEPS, tuned.RESOLVED_RISE, tuned.RESOLVED_DEVIATIONS)
        if resolved
        else (tuned.UNRESOLVED_STEPS, tuned.UNRESOLVED_RISE, tuned.UNRESOLVED_DEVIATIONS)
    )
    growth = max(old.size, new.size) / min(old.size, new.size)
    shifts = np.linspace(0, slip + slide, 5)[:, None]
    rises = [
        np.sqrt(_count_at(one, steps))
        - np.sqrt((1 + rise) * growth * _count_at(other, steps - shifts).max(axis=0))
        for one, other in ((old, new), (new, old))
    ]
    return np.asarray(2 * np.maximum(*rises) / deviations)


def _end_move(old: Curve, new: Curve, slide: float) -> Measure | None:
    """A few blocks are too few for their count to tell, but they become one at a sharp radius."""
    before, after = (float(run.grid[np.argmin(run.counts)]) for run in (old, new))
    steps = float(_steps(new, after) - _steps(old, before))
    if min(old.dimension.blocks or 0, new.dimension.blocks or 0) < 2:
        return None
    if abs(steps) <= tuned.BLOCK_END_STEPS + slide:
        return None
    text = f"the blocks lie up to {before:.3g} apart, then up to {after:.3g}"
    change, low, high = (2 ** ((steps + k) / STEPS_PER_OCTAVE) - 1 for k in (0, -1, 1))
    return Measure(CURVE, CHANGED, text, change, low, high)

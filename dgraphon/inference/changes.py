"""Whether two results differ by more than two draws of one model would."""

import math
from dataclasses import dataclass

import numpy as np

from dgraphon.common import Array
from dgraphon.inference.dimension import Dimension
from dgraphon.inference.radii import STEPS_PER_OCTAVE


@dataclass(frozen=True)
class Curve:
    """A run's verdict and its covering numbers on the default grid."""

    dimension: Dimension
    grid: Array
    counts: Array
    rho: float
    width: int  # the n of the formulas
    size: int  # the nodes covered


@dataclass(frozen=True)
class _Slack:
    steps: float  # of the grid, by which a curve may slide
    factor: float  # by which it may rise
    deviations: float  # of a Poisson count, by which it may rise further


# Set on repeated draws of the reference models; docs/curves.md gives the rates of alarms.
# Below the noise floor, and in an unresolved graph, counts follow a few extreme nodes.
_TIGHT, _LOOSE = _Slack(0.5, 1.1, 1.5), _Slack(1.0, 1.3, 2.0)
_BLOCK_END_STEPS, _END_STEPS = 2.5, 4.5


def find_changes(old: Curve, new: Curve) -> list[str]:
    before, after = old.dimension, new.dimension
    changes = []
    if before.verdict != after.verdict:
        changes.append(f"the verdict went from {before.verdict} to {after.verdict}")
    elif before.blocks != after.blocks:
        changes.append(f"the blocks went from {before.blocks} to {after.blocks}")
    lows = [run.low for run in (before, after) if run.value and run.low]
    highs = [run.high for run in (before, after) if run.value and run.high]
    if lows and max(lows) > min(highs):
        changes.append(f"the dimension went from {before.value:.2f} to {after.value:.2f}")
    # At equal degrees, radii shrink as 1 / √n.
    slide = STEPS_PER_OCTAVE / 2 * abs(math.log2(new.width / old.width))
    if moved := _count_move(old, new, slide) or _end_move(old, new, slide):
        changes.append(f"the covering curve moved: {moved}")
    return changes


def _steps(curve: Curve, radii: Array | float) -> Array:
    """Positions on the grid, in units that do not depend on rho."""
    return np.asarray(STEPS_PER_OCTAVE * np.log2(radii * curve.rho))


def _count_at(curve: Curve, steps: Array) -> Array:
    """The curve is flat beyond both ends of a run's grid."""
    return np.interp(steps, _steps(curve, curve.grid), curve.counts)


def _count_move(old: Curve, new: Curve, slide: float) -> str | None:
    runs = old, new
    growth = max(run.size for run in runs) / min(run.size for run in runs)
    steps = np.union1d(*(_steps(run, run.grid) for run in runs))
    steps = steps[steps >= max(_steps(run, run.grid[0]) for run in runs)]
    clear = steps >= max(_steps(run, run.dimension.noise_floor) for run in runs)
    clear &= all(run.dimension.value is not None for run in runs)
    excess = np.zeros(len(steps))
    for one, other in (runs, runs[::-1]):
        for slack, applies in ((_TIGHT, clear), (_LOOSE, ~clear)):
            shifts = np.linspace(0, slack.steps + slide, 5)[:, None]
            allowed = slack.factor * growth * _count_at(other, steps - shifts).max(axis=0)
            deviations = 2 * (np.sqrt(_count_at(one, steps)) - np.sqrt(allowed))
            excess = np.maximum(excess, applies * deviations / slack.deviations)
    if excess.max(initial=0) <= 1:
        return None
    at = steps[np.argmax(excess)]
    radius = 2 ** (at / STEPS_PER_OCTAVE) / new.rho
    before, after = (float(_count_at(run, at)) for run in runs)
    return f"from {before:,.0f} to {after:,.0f} balls at radius {radius:.3g}"


def _end_move(old: Curve, new: Curve, slide: float) -> str | None:
    """A few balls are too few for their count to tell; where they become one still may."""
    runs = old, new
    radii = [float(run.grid[np.argmin(run.counts)]) for run in runs]
    ends = np.array([_steps(run, radius) for run, radius in zip(runs, radii, strict=True)])
    # Blocks end sharply. The further a curve reaches past the noise, the more it hangs on one hub.
    tail = max(0, min(ends - [_steps(run, run.dimension.noise_floor) for run in runs]))
    allowed = _BLOCK_END_STEPS if all(r.dimension.blocks for r in runs) else _END_STEPS + 2 * tail
    if np.ptp(ends) <= allowed + slide:
        return None
    return f"one ball needed radius {radii[0]:.3g}, and now {radii[1]:.3g}"

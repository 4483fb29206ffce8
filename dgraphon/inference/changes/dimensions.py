"""Changes in the paper's dimension and in the latent one."""

import dataclasses
import math

import numpy as np

from dgraphon.inference.changes import thresholds as tuned
from dgraphon.inference.changes.measure import CHANGED, SAME, UNKNOWN, Measure
from dgraphon.inference.dimension import Dimension
from dgraphon.inference.latent import Latent

DIMENSION, LATENT = "Minkowski dimension", "latent dimension"
_SPACELESS = {"groups": "groups and no space", "none": "nothing beyond degree"}


def compare_dimension(old: Dimension, new: Dimension) -> Measure:
    if old.value and new.value:
        return _compare_values(DIMENSION, old, new, 0.0)
    before, after = (
        f"{run.blocks} block{'s' * (run.blocks > 1)}" if run.blocks else _in_words(run)
        for run in (old, new)
    )
    if old.value is None or new.value is None:
        return _unresolved(DIMENSION, before, after)
    return _compare_verdicts(DIMENSION, before, after)


def compare_latent(old: Latent, new: Latent) -> Measure:
    if old.value and new.value:
        found = _compare_values(LATENT, old, new, tuned.LEAST_LATENT_STEP)
        return dataclasses.replace(found, on_border=found.status == CHANGED and _alike(old, new))
    before, after = (_SPACELESS.get(run.verdict) or _in_words(run) for run in (old, new))
    if "unresolved" in (old.verdict, new.verdict):
        return _unresolved(LATENT, before, after)
    return _compare_verdicts(LATENT, before, after)


def _alike(old: Latent, new: Latent) -> bool:
    """Whether the profiles agree where either was used, so that only that choice moved."""
    used = np.concatenate([np.compress(run.used, run.resolutions) for run in (old, new)])
    readings = []
    for run in (old, new) if len(used) else ():
        x, y = np.array(sorted(zip(run.resolutions, run.dimensions, strict=True))).T
        readings.append(np.interp(np.log(used), np.log(x), y, left=np.nan, right=np.nan))
    gaps = [gap for gap in np.diff(readings, axis=0).ravel() if not np.isnan(gap)]
    return bool(gaps and abs(np.mean(gaps)) < tuned.LEAST_LATENT_STEP)


def _in_words(run: Dimension | Latent) -> str:
    return f"{run.value:.2f}" if run.value else run.verdict


def _unresolved(name: str, before: str, after: str) -> Measure:
    text = "unresolved in both runs" if before == after else f"{before}, then {after}"
    return Measure(name, UNKNOWN, text)


def _compare_verdicts(name: str, before: str, after: str) -> Measure:
    if before == after:
        return Measure(name, SAME, f"{before} in both runs", 0.0, 0.0, 0.0)
    return Measure(name, CHANGED, f"{before}, then {after}", on_border=True)


def _compare_values(
    name: str, old: Dimension | Latent, new: Dimension | Latent, least: float
) -> Measure:
    """Changed, if the two intervals lie apart."""
    assert old.value and old.low and old.high and new.value and new.low and new.high
    change = new.value - old.value
    low = change - math.hypot(new.value - new.low, old.high - old.value)
    high = change + math.hypot(new.high - new.value, old.value - old.low)
    text = f"{old.value:.2f}, then {new.value:.2f}: {change:+.2f} ({low:+.2f} to {high:+.2f})"
    if max(old.low, new.low) > min(old.high, new.high) and abs(change) > least:
        status = CHANGED
    # One more direction adds 1 to a latent dimension, and up to 2 to the paper's.
    elif max(-low, high) < (2 if name == DIMENSION else 1):
        status = SAME
    else:
        status, text = UNKNOWN, f"{text}; a whole direction could hide in that"
    return Measure(name, status, text, change, low, high)

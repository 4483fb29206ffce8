"""The time that a job has left: its plan, corrected by how the job has gone so far.

A job is a few phases, each planned beforehand. A phase is some steps, whose number depends on the
graph, and a step is some tasks. Every time here is in seconds, on the caller's clock.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from dgraphon.common import round_up

# Steps that end their phase, so that their pace tells all that is left of it.
_LAST_STEPS = ("gram-tiles", "gram-columns", "neighbors-1-search", "cover-profile")
# `python benchmarks/planner_fit.py` refits the numbers below.
# Any other step may have more behind it: this share of the time that its phase has taken, and this
# share of the time by which it has overrun.
_UNSEEN, _UNSEEN_LATE = 0.047, 0.54
# The plan counts as this much evidence that the machines keep to it: a share of the job, and some
# seconds that starting up may take.
_TRUST_SHARE, _TRUST_SECONDS = 0.11, 0.52


@dataclass
class Step:
    label: str
    tasks: int
    cores: int
    start: float
    done: int = 0
    latest: float = 0.0  # when a task last ended

    def left(self, now: float) -> float | None:
        if not self.done:
            return None
        # Tasks end in waves, one on each core.
        waves = round_up(self.tasks, self.cores) / round_up(self.done, self.cores)
        return max(0.0, self.start + (self.latest - self.start) * waves - now)


class Forecast:
    def __init__(self) -> None:
        self.planned: Mapping[str, float] = {}
        self.phase: str | None = None
        self.step: Step | None = None
        self._start = 0.0
        self._spent: dict[str, float] = {}

    def enter(self, phase: str, start: float) -> None:
        """A phase that an earlier attempt began has its `start` that much further back."""
        self.phase, self._start = phase, start

    def leave(self, now: float) -> None:
        self._spent[str(self.phase)], self.phase = now - self._start, None

    def left(self, now: float) -> float | None:
        """None while nothing is known."""
        phase, step, planned = self.phase, self.step, self.planned
        of_step = step.left(now) if step else None
        if not planned:
            return None if phase else of_step
        taken = {name: spent for name, spent in dict(self._spent).items() if name in planned}
        here = of_step or 0.0
        if phase and phase in planned:
            taken.pop(phase, None)
            spent = now - self._start
            if of_step is None or not (step and step.label.startswith(_LAST_STEPS)):
                by_plan = planned[phase] * self._pace(taken) - spent
                unseen = _UNSEEN * (spent + here) + _UNSEEN_LATE * max(0.0, here - by_plan)
                here = max(by_plan, here + unseen)
            taken[phase] = spent + here
        return here + self._pace(taken) * sum(planned[name] for name in planned.keys() - taken)

    def _pace(self, taken: Mapping[str, float]) -> float:
        """Seconds taken for each second planned."""
        trust = _TRUST_SECONDS + _TRUST_SHARE * sum(self.planned.values())
        return (trust + sum(taken.values())) / (trust + sum(self.planned[name] for name in taken))

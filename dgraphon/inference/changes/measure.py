"""What is said about one measure of two runs, and how much growth is ordinary."""

import math
from dataclasses import KW_ONLY, dataclass

from dgraphon.inference.changes import thresholds as tuned

CHANGED, GREW, SAME, UNKNOWN = "changed", "ordinary growth", "no change", "cannot tell"
INTERVAL = 1.645  # standard errors, to either side of a 90% interval
# "No change" is said only if losing this share, or gaining it back, would have been reported.
MUST_SEE = 0.3
# Growth of 10% includes newcomers who make up 10% of the later run.
_BORDER = 0.015


@dataclass(frozen=True)
class Measure:
    """`change` is new less old, or new over old less 1; `low` and `high` bound it."""

    name: str
    status: str
    text: str
    change: float | None = None
    low: float | None = None
    high: float | None = None
    _: KW_ONLY
    # A verdict has flipped. That counts only if another measure changed.
    on_border: bool = False


@dataclass(frozen=True)
class Growth:
    """Growth adds up over `steps` runs. Shrinking is ordinary only as far as one step goes."""

    share: float
    steps: int = 1

    @property
    def step(self) -> float:
        return math.log1p(self.share) + min(self.share, _BORDER)

    def allowed(self, log_ratio: float) -> float:
        return self.step * (self.steps if log_ratio > 0 else 1)

    def explained(self, log_ratio: float) -> float:
        """As much of this shift as is ordinary, and at least one step."""
        return max(self.step, min(abs(log_ratio), self.allowed(log_ratio)))


def percent(log_ratio: float) -> str:
    return f"{math.expm1(log_ratio):+,.1%}"


def ratio_measure(name: str, text: str, log_ratio: float, error: float, growth: Growth) -> Measure:
    """A quantity that may grow, from the log of its ratio and the standard error of that."""
    low, high = log_ratio - INTERVAL * error, log_ratio + INTERVAL * error
    text = f"{text}: {percent(log_ratio)}"
    if error and log_ratio:
        text += f" ({percent(low)} to {percent(high)})"
    if abs(log_ratio) > growth.allowed(log_ratio) + tuned.ALARM * error:
        status = CHANGED
    elif tuned.ALARM * error > -math.log1p(-MUST_SEE) - min(growth.step, Growth(0.1).step):
        status, text = UNKNOWN, f"{text}; chance alone moves it too far"
    else:
        status = GREW if abs(log_ratio) > tuned.ALARM * error else SAME
    return Measure(name, status, text, *map(math.expm1, (log_ratio, low, high)))

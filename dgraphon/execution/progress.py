"""Progress of a whole job: one bar on a terminal or in a notebook, and log lines elsewhere."""

import contextlib
import logging
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextvars import ContextVar
from typing import Any

from dgraphon.execution.compiling import compiling
from dgraphon.execution.forecast import Forecast, Step
from dgraphon.storage.repeating import repeating

log = logging.getLogger("dgraphon")
# What users read, by the start of a phase's or a step's name. The first that matches counts.
_TITLES = {
    "read": "Reading the graph",
    "graph": "Drawing the graph",
    "structure": "Finding groups and shape",
    "gram-keep": "Storing the Gram matrix",
    "gram": "Counting common neighbours",
    "neighbors": "Finding nearest neighbours",
    "cover": "Counting covering numbers",
    "null": "Analysing the null model",
    "labels": "Labelling the nodes",
    "block model": "Counting edges between cells",
    "check": "Checking the scratch",
    "tidy": "Tidying up",
}
# Also the time before the bar first shows: for a shorter job it would only flicker.
_TICK_SECONDS = 0.5
# A long job logs less often: after this share of its time so far.
_LOG_SECONDS, _LOG_SHARE = 10.0, 0.05
# With less time left, an early answer would only stand right above the whole one.
_EARLY_SECONDS = 2.0
# About what a first run spends compiling. It swamps any time left that is shorter.
_COMPILING_SECONDS = 120.0
_current: ContextVar["Progress | None"] = ContextVar("progress", default=None)


def title(name: str) -> str:
    return next((text for start, text in _TITLES.items() if name.startswith(start)), name)


def roughly(seconds: float) -> str:
    """A time to come, with no more digits than a forecast has.

    >>> [roughly(seconds) for seconds in (3, 47, 508, 9000)]
    ['a few seconds', 'about 45 s', 'about 8 min', 'about 2.5 h']
    """
    for unit, size in (("days", 86400), ("h", 3600)):
        if seconds >= 2 * size:
            return f"about {seconds / size:,.{int(seconds < 10 * size)}f} {unit}"
    if seconds >= 90:
        return f"about {seconds / 60:.0f} min"
    return f"about {5 * round(seconds / 5)} s" if seconds >= 7.5 else "a few seconds"


class Progress:
    """`watching` makes one for a job. Its phases and steps find it, however deep they lie."""

    def __init__(self, show: bool | None) -> None:
        self.forecast = Forecast()
        self.latest_phase: str | None = None
        watched = "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
        self._has_bar = watched if show is None else show
        self._bar: Any = None
        self._title, self._share = "Planning", 0.0
        self._early: str | None = None
        self._start = self._logged = time.monotonic()
        self._share_at = compiling.clock()
        self._turn = threading.Lock()

    @contextlib.contextmanager
    def shown(self) -> Iterator["Progress"]:
        try:
            with repeating(self._tick, _TICK_SECONDS):
                yield self
        finally:
            with self._turn:
                self._has_bar = False
                if self._bar is not None:
                    self._bar.close()

    def expect(self, planned: Mapping[str, float], notice: str | None = None) -> None:
        """Take the seconds planned for each phase, and a warning about them."""
        self.forecast.planned = planned
        if notice:
            with self._turn:
                if self._bar is not None:
                    self._bar.clear()
                log.warning("%s", notice)

    def answer(self, line: str) -> None:
        """Show a first answer, while the job runs on."""
        if self._has_bar:
            self._early = line
        else:
            log.info("%s", line)

    def announce(self) -> None:
        if not self._has_bar:
            self._logged = time.monotonic()
            name, share, left = self._state()
            if left is None:
                log.info("%s", name)
            else:
                log.info("%s: %.0f%% done, %s left", name, 100 * share, roughly(left))

    def _state(self) -> tuple[str, float, float | None]:
        """What is being done, the share of the job that is done, and the seconds left."""
        now, phase, step = compiling.clock(), self.forecast.phase, self.forecast.step
        if name := phase or (step and step.label):
            self._title, planned = title(name), list(self.forecast.planned)
            if phase in planned:
                self._title += f" ({planned.index(phase) + 1} of {len(planned)})"
        left = self.forecast.left(now)
        if compiling.is_under_way and (left or 0) < _COMPILING_SECONDS:
            return f"{self._title}, and compiling code for it", self._share, None
        if left:
            # A bar that ran backwards would confuse, so when the time left rises it slows down.
            since, self._share_at = now - self._share_at, now
            self._share = min(0.99, self._share + (1 - self._share) * since / (since + left))
        return self._title, self._share, left

    def _tick(self) -> None:
        now = time.monotonic()
        with self._turn:
            if self._has_bar:
                self._draw(*self._state())
            elif now - self._logged > max(_LOG_SECONDS, _LOG_SHARE * (now - self._start)):
                self.announce()

    def _draw(self, name: str, share: float, left: float | None) -> None:
        from tqdm import tqdm

        spent = tqdm.format_interval(time.monotonic() - self._start)
        shape = f"{{desc}} [{spent}]"
        if left is not None:
            shape = f"{{percentage:3.0f}}%|{{bar:10}}| {spent}, {roughly(left)} left: {{desc}}"
        if self._bar is None:
            self._bar = tqdm(total=1, desc=name, bar_format=shape, leave=False, dynamic_ncols=True)
        if self._early and (left is None or left > _EARLY_SECONDS):
            self._bar.write(self._early, sys.stderr)
            self._early = None
        self._bar.desc, self._bar.n, self._bar.bar_format = name, share, shape
        self._bar.refresh()


def _joined(show: bool | None) -> contextlib.AbstractContextManager[Progress]:
    progress = _current.get()
    return contextlib.nullcontext(progress) if progress else Progress(show).shown()


@contextlib.contextmanager
def watching(show: bool | None) -> Iterator[Progress]:
    """All that runs inside is one job, or part of the job that is being watched already."""
    with _joined(show) as progress:
        token = _current.set(progress)
        try:
            yield progress
        finally:
            _current.reset(token)


@contextlib.contextmanager
def phase(name: str, earlier_seconds: float = 0.0) -> Iterator[None]:
    """A part of the job that is being watched. One inside another is no part of its own."""
    progress = _current.get()
    if progress is None or progress.forecast.phase:
        yield
        return
    progress.forecast.enter(name, compiling.clock() - earlier_seconds)
    if name != progress.latest_phase:
        progress.latest_phase = name
        progress.announce()
    try:
        yield
    finally:
        progress.forecast.leave(compiling.clock())


@contextlib.contextmanager
def counting(label: str, tasks: int, cores: int, show: bool | None) -> Iterator[Callable[[], None]]:
    """Gives the function to call as each task ends. Outside a job, a step is a job by itself."""
    step = Step(label, tasks, cores, compiling.clock())

    def advance() -> None:
        step.latest = compiling.clock()
        step.done += 1

    with _joined(show) as progress:
        progress.forecast.step = step
        try:
            yield advance
        finally:
            progress.forecast.step = None

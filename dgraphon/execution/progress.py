"""Progress of one step: a bar on a terminal or in a notebook, and plain log lines elsewhere."""

import logging
import re
import sys
import time
from typing import Any

log = logging.getLogger("dgraphon")
_LOG_EVERY = 10.0
# Steps that end sooner than this would only flicker.
_DELAY = 0.5


class Progress:
    def __init__(self, label: str, total: int, show: bool | None) -> None:
        # The digest that ends some stages' names means nothing to a reader.
        label = re.sub(r"-[0-9a-f]{12}$", "", label)
        self._label, self._total, self._done = label, total, 0
        self._start = self._logged = time.monotonic()
        self._bar: Any = None
        if show or (show is None and ("ipykernel" in sys.modules or sys.stderr.isatty())):
            from tqdm import tqdm

            self._bar = tqdm(total=total, desc=label, unit="task", leave=False, delay=_DELAY)

    def advance(self) -> None:
        self._done += 1
        now = time.monotonic()
        if self._bar is not None:
            self._bar.update()
        elif now - self._logged > _LOG_EVERY and self._done < self._total:
            left = (now - self._start) * (self._total / self._done - 1)
            log.info("%s: %d of %d tasks, %.0f s left", self._label, self._done, self._total, left)
            self._logged = now

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()

"""A timer for what must be renewed while a job runs: a lease, the stages' times, the bar."""

import contextlib
import threading
from collections.abc import Callable, Iterator

from dgraphon.errors import DgraphonError


@contextlib.contextmanager
def repeating(action: Callable[[], object], seconds: float) -> Iterator[None]:
    """Call `action` in the background. A store that fails once may answer the next time."""
    stop = threading.Event()

    def repeat() -> None:
        while not stop.wait(seconds):
            with contextlib.suppress(OSError, DgraphonError):
                action()

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join(seconds)

"""Threads cannot be killed, so one that is told to halt stops at its next read or write."""

import threading
from concurrent.futures import CancelledError

_thread = threading.local()


def halt_on(event: threading.Event) -> None:
    _thread.halt = event


def proceed() -> None:
    if hasattr(_thread, "halt") and _thread.halt.is_set():
        raise CancelledError

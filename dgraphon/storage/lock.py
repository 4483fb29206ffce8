"""One writer for each output, with nothing to unlock by hand after a kill."""

import contextlib
import threading
import time
import uuid
from collections.abc import Iterator

from dgraphon.errors import InputError
from dgraphon.storage.folder import Folder

LOCK = "dgraphon.lock"
BEAT_SECONDS, EXPIRY_SECONDS = 1.0, 12.0


def _busy(folder: Folder) -> InputError:
    return InputError(f"Another dgraphon is writing to {folder}. Wait for it, or write elsewhere.")


@contextlib.contextmanager
def locked(folder: Folder) -> Iterator[None]:
    with (_file_lock if folder.is_local else _lease)(folder):
        yield


@contextlib.contextmanager
def _file_lock(folder: Folder) -> Iterator[None]:
    """The operating system frees this lock when its holder dies."""
    import filelock

    lock = filelock.FileLock(f"{folder.url}/{LOCK}", blocking=False)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise _busy(folder) from None
    try:
        yield
    finally:
        lock.release()


@contextlib.contextmanager
def _lease(folder: Folder) -> Iterator[None]:
    """The holder keeps rewriting a file. One that stands still is free, whatever the clocks say."""
    token = uuid.uuid4().hex.encode()

    def current() -> bytes:
        try:
            return folder.read(LOCK).tobytes()
        except FileNotFoundError:
            return b""

    seen, deadline = current(), time.monotonic() + EXPIRY_SECONDS
    while seen and time.monotonic() < deadline:
        time.sleep(BEAT_SECONDS / 2)
        if (now := current()) and now != seen:
            raise _busy(folder)
        seen = now
    # Of two that claim it at once, the later write wins and the other sees that.
    folder.write(LOCK, token)
    time.sleep(BEAT_SECONDS / 2)
    if not current().startswith(token):
        raise _busy(folder)
    stop = threading.Event()

    def beat() -> None:
        while not stop.wait(BEAT_SECONDS):
            with contextlib.suppress(OSError):
                folder.write(LOCK, token, uuid.uuid4().hex.encode())

    thread = threading.Thread(target=beat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
        with contextlib.suppress(OSError):
            folder.remove(LOCK)

"""One writer for each output, with nothing to unlock by hand after a kill.

A disk's own lock is free the moment its holder dies, and stays held while a laptop sleeps. A lease
can do neither, so it serves only where there is no such lock: object stores, and `nolock` mounts.
"""

import contextlib
import errno
import logging
import os
import sys
import threading
import time
import uuid
from collections.abc import Callable, Iterator

from dgraphon.errors import DgraphonError, InputError
from dgraphon.storage.disk import provided
from dgraphon.storage.folder import Folder

log = logging.getLogger("dgraphon")
LOCK = "dgraphon.lock"
BEAT_SECONDS, EXPIRY_SECONDS = 1.0, 12.0


class BusyError(InputError):
    """Another process holds the folder, which is no longer ours to change."""


def _busy(folder: Folder) -> BusyError:
    return BusyError(f"Another dgraphon is writing to {folder}. Wait for it, or write elsewhere.")


def flock(descriptor: int) -> bool:
    """Try for a lock that the system frees when its holder dies. OSError where there is none."""
    if sys.platform == "win32":
        raise OSError(errno.ENOSYS, "no flock")
    import fcntl

    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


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


class Lock:
    """Held for as long as the process lives."""

    def check(self) -> None:
        """Raise if the lock is known to be lost. Costs nothing."""

    def confirm(self) -> None:
        """Raise unless the lock is held now. Call it before anything that cannot be undone."""


@contextlib.contextmanager
def locked(folder: Folder) -> Iterator[Lock]:
    """Leaves no lock file, and no folder that was made only for it."""
    with provided(folder), contextlib.ExitStack() as stack:
        if folder.is_local and _lock_file(folder, stack):
            yield Lock()
            return
        lease = _Lease(folder)
        stack.callback(lease.release)
        stack.enter_context(repeating(lease.renew, BEAT_SECONDS))
        yield lease


def _lock_file(folder: Folder, stack: contextlib.ExitStack) -> bool:
    """False if this file system has no locks."""
    path = f"{folder.url}/{LOCK}"
    while True:
        with contextlib.ExitStack() as attempt:
            file = attempt.enter_context(open(path, "ab"))
            try:
                if not flock(file.fileno()):
                    raise _busy(folder)
            except OSError:
                return False
            # The last holder deletes the file as it leaves, and a lock on that one means nothing.
            with contextlib.suppress(FileNotFoundError):
                if os.path.samestat(os.fstat(file.fileno()), os.stat(path)):
                    attempt.callback(folder.remove, LOCK)
                    stack.push(attempt.pop_all())
                    return True


class _Lease(Lock):
    """The holder keeps rewriting a file. One that stands still is free, whatever the clocks say.

    So a holder that was suspended may find the lease gone, and must then touch nothing more.
    """

    def __init__(self, folder: Folder) -> None:
        self._folder, self._token, self._lost = folder, uuid.uuid4().hex.encode(), False
        seen, deadline = folder.get(LOCK), time.monotonic() + EXPIRY_SECONDS
        if seen:
            log.warning("%s is locked: watching for up to %.0f s", folder, EXPIRY_SECONDS)
        while seen and time.monotonic() < deadline:
            time.sleep(BEAT_SECONDS / 2)
            if (now := folder.get(LOCK)) and now != seen:
                raise _busy(folder)
            seen = now
        folder.write(LOCK, self._token)
        self._settle()

    def _held(self) -> bool:
        self._lost = self._lost or not (self._folder.get(LOCK) or b"").startswith(self._token)
        return not self._lost

    def _settle(self) -> None:
        # Of two that claim it at once, the later write wins and the other sees that.
        time.sleep(BEAT_SECONDS / 2)
        if not self._held():
            raise _busy(self._folder)

    def renew(self) -> None:
        if self._held():
            self._folder.write(LOCK, self._token, uuid.uuid4().hex.encode())

    def check(self) -> None:
        if self._lost:
            raise BusyError(
                f"Another dgraphon took over {self._folder} while this one stood still."
            )

    def confirm(self) -> None:
        self.renew()
        self.check()
        self._settle()

    def release(self) -> None:
        with contextlib.suppress(OSError, DgraphonError):
            if self._held():
                self._lost = True
                self._folder.remove_files([LOCK])

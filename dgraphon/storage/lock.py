"""One writer for each output, on any store, with nothing to unlock by hand after a kill.

The holder keeps rewriting a file, its lease. One that stands still is free, whatever the clocks
say. So a holder that was suspended may find the lease gone, and must then touch nothing more.
"""

import contextlib
import logging
import os
import re
import threading
import time
import uuid
from collections.abc import Iterator
from pathlib import Path

import psutil

from dgraphon.errors import DgraphonError, InputError
from dgraphon.storage.disk import FULL, provided, tidying
from dgraphon.storage.folder import PARTIAL, Folder
from dgraphon.storage.repeating import repeating

log = logging.getLogger("dgraphon")
LOCK = "dgraphon.lock"
BEAT_SECONDS, EXPIRY_SECONDS = 1.0, 12.0


class BusyError(InputError):
    """Another process holds the folder, which is no longer ours to change."""


def _busy(folder: Folder) -> BusyError:
    return BusyError(f"Another dgraphon is writing to {folder}. Wait for it, or write elsewhere.")


def _identity(pid: int) -> str:
    """A process as "place,pid,start", where the place is one boot of a machine or container.

    The start is empty if the process has ended. Only Linux tells all this.
    """
    try:
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        place = f"{boot}/{os.readlink('/proc/self/ns/pid')}"
    except OSError:
        return "unknown"
    with contextlib.suppress(psutil.Error):
        if (process := psutil.Process(pid)).status() != psutil.STATUS_ZOMBIE:
            return f"{place},{pid},{process.create_time() - psutil.boot_time():.2f}"
    return f"{place},{pid},"


def _holder_lives(lease: bytes) -> bool | None:
    """None unless the holder was another process that this one could see."""
    found = re.match(r"\w+ (([^,]+),(\d{1,9}),\S+) ", lease.decode("latin-1"))
    if found is None or int(found[3]) == os.getpid():
        return None
    now = _identity(int(found[3]))
    return now == found[1] if now.startswith(f"{found[2]},") else None


class Lease:
    def __init__(self, folder: Folder) -> None:
        self._folder, self._lost, self._turn = folder, False, threading.Lock()
        self._token = f"{uuid.uuid4().hex} {_identity(os.getpid())} ".encode()
        if not self._create():
            self._wait_until_free()
            folder.write(LOCK, self._token)
            if not self._settled():
                raise _busy(folder)
            # The last holder may have died amid a renewal. Later, such a file would be our own.
            folder.remove_files([n for n in folder.names() if re.fullmatch(LOCK + PARTIAL, n)])
        self._renewed = time.time()

    def _create(self) -> bool:
        """Create-if-absent, which not every object store has."""
        if not self._folder.is_local:
            return False
        try:
            with open(f"{self._folder.url}/{LOCK}", "xb") as file:
                file.write(self._token)
        except FileExistsError:
            return False
        except OSError as error:
            if error.errno in FULL:
                self._folder.remove(LOCK)
            raise
        return True

    def _wait_until_free(self) -> None:
        seen, deadline = self._folder.get(LOCK), time.monotonic() + EXPIRY_SECONDS
        if seen is None or (lives := _holder_lives(seen)) is False:
            return
        # A holder on this machine may only have been stopped with Ctrl-Z.
        if lives and self._folder.is_local:
            raise _busy(self._folder)
        log.warning("%s is locked: watching for up to %.0f s", self._folder, EXPIRY_SECONDS)
        while time.monotonic() < deadline:
            time.sleep(BEAT_SECONDS / 2)
            if (now := self._folder.get(LOCK)) is None:
                return
            if now != seen:
                raise _busy(self._folder)

    def _held(self) -> bool:
        self._lost = self._lost or not (self._folder.get(LOCK) or b"").startswith(self._token)
        return not self._lost

    def _settled(self) -> bool:
        """Of two that write it at once, the later wins and the other sees that."""
        time.sleep(BEAT_SECONDS / 2)
        return self._held()

    def renew(self) -> None:
        with self._turn:
            if self._held():
                # A full disk must not keep the holder from tidying up.
                with contextlib.suppress(OSError):
                    self._folder.write(LOCK, self._token, uuid.uuid4().hex.encode())
                    if time.time() - self._renewed > EXPIRY_SECONDS / 2:
                        self._settled()
                    self._renewed = time.time()

    def check(self) -> None:
        """Raise if the lease is known to be lost. Costs nothing."""
        if self._lost:
            raise BusyError(
                f"Another dgraphon took over {self._folder} while this one stood still."
            )

    def confirm(self) -> None:
        """Raise unless the lease is held now. Call it before anything that cannot be undone."""
        self.renew()
        self.check()

    def release(self) -> None:
        with self._turn, contextlib.suppress(OSError, DgraphonError):
            if self._held():
                self._lost = True
                with tidying(self._folder / LOCK):
                    self._folder.remove_files([LOCK])


@contextlib.contextmanager
def locked(folder: Folder) -> Iterator[Lease]:
    """Leaves no lock file, and no folder that was made only for it."""
    with provided(folder), contextlib.ExitStack() as stack:
        folder.check_deletable(LOCK)
        stack.callback((lease := Lease(folder)).release)
        stack.enter_context(repeating(lease.renew, BEAT_SECONDS))
        yield lease

"""Private temporary folders. Those of a killed process go when the next one is made."""

import contextlib
import errno
import glob
import os
import shutil
import socket
import sys
import tempfile
import weakref

_PREFIX = "dgraphon-"
# Hosts may share a temporary folder without sharing its locks, so each sweeps only its own.
_MARK = f"dgraphon-temporary-{socket.gethostname()}"
_open: "weakref.WeakSet[Temporary]" = weakref.WeakSet()


def _flock(descriptor: int) -> bool:
    """Try for a lock that the system frees when its holder dies. OSError where there is none."""
    if sys.platform == "win32":
        raise OSError(errno.ENOSYS, "no flock")
    import fcntl

    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


class Temporary:
    """Lasts until it is closed or dropped. Its mark stays locked for as long as that."""

    def __init__(self) -> None:
        _sweep()
        self.path = tempfile.mkdtemp(prefix=_PREFIX)
        descriptor, unnamed = tempfile.mkstemp(dir=self.path)
        self._finish = weakref.finalize(self, _remove, self.path, descriptor, os.getpid())
        _open.add(self)
        # Named only once locked, so that no sweep takes a folder that is just being made.
        with contextlib.suppress(OSError):
            if _flock(descriptor):
                os.rename(unnamed, os.path.join(self.path, _MARK))

    def close(self) -> None:
        self._finish()


def close_all() -> None:
    for temporary in list(_open):
        temporary.close()


def _remove(path: str, descriptor: int, owner: int) -> None:
    os.close(descriptor)
    # A forked child that exits must not take its parent's files with it.
    if os.getpid() == owner:
        shutil.rmtree(path, ignore_errors=True)


def _sweep() -> None:
    for mark in glob.glob(os.path.join(glob.escape(tempfile.gettempdir()), f"{_PREFIX}*", _MARK)):
        with contextlib.suppress(OSError):
            folder = os.path.dirname(mark)
            if os.lstat(folder).st_uid == os.getuid():
                with open(mark, "rb+") as file:
                    if _flock(file.fileno()):
                        shutil.rmtree(folder, ignore_errors=True)

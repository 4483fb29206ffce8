"""Private temporary folders. Those of a killed process go when another process makes one."""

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
_homes: "weakref.WeakValueDictionary[tuple[int, str], _Home]" = weakref.WeakValueDictionary()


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


class _Home:
    """Holds a process's temporary folders, so that one open file marks them all as in use."""

    def __init__(self) -> None:
        _sweep()
        self.path = tempfile.mkdtemp(prefix=_PREFIX)
        descriptor, unnamed = tempfile.mkstemp(dir=self.path)
        self.close = weakref.finalize(self, _remove, self.path, os.getpid(), descriptor)
        # Named only once locked, so that no sweep takes a folder that is just being made.
        with contextlib.suppress(OSError):
            if _flock(descriptor):
                os.rename(unnamed, os.path.join(self.path, _MARK))


class Temporary:
    """Lasts until it is closed or dropped."""

    def __init__(self) -> None:
        key = os.getpid(), tempfile.gettempdir()
        # A cleaner of old files may have taken the home of a process that lives for weeks.
        if (home := _homes.get(key)) is None or not os.path.isdir(home.path):
            home = _homes[key] = _Home()
        self.path = tempfile.mkdtemp(dir=home.path)
        self._finish = weakref.finalize(self, _remove, self.path, os.getpid(), home)

    def close(self) -> None:
        self._finish()


def close_all() -> None:
    for home in list(_homes.values()):
        home.close()


def _remove(path: str, owner: int, held: int | _Home) -> None:
    """`held` is what had to last as long as the folder: its mark's descriptor, or its home."""
    if isinstance(held, int):
        os.close(held)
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

"""What only a local disk needs: flushing, free space, empty folders, and its failures explained.

In an object store, these do nothing.
"""

import contextlib
import errno
import logging
import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from dgraphon.errors import ClusterError, DgraphonError, InputError, ResourceError
from dgraphon.storage.folder import Folder
from dgraphon.storage.remote import redact

log = logging.getLogger("dgraphon")
FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_PATH_ERRORS = (errno.EROFS, errno.ENAMETOOLONG, errno.ELOOP, errno.EISDIR)


def flush(folder: Folder, *names: str) -> None:
    """Make these files, or all of them, survive a crash of the host."""
    if not folder.is_local:
        return
    paths = [Path(folder.url, name) for name in names or folder.files()]
    for path in paths:
        with path.open("rb+") as file:
            os.fsync(file.fileno())
    for parent in {path.parent for path in paths}:
        with contextlib.suppress(OSError), contextlib.ExitStack() as stack:
            stack.callback(os.close, descriptor := os.open(parent, os.O_RDONLY))
            os.fsync(descriptor)


def room_bytes(folder: Folder) -> int | None:
    """What a folder could hold in all: what it has, and its disk's free space."""
    if not folder.is_local:
        return None
    path, used = Path(folder.url), 0
    for name in folder.files():
        with contextlib.suppress(FileNotFoundError):
            used += (path / name).stat().st_size
    return used + shutil.disk_usage(next(p for p in (path, *path.parents) if p.exists())).free


def prune(folder: Folder) -> None:
    """Remove a folder if it is empty."""
    if folder.is_local:
        with contextlib.suppress(OSError):
            os.rmdir(folder.url)


def remove_matching(folder: Folder, ours: re.Pattern[str]) -> None:
    """Delete the files whose relative paths match, and the folders that this leaves empty."""
    names = list(filter(ours.fullmatch, folder.files()))
    folder.remove_files(names)
    for inner in {name.rpartition("/")[0] for name in names} - {""}:
        prune(folder / inner)
    prune(folder)


@contextlib.contextmanager
def tidying(what: Folder) -> Iterator[None]:
    """Once the work is safe, a failure to tidy up is told, and costs no answer."""
    try:
        yield
    except (OSError, DgraphonError) as error:
        log.warning("%s could not be deleted: %s", what, redact(str(error)))


@contextlib.contextmanager
def provided(folder: Folder) -> Iterator[None]:
    """Make the folder and its parents, and afterwards remove those of them that stay empty."""
    path = Path(folder.url)
    made = [p for p in (path, *path.parents) if not p.exists()] if folder.is_local else []
    try:
        if folder.is_local:
            if path.is_file():
                raise InputError(f"{folder} is a file. Name a folder.")
            path.mkdir(parents=True, exist_ok=True)
        yield
    finally:
        for each in made:
            prune(Folder(each))


@contextlib.contextmanager
def explained_failures() -> Iterator[None]:
    """Turn the failures of disks and memory into errors that say what to do."""
    try:
        yield
    except MemoryError as error:
        raise ResourceError(
            "The memory ran out. Set --memory-limit to what is really free, and run again."
        ) from error
    except OSError as error:
        text = redact(str(error))
        if error.errno in FULL:
            raise ResourceError(
                f"The disk is full: {text}. Free some space, or change --scratch, and run again."
            ) from error
        mistakes = PermissionError | FileNotFoundError | NotADirectoryError | FileExistsError
        if isinstance(error, mistakes) or error.errno in _PATH_ERRORS:
            raise InputError(f"A path cannot be used: {text}") from error
        raise ClusterError(f"Reading or writing failed: {text}") from error

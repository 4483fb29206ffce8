"""How a call travels to a worker: as bytes, for the standard library's `pickle.loads` to run.

So the scheduler needs no dgraphon, and a worker without it, or with another, fails one task with
a clear error instead of its whole connection. That also covers workers that join late.
"""

import io
import pickle
import re
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import cloudpickle

from dgraphon.errors import ClusterError, DgraphonError, InputError
from dgraphon.storage.folder import Folder
from dgraphon.storage.remote import secret_in
from dgraphon.version import build_id

SAME_BUILD = "Install the same dgraphon and Python on the client and on every worker."
# Addresses whose traffic is encrypted, or never leaves the host.
_PRIVATE = re.compile(r"(tls|wss|gateway|inproc)://.*|(\w+://)?(127\.[\d.]+|localhost|\[::1\]):\d+")


@dataclass(frozen=True)
class _Call:
    arguments: tuple[str, bytes, bytes]

    def __reduce__(self) -> tuple[Any, ...]:
        return _open, self.arguments


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    """Sees every folder that is sent, and so every credential."""

    def __init__(self, file: io.BytesIO, exposed: str | None) -> None:
        super().__init__(file)
        self._exposed = exposed

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, Folder):
            refuse_secret(value, self._exposed)
        return super().reducer_override(value)


def first_exposed(client: Any, identity: Mapping[str, Any]) -> str | None:
    """An address in a cluster, if there is one, on the way to which others could read a parcel."""
    addresses = client.scheduler.address, identity["address"], *identity["workers"]
    return next((address for address in addresses if not _PRIVATE.fullmatch(address)), None)


def refuse_secret(folder: Folder, exposed: str | None) -> None:
    if (
        exposed
        and not folder.is_local
        and (secret := secret_in(folder.url, folder.storage_options))
    ):
        raise InputError(
            f"The workers need {folder}, and {secret} would travel unencrypted to {exposed}. Give "
            "the client and the workers their credentials through the environment, or use TLS."
        )


def _build() -> str:
    # Some functions travel as bytecode, which crashes any other minor version of Python.
    return f"{build_id()} on Python {sys.version_info.major}.{sys.version_info.minor}"


def wrap(function: Callable[[Any], Any], exposed: str | None) -> Callable[[Any], bytes]:
    """Gives the parcel for each item, with the function pickled only once."""

    def pack(value: Any) -> bytes:
        _Packer(file := io.BytesIO(), exposed).dump(value)
        return file.getvalue()

    packed = pack(function)
    return lambda item: pickle.dumps(_Call((_build(), packed, pack(item))))


def _open(build: str, function: bytes, item: bytes) -> Any:
    """Expected failures are returned, as Dask would log each raised one with its arguments."""
    try:
        if build != _build():
            raise ClusterError(
                f"This is dgraphon {build}, but a worker has {_build()}. {SAME_BUILD}"
            )
        return pickle.loads(function)(pickle.loads(item))
    except (DgraphonError, OSError, MemoryError) as error:
        return error

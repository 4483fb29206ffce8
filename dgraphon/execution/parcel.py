"""How a call travels to a worker: as bytes, for the standard library's `pickle.loads` to run.

So the scheduler needs no dgraphon, and a worker without it, or with another, fails one task with
a clear error instead of its whole connection. That also covers workers that join late.
"""

import pickle
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import cloudpickle

from dgraphon.errors import ClusterError, DgraphonError
from dgraphon.version import build_id

SAME_BUILD = "Install the same dgraphon on the client and on every worker."


@dataclass(frozen=True)
class _Call:
    arguments: tuple[str, bytes, bytes]

    def __reduce__(self) -> tuple[Any, ...]:
        return _open, self.arguments


def wrap(function: Callable[[Any], Any]) -> Callable[[Any], bytes]:
    """Gives the parcel for each item, with the function pickled only once."""
    pickled = cloudpickle.dumps(function)
    return lambda item: pickle.dumps(_Call((build_id(), pickled, cloudpickle.dumps(item))))


def _open(build: str, function: bytes, item: bytes) -> Any:
    """Expected failures are returned, as Dask would log each raised one with its arguments."""
    try:
        if build != build_id():
            raise ClusterError(
                f"This is dgraphon {build}, but a worker has {build_id()}. {SAME_BUILD}"
            )
        return pickle.loads(function)(pickle.loads(item))
    except (DgraphonError, OSError, MemoryError) as error:
        return error

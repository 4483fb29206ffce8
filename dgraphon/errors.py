"""The failures that dgraphon reports, each with its exit code. None has `compare`'s 1."""

import math
import numbers
from typing import Any


class DgraphonError(Exception):
    """A failure whose message names the cause."""

    exit_code = 5


class InputError(DgraphonError, ValueError):
    """A graph, path or option cannot be used as given."""

    exit_code = 2


class ResourceError(DgraphonError):
    """The job does not fit in memory or on disk; like an option, that is the caller's to change."""

    exit_code = 2


class DamagedError(DgraphonError):
    """A stored file is missing, cut short or altered. `path` names it."""

    exit_code = 3

    def __init__(self, message: str, path: str = "") -> None:
        super().__init__(message)
        self.path = path

    @classmethod
    def at(cls, path: object, fault: str) -> "DamagedError":
        return cls(f"{path} is {fault}.", str(path))


class ClusterError(DgraphonError):
    """The scheduler, the workers or the store they share cannot do the job."""

    exit_code = 4


def whole(name: str, value: Any, least: int) -> int:
    if not isinstance(value, numbers.Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value}.")
    return int(value)


def positive(name: str, value: Any, most: float = math.inf) -> float:
    if not isinstance(value, numbers.Real) or not 0 < float(value) <= most or math.isinf(value):
        limit = "" if math.isinf(most) else f" of at most {most:g}"
        raise InputError(f"{name} must be a positive number{limit}, not {value}.")
    return float(value)

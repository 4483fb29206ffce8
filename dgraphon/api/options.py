"""The options that an analysis's answer depends on, and checks on what users pass."""

import math
import numbers
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from dgraphon.errors import InputError, whole

MAX_RADII = 1000


def positive(name: str, value: Any, most: float = math.inf) -> float:
    if not isinstance(value, numbers.Real) or not 0 < float(value) <= most or math.isinf(value):
        limit = "" if math.isinf(most) else f" of at most {most:g}"
        raise InputError(f"{name} must be a positive number{limit}, not {value}.")
    return float(value)


def byte_count(value: int | float | str | None) -> int | None:
    if value is None:
        return None
    from dask.utils import parse_bytes

    try:
        return int(positive("memory_limit", parse_bytes(value)))
    except ValueError:
        raise InputError(f"memory_limit must be a size such as 2GB, not {value!r}.") from None


@dataclass
class Options:
    radii: Any = None
    rho: float = 1.0
    sample: int | None = None
    seed: int = 0
    hub_guard: bool = True
    max_dimension: float | None = None
    null: bool = False
    side: str | None = None

    def __post_init__(self) -> None:
        if self.radii is not None:
            given = self.radii if isinstance(self.radii, Iterable) else [self.radii]
            self.radii = sorted({positive("A radius", radius) for radius in given})
            if not 0 < len(self.radii) <= MAX_RADII:
                raise InputError(f"Give 1 to {MAX_RADII} radii, not {len(self.radii)}.")
        self.rho, self.seed = positive("rho", self.rho, 1), whole("seed", self.seed, 0)
        self.hub_guard, self.null = bool(self.hub_guard), bool(self.null)
        if self.sample is not None:
            self.sample = whole("sample", self.sample, 3)
        if self.max_dimension is not None:
            self.max_dimension = positive("max_dimension", self.max_dimension)

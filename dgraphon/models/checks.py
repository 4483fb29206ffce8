"""Checks of a model's parameters."""

from numbers import Real
from typing import Any

from dgraphon.errors import InputError


def check_number(name: str, value: Any, low: float, high: float, closed: bool = False) -> None:
    """Require a number in the open interval (low, high), or in the closed one."""
    if not isinstance(value, Real) or not (
        low <= float(value) <= high if closed else low < float(value) < high
    ):
        limits = f"[{low:g}, {high:g}]" if closed else f"({low:g}, {high:g})"
        raise InputError(f"{name} must be a number in {limits}, not {value!r}.")

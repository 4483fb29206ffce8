"""Records that were stored as JSON."""

import dataclasses
from collections.abc import Mapping
from typing import Any, TypeVar

T = TypeVar("T")


def rebuild(kind: type[T], stored: Mapping[str, Any]) -> T:
    """A dataclass from its JSON. Another version may have stored more fields, or fewer."""
    known = stored.keys() & {field.name for field in dataclasses.fields(kind)}  # type: ignore[arg-type]
    return kind(**{k: tuple(stored[k]) if type(stored[k]) is list else stored[k] for k in known})

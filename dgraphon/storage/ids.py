"""Node ids as arrays that any zarr reader understands: 64-bit integers, or text."""

import contextlib
import json
from collections.abc import Mapping, Sequence

import numpy as np

from dgraphon.common import Array
from dgraphon.storage.group import Group, Variable

ID_ARRAYS = _IDS, _EXACT = "node_ids", "node_ids_json"


def as_json(ids: Sequence[str | int]) -> Array:
    return np.frombuffer(json.dumps(ids).encode(), np.uint8)


def as_array(ids: Sequence[str | int]) -> Array:
    """Integers if all fit in 64 bits, and else Python objects."""
    if set(map(type, ids)) == {int}:
        with contextlib.suppress(OverflowError):
            return np.array(ids, np.int64)
    return np.array(ids, object)


def plain_ids(ids: Array) -> Array:
    """The same array, if it is all 64-bit integers or all valid text; else each id as text."""
    with contextlib.suppress(TypeError, UnicodeEncodeError):
        if ids.dtype == object:
            "".join(ids.tolist()).encode()
        return ids
    return np.array([str(x).encode(errors="backslashreplace").decode() for x in ids], object)


def encode_ids(ids: Array, axis: str) -> dict[str, Variable]:
    """Ids that text cannot hold as they are, such as a mix of text and numbers, get JSON too."""
    arrays = {_IDS: Variable((axis,), plain := plain_ids(ids))}
    if plain is not ids:
        arrays[_EXACT] = Variable(("json_byte",), as_json(ids.tolist()))
    return arrays


def decode_ids(arrays: Group | Mapping[str, Array]) -> Array | None:
    """None if the nodes are only numbered. Format 1 has JSON under the plain name."""
    if _IDS not in arrays:
        return None
    stored = arrays[_EXACT if _EXACT in arrays else _IDS]
    return as_array(json.loads(stored.tobytes())) if stored.dtype == np.uint8 else stored

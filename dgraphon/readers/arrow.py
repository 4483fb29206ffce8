"""Moving values between Arrow, NumPy and Python.

``pa.array``, ``pa.scalar`` and ``to_numpy`` each import pandas, which takes longer than reading
a small graph. These go through buffers instead.
"""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dgraphon.common import Array
from dgraphon.errors import InputError
from dgraphon.readers.weights import Where

TRUTH = {"true": "1", "false": "0", "yes": "1", "no": "0"}
COMMA_GROUPS = re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")
POINT_GROUPS = re.compile(r"[+-]?[1-9]\d{0,2}((\.\d{3})+,\d*|(\.\d{3}){2,})")
GROUP_MARK = re.compile(r"(?<=\d)[ '\u00a0\u202f](?=\d{3}(?!\d))")
PLAIN_NUMBER = r"^-?[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]{1,2})?$"
TWO_READINGS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


class Batch(NamedTuple):
    """Some rows of a table, by column."""

    columns: list[pa.Array]
    where: Where


def to_numpy(values: pa.Array) -> Array:
    """A read-only view of numbers without nulls."""
    if pa.types.is_boolean(values.type):
        return to_numpy(values.cast(pa.uint8())).view(bool)
    return np.from_dlpack(values)


def from_numpy(values: Array) -> pa.Array:
    if values.dtype.kind == "b":
        return from_numpy(values.view(np.uint8)).cast(pa.bool_())
    values = np.ascontiguousarray(values, values.dtype.newbyteorder("="))
    buffers = [None, pa.py_buffer(values)]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def from_texts(texts: Sequence[str]) -> pa.Array:
    encoded = [text.encode() for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.large_string(), len(texts), buffers)


def release_memory() -> None:
    """Arrow's allocator keeps what is freed, which would count against the memory limit."""
    pa.default_memory_pool().release_unused()


def is_text(values: pa.Array) -> bool:
    return values.type in (pa.string(), pa.large_string())


def lengths(texts: pa.Array) -> Array:
    return to_numpy(pc.binary_length(texts))


@functools.lru_cache(2**12)
def number(text: str) -> float | None:
    """The value of a cell as people and spreadsheets write it, or None if it is no number."""
    text = GROUP_MARK.sub("", TRUTH.get(text.lower(), text)).replace("\u2212", "-")
    if COMMA_GROUPS.fullmatch(text) and not TWO_READINGS.fullmatch(text):
        text = text.replace(",", "")
    elif POINT_GROUPS.fullmatch(text):
        text = text.replace(".", "")
    try:
        return None if "_" in text else float(text.replace(",", "."))
    except ValueError:
        return None


def matches(texts: pa.Array, pattern: str) -> Array:
    return to_numpy(pc.match_substring_regex(texts, pattern))


def parsed(values: pa.Array) -> Array:
    """A column as numbers, with NaN for each cell that is none."""
    kind = values.type
    if values.null_count:
        present, out = to_numpy(values.is_valid()), np.full(len(values), np.nan)
        out[present] = parsed(values.drop_null()) if present.any() else 0
        return out
    if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind):
        return to_numpy(values)
    if pa.types.is_dictionary(kind):
        return parsed(values.dictionary_decode())
    try:
        return to_numpy(values.cast(pa.float64()))
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        if not is_text(values):
            raise InputError(f"Weights must be real numbers, not of type {kind}.") from None
    is_plain, out = matches(values, PLAIN_NUMBER), np.empty(len(values))
    out[is_plain] = to_numpy(values.filter(from_numpy(is_plain)).cast(pa.float64()))
    others = values.filter(from_numpy(~is_plain)).dictionary_encode()
    found = np.array([number(text) for text in others.dictionary.to_pylist()], float)
    out[~is_plain] = found[to_numpy(others.indices)]
    return out


def numbers(
    values: pa.Array, where: Where, cut: str | None = None, loops: Callable[[], Array] | None = None
) -> Array:
    """A column of weights. Those of ``loops`` may be missing, as loops are dropped.

    Without an option that will ``cut`` by them, only their signs matter, so 1,234 is no puzzle.
    """
    found = parsed(values)
    if found.dtype.kind == "f" and (missing := np.isnan(found)).any():
        if (wrong := missing & ~loops() if loops else missing).any():
            cell = values[k := int(wrong.argmax())].as_py()
            problem = "blank" if cell == "" else f"{cell!r:.40}, which is not a number"
            if cell is None or number(str(cell)) is not None:
                problem = "missing or NaN"
            raise InputError(f"The value at {where(k)} is {problem}. Use 0 for no edge.")
        found = np.where(missing, 0, found)
    if cut and is_text(values) and (commas := to_numpy(pc.match_substring(values, ","))).any():
        doubts = matches(values, f"^{TWO_READINGS.pattern}$")
        if doubts.any() and matches(values, f"^{COMMA_GROUPS.pattern}$")[commas].all():
            k = int(doubts.argmax())
            raise InputError(
                f"The comma in {values[k].as_py()!r} at {where(k)} may mark decimals or thousands, "
                f"which matters to {cut}. Save the weights with a decimal point and no separator "
                "of thousands."
            )
    return found

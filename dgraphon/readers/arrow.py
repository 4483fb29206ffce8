"""Moving values between Arrow, NumPy and Python.

``pa.array``, ``pa.scalar`` and ``to_numpy`` each import pandas, which takes longer than reading
a small graph. These go through buffers instead.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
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


def numbers(values: pa.Array, where: Where, exact: bool = False) -> Array:
    """A column as numbers. Unless ``exact``, only their signs matter, so 1,234 is no puzzle."""
    if values.null_count:
        k = int(np.argmax(to_numpy(values.is_null())))
        raise InputError(f"The weight at {where(k)} is missing or NaN. Use 0 for no edge.")
    kind = values.type
    if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind):
        return to_numpy(values)
    try:
        return to_numpy(values.cast(pa.float64()))
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        if not is_text(values):
            raise InputError(f"Weights must be real numbers, not of type {kind}.") from None
    coded = values.dictionary_encode()
    texts, codes = coded.dictionary.to_pylist(), to_numpy(coded.indices)
    parsed = [number(text) for text in texts]
    if None in parsed:
        k = parsed.index(None)
        problem = f"{texts[k][:40]!r}, which is not a number" if texts[k] else "blank"
        raise InputError(f"The value at {where(int(np.argmax(codes == k)))} is {problem}.")
    commas = [k for k, text in enumerate(texts) if "," in text]
    doubts = [k for k in commas if TWO_READINGS.fullmatch(texts[k])]
    decimals = any(not COMMA_GROUPS.fullmatch(texts[k]) for k in commas)
    if exact and doubts and not decimals:
        raise InputError(
            f"The comma in {texts[doubts[0]]!r} at {where(int(np.argmax(codes == doubts[0])))} "
            "may mark decimals or thousands, which matters to --threshold. Save the weights with "
            "a decimal point and no separator of thousands."
        )
    return np.array(parsed)[codes]

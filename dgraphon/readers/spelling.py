"""Ids that are written in two ways, or are no ids: missing values, totals and stray words."""

from __future__ import annotations

import re
import unicodedata
from decimal import MAX_PREC, Context, Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dgraphon.common import Array
from dgraphon.readers.arrow import from_numpy, from_texts, matches, to_numpy
from dgraphon.readers.names import NUMBER, Names, are_integers

AS_TEXT = "Correct or remove the row, or give --ids text to take every id as it is written."
FEWEST_COUNTED = 5
ERROR_CELL = r"#(N/A|REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!)"
# Half of "(1, 2)" or of a footer such as "(90 rows)", an arrow, or a colour code.
NO_NAME = rf"^([(\[{{][^)\]}}]*|<?[-=]+>|{ERROR_CELL})$|\x1b"


def respelled(names: pa.Array, ids: str | None) -> pa.Array:
    """One spelling for an accent stored in two ways and, if ``ids`` are numbers, for 7.0."""
    if ids == "numbers":
        is_number = matches(names, NUMBER)
        values = (Decimal(name) for name in names.filter(from_numpy(is_number)).to_pylist())
        spelt = from_texts([f"{value.normalize(Context(MAX_PREC)):f}" for value in values])
        names = pc.replace_with_mask(names, from_numpy(is_number), spelt)
    if ids == "text" or pc.all(pc.string_is_ascii(names)).as_py():
        return names
    composed = from_texts([unicodedata.normalize("NFC", name) for name in names.to_pylist()])
    return pc.if_else(pc.is_in(composed, value_set=names), composed, names)


def strays(names: Names, ids: str | None, rows: int) -> tuple[list[str], str] | None:
    """Ids that are probably mistakes, and what is wrong with such an id."""
    is_integer = are_integers(names.ids)
    if ids == "text":
        return None

    def chosen(mask: Array) -> list[str]:
        return list(names.ids.filter(from_numpy(mask)).to_pylist())

    # Integers are in order, so a second negative one would come right after the first.
    lowest = names.ids[:2].to_pylist()
    if is_integer.all():
        is_marker = re.fullmatch("-1|-9+", lowest[0]) and not lowest[-1].startswith("-")
        return (
            (lowest[:1], f"is the only negative one, and may be a missing value. {AS_TEXT}")
            if is_marker
            else None
        )
    if is_integer.sum() == 1 and chosen(is_integer) == [str(rows - 1)] and rows > FEWEST_COUNTED:
        return chosen(is_integer), f"is the number of the other rows, as in a footer. {AS_TEXT}"
    if (broken := matches(names.ids, NO_NAME)).any():
        return chosen(broken), f"does not look like a node id. {AS_TEXT} See also --delimiter."
    is_number = matches(names.ids, NUMBER)
    if (floating := is_number & ~is_integer).any() and is_integer.any() and is_number.mean() > 0.5:
        return chosen(floating), (
            "is spelt unlike the integer ids of other rows, so one node could become two. Give "
            "--ids numbers to read ids by their value, or --ids text to take them as written."
        )
    for side in (names.left, names.right):
        if (words := side & ~is_number).any() and 2 * words.sum() < side.sum():
            return chosen(words), (
                "stands among integer ids, and may be a missing value, a title or a total. "
                + AS_TEXT
            )
    return None


def near_twins(names: pa.Array) -> list[str]:
    """The ids that differ from another only in case, in the width of letters or by a full stop."""
    if pc.all(pc.ascii_is_decimal(names)).as_py():
        return []
    folded = (
        names if pc.all(pc.string_is_ascii(names)).as_py() else pc.utf8_normalize(names, "NFKC")
    )
    folded = pc.utf8_rtrim(pc.utf8_lower(folded), ".")
    if folded.equals(names):
        return []
    codes = to_numpy(folded.dictionary_encode().indices)
    twins = np.flatnonzero(np.bincount(codes)[codes] > 1)
    return list(names.take(from_numpy(twins[np.argsort(codes[twins], kind="stable")])).to_pylist())

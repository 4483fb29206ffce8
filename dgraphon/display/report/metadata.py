"""A user's own columns as colours for the map, and which of them the groups follow."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from dgraphon.common import Array
from dgraphon.display.text import Summary, count, printable, shortened
from dgraphon.inference.agreement import Agreement, agreement

if TYPE_CHECKING:
    import pandas as pd

MOST_COLUMNS = 100
_MOST_CLASSES = 250  # rarer ones count as one
_MOST_CODES = 20  # a column with no more whole numbers than this holds classes, not amounts
_BINS = 12
_NAMED = 3
# The least agreement for each way of saying it.
_WORDS = ((0.6, "closely"), (0.25, "partly"), (0.05, "weakly"))


class Column(NamedTuple):
    name: str
    codes: Array  # per node, its place in `classes`, or −1
    classes: list[str]
    ordered: bool  # the classes are ranges of a number
    agreement: Agreement

    @property
    def followed(self) -> str:
        """How far the groups follow it, in a word; empty if they do not."""
        score, beyond_chance = self.agreement
        return next((word for least, word in _WORDS if beyond_chance and score >= least), "")


class Metadata(NamedTuple):
    columns: list[Column]  # those that the groups follow most come first
    names: list[str] | None  # per node, from the first column that tells nearly all apart
    unused: list[str]
    matched: int  # the nodes that the table describes
    nodes: int


def describe(table: "pd.DataFrame", groups: Array) -> Metadata:
    """`table` has a row of text for each node of the analysed side."""
    columns, names, unused = [], None, list(table.columns[MOST_COLUMNS:])
    for name, cells in table.iloc[:, :MOST_COLUMNS].items():
        ranges = _ranges(cells)
        if ranges is None and cells.nunique() > max(_MOST_CODES, cells.count() / 2):
            if names is None:
                names = cells.fillna("").tolist()
            else:
                unused.append(name)
            continue
        codes, classes = ranges or _classes(cells)
        columns.append(Column(name, codes, classes, bool(ranges), agreement(groups, codes)))
    columns.sort(key=lambda column: (not column.followed, -column.agreement.score))
    return Metadata(columns, names, unused, int(table.notna().any(axis=1).sum()), len(table))


def _classes(cells: "pd.Series") -> tuple[Array, list[str]]:
    """The commonest first."""
    kept = cells.value_counts().index[:_MOST_CLASSES]
    codes = np.where(cells.isin(kept) | cells.isna(), kept.get_indexer(cells), len(kept))
    return codes, [*map(printable, kept), *["(other)"] * (int(codes.max()) == len(kept))]


def _ranges(cells: "pd.Series") -> tuple[Array, list[str]] | None:
    """If the column holds amounts, ranges with about as many nodes in each."""
    from dgraphon.readers.attributes import amounts

    if (values := amounts(cells)) is None:
        return None
    known = values[np.isfinite(values)]
    if len(np.unique(known)) <= _MOST_CODES and np.array_equal(known, known.round()):
        return None
    bins = int(np.clip(len(known) // 10, 2, _BINS))
    tops = np.unique(np.quantile(known, np.arange(1, bins + 1) / bins, method="inverted_cdf"))
    codes = np.where(np.isfinite(values), np.searchsorted(tops, values), -1)
    lows = [values[codes == k].min() for k in range(len(tops))]
    return codes, [
        f"{low:.4g}" + f" to {top:.4g}" * bool(top > low)
        for low, top in zip(lows, tops, strict=True)
    ]


def summarise(metadata: Metadata) -> Summary:
    columns = metadata.columns
    followed = [f'"{shortened(c.name)}" {c.followed}' for c in columns if c.followed]
    more = f", and {len(followed) - _NAMED} more" * (len(followed) > _NAMED)
    headline = f"The groups follow {', '.join(followed[:_NAMED]) or 'none of your columns'}{more}"
    reason = (
        f"The table describes {metadata.matched:,} of {count(metadata.nodes, 'node')}. Agreement "
        "is 0 by chance, and 1 where the group fixes the column, or the column the group. Numbers "
        "are compared in ranges."
    )
    if metadata.unused:
        names = shortened(", ".join(metadata.unused), 300)
        reason += f" Left out, as too varied or too many: {names}."
    table = {
        "column": [shortened(column.name) for column in columns],
        "followed": [column.followed or "no" for column in columns],
        "agreement": [f"{column.agreement.score:.2f}" for column in columns],
    }
    return Summary(headline, reason, table if columns else {})


def commonest(column: Column, members: Array) -> str:
    codes = column.codes[members]
    if not len(codes := codes[codes >= 0]):
        return "-"
    counts = np.bincount(codes)
    return f"{column.classes[counts.argmax()]} ({counts.max() / len(codes):.0%})"

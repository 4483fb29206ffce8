"""The table of groups, with the members that stand for each."""

import numpy as np

from dgraphon.common import Array
from dgraphon.display.report.metadata import Metadata, commonest
from dgraphon.display.text import integers, shortened
from dgraphon.results.structure import Structure

_TYPICAL = 5


def typical_members(places: Array, degrees: Array | None) -> Array:
    """Of the half of a group that is nearest to its middle, those with the most edges."""
    gaps = np.square(places - np.median(places, axis=0)).sum(axis=1)
    central = np.argsort(gaps, kind="stable")[: max(_TYPICAL, len(gaps) // 2)]
    if degrees is not None:
        central = central[np.argsort(-degrees[central], kind="stable")]
    return central[:_TYPICAL]


def table(
    structure: Structure, ids: Array, degrees: Array | None, metadata: Metadata | None
) -> dict[str, list[str]]:
    """`ids` and `degrees` are those of the analysed side."""
    order = np.argsort(structure.groups, kind="stable")
    groups = np.split(order, np.cumsum(np.bincount(structure.groups + 1))[:-1])[1:]
    columns = {"group": integers(range(len(groups))), "nodes": integers(map(len, groups))}
    if degrees is not None:
        columns["mean degree"] = [f"{degrees[members].mean():,.1f}" for members in groups]
    if metadata and metadata.columns and (best := metadata.columns[0]).followed:
        columns[f"commonest {shortened(best.name)}"] = [commonest(best, m) for m in groups]
    names = metadata.names if metadata and metadata.names else None
    columns["typical members"] = []
    for members in groups:
        own = None if degrees is None else degrees[members]
        chosen = members[typical_members(structure.embedding[members], own)]
        labels = (shortened((names and names[k]) or ids[k]) for k in chosen)
        columns["typical members"].append(" · ".join(labels))
    return columns

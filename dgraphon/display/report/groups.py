"""The groups as a page shows them: gathered into families if they are many, and in a table."""

from string import ascii_uppercase
from typing import NamedTuple

import numpy as np

from dgraphon.common import Array
from dgraphon.display.report.metadata import Metadata, commonest
from dgraphon.display.text import integers, shortened
from dgraphon.inference.groups import by_size

MOST_COLOURS = 20  # as many as page.js has, and as a reader can tell apart
FAMILIES = 12
_TYPICAL = 5


class Division(NamedTuple):
    """The nodes of the analysed side in groups, or in families of whole groups."""

    noun: str
    names: list[str]
    labels: Array  # per node, its place in `names`, or −1 without an edge
    of_group: Array  # the same per group

    def links(self, between_groups: Array) -> Array:
        holds = np.eye(len(self.names))[self.of_group]
        return np.asarray(holds.T @ between_groups @ holds)


def divisions(groups: Array, links: Array | None) -> list[Division]:
    """The groups; and before them their families, if they are too many to colour.

    `links` counts the edges between each two groups.
    """
    k = int(groups.max()) + 1
    found = [Division("group", [str(group) for group in range(k)], groups, np.arange(k))]
    if k > MOST_COLOURS and links is not None:
        family = _families(links + links.T, np.bincount(groups + 1)[1:])
        labels = by_size(np.append(family, -1)[groups])
        family[groups[groups >= 0]] = labels[groups >= 0]
        found.insert(0, Division("family", list(ascii_uppercase[:FAMILIES]), labels, family))
    return found


def _families(links: Array, sizes: Array) -> Array:
    """Each group's family. The smaller two are, and the more partners they share, the sooner
    they merge."""
    ends, family = links.sum(axis=1) + 1.0, np.arange(len(links))
    shared = (links / ends) @ links
    for left in range(len(links), FAMILIES, -1):
        holds = np.eye(left)[family]
        weights = (ends @ holds) * (sizes @ holds)
        # The small constant orders the pairs that share no partner at all.
        alike = (holds.T @ shared @ holds + 1e-6) / np.outer(weights, weights)
        kept, merged = np.unravel_index(np.triu(alike, 1).argmax(), alike.shape)
        family = np.where(family == merged, kept, family - (family > merged))
    return family


def typical_members(places: Array, degrees: Array | None) -> Array:
    """Of the half of a group that is nearest to its middle, those with the most edges."""
    gaps = np.square(places - np.median(places, axis=0)).sum(axis=1)
    central = np.argsort(gaps, kind="stable")[: max(_TYPICAL, len(gaps) // 2)]
    if degrees is not None:
        central = central[np.argsort(-degrees[central], kind="stable")]
    return central[:_TYPICAL]


def table(
    division: Division, places: Array, ids: Array, degrees: Array | None, metadata: Metadata | None
) -> dict[str, list[str]]:
    """`places`, `ids` and `degrees` are those of the analysed side."""
    order = np.argsort(division.labels, kind="stable")
    parts = np.split(order, np.cumsum(np.bincount(division.labels + 1))[:-1])[1:]
    columns = {division.noun: division.names, "nodes": integers(map(len, parts))}
    if degrees is not None:
        columns["edges per node"] = [f"{degrees[members].mean():,.1f}" for members in parts]
    if metadata and metadata.columns and (best := metadata.columns[0]).followed:
        columns[f"commonest {shortened(best.name)}"] = [commonest(best, m) for m in parts]
    names = metadata.names if metadata and metadata.names else None
    columns["typical members"] = []
    for members in parts:
        own = None if degrees is None else degrees[members]
        chosen = members[typical_members(places[members], own)]
        labels = (shortened((names and names[k]) or ids[k]) for k in chosen)
        columns["typical members"].append(" · ".join(labels))
    return columns

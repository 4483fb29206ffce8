"""Findings as labelled arrays, which is how a run stores them, and how xarray and JSON get them."""

import dataclasses
from typing import Any

from dgraphon.common import Array
from dgraphon.results.arrays import ARRAYS, NODE, RADIUS, SIDE_NODE
from dgraphon.results.findings import Findings
from dgraphon.results.structure import Structure
from dgraphon.storage.group import Group, Variable, attributes
from dgraphon.storage.ids import decode_ids, encode_ids, plain_ids


def variables(findings: Findings) -> dict[str, Variable]:
    """Every array with its axes, the labels of those axes, and the ids of all the graph's nodes."""
    labelled = {}
    for name, values in findings.arrays.items():
        declared = ARRAYS[name]
        axes = (NODE if a == SIDE_NODE and not findings.is_sample else a for a in declared.axes)
        labelled[name] = Variable(tuple(axes), values, {"long_name": declared.meaning})
    labelled[RADIUS] = Variable((RADIUS,), findings.radii)
    used = {axis for variable in labelled.values() for axis in variable.axes}
    side = slice(findings.side.start, findings.side.stop)
    for axis, nodes in ((NODE, findings.nodes), (SIDE_NODE, side)):
        if axis in used:
            labelled[axis] = Variable((axis,), plain_ids(findings.node_ids[nodes]))
    if findings.names is not None:
        labelled |= encode_ids(findings.names, "graph_node")
    return labelled


def read(group: Group) -> tuple[dict[str, Any], dict[str, Array], Array | None]:
    """What `Findings` takes, from a stored result of any format. Every array in it is checked."""
    stored = group.record["arrays"]
    arrays = dict(zip(stored, group.folder.each(group.__getitem__, stored), strict=True))
    return group.record, arrays, decode_ids(arrays)


def dataset(findings: Findings) -> Any:
    import xarray

    arrays = {name: tuple(variable) for name, variable in variables(findings).items()}
    # A copy, so that changing the dataset leaves the result alone.
    return xarray.Dataset(arrays, attrs=attributes(findings.record)).copy(deep=True)


def as_json(findings: Findings) -> dict[str, Any]:
    return {
        "nodes": findings.n_nodes,
        "edges": findings.n_edges,
        "sample": len(findings.nodes) if findings.is_sample else None,
        **{name: findings.arrays.get(name) for name in ARRAYS if ARRAYS[name].in_json},
        **({} if findings.structure is None else _structure_json(findings.structure)),
        "blocks": findings.blocks,
        "dimension": dataclasses.asdict(findings.dimension),
        "theoretical": findings.theoretical,
        **{name: findings.record[name] for name in ("guarded_hubs", "isolated_nodes", "graph")},
        "options": findings.options,
        "provenance": findings.provenance,
    }


def _structure_json(structure: Structure) -> dict[str, Any]:
    latent = dataclasses.asdict(structure.latent)
    columns = (latent.pop(name) for name in ("resolutions", "dimensions", "used"))
    names = ("resolution", "dimension", "used")
    latent["profile"] = [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]
    return {"latent": latent, "n_groups": structure.n_groups, "more_groups": structure.more_groups}

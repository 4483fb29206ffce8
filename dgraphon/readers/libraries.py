"""Graphs of networkx and igraph, and the files that igraph parses: GraphML, GML and Pajek."""

from __future__ import annotations

import itertools
import numbers
import re
import warnings
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from dgraphon.errors import InputError
from dgraphon.readers.edges import Pairs, kept, write_pairs
from dgraphon.readers.files import File
from dgraphon.readers.ingest import Ingest, NodeIds
from dgraphon.readers.text.blocks import blocks
from dgraphon.storage.graph import GraphStore, check_size

STEP = 2**16
# igraph's peak memory for each byte of a file.
PARSED_BYTES = {"graphml": 4, "gml": 14, "pajek": 12}
NAME_ATTRIBUTES = {"graphml": ("id",), "gml": ("label", "name", "id"), "pajek": ("name", "id")}
VERTICES = re.compile(rb"^\s*\*vertices\s+(\d+)", re.IGNORECASE | re.MULTILINE)
WRITTEN_NAN = re.compile(rb"(?i)(>\s*|(weight|value)\s+)[+-]?nan\b")


def plain_ids(names: list[Any]) -> list[str | int]:
    """Integers stay integers; any other object is named by its text."""
    ids = [int(name) if isinstance(name, numbers.Integral) else str(name) for name in names]
    if len(set(ids)) < len(ids):
        raise InputError("Two nodes have the same name when written as text. Rename one.")
    return ids


def _pairs(ingest: Ingest, edges: Iterable[tuple[int, int, Any]], ids: NodeIds) -> Iterator[Pairs]:
    """Edges as (u, v, weight); an edge without a weight counts as 1, as in both libraries."""
    remaining, weighted, count = iter(edges), False, 0
    while batch := list(itertools.islice(remaining, STEP)):
        u, v, given = zip(*batch, strict=True)

        def where(k: int, ends: tuple[Any, Any] = (u, v)) -> str:
            return "the edge " + " - ".join(str(ids[end[k]] if ids else end[k]) for end in ends)

        weighted, count = weighted or any(w is not None for w in given), count + len(batch)
        try:
            weights = np.array([1.0 if weight is None else float(weight) for weight in given])
        except (TypeError, ValueError) as error:
            raise InputError(f"An edge's weight is not a number: {error}") from None
        yield kept(ingest, np.array(u), np.array(v), weights, where)
    if not weighted:
        ingest.rule.listed(None, count, str)


def read_networkx(ingest: Ingest, graph: Any) -> GraphStore:
    places = {node: k for k, node in enumerate(graph)}
    ids = plain_ids(list(places))
    edges = ((places[u], places[v], weight) for u, v, weight in graph.edges(data="weight"))
    return write_pairs(ingest, len(ids), _pairs(ingest, edges, ids), ids, graph.is_directed())


def read_igraph(ingest: Ingest, graph: Any) -> GraphStore:
    names = _names(graph, ("_nx_name", "name"))
    return _write_igraph(ingest, graph, names and plain_ids(names), _weights(graph, ("weight",)))


def _write_igraph(ingest: Ingest, graph: Any, ids: NodeIds, weights: list[Any]) -> GraphStore:
    edges = ((*edge.tuple, weight) for edge, weight in zip(graph.es, weights, strict=True))
    return write_pairs(ingest, graph.vcount(), _pairs(ingest, edges, ids), ids, graph.is_directed())


def _names(graph: Any, attributes: tuple[str, ...]) -> list[Any] | None:
    """The first of these attributes that tells all nodes apart."""
    for attribute in attributes:
        if attribute in graph.vs.attributes():
            names: list[Any] = graph.vs[attribute]
            if len(set(names) - {None, ""}) == len(names):
                return names
    return None


def _weights(graph: Any, attributes: tuple[str, ...]) -> list[Any]:
    present = {name.lower(): name for name in graph.es.attributes()}
    found = [present[name] for name in attributes if name in present]
    return list(graph.es[found[0]]) if found else [None] * graph.ecount()


def read_markup(ingest: Ingest, file: File) -> GraphStore:
    """These formats are parsed whole, so their size is checked against the memory limit."""
    kind = ingest.format
    path, size, written_nan = ingest.work / "markup", 0, False
    with path.open("wb") as copy:
        # XML declares its own encoding.
        pieces = file.read(2**21) if kind == "graphml" else (b.data for b in blocks(file))
        for piece in pieces:
            if kind == "pajek" and not size and (declared := VERTICES.search(piece)):
                check_size(int(declared[1]))
                ingest.require_names(int(declared[1]))
            size += copy.write(piece)
            ingest.require(size * PARSED_BYTES[kind], f"Parsing {file.name}", " or use a CSV file")
            written_nan = written_nan or bool(WRITTEN_NAN.search(piece))
    graph = _parse(kind, str(path), file.name)
    names = _names(graph, NAME_ATTRIBUTES[kind]) or range(1, graph.vcount() + 1)
    ids = [str(int(x) if isinstance(x, float) and x.is_integer() else x) for x in names]
    weights = _weights(graph, ("weight", "value"))
    if not written_nan:
        # igraph fills in NaN or "" where an edge has no weight.
        weights = [None if weight != weight or weight == "" else weight for weight in weights]
    return _write_igraph(ingest, graph, ids, weights)


def _parse(kind: str, path: str, name: str) -> Any:
    try:
        import igraph
    except ImportError:
        raise InputError(f"Reading {name} needs igraph. Run: pip install igraph") from None
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", RuntimeWarning)
            return igraph.Graph.Read(path, format=kind)
    except igraph.InternalError as error:
        cause = re.sub(r"^Error at \S+ ", "", str(error))
        raise InputError(f"{name} is truncated or not valid {kind}: {cause}") from None

"""Graphs of networkx and igraph, and the files that igraph parses: GraphML and GML."""

from __future__ import annotations

import html
import math
import numbers
import re
import warnings
from collections import Counter
from typing import Any

from dgraphon.errors import InputError
from dgraphon.readers.edges import write_triples
from dgraphon.readers.files import File
from dgraphon.readers.ingest import Ingest, NodeIds
from dgraphon.readers.text.blocks import blocks
from dgraphon.storage.graph import GraphStore

# igraph's peak memory for each byte of a file.
PARSED_BYTES = {"graphml": 4, "gml": 14}
NAME_ATTRIBUTES = {"graphml": ("id",), "gml": ("label", "name", "id")}
WRITTEN_NAN = re.compile(rb"(?i)(>\s*|(weight|value)\s+)[+-]?nan\b")


def plain_ids(names: list[Any]) -> list[str | int]:
    """Integers stay integers; any other object is named by its text."""
    ids = [int(name) if isinstance(name, numbers.Integral) else str(name) for name in names]
    if len(set(ids)) < len(ids):
        raise InputError("Two nodes have the same name when written as text. Rename one.")
    return ids


def read_networkx(ingest: Ingest, graph: Any) -> GraphStore:
    places = {node: k for k, node in enumerate(graph)}
    ids = plain_ids(list(places))
    edges = ((places[u], places[v], weight) for u, v, weight in graph.edges(data="weight"))
    return write_triples(ingest, len(ids), edges, ids, graph.is_directed())


def read_igraph(ingest: Ingest, graph: Any) -> GraphStore:
    names = _names(graph, ("_nx_name", "name"))
    return _write_igraph(ingest, graph, names and plain_ids(names), _weights(graph, ("weight",))[0])


def _write_igraph(ingest: Ingest, graph: Any, ids: NodeIds, weights: list[Any]) -> GraphStore:
    edges = ((*edge.tuple, weight) for edge, weight in zip(graph.es, weights, strict=True))
    return write_triples(ingest, graph.vcount(), edges, ids, graph.is_directed())


def _names(graph: Any, attributes: tuple[str, ...]) -> list[Any] | None:
    """The first of these attributes that tells all nodes apart."""
    for attribute in attributes:
        if attribute in graph.vs.attributes():
            names: list[Any] = graph.vs[attribute]
            if len(set(names) - {None, ""}) == len(names):
                return names
    return None


def _weights(graph: Any, attributes: tuple[str, ...]) -> list[list[Any]]:
    """The values under the first of these names; GraphML may have several keys for one."""
    for wanted in attributes:
        found = [key for key in graph.es.attributes() if key.lower().rstrip() == wanted]
        if found:
            return [graph.es[key] for key in found]
    return [[None] * graph.ecount()]


def _distinct_keys(text: bytes) -> bytes:
    """networkx declares an attribute once for each type that it takes, which igraph rejects."""
    seen: Counter[tuple[bytes, bool]] = Counter()

    def padded(key: re.Match[bytes]) -> bytes:
        name = key[2], b'"edge"' in key[0]
        seen[name] += 1
        return key[1] + key[2] + b" " * (seen[name] - 1) + key[3]

    return re.sub(rb'(<key [^>]*attr\.name=")([^"]*)("[^>]*>)', padded, text)


def read_markup(ingest: Ingest, file: File) -> GraphStore:
    """These formats are parsed whole, so their size is checked against the memory limit."""
    kind = ingest.format
    path, size, written_nan = ingest.work / "markup", 0, False
    with path.open("wb") as copy:
        # XML declares its own encoding.
        pieces = file.read(2**21) if kind == "graphml" else (b.data for b in blocks(file))
        for piece in pieces:
            if kind == "graphml" and not size:
                piece = _distinct_keys(piece)
            size += copy.write(piece)
            ingest.require(size * PARSED_BYTES[kind], f"Parsing {file.name}", " or use a CSV file")
            written_nan = written_nan or bool(WRITTEN_NAN.search(piece))
    graph = _parse(kind, str(path), file.name)
    names = _names(graph, NAME_ATTRIBUTES[kind]) or range(1, graph.vcount() + 1)
    if kind == "graphml" and names == [f"n{k}" for k in range(graph.vcount())]:
        # Ids that a library made up, with the user's own beside them.
        names = _names(graph, ("name",)) or names
    ids = [str(int(x) if isinstance(x, float) and x.is_integer() else x) for x in names]
    # igraph leaves numeric references, such as &#38;, as they are.
    ids = [re.sub(r"&#\w+;", lambda code: html.unescape(code[0]), name) for name in ids]
    # igraph fills in NaN or "" where an edge has no weight.
    absent = math.nan if written_nan else None
    weights = [
        next((weight for weight in given if weight == weight and weight != ""), absent)
        for given in zip(*_weights(graph, ("weight", "value")), strict=True)
    ]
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

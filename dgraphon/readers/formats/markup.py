"""GraphML, GEXF, node-link JSON and GML: documents that are parsed whole.

The XML formats are walked here, over the standard library's parser, because igraph and networkx
both drop nested or further graphs without a word.
"""

from __future__ import annotations

import html
import json
import math
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree

from dgraphon.errors import InputError
from dgraphon.readers.files import File
from dgraphon.readers.formats import graphs
from dgraphon.readers.formats.graphs import SIDE_ATTRIBUTES, first_distinct
from dgraphon.readers.ingest import Ingest
from dgraphon.readers.text.blocks import blocks
from dgraphon.storage.graph import GraphStore

# Peak memory for each byte of a file.
PARSED_BYTES = {"graphml": 6, "gexf": 6, "json": 14, "gml": 14}
Attributes = dict[str, Any]
Link = tuple[Any, Any, Any, bool]
"""Source, target, weight and whether it is directed."""


def _pieces(ingest: Ingest, file: File) -> Iterator[bytes]:
    """UTF-8 if the user named an encoding. Otherwise XML and JSON tell their own."""
    size, is_text = 0, file.encoding or ingest.format == "gml"
    for piece in (block.data for block in blocks(ingest, file)) if is_text else file.pieces():
        size += len(piece)
        needed = size * PARSED_BYTES[ingest.format]
        ingest.require(needed, f"Parsing {file.name}", " or use a CSV file")
        yield piece


def _second_graph(file: File) -> InputError:
    return InputError(f"{file.name} holds a second graph. Save each in a file of its own.")


def _weight(values: Attributes) -> Any:
    return values.get("weight", values.get("value"))


class _Walk:
    """A target for the XML parser. The edges of a nested graph belong to the whole."""

    def __init__(self, file: File) -> None:
        self.file, self.graphs = file, 0
        self.nodes: list[Attributes] = []
        self.links: list[Link] = []
        self.keys: dict[tuple[str, str], str] = {}
        self.defaults: dict[str, Attributes] = defaultdict(dict)
        self.directed: list[bool] = []
        self.open: list[tuple[str, Attributes]] = []
        """The nodes and edges that have begun, with their attributes."""
        self.domain, self.key, self.text = "", "", ""

    def start(self, tag: str, given: dict[str, str]) -> None:
        tag, self.text = tag.rpartition("}")[2], ""
        if tag in ("node", "edge"):
            self.open.append((tag, {**self.defaults[tag], **given}))
            if tag == "node":
                self.nodes.append(self.open[-1][1])
        elif tag == "data":
            self.key = given.get("key", "")
        elif tag == "attvalue":
            self._set(given.get("for", given.get("id", "")), given.get("value"))
        elif tag in ("attributes", "key", "attribute"):
            self.domain = given.get(
                "class", given.get("for", self.domain * (tag != "key") or "all")
            )
            self.key = given.get("attr.name", given.get("title", given.get("id", ""))).lower()
            self.keys[self.domain, given.get("id", "")] = self.key
        elif tag == "graph":
            self.graphs += not self.directed
            if self.graphs > 1:
                raise _second_graph(self.file)
            self.directed.append(
                "directed" in (given.get("edgedefault"), given.get("defaultedgetype"))
            )
        elif tag in ("hyperedge", "locator"):
            raise InputError(
                f"{self.file.name} has a {tag}, which is no edge between two of its nodes. List a "
                "hypergraph as a table of groups and members, and give --bipartite."
            )

    def _set(self, key: str, value: Any) -> None:
        if self.open:
            tag, values = self.open[-1]
            name = self.keys.get((tag, key)) or self.keys.get(("all", key), key)
            if name in ("weight", "value") or (
                tag == "node" and name in ("name", *SIDE_ATTRIBUTES)
            ):
                values[name] = value

    def data(self, text: str) -> None:
        self.text += text

    def end(self, tag: str) -> None:
        tag = tag.rpartition("}")[2]
        if tag == "data" and self.text.strip():
            self._set(self.key, self.text.strip())
        elif tag == "default" and self.key in ("weight", "value", *SIDE_ATTRIBUTES):
            for domain in ("node", "edge") if self.domain == "all" else (self.domain,):
                if domain == "node" or self.key not in SIDE_ATTRIBUTES:
                    self.defaults[domain][self.key] = self.text.strip()
        elif tag == "graph":
            self.directed.pop()
        elif tag == "node":
            self.open.pop()
        elif tag == "edge":
            edge = self.open.pop()[1]
            said = edge.get("directed", edge.get("type"))
            directed = said in ("true", "1", "directed") if said else self.directed[-1:] == [True]
            self.links.append((edge.get("source"), edge.get("target"), _weight(edge), directed))


def read_xml(ingest: Ingest, file: File) -> GraphStore:
    walk = _Walk(file)
    parser = ElementTree.XMLParser(target=walk, encoding=file.encoding and "utf-8")
    try:
        for piece in _pieces(ingest, file):
            parser.feed(piece)
        parser.close()
    except InputError:
        raise
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(
            f"{file.name} is truncated or not valid {ingest.format}: {error}. If it is "
            "not UTF-8, give its --encoding."
        ) from None
    keys = [node.get("id") for node in walk.nodes]
    # Ids that a library made up, with the user's own beside them.
    made_up = any(keys == [f"{n}{k}" for k in range(len(keys))] for n in ("n", ""))
    label = ("name" if keys[:1] == ["n0"] else "") if ingest.format == "graphml" else "label"
    return _write(ingest, file, walk.nodes, keys, walk.links, label if made_up else "")


def read_node_link(ingest: Ingest, file: File) -> GraphStore:
    """As networkx writes it, or as D3 does, where a link may give the positions of its nodes."""
    try:
        graph = json.loads(b"".join(_pieces(ingest, file)))
    except UnicodeError:
        raise InputError(f"{file.name} is not UTF-8 text. Give its --encoding.") from None
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"{file.name} is truncated or not valid JSON: {error}") from None
    try:
        nodes = [node if isinstance(node, dict) else {"id": node} for node in graph["nodes"]]
        listed, directed = graph["links" if "links" in graph else "edges"], graph.get("directed")
        links = [(_key(e["source"]), _key(e["target"]), _weight(e), bool(directed)) for e in listed]
    except (KeyError, TypeError):
        raise InputError(
            f"{file.name} is JSON, but not node-link data: a list of 'nodes', and a list of "
            "'links' or 'edges', each with a 'source' and a 'target'."
        ) from None
    label = next((key for key in ("id", "name", "key") if all(key in node for node in nodes)), "")
    keys = [_key(node[label]) for node in nodes] if label else []
    ends = {end for link in links for end in link[:2]}
    if not (keys and ends <= set(keys)) and all(type(end) is int for end in ends):
        keys = keys if any(type(key) is int for key in keys) else list(range(len(nodes)))
    if directed is None and ingest.options.directed:
        links = [(*link[:3], True) for link in links]
    return _write(ingest, file, nodes, keys, links, label)


def _key(value: Any) -> str | int:
    """A link may hold its nodes whole, and an id may be a list."""
    value = value.get("id", value.get("name")) if isinstance(value, dict) else value
    return value if type(value) is int else str(value)


def _write(
    ingest: Ingest,
    file: File,
    nodes: list[Attributes],
    keys: list[Any],
    links: list[Link],
    label: str,
) -> GraphStore:
    """Links name nodes by ``keys``. The attribute ``label`` gives the ids, if it is distinct."""
    places = {key: k for k, key in enumerate(keys)}
    if len(places) < len(nodes) or None in places:
        raise InputError(f"In {file.name}, some node has no id, or the id of another.")
    attributes = {key: [node.get(key) for node in nodes] for key in SIDE_ATTRIBUTES}
    labels = [_key(node.get(label, "")) for node in nodes]
    ids = list(map(str, first_distinct({label: labels}, label) or keys))
    graphs.plain_ids(ids)
    ingest.directed = mixed = any(link[3] for link in links)

    def edges() -> Iterator[graphs.Edge]:
        for source, target, weight, directed in links:
            if source not in places or target not in places:
                raise InputError(
                    f"The edge {source} - {target} of {file.name} names an undeclared node."
                )
            yield places[source], places[target], weight, mixed and not directed

    batches = graphs.batched(ingest, edges(), ids)
    return graphs.write_declared(ingest, ids, batches, graphs.right_side(ingest, attributes))


def read_gml(ingest: Ingest, file: File) -> GraphStore:
    try:
        import igraph
    except ImportError:
        raise InputError(f"Reading {file.name} needs igraph. Run: pip install igraph") from None
    path, found, written_nan = ingest.work / "markup", 0, False
    with path.open("wb") as copy:
        for lines in _pieces(ingest, file):
            copy.write(lines)
            found += len(re.findall(rb"(?m)^[ \t\]]*graph\s*\[", lines))
            written_nan |= bool(re.search(rb"(?i)(weight|value)\s+[+-]?nan\b", lines))
    if found > 1:
        raise _second_graph(file)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", RuntimeWarning)
            graph = igraph.Graph.Read(str(path), format="gml")
    except igraph.InternalError as error:
        cause = re.sub(r"^Error at \S+ ", "", str(error))
        raise InputError(f"{file.name} is truncated or not valid gml: {cause}") from None
    attributes = {key: graph.vs[key] for key in graph.vs.attributes()}
    names = first_distinct(attributes, "label", "name", "id") or range(1, graph.vcount() + 1)
    ids = [str(int(x) if isinstance(x, float) and x.is_integer() else x) for x in names]
    # igraph leaves numeric references, such as &#38;, as they are.
    ids = [re.sub(r"&#\w+;", lambda code: html.unescape(code[0]), name) for name in ids]
    given = _weight({key.lower(): graph.es[key] for key in graph.es.attributes()})
    # igraph fills in NaN or "" where an edge has no weight.
    absent = math.nan if written_nan else None
    weights = [w if w == w and w != "" else absent for w in given or [None] * graph.ecount()]
    return graphs.write_igraph(ingest, graph, ids, weights)

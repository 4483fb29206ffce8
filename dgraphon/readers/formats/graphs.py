"""Sources that declare their nodes and then list edges among them, as networkx and igraph do."""

from __future__ import annotations

import itertools
import numbers
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from dgraphon.common import Array
from dgraphon.errors import InputError
from dgraphon.readers.edges import write_pairs
from dgraphon.readers.ingest import Ingest, Nodes
from dgraphon.readers.weights import Pairs
from dgraphon.storage.graph import GraphStore

EDGES_PER_BATCH = 2**16
# What networkx and igraph call the attribute that gives a node's side.
SIDE_ATTRIBUTES = ("bipartite", "type")
SIDE_VALUES = {"0": False, "0.0": False, "false": False, "1": True, "1.0": True, "true": True}
Ids = Sequence[str | int]
Edge = tuple[int, int, Any, bool]
"""Two nodes, a weight (None counts as 1), and whether it is undirected in a directed graph."""


def plain_ids(names: Iterable[Any]) -> list[str | int]:
    """Integers stay integers; any other object is named by its text."""
    ids = [int(name) if isinstance(name, numbers.Integral) else str(name) for name in names]
    if len(set(ids)) < len(ids):
        raise InputError("Two nodes have the same name when written as text. Rename one.")
    return ids


def first_distinct(attributes: Mapping[str, list[Any]], *keys: str) -> list[Any] | None:
    """The values of the first of these attributes that tells all nodes apart."""
    found = (attributes[key] for key in keys if key in attributes)
    return next((names for names in found if len(set(names) - {None, ""}) == len(names)), None)


def right_side(ingest: Ingest, attributes: Mapping[str, list[Any]]) -> Array | None:
    """Whether each node is on the right, if an attribute parts the nodes in two."""
    for key in SIDE_ATTRIBUTES:
        values = [str(value).lower() for value in attributes.get(key, ())]
        kinds = list(dict.fromkeys(values))
        if len(kinds) == 2 and set(kinds) <= SIDE_VALUES.keys():
            if key == "bipartite" or ingest.options.bipartite or kinds[0].isalpha():
                return np.array([SIDE_VALUES[value] for value in values])
        elif len(kinds) == 2 and ingest.options.bipartite:
            return np.array([value == kinds[1] for value in values])
    return None


def read_networkx(ingest: Ingest, graph: Any) -> GraphStore:
    places = {node: k for k, node in enumerate(graph)}
    ids, ingest.directed = plain_ids(places), graph.is_directed()
    edges = ((places[u], places[v], w, False) for u, v, w in graph.edges(data="weight"))
    attributes = {key: [value for _, value in graph.nodes(data=key)] for key in SIDE_ATTRIBUTES}
    return write_declared(ingest, ids, batched(ingest, edges, ids), right_side(ingest, attributes))


def read_igraph(ingest: Ingest, graph: Any) -> GraphStore:
    attributes = {key: graph.vs[key] for key in graph.vs.attributes()}
    names = first_distinct(attributes, "_nx_name", "name")
    key = next((key for key in graph.es.attributes() if key.lower() == "weight"), None)
    weights = graph.es[key] if key else [None] * graph.ecount()
    return write_igraph(ingest, graph, names and plain_ids(names), weights)


def write_igraph(ingest: Ingest, graph: Any, ids: Ids | None, weights: list[Any]) -> GraphStore:
    ids, ingest.directed = ids or range(graph.vcount()), graph.is_directed()
    edges = ((e.source, e.target, w, False) for e, w in zip(graph.es, weights, strict=True))
    attributes = {key: graph.vs[key] for key in SIDE_ATTRIBUTES if key in graph.vs.attributes()}
    return write_declared(ingest, ids, batched(ingest, edges, ids), right_side(ingest, attributes))


def batched(ingest: Ingest, edges: Iterable[Edge], ids: Ids) -> Iterator[Pairs]:
    """Edges one at a time, as the batches of the weight rule."""
    remaining, weighted, count = iter(edges), False, 0
    while batch := list(itertools.islice(remaining, EDGES_PER_BATCH)):
        if ingest.options.directed or not ingest.rule.sums:
            batch += [(v, u, w, False) for u, v, w, is_mutual in batch if is_mutual and u != v]
        u, v, given, _ = zip(*batch, strict=True)

        def where(k: int, ends: tuple[Any, Any] = (u, v)) -> str:
            return "the edge " + " - ".join(str(ids[end[k]]) for end in ends)

        weighted, count = weighted or any(w is not None for w in given), count + len(batch)
        try:
            weights = np.array([1.0 if weight is None else float(weight) for weight in given])
        except (TypeError, ValueError) as error:
            raise InputError(f"An edge's weight is not a number: {error}") from None
        yield ingest.rule.listed(np.array(u), np.array(v), weights, where)
    if count and not weighted:
        ingest.rule.require_weights()


def write_declared(
    ingest: Ingest,
    ids: Ids,
    batches: Iterable[Pairs],
    on_right: Array | None = None,
    is_declared: bool = False,
) -> GraphStore:
    """``on_right`` gives the nodes' sides. Unless the format ``is_declared`` to have two, they
    are used only with --bipartite, which otherwise finds them from the edges."""
    n, options = len(ids), ingest.options
    if on_right is None and options.bipartite:
        batches = list(batches)
        on_right = _sides_by_edges(n, batches)
    if on_right is not None:
        n_left = n - int(on_right.sum())
        order = np.argsort(on_right, kind="stable")
        nodes = ingest.two_sides([ids[k] for k in order], n_left)
        if nodes.n_left is not None and (is_declared or options.bipartite):
            return write_pairs(ingest, nodes, _across(batches, ids, on_right, np.argsort(order)))
        if not is_declared:
            ingest.sides, batches = (n_left, n - n_left), _watched(ingest, batches, on_right)
    return write_pairs(ingest, Nodes(n, None if isinstance(ids, range) else ids), batches)


def _watched(ingest: Ingest, batches: Iterable[Pairs], on_right: Array) -> Iterator[Pairs]:
    """An attribute gives two sides only while no edge lies within one."""
    for pairs in batches:
        if (on_right[pairs.u] == on_right[pairs.v]).any():
            ingest.sides = None
        yield pairs


def _across(batches: Iterable[Pairs], ids: Ids, on_right: Array, places: Array) -> Iterator[Pairs]:
    for u, v, weights in batches:
        if (within := on_right[u] == on_right[v]).any():
            k = int(within.argmax())
            raise InputError(
                f"The edge {ids[u[k]]} - {ids[v[k]]} joins two nodes of one side, so the graph is "
                "not bipartite. --no-bipartite reads it as a plain graph."
            )
        u, v = places[u], places[v]
        yield Pairs(np.minimum(u, v), np.maximum(u, v), weights)


def _sides_by_edges(n: int, batches: list[Pairs]) -> Array:
    """First endpoints against second ones, or else the one way to part a connected graph."""
    import scipy.sparse.csgraph

    u, v = (np.concatenate([np.zeros(0, int), *(b[k] for b in batches)]) for k in (0, 1))
    is_first, is_second = (np.bincount(ends, minlength=n) > 0 for ends in (u, v))
    if (is_first != is_second).all():
        return is_second
    graph = scipy.sparse.coo_array((np.ones(len(u), bool), (u, v)), (n, n)).tocsr()
    steps = scipy.sparse.csgraph.dijkstra(graph, directed=False, indices=0, unweighted=True)
    if np.isinf(steps).any():
        raise InputError(
            "The source does not say which side each node is on, and the graph is not connected, "
            "so its edges do not tell. Give each node the attribute 'bipartite', 0 or 1, or save "
            "the edges as a table with one side in each column."
        )
    return np.asarray(steps % 2 == 1)

"""Graphs: opening any source, storing one, and sampling one from a model."""

from collections.abc import Mapping
from typing import Any

from dgraphon.common import Array
from dgraphon.display.summaries import summarise_graph
from dgraphon.errors import InputError
from dgraphon.execution.connect import check_lazy, choose_executor
from dgraphon.execution.threads import Threads
from dgraphon.jobs import matrices
from dgraphon.jobs.options import byte_count
from dgraphon.jobs.sources import Source, build, describe, drawer, find_stored, reader
from dgraphon.storage.disk import explained_failures
from dgraphon.storage.folder import Folder, Location


class Graph(Source):
    """A simple graph in a chunked zarr store. `open_graph` makes one."""

    @property
    def kind(self) -> str:
        """`undirected`, `directed`, or `bipartite`, where the `n_left` left nodes come first."""
        return self.store.kind

    @property
    def n_left(self) -> int | None:
        return self.store.n_left

    @property
    def n_nodes(self) -> int:
        return self.store.n_nodes

    @property
    def n_edges(self) -> int:
        return self.store.n_edges

    @property
    def node_ids(self) -> Array:
        """Each node's name, by index. The rows of an unnamed matrix are numbered from 0."""
        return self.store.node_ids

    @property
    def degrees(self) -> Array:
        """In a directed graph, the arcs that leave a node and those that reach it."""
        return self.store.degrees

    @property
    def info(self) -> dict[str, Any]:
        """What reading the source met and decided, or the model and truth of a sampled graph."""
        return self.store.info

    @property
    def latent(self) -> Array | None:
        """The hidden positions of a sampled graph."""
        return self.store.latent

    def to_scipy(self) -> Any:
        """The 0/1 matrix, as a `csr_array`. With two sides, it has a row for each left node and a
        column for each right one. With directions, entry (i, j) is the arc from i to j."""
        return matrices.sparse_adjacency(self.store)

    def to_dask(self) -> Any:
        """The same matrix as a Dask array, in bands of rows that are read when they are needed."""
        check_lazy(self.store.folder)
        return matrices.lazy_adjacency(self.store)

    def __repr__(self) -> str:
        return f"<Graph of {self.n_nodes:,} nodes and {self.n_edges:,} edges from {self.source}>"

    def _repr_html_(self) -> str:
        return summarise_graph(self.store, self.source, self.is_temporary)._repr_html_()


def open_graph(
    source: Any,
    *,
    store: Location | None = None,
    force: bool = False,
    memory_limit: int | str | None = None,
    storage_options: Mapping[str, Any] | None = None,
    progress: bool | None = None,
    **reader_options: Any,
) -> Graph:
    """Read a path or URL, a matrix, a data frame of edges, or a networkx or igraph graph.

    The graph is written to `store`, which `force` may replace, or else to a temporary folder that
    lasts as long as the graph is in use. A dgraphon store opens in place. The reader options
    (`format`, `columns`, `threshold`, `header`, ...) are described in docs/inputs.md.

    >>> import numpy as np
    >>> open_graph(1 - np.eye(4)).n_edges
    6
    """
    target = None if store is None else Folder(store, storage_options)
    with explained_failures():
        stored = find_stored(source, storage_options, reader_options)
        if stored and (target is None or target.url == stored.store.folder.url):
            return Graph(**vars(stored))
        if stored:
            return Graph(**vars(build(stored.store.copy_to, stored.source, target, force)))
        read = reader(source, byte_count(memory_limit), storage_options, progress, reader_options)
        return Graph(**vars(build(read, describe(source), target, force)))


def sample_graph(
    model: Any,
    n_nodes: int,
    *,
    seed: int = 0,
    rho: float = 1.0,
    store: Location | None = None,
    force: bool = False,
    client: Any = None,
    storage_options: Mapping[str, Any] | None = None,
    progress: bool | None = None,
    **parameters: Any,
) -> Graph:
    """Draw a graph from a `Model`, or from a named one with its `parameters`.

    Each edge is kept with probability `rho`. With a `store` that they can see, a cluster's workers
    write the tiles; a seed gives the same graph whoever does.

    >>> sample_graph("geometric", 100, latent_dim=2).latent.shape
    (100, 2)
    """
    from dgraphon.models import make_model

    if isinstance(model, str):
        model = make_model(model, **parameters)
    elif parameters:
        raise InputError(f"{', '.join(parameters)}: only a named model takes parameters.")
    target = None if store is None else Folder(store, storage_options)
    run = choose_executor(client, progress=progress) if target else Threads(progress=progress)
    draw = drawer(model, n_nodes, seed, rho, run)
    with explained_failures():
        return Graph(**vars(build(draw, f"the {model.name} model, seed {seed}", target, force)))

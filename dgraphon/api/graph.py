"""Graphs: opening any source, storing one, and sampling one from a model."""

import contextlib
import os
import tempfile
import uuid
import weakref
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dgraphon.api.options import byte_count
from dgraphon.api.workspace import explained_failures
from dgraphon.common import Array
from dgraphon.errors import ClusterError, InputError
from dgraphon.execution.connect import choose_executor
from dgraphon.execution.threads import Threads
from dgraphon.storage.folder import Folder, Location, redact
from dgraphon.storage.graph import GraphStore
from dgraphon.storage.graph_target import find_group, replacing_graph
from dgraphon.storage.group import probe
from dgraphon.storage.temporary import Temporary


@dataclass(frozen=True, repr=False)
class Graph:
    """An undirected simple graph in a chunked zarr store. `open_graph` makes one."""

    store: GraphStore
    source: str
    is_temporary: bool = False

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
        return self.store.degrees

    @property
    def info(self) -> dict[str, Any]:
        """What reading the source met and decided, or the model and truth of a sampled graph."""
        return self.store.info

    @property
    def latent(self) -> Array | None:
        """The hidden positions of a sampled graph."""
        return self.store.latent

    def __repr__(self) -> str:
        return f"<Graph of {self.n_nodes:,} nodes and {self.n_edges:,} edges from {self.source}>"

    def _repr_html_(self) -> str:
        from dgraphon.api.summaries import summarise_graph

        return summarise_graph(self)._repr_html_()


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
            return stored
        if stored:
            return _build(stored.store.copy_to, stored.source, target, force)
        read = reader(source, byte_count(memory_limit), storage_options, progress, reader_options)
        return _build(read, describe(source), target, force)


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
    from dgraphon.models import make_model, write_sample

    if isinstance(model, str):
        model = make_model(model, **parameters)
    elif parameters:
        raise InputError(f"{', '.join(parameters)}: only a named model takes parameters.")
    target = None if store is None else Folder(store, storage_options)
    run = choose_executor(client, progress=progress) if target else Threads(progress=progress)

    def write(folder: Folder) -> GraphStore:
        folder.write("probe", uuid.uuid4().bytes)
        blind = run.blind_to(folder, "probe")
        folder.remove("probe")
        if blind:
            raise ClusterError(f"Worker {blind[0]} cannot see {target}. Use a shared store.")
        return write_sample(model, folder, n_nodes, seed, rho, run)

    with explained_failures():
        return _build(write, f"the {model.name} model, seed {seed}", target, force)


def describe(source: Any) -> str:
    if isinstance(source, str | os.PathLike):
        return redact(str(os.fspath(source)))
    return f"{type(source).__module__.partition('.')[0]}.{type(source).__name__}"


def find_stored(
    source: Any, storage_options: Mapping[str, Any] | None, reader_options: Mapping[str, Any]
) -> Graph | None:
    """The source as a Graph, if it needs no reading."""
    graph = source if isinstance(source, Graph) else None
    if isinstance(source, str | os.PathLike):
        folder = Folder(source, storage_options)
        if probe(folder, find_group) is not None:
            graph = Graph(GraphStore.open(folder), describe(source))
    if graph and (given := [name for name, value in reader_options.items() if value is not None]):
        raise InputError(f"{graph.source} is already a graph, so {given[0]} cannot apply to it.")
    return graph


def reader(
    source: Any,
    memory_limit: int | None,
    storage_options: Mapping[str, Any] | None,
    progress: bool | None,
    reader_options: Mapping[str, Any],
) -> Callable[[Folder], GraphStore]:
    """A function that reads the source into an empty folder."""
    from dgraphon.readers import ReadOptions, read_graph

    threads = Threads(memory_limit, progress)
    limit = memory_limit or min(ReadOptions.memory_limit, threads.machines.memory)
    options = ReadOptions(
        **reader_options, storage_options=dict(storage_options or {}), memory_limit=limit
    )

    def read(folder: Folder) -> GraphStore:
        with _spill_folder(folder) as work:
            return read_graph(source, folder, options, work, threads)

    return read


@contextlib.contextmanager
def _spill_folder(folder: Folder) -> Iterator[Path]:
    """Beside the graph if possible: that disk was chosen for its size, and a restart sweeps it."""
    if not folder.is_local:
        with contextlib.closing(Temporary()) as temporary:
            yield Path(temporary.path)
        return
    os.makedirs(folder.url, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="spill-", dir=folder.url) as path:
        yield Path(path)


def _build(
    write: Callable[[Folder], GraphStore], source: str, target: Folder | None, force: bool
) -> Graph:
    if target is not None:
        return Graph(replacing_graph(target, write, force), source)
    return temporary_graph(write, source)


def temporary_graph(write: Callable[[Folder], GraphStore], source: str) -> Graph:
    temporary = Temporary()
    try:
        graph = Graph(write(Folder(temporary.path) / "graph"), source, is_temporary=True)
    except BaseException:
        temporary.close()
        raise
    weakref.finalize(graph.store, temporary.close)
    return graph

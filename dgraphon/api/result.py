"""The result of an analysis, and the questions that can be put to it afterwards."""

import contextlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from dgraphon.api.graph import Graph
from dgraphon.common import Array
from dgraphon.display.summaries import headline, summarise_result
from dgraphon.display.text import Summary
from dgraphon.errors import DamagedError, InputError, whole
from dgraphon.inference.latent import Latent
from dgraphon.inference.packing import PackingTest
from dgraphon.jobs import matrices, questions
from dgraphon.jobs.sources import Source, find_again
from dgraphon.results import labelled
from dgraphon.results.findings import BlockModel, Findings
from dgraphon.results.structure import Structure
from dgraphon.storage.disk import explained_failures
from dgraphon.storage.folder import Folder, Location
from dgraphon.storage.run import open_result

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes


@dataclass(eq=False, repr=False)
class Result(Findings):
    """What an analysis found. Per-node arrays follow `nodes`; indices refer to the whole graph."""

    folder: Folder | None = None
    _source: Source | None = None
    _client: Any = None

    def __repr__(self) -> str:
        return f"<Result for {len(self.side):,} nodes: {headline(self)}>"

    def __str__(self) -> str:
        return str(self.summary())

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()

    @property
    def graph(self) -> Graph:
        """The graph that was analysed, checked against the fingerprint on record."""
        if self._source is not None:
            return Graph(**vars(self._source))
        assert self.folder is not None
        return Graph(find_again(self.record["graph"], self.folder), self.record["graph"]["source"])

    @cached_property
    def _found(self) -> Structure:
        """A run of format 1 has none, and its graph is searched when it is first asked."""
        return self.structure or questions.structure(self, self.graph.store)

    @property
    def latent(self) -> Latent:
        """The dimension of the space that the nodes live in, with its interval and verdict."""
        return self._found.latent

    @property
    def n_groups(self) -> int:
        """The kinds of node that the data tell apart beyond degree; 1 if none."""
        return self._found.n_groups

    @property
    def more_groups(self) -> bool:
        """Whether there are too many kinds to count, so that `n_groups` means "at least"."""
        return self._found.more_groups

    def groups(self, k: int | None = None) -> Array:
        """A label for each node of the analysed side, largest group first; −1 if isolated."""
        k = self.n_groups if k is None else k
        return questions.groups(self, self._found, k, lambda: self.graph.store)

    def embedding(self, dimensions: int = 2) -> "pd.DataFrame":
        """Coordinates x1, x2, ... by node id, for drawing the network or for learning from it."""
        from dgraphon.display.tables import coordinate_table

        places = self._found.embedding
        if whole("dimensions", dimensions, 1) > places.shape[1]:
            places = questions.structure(self, self.graph.store, dimensions).embedding
        return coordinate_table(self, places[:, :dimensions])

    def with_structure(self) -> "Result":
        """This result, with the groups and map that format 1 lacks if its graph is still there."""
        with contextlib.suppress(InputError, DamagedError):
            if self.structure is None:
                record, arrays = self._found.stored()
                return replace(
                    self, record={**self.record, **record}, arrays={**self.arrays, **arrays}
                )
        return self

    def summary(self, lower_bounds: bool = False) -> Summary:
        """The answer in words, and a short covering curve. `lower_bounds` reads the graph."""
        return summarise_result(self, self.brief.lower_bounds if lower_bounds else None)

    def plot(self, ax: "Axes | None" = None, test: PackingTest | None = None) -> "Axes":
        """The covering curve with noise floor and fitted range, and a test's packing numbers."""
        from dgraphon.display.plots import plot_result

        return plot_result(ax, self, test)

    def node_table(self, radius: float | None = None) -> "pd.DataFrame":
        """Each node's id, nearest neighbour, group and place; its label and centre at `radius`.

        Without a radius, the labels are the blocks if the verdict is `finite`, and else left out.
        """
        from dgraphon.display.tables import node_table

        radius = self.dimension.block_radius if radius is None else radius
        cells = None if radius is None else (self.labels(radius), self.centers(radius))
        return node_table(self.with_structure(), cells)

    def curve_table(self) -> "pd.DataFrame":
        from dgraphon.display.tables import curve_table

        return curve_table(self)

    def to_xarray(self) -> Any:
        """All arrays, by radius and by node id, as `xarray.open_zarr(run, group="result")` has."""
        return labelled.dataset(self)

    def labels(self, radius: float, ids: Any = None) -> Array:
        """Per node, or per one of `ids`, the position in `centers(radius)` of its nearest."""
        at = self.positions(ids, by_id=True)
        return questions.labels(self, self.graph.store, self._client, radius, at)

    def distances(self, rows: Any = None, columns: Any = None, *, by_id: bool = False) -> Array:
        """The block √(max(0, D) / (n ρ²)) of equation (11), in memory.

        Nodes are given as indices, slices or masks; or as ids, if they are text or `by_id` is set.
        """
        down, across = self.positions(rows, by_id), self.positions(columns, by_id)
        return matrices.distances(self, self.graph.store, down, across)

    def distance_matrix(self) -> Any:
        """The distances between all of `nodes`, as a Dask array that computes block by block."""
        return matrices.lazy_distances(self, self.graph.store)

    def gram(self) -> Any:
        """Likewise the common neighbours G, with the degrees on the diagonal."""
        return matrices.lazy_gram(self, self.graph.store)

    def block_model(self, radius: float) -> BlockModel:
        """A pair of cells with no pair of nodes between them has probability NaN."""
        return questions.block_model(self, self.graph.store, self._client, radius)

    @cached_property
    def lower_bounds(self) -> Array:
        """Per radius, a number of balls that even the best cover needs."""
        return questions.lower_bounds(self, self.graph.store, self._client)


def load_result(path: Location, storage_options: Mapping[str, Any] | None = None) -> Result:
    """Open a finished run, checking all of its result. Its graph is read only when needed."""
    folder = Folder(path, storage_options)
    with explained_failures():
        return Result(*labelled.read(open_result(folder)), folder)

"""The result of an analysis, and the questions that can be put to it afterwards."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from dgraphon.api.graph import Graph
from dgraphon.common import Array
from dgraphon.display.summaries import answer, summarise_result
from dgraphon.display.text import Summary
from dgraphon.inference.packing import PackingTest
from dgraphon.jobs import matrices, questions
from dgraphon.jobs.sources import Source, find_again
from dgraphon.results import labelled
from dgraphon.results.findings import BlockModel, Findings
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
        return f"<Result for {len(self.side):,} nodes: {answer(self.dimension)}>"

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

    def summary(self, lower_bounds: bool = False) -> Summary:
        """The answer in words, and a short covering curve. `lower_bounds` reads the graph."""
        return summarise_result(self, self.brief.lower_bounds if lower_bounds else None)

    def plot(self, ax: "Axes | None" = None, test: PackingTest | None = None) -> "Axes":
        """The covering curve with noise floor and fitted range, and a test's packing numbers."""
        from dgraphon.display.plots import plot_result

        return plot_result(ax, self, test)

    def node_table(self, radius: float | None = None) -> "pd.DataFrame":
        """Each node's id and its nearest neighbour's, with its label and centre at `radius`.

        Without a radius, the labels are the blocks if the verdict is `finite`, and else left out.
        """
        from dgraphon.display.tables import node_table

        radius = self.dimension.block_radius if radius is None else radius
        cells = None if radius is None else (self.labels(radius), self.centers(radius))
        return node_table(self, cells)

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
        return questions.lower_bounds(self, self.graph.store)


def load_result(path: Location, storage_options: Mapping[str, Any] | None = None) -> Result:
    """Open a finished run, checking all of its result. Its graph is read only when needed."""
    folder = Folder(path, storage_options)
    with explained_failures():
        return Result(*labelled.read(open_result(folder)), folder)

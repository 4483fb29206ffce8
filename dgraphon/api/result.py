"""The result of an analysis, and the questions that can be put to it afterwards."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from dgraphon.api import summaries
from dgraphon.api.display import Summary, spread
from dgraphon.api.options import positive
from dgraphon.api.workspace import explained_failures
from dgraphon.common import Array, Mapper
from dgraphon.errors import DamagedError, InputError
from dgraphon.execution.connect import executor_near
from dgraphon.inference.dimension import Dimension
from dgraphon.inference.paper import ratio_curve
from dgraphon.inference.radii import thresholds
from dgraphon.stages import cells
from dgraphon.stages.products import gram_block
from dgraphon.storage.folder import Folder, Location
from dgraphon.storage.graph import GraphStore, decode_ids
from dgraphon.storage.group import Group
from dgraphon.storage.run import open_result

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

    from dgraphon.api.packing import PackingTest

MAX_BLOCK_MODEL = 2048


@dataclass(frozen=True)
class BlockModel:
    """Proposition 6: the cells of a cover, and the share of pairs joined between each two."""

    centers: Array
    sizes: Array
    probabilities: Array


class Result:
    """Per-node arrays follow `nodes`. Their values, like all indices, refer to the whole graph."""

    def __init__(
        self,
        record: Mapping[str, Any],
        arrays: Mapping[str, Array],
        folder: Folder | None = None,
        graph: GraphStore | None = None,
        client: Any = None,
    ) -> None:
        self.record, self.folder = record, folder
        self._arrays, self._graph, self._client = arrays, graph, client
        self.n_nodes: int = record["graph"]["nodes"]
        self.n_edges: int = record["graph"]["edges"]
        self.options: dict[str, Any] = record["options"]
        self.provenance: dict[str, Any] = record["provenance"]
        fields: dict[str, Any] = {
            name: tuple(value) if isinstance(value, list) else value
            for name, value in record["dimension"].items()
            if name in Dimension.__dataclass_fields__
        }
        self.dimension = Dimension(**fields)
        self.blocks = self.dimension.blocks
        self.is_sample = "nodes" in arrays
        self.nodes = arrays.get("nodes", np.arange(self.n_nodes)).astype(np.int64)
        self.neighbors = arrays["neighbors"].astype(np.int64)
        self.norms = arrays["norms"].astype(np.int64)
        self.common_neighbors = arrays["commons"].astype(np.int64)
        self.radii, self.grid = arrays["radii"], arrays["grid"]
        self.covering_numbers = self._count(self.radii)
        self.grid_covering_numbers = self._count(self.grid)
        self.null_covering_numbers = arrays.get("null_covering_numbers")

    def __repr__(self) -> str:
        return f"<Result for {self.n_nodes:,} nodes: {summaries.answer(self.dimension)}>"

    def __str__(self) -> str:
        return str(self.summary())

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()

    def summary(self, lower_bounds: bool = False) -> Summary:
        """The answer in words, and a short covering curve. `lower_bounds` reads the graph."""
        return summaries.summarise_result(self, lower_bounds)

    def plot(self, ax: "Axes | None" = None, test: "PackingTest | None" = None) -> "Axes":
        """The covering curve with noise floor and fitted range, and a test's packing numbers."""
        from dgraphon.api.plots import plot_covering

        if ax is None:
            import matplotlib.pyplot as plt

            ax = plt.subplots(layout="constrained")[1]
        plot_covering(ax, self, test)
        ax.set_title(summaries.answer(self.dimension).capitalize())
        return ax

    def node_table(self, radius: float | None = None) -> "pd.DataFrame":
        """Each node's id and its nearest neighbour's, with its label and centre at `radius`.

        Without a radius, the labels are the blocks if the verdict is `finite`, and else left out.
        """
        from dgraphon.api.tables import node_table

        return node_table(self, self.dimension.block_radius if radius is None else radius)

    def curve_table(self) -> "pd.DataFrame":
        from dgraphon.api.tables import curve_table

        return curve_table(self)

    @cached_property
    def brief(self) -> "Result":
        """The same result at a few of its radii, for the questions that cost time per radius."""
        counts, rows = self.covering_numbers, summaries.CURVE_ROWS
        # Deep in the noise the curve is flat, and one of those radii stands for all.
        first = max(0, min(int(np.argmax(counts != counts[0])) - 1, len(counts) - rows))
        kept, arrays = first + np.array(spread(len(counts) - first, rows)), dict(self._arrays)
        for name in arrays.keys() & {"radii", "null_covering_numbers"}:
            arrays[name] = arrays[name][kept]
        return Result(self.record, arrays, self.folder, self._graph, self._client)

    @cached_property
    def node_ids(self) -> Array:
        return decode_ids(self._arrays.get("node_ids"), self.n_nodes)

    @property
    def ratios(self) -> Array:
        """The paper's log N(ε) / −log ε at each radius, equation (17); NaN from ε = 1 up."""
        return ratio_curve(self.radii, self.covering_numbers)

    @property
    def theoretical(self) -> dict[str, Any] | None:
        """The paper's estimate at the radius of equation (16) or (22), given `max_dimension`."""
        if (radius := self.record["theoretical_radius"]) is None:
            return None
        count = len(self.centers(radius))
        ratio = float(ratio_curve(np.array([radius]), np.array([count]))[0])
        return {
            "radius": radius,
            "covering_number": count,
            "dimension": None if math.isnan(ratio) else ratio,
        }

    def centers(self, radius: float) -> Array:
        """The centres of the greedy cover, in the order picked."""
        level = self._thresholds(positive("radius", radius))
        (found,) = np.nonzero(self._arrays["thresholds"] == level)
        if not len(found):
            nearest = self.radii[np.argmin(np.abs(np.log(self.radii / radius)))]
            raise InputError(
                f"No cover was computed at radius {radius}. The nearest is {float(nearest)!r}; "
                "or analyse again with that radius among the radii."
            )
        start, stop = self._arrays["center_starts"][found[0] : found[0] + 2]
        return self._arrays["centers"][start:stop].astype(np.int64)

    def labels(self, radius: float) -> Array:
        """Per node, the position in `centers(radius)` of its nearest centre."""
        centers = self.centers(radius)
        return cells.nearest_centers(self.graph, self._mapper(), self.nodes, self.norms, centers)

    def distances(self, rows: Any = None, columns: Any = None) -> Array:
        """The block √(max(0, D) / (n ρ²)) of equation (11), for node indices, slices or masks."""
        down, across = self._positions(rows), self._positions(columns)
        common = gram_block(self.graph, self.nodes[down], self.nodes[across])
        squares = self.norms[down, None] + self.norms[across] - 2 * common
        return np.asarray(
            np.sqrt(np.maximum(squares, 0) / (self.n_nodes * self.options["rho"] ** 2))
        )

    def block_model(self, radius: float) -> BlockModel:
        """A pair of cells with no pair of nodes between them has probability NaN."""
        centers = self.centers(radius)
        if len(centers) > MAX_BLOCK_MODEL:
            raise InputError(
                f"The cover at radius {radius} has {len(centers):,} cells, and a block model takes "
                f"up to {MAX_BLOCK_MODEL:,}. Choose a larger radius."
            )
        labels = self.labels(radius)
        sizes = np.bincount(labels, minlength=len(centers))
        edges = cells.count_cell_edges(self.graph, self._mapper(), self.nodes, labels, len(sizes))
        with np.errstate(invalid="ignore"):
            return BlockModel(centers, sizes, edges / (np.outer(sizes, sizes) - np.diag(sizes)))

    @cached_property
    def lower_bounds(self) -> Array:
        """Per radius, a number of balls that even the best cover needs."""
        levels = self._thresholds(self.radii)
        return cells.cover_lower_bounds(self.graph, self.nodes, self.norms, levels)

    @property
    def graph(self) -> GraphStore:
        """The graph that was analysed, checked against the fingerprint on record."""
        if self._graph is not None:
            return self._graph
        assert self.folder is not None
        known = self.record["graph"]
        if known["embedded"]:
            folder = self.folder / known["embedded"]
        else:
            folder = Folder(known["url"], self.folder.storage_options)
        group = Group.find(folder)
        if group is None or group.record.get("fingerprint") != known["fingerprint"]:
            state = "missing" if group is None else "another graph now: its fingerprint has changed"
            raise (DamagedError if known["embedded"] else InputError)(
                f"This needs the graph that was analysed, and {folder} is {state}."
            )
        return GraphStore(group)

    def _mapper(self) -> Mapper:
        return executor_near(self.graph.folder, self._client)

    def _thresholds(self, radii: Array | float) -> Array:
        return thresholds(radii, self.n_nodes, self.options["rho"])

    def _count(self, radii: Array) -> Array:
        at = np.searchsorted(self._arrays["thresholds"], self._thresholds(radii))
        return np.asarray(np.diff(self._arrays["center_starts"])[at])

    def _positions(self, indices: Any) -> Array:
        if indices is None:
            return np.arange(len(self.nodes))
        try:
            wanted = np.arange(self.n_nodes)[
                indices if not isinstance(indices, tuple) else list(indices)
            ].reshape(-1)
        except IndexError as error:
            raise InputError(f"These are not indices of the graph's nodes: {error}.") from None
        if self.is_sample and len(missing := np.setdiff1d(wanted, self.nodes)):
            raise InputError(
                f"Node {missing[0]} is not in the sample; `result.nodes` lists those in it."
            )
        return np.asarray(np.searchsorted(self.nodes, wanted))


def load_result(path: Location, storage_options: Mapping[str, Any] | None = None) -> Result:
    """Open a finished run, checking all of its result. Its graph is read only when needed."""
    folder = Folder(path, storage_options)
    with explained_failures():
        group = open_result(folder)
        return Result(group.record, {name: group[name] for name in group.record["arrays"]}, folder)

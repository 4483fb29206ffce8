"""All that an analysis found, as a plain record and arrays. Nothing here reads the graph."""

import dataclasses
import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from dgraphon.common import Array, spread
from dgraphon.errors import InputError, positive
from dgraphon.inference.changes import Curve
from dgraphon.inference.dimension import Dimension
from dgraphon.inference.paper import ratio_curve
from dgraphon.inference.radii import thresholds
from dgraphon.results.arrays import ARRAYS, RADIUS
from dgraphon.results.records import rebuild
from dgraphon.results.structure import Structure
from dgraphon.storage.graph import Shape

BRIEF_RADII = 10
_LEAST_DIGITS_PRINTED = 3


@dataclass(frozen=True)
class BlockModel:
    """Proposition 6: the cells of a cover, and the share of pairs joined between each two."""

    centers: Array
    sizes: Array
    probabilities: Array


@dataclass(eq=False, repr=False)
class Findings:
    """Per-node arrays follow `nodes`. Their values, like all indices, refer to the whole graph.

    `arrays` are those of `ARRAYS`. Any that follow from the others may be left out, as format 1
    does. `names` are the ids of all the graph's nodes, unless those are only numbered.
    """

    record: Mapping[str, Any]
    arrays: Mapping[str, Array]
    names: Array | None

    def __post_init__(self) -> None:
        self.options: dict[str, Any] = self.record["options"]
        self.provenance: dict[str, Any] = self.record["provenance"]
        self.shape = Shape(self.record["graph"])
        self.n_nodes, self.n_edges = self.shape.n_nodes, self.shape.n_edges
        self.side = self.shape.side(self.options.get("side"))
        # The n of the formulas: how many columns the nodes are compared on.
        self.width = self.shape.width(self.options.get("side"))
        self.dimension = rebuild(Dimension, self.record["dimension"])
        self.blocks = self.dimension.blocks

        self.radii, self.grid = self.arrays["radii"], self.arrays["grid"]
        self.covering_numbers = self._count(self.radii)
        self.grid_covering_numbers = self._count(self.grid)
        self.ratios = ratio_curve(self.radii, self.covering_numbers)
        arrays = {
            "nodes": np.arange(self.side.start, self.side.stop),
            **self.arrays,
            "covering_numbers": self.covering_numbers,
            "grid_covering_numbers": self.grid_covering_numbers,
            "ratios": self.ratios,
            "above_noise_floor": self.radii >= self.dimension.noise_floor,
        }
        self.arrays = {k: np.asarray(arrays[k], ARRAYS[k].dtype) for k in ARRAYS if k in arrays}
        self.nodes, self.neighbors = self.arrays["nodes"], self.arrays["neighbors"]
        self.norms, self.common_neighbors = self.arrays["norms"], self.arrays["commons"]
        self.null_covering_numbers = self.arrays.get("null_covering_numbers")
        self.is_sample = len(self.nodes) < len(self.side)
        self.structure = Structure.find(self.record, self.arrays)

    @cached_property
    def node_ids(self) -> Array:
        return np.arange(self.n_nodes) if self.names is None else self.names

    @property
    def side_ids(self) -> Array:
        """The ids of the analysed side, sampled or not."""
        return self.node_ids[self.side.start : self.side.stop]

    @cached_property
    def brief(self) -> Self:
        """The same result at a few of its radii, for the questions that cost time per radius."""
        counts = self.covering_numbers
        # Deep in the noise the curve is flat, and one of those radii stands for all.
        first = max(0, min(int(np.argmax(counts != counts[0])) - 1, len(counts) - BRIEF_RADII))
        kept = first + np.array(spread(len(counts) - first, BRIEF_RADII))
        arrays = {k: v[kept] if ARRAYS[k].axes[0] == RADIUS else v for k, v in self.arrays.items()}
        return dataclasses.replace(self, arrays=arrays)

    @property
    def curve(self) -> Curve:
        counts, rho = self.grid_covering_numbers, self.options["rho"]
        return Curve(self.dimension, self.grid, counts, rho, self.width, len(self.nodes))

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
        """The centres of the greedy cover, in the order picked. A radius may be as printed."""
        radius = self._unrounded(positive("radius", radius))
        (found,) = np.nonzero(self.arrays["thresholds"] == self.thresholds(radius))
        if not len(found):
            nearest = self.radii[np.argmin(np.abs(np.log(self.radii / radius)))]
            raise InputError(
                f"No cover was computed at radius {radius}. The nearest is {float(nearest)!r}; "
                "or analyse again with that radius among the radii."
            )
        start, stop = self.arrays["center_starts"][found[0] : found[0] + 2]
        return self.arrays["centers"][start:stop].copy()

    def _unrounded(self, radius: float) -> float:
        """The computed radius that gives this one when rounded to as many digits."""
        mantissa = np.format_float_scientific(radius).partition("e")[0]
        digits = max(_LEAST_DIGITS_PRINTED, len(mantissa.replace(".", "")))
        for known in (self.radii, [self.record["theoretical_radius"] or math.inf], self.grid):
            if matches := [float(k) for k in known if float(f"{k:.{digits}g}") == radius]:
                return min(matches, key=lambda k: abs(k - radius))
        return radius

    def thresholds(self, radii: Array | float) -> Array:
        return thresholds(radii, self.width, self.options["rho"])

    def _count(self, radii: Array) -> Array:
        at = np.searchsorted(self.arrays["thresholds"], self.thresholds(radii))
        return np.asarray(np.diff(self.arrays["center_starts"])[at])

    def indices(self, ids: Any) -> Array:
        """The indices of the nodes with these ids, on the analysed side.

        A text file's ids are text, so 7 also finds "7".
        """
        known = self._index_of
        wanted = np.atleast_1d(np.asarray(ids, object)).tolist()
        try:
            return np.array([known[x if x in known else str(x)] for x in wanted], np.int64)
        except (KeyError, TypeError) as error:
            where = f" on the {side} side" if (side := self.options.get("side")) else ""
            raise InputError(f"No node{where} has the id {error}.") from None

    @cached_property
    def _index_of(self) -> dict[Any, int]:
        return dict(zip(self.side_ids.tolist(), self.side, strict=True))

    def neighbor(self, node_id: Any) -> Any:
        """The id of the nearest neighbour of the node with this id."""
        nearest = self.neighbors[self.positions([node_id], by_id=True)]
        return self.node_ids[nearest].tolist()[0]

    def positions(self, nodes: Any, by_id: bool = False) -> Array:
        """Where in `self.nodes` these are: indices, a slice or a mask; or ids, as text must be."""
        if nodes is None:
            return np.arange(len(self.nodes))
        if by_id or any(isinstance(x, str) for x in np.atleast_1d(np.asarray(nodes, object))):
            nodes = self.indices(nodes)
        try:
            wanted = np.arange(self.n_nodes)[list(nodes) if type(nodes) is tuple else nodes].ravel()
        except IndexError as error:
            raise InputError(f"These are not indices of the graph's nodes: {error}.") from None
        if len(missing := np.setdiff1d(wanted, self.nodes)):
            where = "in the sample" if int(missing[0]) in self.side else "on the analysed side"
            raise InputError(
                f"Node {missing[0]} is not {where}; `result.nodes` lists those that are."
            )
        return np.asarray(np.searchsorted(self.nodes, wanted))

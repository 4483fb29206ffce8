"""Groups, a latent dimension and a map: the stages in order, and the choices between them."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from dgraphon.common import Array
from dgraphon.execution.runner import Runner
from dgraphon.inference import groups
from dgraphon.inference.latent import Latent
from dgraphon.inference.structure import CLOUD, LOCAL_WALK, NONE, WALK, Evidence, conclude
from dgraphon.planning.structure import (
    CLOUD_POINTS,
    LANDMARKS,
    stored_dimensions,
    wants_local_order,
)
from dgraphon.planning.tiling import Tiling
from dgraphon.results.structure import Structure
from dgraphon.stages.structure import features
from dgraphon.stages.structure.flatten import unrolled
from dgraphon.stages.structure.floats import one_thread
from dgraphon.stages.structure.groups import can_refine, refine_groups
from dgraphon.stages.structure.layout import Layout, find_layout
from dgraphon.stages.structure.matrix import in_local_order, write_matrix
from dgraphon.stages.structure.shape import View, view_by_walking, view_of_cloud
from dgraphon.stages.structure.skeleton import Level, find_skeleton
from dgraphon.stages.structure.spectrum import Modes, Spectrum

# These stages cut their own blocks, and name their own numbers of tasks.
UNTILED = Tiling(rows=1, dtype="uint32", sparse=True, tile=1, parts=1)
# From this mean degree, one step of a walk is a whole neighbourhood.
_CLOUD_DEGREE = 64
# A sample shows a space only if each node is joined to some of its points.
_CLOUD_DENSITY = 20 / CLOUD_POINTS


def find_structure(runner: Runner, side: range, seed: int, dimensions: int = 0) -> Structure:
    """The map has `dimensions` coordinates, or as many as a result keeps."""
    dimensions = dimensions or stored_dimensions(len(side))
    if not runner.graph.n_edges:
        nobody, origin = np.full(len(side), -1), np.zeros((len(side), dimensions))
        return Structure(NONE, 1, False, False, nobody, origin, nobody, origin[:0], np.empty(0))
    with runner.timed("structure"), one_thread():
        return Search(runner, side, seed, dimensions).structure()


def find_groups(runner: Runner, side: range, seed: int) -> Array:
    """The default groups alone, which need no look at the shape unless they are too many."""
    if not runner.graph.n_edges:
        return np.full(len(side), -1)
    with one_thread():
        search = Search(runner, side, seed, stored_dimensions(len(side)))
        if search.spectrum.overflows:
            return search.structure().groups
        return search.by_node(groups.by_size(search.labels))


@dataclass
class Search:
    """Each part is computed when it is first needed, and follows the rows of the matrix."""

    runner: Runner
    side: range
    seed: int
    dimensions: int

    def __post_init__(self) -> None:
        self._matrix, degrees = write_matrix(self.runner, self.side)
        self._rows: Array | slice = slice(None)
        if not self._matrix.dense and wants_local_order(self.runner.graph.n_nodes):
            self._matrix, degrees, rows = in_local_order(self.runner, self._matrix, degrees)
            self._rows = rows[self.side.start : self.side.stop] - self.side.start
        self._all_degrees, self._degrees = degrees, degrees[self.side.start : self.side.stop]
        linked = int(np.count_nonzero(degrees))
        self._mean_degree = self._matrix.links / linked
        self._density = self._mean_degree / linked
        self.linked = int(np.count_nonzero(self._degrees))
        count = partial(groups.count_modes, self.linked)
        self._modes = Modes(self.runner, self._matrix, degrees, self.seed, count)

    @property
    def spectrum(self) -> Spectrum:
        return self._modes.spectrum

    @cached_property
    def _sharp(self) -> Spectrum:
        return self._modes.sharpened()

    def by_node(self, values: Array) -> Array:
        """From the order of the matrix's rows to that of the graph."""
        return values[self._rows]

    def structure(self) -> Structure:
        latent, tried = conclude(self.evidence(), self.view)
        layout = self._layout(latent, tried)
        spectrum = self._sharp if layout is None else self.spectrum
        # Where kinds are too many to count, the modes are a jumble, and the map divides better.
        if by_regions := layout is not None and spectrum.overflows:
            assert layout is not None
            landmarks, cells = layout.landmarks, np.where(self._degrees > 0, layout.cells, -1)
            labels = divide(landmarks, cells, spectrum.count + 1)
        else:
            landmarks, cells, labels = self._landmarks, self._placed.cells, self.labels
        return Structure(
            latent,
            max(1, int(labels.max()) + 1),
            spectrum.overflows,
            by_regions,
            self.by_node(groups.by_size(labels)),
            self.by_node(self._map(latent, layout) * (self._degrees > 0)[:, None]),
            self.by_node(cells),
            landmarks,
            spectrum.strengths,
        )

    def _layout(self, latent: Latent, tried: list[str]) -> Layout | None:
        if WALK not in tried:
            return None
        lay_out = partial(find_layout, self.runner, self._skeleton, self.dimensions, self.seed)
        if latent.verdict != "resolved":
            return lay_out(without_shortcuts=False)
        # A few long links that leave the dimension alone can still make the world small.
        plain = None if tried[-1] == LOCAL_WALK else lay_out(without_shortcuts=False)
        return plain or lay_out(without_shortcuts=True)

    def _map(self, latent: Latent, layout: Layout | None) -> Array:
        if layout is not None:
            return layout.coordinates
        # A space lies rolled up among the modes, and their principal components would fold it.
        places = unrolled(self._landmarks, self.dimensions) if latent.value else None
        if places is None:
            return self._placed.coordinates
        return features.place_among(
            self.runner, self._sharp, self._weights, self._landmarks, places
        )

    def evidence(self) -> Evidence:
        return Evidence(
            self.linked, self._mean_degree, self.spectrum.strengths, self.unexplained(), self.ways()
        )

    def ways(self) -> list[str]:
        """The ways of looking that suit the graph, to be tried in turn."""
        if self._matrix.dense:
            return [CLOUD]
        if self._mean_degree >= _CLOUD_DEGREE and self._density >= _CLOUD_DENSITY:
            return [CLOUD, WALK, LOCAL_WALK]
        return [WALK, LOCAL_WALK]

    def view(self, way: str) -> View:
        if way != CLOUD:
            return view_by_walking(self.runner, self._skeleton, self.seed, way == LOCAL_WALK)
        _, _, modes, degree_mode = self._sample
        return view_of_cloud(groups.cloud(modes, degree_mode, self.spectrum.strengths), self.seed)

    def unexplained(self) -> float:
        """The share of the modes that the groups leave to geometry."""
        if self.spectrum.overflows or not self.spectrum.count:
            return float(self.spectrum.overflows)
        (_, nodes, modes, degree_mode), count = self._sample, self.spectrum.count
        labels, strengths = self.labels[nodes - self.side.start], self.spectrum.strengths[:count]
        return groups.unexplained(modes[:, :count], degree_mode, labels, strengths)

    @cached_property
    def _skeleton(self) -> Level:
        return find_skeleton(self.runner, self._matrix, self._all_degrees, self.seed)

    @cached_property
    def _sample(self) -> features.Rows:
        return features.sample_rows(self.runner, self._sharp, CLOUD_POINTS, self.seed, False)

    @cached_property
    def _weights(self) -> Array:
        found = self._sharp
        return groups.feature_weights(
            found.degree_strength, found.strengths, found.count, self.dimensions
        )

    @cached_property
    def _landmarks(self) -> Array:
        rows = features.sample_rows(self.runner, self._sharp, LANDMARKS, self.seed, True)
        return features.features(rows.modes, rows.degree_mode, self._weights)

    @cached_property
    def _placed(self) -> features.Placed:
        return features.place_nodes(
            self.runner, self._sharp, self._weights, self._landmarks, self.dimensions
        )

    @cached_property
    def labels(self) -> Array:
        k = self._sharp.count + 1
        labels = divide(self._landmarks, self._placed.cells, k)
        if k == 1 or not can_refine(self._matrix.size, self._matrix.links):
            return labels
        return refine_groups(self.runner, self._matrix, labels, k)


def divide(landmarks: Array, cells: Array, k: int) -> Array:
    """Each node goes with its landmark."""
    return groups.by_size(np.append(groups.divide(landmarks, k), -1)[cells])

"""A map of a large world, from how many steps apart its nodes are."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from dgraphon.common import Array, round_up
from dgraphon.execution.runner import Runner, Task
from dgraphon.kernels import diffusion
from dgraphon.kernels.diffusion import Links
from dgraphon.planning.structure import LANDMARKS, panel_width
from dgraphon.stages import records
from dgraphon.stages.structure import links as graphs
from dgraphon.stages.structure.features import nearest_landmarks
from dgraphon.stages.structure.flatten import flattened
from dgraphon.stages.structure.floats import one_thread, stream
from dgraphon.stages.structure.skeleton import Level, Walk, ground_level, prune, pruned, take_step
from dgraphon.stages.structure.walk import center, low_pass

# Steps say where nodes are once they are this many times as far apart as in a random graph.
LARGE_WORLD = 1.7
_MOST_PIECES, _LEAST_PIECE = 256, 8
_SMOOTHING_STEPS = 3
# After smoothing down to these rates, a link is long if its ends are this far apart in cosine, and
# this many times as far as is typical.
_CUTOFFS, _LONG_GAP, _LONG_RATIO = (0.3, 0.08, 0.02), 0.08, 20


class Layout(NamedTuple):
    """All arrays are empty if the world is small."""

    coordinates: Array  # float32[node, dimension], in steps
    landmarks: Array  # float32[landmark, any]: a place on the map, and a mark of its piece
    cells: Array  # int16[node], its nearest landmark


def find_layout(
    runner: Runner, level: Level, dimensions: int, seed: int, without_shortcuts: bool
) -> Layout | None:
    if without_shortcuts:
        prune(runner, level)
    arguments = level, without_shortcuts, dimensions, seed
    stage = f"structure-map-{int(without_shortcuts)}"
    (found,) = records.collect(runner, stage, Layout, _lay_out, *arguments, tasks=1)
    return found if len(found.cells) else None


@one_thread()
def _lay_out(
    task: Task, level: Level, without_shortcuts: bool, dimensions: int, seed: int
) -> Layout:
    whole = level.whole(task)
    links = _local(pruned(task), stream(seed, task.stage)) if without_shortcuts else whole
    parts = graphs.pieces(links)
    ranked = np.argsort(-parts.sizes, kind="stable")[:_MOST_PIECES]
    members = [parts.order[parts.starts[k] : parts.starts[k + 1]] for k in ranked]
    members, rng = [nodes for nodes in members if len(nodes) >= _LEAST_PIECE], stream(seed, "map")
    if not members or not _is_large_world(links, members[0], rng):
        return Layout(*np.empty((3, 0)))
    maps = [flattened(partial(_hops, links, nodes), len(nodes), dimensions) for nodes in members]
    # After the coordinates come a mark that sets each piece far apart, and a 1 for "has a place".
    places = np.zeros((level.size, round_up(dimensions + 4, 16)), np.float32)
    reach = np.ptp(maps[0])
    for nodes, placed in zip(members, _side_by_side(maps), strict=True):
        mark = 4 * reach * rng.standard_normal(places.shape[1] - dimensions - 1)
        places[nodes, dimensions:], places[nodes, :dimensions] = (*mark, 1), placed
    # Smoothing evens out the whole steps, and places the nodes that only shortcuts reach.
    for _ in range(_SMOOTHING_STEPS):
        places = _stepped(links, places)
        places = np.where(places[:, -1:] > 0, places, _stepped(whole, places))
    places = np.vstack([places / np.maximum(places[:, -1:], 1e-30), np.zeros_like(places[:1])])
    places, owners = places[:, :-1], level.owners(task)
    side = level.matrix.side
    # A large constant in the marks would only cost digits.
    points = places - np.median(places, axis=0)
    drawn = owners[rng.choice(len(side), min(len(side), LANDMARKS), replace=False) + side.start]
    landmarks, coordinates = points[drawn], places[:, :dimensions][owners]
    if level.depth and not without_shortcuts:
        _part_merged_nodes(Walk(task, ground_level(level.matrix, len(coordinates))), coordinates)
    cells = nearest_landmarks(points, landmarks)[owners]
    return Layout(coordinates[side.start : side.stop], landmarks, cells[side.start : side.stop])


def _stepped(links: Links, field: Array) -> Array:
    take_step(links, graphs.masses(links), field, 0, out := np.zeros_like(field))
    return out


def _part_merged_nodes(walk: Walk, coordinates: Array) -> None:
    width = min(panel_width(len(coordinates)), round_up(min(coordinates.shape[1], 8), 4))
    for first in range(0, coordinates.shape[1], width):
        columns = coordinates[:, first : first + width]
        field = np.pad(columns, [(0, 0), (0, width - columns.shape[1])])
        columns[:] = walk.smoothed(field, _SMOOTHING_STEPS)[:, : columns.shape[1]]


def _local(links: Links, rng: np.random.Generator) -> Links:
    """One shortcut is enough to fold a map, so those that a detour happened to support go too."""
    field, masses = rng.standard_normal((graphs.size(links), 16), np.float32), graphs.masses(links)
    for cutoff in _CUTOFFS:
        field = low_pass(links, masses, field, cutoff)
        center(field, np.zeros(len(field), np.int64), masses)
    rows = graphs.owners(links)
    gaps = 1 - sum(column[rows] * column[links.ends] for column in field.T)
    short = gaps <= max(_LONG_GAP, _LONG_RATIO * np.median(gaps))
    return graphs.both_ways(links._replace(weights=links.weights * short))


def _hops(links: Links, nodes: Array, source: int) -> Array:
    """From nodes[source] to all `nodes`, which are one piece."""
    hops, order = np.empty(graphs.size(links), np.int64), np.empty(len(nodes), np.int64)
    hops[nodes] = -1
    diffusion.search(links, nodes[[source]], hops, order)
    return hops[nodes]


def _is_large_world(links: Links, nodes: Array, rng: np.random.Generator) -> bool:
    typical = np.median([_hops(links, nodes, k).mean() for k in rng.integers(0, len(nodes), 5)])
    branching = max(2, np.diff(links.starts)[nodes].mean())
    return bool(typical >= LARGE_WORLD * math.log(len(nodes), branching))


def _side_by_side(maps: list[Array]) -> list[Array]:
    """The largest piece keeps its place, and the others stand in rows below it."""
    boxes = np.array([np.ptp(piece[:, :2], axis=0) for piece in maps])
    gap = 2 + 0.05 * boxes[0, 0]
    width = max(boxes[0, 0], math.sqrt(np.prod(boxes + gap, axis=1).sum()))
    left, bottom = maps[0][:, :2].min(axis=0)
    x, top = width, bottom
    for piece, box in zip(maps[1:], boxes[1:], strict=True):
        if x + box[0] > width:
            x, top = 0, bottom - gap
        piece[:, :2] += (left + x, top - box[1]) - piece[:, :2].min(axis=0)
        x, bottom = x + box[0] + gap, min(bottom, top - box[1])
    return maps

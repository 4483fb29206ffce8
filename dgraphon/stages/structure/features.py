"""From the modes to the nodes: samples of their rows, each node's nearest landmark, and a map."""

from typing import NamedTuple

import numpy as np

from dgraphon.common import Array
from dgraphon.execution.runner import Runner, Task
from dgraphon.stages import records
from dgraphon.stages.structure.floats import one_thread, stream
from dgraphon.stages.structure.spectrum import BlockModes, Spectrum

_ROWS_AT_ONCE = 1024
_ANCHORS = 4


class Rows(NamedTuple):
    """Some nodes of the analysed side."""

    keys: Array  # the sample is the nodes with the lowest
    nodes: Array
    modes: Array  # float32[node, mode]
    degree_mode: Array  # float32[node]


class _Places(NamedTuple):
    coordinates: Array


class Placed(NamedTuple):
    cells: Array  # int16[node], its nearest landmark, or −1 if it is isolated
    coordinates: Array  # float32[node, dimension]


def sample_rows(runner: Runner, spectrum: Spectrum, size: int, seed: int, even: bool) -> Rows:
    """Linked nodes, by their degrees; or, if `even`, so that small groups get their share too."""
    stage, tasks = f"structure-sample-{int(even)}", spectrum.matrix.tasks
    parts = records.collect(runner, stage, Rows, _sample, spectrum, size, seed, even, tasks=tasks)
    return _lowest(records.joined(parts), size)


def _lowest(rows: Rows, size: int) -> Rows:
    kept = np.argsort(rows.keys, kind="stable")[:size]
    return Rows(*(field[kept] for field in rows))


@one_thread()
def _sample(task: Task, spectrum: Spectrum, size: int, seed: int, even: bool) -> Rows:
    samples = [
        _sample_block(block, spectrum, size, stream(seed, task.stage, block.block), even)
        for block in spectrum.modes(task, len(spectrum.strengths))
    ]
    return _lowest(records.joined(samples), size)


def _sample_block(
    block: BlockModes, spectrum: Spectrum, size: int, rng: np.random.Generator, even: bool
) -> Rows:
    _, nodes, modes, degree_mode = block
    weights = degree_mode**2
    if even:
        # Each mode's squares sum to 1, and are large on the nodes that it sets apart.
        apart = np.square(modes[:, : spectrum.count]).sum(axis=1) / max(spectrum.count, 1)
        weights = apart + 1 / len(spectrum.matrix.side)
    draws = rng.exponential(size=len(nodes))
    (linked,) = np.nonzero(degree_mode)
    keys = draws[linked] / weights[linked]
    chosen = linked[kept := np.argsort(keys, kind="stable")[:size]]
    return Rows(keys[kept], nodes[chosen], modes[chosen], degree_mode[chosen])


def features(modes: Array, degree_mode: Array, weights: Array) -> Array:
    """Rows of length 1, which leaves out each node's degree. weights[0] is the degree mode's."""
    rows = np.column_stack([degree_mode, modes[:, : len(weights) - 1]]) * weights.astype(np.float32)
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-30))


def nearest_landmarks(points: Array, landmarks: Array) -> Array:
    halves, cells = np.square(landmarks).sum(axis=1) / 2, np.empty(len(points), np.int16)
    for start in range(0, len(points), _ROWS_AT_ONCE):
        closeness = points[start : start + _ROWS_AT_ONCE] @ landmarks.T
        closeness -= halves
        cells[start : start + _ROWS_AT_ONCE] = closeness.argmax(axis=1)
    return cells


def place_nodes(
    runner: Runner, spectrum: Spectrum, weights: Array, landmarks: Array, dimensions: int
) -> Placed:
    """The map is the features' principal components, as the landmarks show them."""
    center = landmarks.mean(axis=0)
    axes = np.linalg.svd(landmarks - center, full_matrices=False)[2][:dimensions].T
    axes = np.pad(axes, [(0, 0), (0, dimensions - axes.shape[1])])
    arguments, tasks = (spectrum, weights, landmarks, axes), spectrum.matrix.tasks
    stage = f"structure-place-{dimensions}"
    return records.joined(records.collect(runner, stage, Placed, _place, *arguments, tasks=tasks))


@one_thread()
def _place(task: Task, spectrum: Spectrum, weights: Array, landmarks: Array, axes: Array) -> Placed:
    placed = []
    for _, _, modes, degree_mode in spectrum.modes(task, len(weights) - 1):
        points, linked = features(modes, degree_mode, weights), degree_mode > 0
        cells = np.where(linked, nearest_landmarks(points, landmarks), np.int16(-1))
        placed.append(Placed(cells, (points - landmarks.mean(axis=0)) @ axes * linked[:, None]))
    return records.joined(placed)


def place_among(
    runner: Runner, spectrum: Spectrum, weights: Array, landmarks: Array, places: Array
) -> Array:
    """Put each node amid its nearest landmarks, whose `places` are known."""
    arguments, tasks = (spectrum, weights, landmarks, places), spectrum.matrix.tasks
    parts = records.collect(runner, "structure-among", _Places, _among, *arguments, tasks=tasks)
    return records.joined(parts).coordinates


@one_thread()
def _among(
    task: Task, spectrum: Spectrum, weights: Array, landmarks: Array, places: Array
) -> _Places:
    blocks = spectrum.modes(task, len(weights) - 1)
    points = (features(block.modes, block.degree_mode, weights) for block in blocks)
    return _Places(np.concatenate([_amid(some, landmarks, places) for some in points]))


def _amid(points: Array, landmarks: Array, places: Array) -> Array:
    found = np.zeros((len(points), places.shape[1]), np.float32)
    for start in range(0, len(points), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        cosines = points[rows] @ landmarks.T
        each, total = np.arange(len(cosines)), 0.0
        for _ in range(_ANCHORS):
            nearest = cosines.argmax(axis=1)
            pull = 1 / np.sqrt(np.maximum(1 - cosines[each, nearest], 1e-6))[:, None]
            found[rows] += pull * places[nearest]
            cosines[each, nearest], total = -2, total + pull
        found[rows] /= total
    return found

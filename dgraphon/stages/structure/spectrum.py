"""The strongest modes of a graph beyond its degrees, by filtered subspace iteration.

A mode is a singular vector of S (A − P) S, so kinds of node that avoid each other count like kinds
that attract. In a round, each task filters a few columns over the whole matrix; then each block of
rows adds its share to two small matrices, from which the driver gets the next columns. SciPy's
solvers would need the matrix and all columns in one process.

Fields are stored times S, which leaves A itself unweighted.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dgraphon.common import Array, aligned
from dgraphon.execution.runner import Runner, Task
from dgraphon.kernels.diffusion import Links, sum_by
from dgraphon.kernels.diffusion_steps import Terms, spread, spread_bits
from dgraphon.planning import structure as sizes
from dgraphon.stages import records
from dgraphon.stages.structure.chance import Chance, fit_chance
from dgraphon.stages.structure.floats import one_thread, stream
from dgraphon.stages.structure.matrix import Blocks, Matrix

_CHANCE = "structure-chance"
# A filter may favour one mode over another by this much before float32 loses the weaker.
_MOST_GAIN = 1e3
_MOST_DEGREE = 13
# With so few columns left over, more modes may stand out than the columns can show.
_SPARE_COLUMNS = 3
# Modes that are too many to count get this share of the products, if the graph is dense or large.
_ROUGH_SHARE, _LARGE = 0.5, 100_000
# Noise shows more than this after any filter, so a matrix that does not has nothing in it.
_HOPELESS = 0.05
_ROWS_AT_ONCE = 1024


class _Panel(NamedTuple):
    values: Array  # float32[row, column]


class BlockModes(NamedTuple):
    """The analysed nodes of one block."""

    block: int
    nodes: Array
    modes: Array  # float32[node, mode]
    degree_mode: Array  # float32[node]: the mode that follows the degrees alone


class _Moments(NamedTuple):
    field: Array  # Xᵀ X
    image: Array  # Zᵀ Z, where Z is the matrix times X


@dataclass(frozen=True)
class Spectrum:
    """The modes are the columns of a round's field, times `rotation`."""

    matrix: Matrix
    stage: str
    strengths: Array  # descending, as multiples of the largest that chance gives
    rotation: Array
    count: int  # that stand out
    degree_strength: float

    @property
    def overflows(self) -> bool:
        return self.count > len(self.strengths) - _SPARE_COLUMNS

    def modes(self, task: Task, columns: int) -> Iterator[BlockModes]:
        """The first modes, in each of the task's own blocks."""
        chance, degrees, side = chance_of(task), self.matrix.degrees(task), self.matrix.side
        for k, rows in self.matrix.own_blocks(task):
            # A block of the far side has none.
            first, last = (min(max(at, rows.start), rows.stop) for at in (side.start, side.stop))
            roots = np.sqrt(chance.scales[first:last])
            modes = self.rotated(task, "field", k, slice(columns))
            modes = modes[first - rows.start : last - rows.start] / roots[:, None]
            degree_mode = roots * degrees[first:last] / max(chance.length, 1e-30)
            yield BlockModes(k, np.arange(first, last), modes, degree_mode.astype(np.float32))

    def rotated(self, task: Task, name: str, block: int, columns: slice) -> Array:
        panels = _panels(task, self.matrix, self.stage, f"{name}-{block}", len(self.rotation))
        return np.asarray(np.hstack(panels) @ self.rotation[:, columns].astype(np.float32))


def chance_of(task: Task) -> Chance:
    return records.shared(task, _CHANCE, Chance)


class Modes:
    """The rounds of the iteration. `count` says how many descending strengths stand out."""

    def __init__(
        self,
        runner: Runner,
        matrix: Matrix,
        degrees: Array,
        seed: int,
        count: Callable[[Array], int],
    ) -> None:
        """Runs until the modes are counted, or are known to be too many for that."""
        self._runner, self._matrix, self._seed, self._count = runner, matrix, seed, count
        records.share(runner, _CHANCE, chance := fit_chance(matrix, degrees))
        self._edge, self._removed = chance.edge, chance.removed
        self._budget = sizes.product_budget(matrix.size, matrix.dense)
        self._rounds = self._used = 0
        self.spectrum = self._round(None, sizes.NARROW)
        while self._used < self._budget and self.spectrum.strengths[0] >= _HOPELESS:
            if self.spectrum.overflows:
                break
            self.spectrum = self._round(self.spectrum, sizes.NARROW)
        if self.spectrum.overflows:
            self._used = 0
            self.spectrum = self._round(self.spectrum, sizes.WIDE)
            while self._used < self._budget and not self.spectrum.overflows:
                self.spectrum = self._round(self.spectrum, sizes.WIDE)

    def sharpened(self) -> Spectrum:
        """Modes that are too many to count are only rough so far, and groups need better."""
        share = 1 if self._matrix.size < _LARGE and not self._matrix.dense else _ROUGH_SHARE
        while self.spectrum.overflows and self._used < share * self._budget:
            self.spectrum = self._round(self.spectrum, sizes.WIDE)
        return self.spectrum

    def _round(self, last: Spectrum | None, width: int) -> Spectrum:
        runner, matrix, degree = self._runner, self._matrix, self._degree(last)
        stage, panels = f"structure-modes-{self._rounds}", width // sizes.panel_width(matrix.size)
        runner.run(stage, _filter, matrix, last, degree, self._seed, tasks=panels)
        arguments, tasks = (matrix, stage, width), matrix.tasks
        sums = records.collect(runner, f"{stage}-sums", _Moments, _moments, *arguments, tasks=tasks)
        values, rotation = _ritz(*(np.sum(field, axis=0) for field in zip(*sums, strict=True)))
        if last:
            runner.release(last.stage)
        self._rounds, self._used = self._rounds + 1, self._used + degree + 1
        strengths, removed = values / self._edge, self._removed / self._edge
        return Spectrum(matrix, stage, strengths, rotation, self._count(strengths), removed)

    def _degree(self, last: Spectrum | None) -> int:
        """Odd, so that a field on one side of a two-sided graph ends on the other."""
        if last is None:
            return 1 if self._matrix.dense else 3
        # Until it has settled, the strongest mode is stronger than it looks.
        gain = math.acosh(1.5 * max(1.0, last.strengths[0] / _floor(last)))
        # As it settles, less of it is left in the other columns.
        room = math.log(2 * _MOST_GAIN) + min(self._used * gain / 2, math.log(_MOST_GAIN))
        most = min(room / gain, 5 + self._used, _MOST_DEGREE, self._budget - self._used - 1)
        return max(1, 2 * int((most - 1) // 2) + 1)


def _floor(last: Spectrum | None) -> float:
    """Modes below this strength are damped."""
    return 1.0 if last is None else max(1.0, float(last.strengths[-1]))


def _ritz(field: Array, image: Array) -> tuple[Array, Array]:
    """Strengths, and the rotation that makes modes of the columns. Lost columns come out zero."""
    # A column that the matrix has all but erased holds only rounding.
    lengths = np.sqrt(np.where(field.diagonal() > 1e-12, field.diagonal(), np.inf))
    spreads, axes = np.linalg.eigh(field / np.outer(lengths, lengths))
    kept = spreads > 1e-8 * max(spreads[-1], 1)
    whiten = axes[:, kept] / np.sqrt(spreads[kept]) / lengths[:, None]
    squares, turn = np.linalg.eigh(whiten.T @ image @ whiten)
    lost = (0, int((~kept).sum()))
    values = np.sqrt(np.maximum(squares[::-1], 0))
    return np.pad(values, lost), np.pad(whiten @ turn[:, ::-1], [(0, 0), lost])


def _panels(task: Task, matrix: Matrix, stage: str, piece: str, width: int) -> list[Array]:
    pieces = ((k, piece) for k in range(width // sizes.panel_width(matrix.size)))
    return [panel.values for panel in records.load_each(task, stage, pieces, _Panel)]


@one_thread()
def _moments(task: Task, matrix: Matrix, stage: str, width: int) -> _Moments:
    scales, sums = chance_of(task).scales, np.zeros((2, width, width))
    for k, block in matrix.own_blocks(task):
        shares = 1 / np.sqrt(scales[block], dtype=np.float64)
        for name, total in zip(("field", "image"), sums, strict=True):
            panels = _panels(task, matrix, stage, f"{name}-{k}", width)
            for start in range(0, len(shares), _ROWS_AT_ONCE):
                rows = slice(start, start + _ROWS_AT_ONCE)
                columns = np.hstack([panel[rows] for panel in panels], dtype=np.float64)
                columns *= shares[rows, None]
                total += columns.T @ columns
    return _Moments(*sums)


@one_thread()
def _filter(task: Task, matrix: Matrix, last: Spectrum | None, degree: int, seed: int) -> None:
    """Apply Chebyshev's polynomial, which stays within ±1 on the noise, to one panel."""
    chance, blocks = chance_of(task), Blocks(task, matrix)
    current, earlier = aligned((2, matrix.size, sizes.panel_width(matrix.size)), np.float32)
    _start(task, matrix, last, chance, seed, current)
    earlier[:], unit = 0, _floor(last) * chance.edge
    step = _Step(matrix, blocks, chance)
    for k in range(degree):
        step(current, min(k + 1, 2) / unit, earlier)
        current, earlier = earlier, current
    earlier[:] = 0
    step(current, 1, earlier)
    for k, rows in enumerate(matrix.cuts):
        records.save(task, f"field-{k}", _Panel(current[rows]))
        records.save(task, f"image-{k}", _Panel(earlier[rows]))


def _start(
    task: Task, matrix: Matrix, last: Spectrum | None, chance: Chance, seed: int, out: Array
) -> None:
    """The last round's modes times the matrix, and random columns where there are none."""
    columns = slice(task.index * out.shape[1], (task.index + 1) * out.shape[1])
    known = 0 if last is None else int(np.count_nonzero(last.strengths[columns]))
    rng = stream(seed, task.stage, task.index)
    for k, rows in enumerate(matrix.cuts):
        if last and known:
            out[rows] = last.rotated(task, "image", k, columns)
        if known < out.shape[1]:
            noise = rng.random((rows.stop - rows.start, out.shape[1] - known), np.float32) - 0.5
            out[rows, known:] = noise * np.sqrt(chance.scales[rows])[:, None]
    if matrix.two_sided:
        out[matrix.side.start : matrix.side.stop] = 0


class _Step:
    """out = factor · S² (A − P) field − out."""

    def __init__(self, matrix: Matrix, blocks: Blocks, chance: Chance) -> None:
        self._dense, self._blocks, self._chance = matrix.dense, blocks, chance
        self._ones = np.ones(0, np.float32)

    def __call__(self, field: Array, factor: float, out: Array) -> None:
        classes, ratios, scales, table, *_ = self._chance
        sum_by(classes, ratios, field, sums := np.zeros((len(table), field.shape[1])))
        expected = (table @ sums).astype(np.float32)
        for rows, block in self._blocks:
            factors = scales[rows] * np.float32(factor)
            terms = Terms(factors, -factors * ratios[rows], classes[rows], expected)
            if self._dense:
                spread_bits(block.items, field, terms, out[rows])
                continue
            if len(self._ones) < len(block.items):
                self._ones = np.ones(len(block.items), np.float32)
            spread(Links(block.starts, block.items, self._ones), field, terms, out[rows])

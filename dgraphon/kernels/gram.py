"""Common neighbours of packed rows, by vectorised popcount.

G[i,j] = (degree(i) + degree(j) − H(i,j)) / 2, where H is the Hamming distance. Rows are stored as
running XORs of their words, so one XOR of two rows gives, at each of the 64 bit positions, the
parity of the differences so far. That parity falls from 1 to 0 at every second difference, at most
once in two words: H = 2 × falls + the final parity. Two words cost two XORs, one three-input logic
operation, one popcount and one addition, a carry-save adder with no state to copy.
"""

import time
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba.core import cgutils, codegen, config

from dgraphon.common import Array, aligned, round_up
from dgraphon.kernels.jit import tight_kernel
from dgraphon.kernels.simd import (
    I32,
    I64,
    LANES,
    broadcast,
    call,
    nothing,
    operation,
    popcount,
    vector_at,
)

GROUP = 8
# Empty, not None, under NUMBA_CPU_NAME=generic: numba then compiles for no extension at all.
_FEATURES = codegen.get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
# Rows × groups of columns whose sums stay in registers.
_ROWS, _GROUPS = (4, 2) if "+avx512f" in _FEATURES else (2, 1)
_UNROLL = 4
# A block of columns stays in the L1 cache while a block of rows streams from L2.
_WORD_BLOCK, _ROW_BLOCK = 160, 256


class PackedRows(NamedTuple):
    """Rows laid out for `count_common`, and padded with empty ones to a multiple of 32."""

    words: Array  # [group of 8 rows, running XOR from 0, row in the group]
    degrees: Array  # [row]


def pack_rows(bits: Array, rows: int | None = None) -> PackedRows:
    """Lay out bits[row, word], padded to at least so many `rows`."""
    groups = round_up(rows or len(bits), LANES) // GROUP
    words = aligned((groups, round_up(bits.shape[1], _UNROLL) + 1, GROUP), np.uint64)
    words[:] = 0
    packed = PackedRows(words, np.zeros(groups * GROUP, np.uint32))
    _pack(bits, packed)
    return packed


@tight_kernel
def _pack(bits: Array, packed: PackedRows) -> None:
    for row in range(len(bits)):
        running, degree = np.uint64(0), 0
        for w in range(packed.words.shape[1] - 1):
            if w < bits.shape[1]:
                running ^= bits[row, w]
                degree += popcount(bits[row, w])
            packed.words[row // GROUP, w + 1, row % GROUP] = running
        packed.degrees[row] = degree


def count_common(x: PackedRows, y: PackedRows, out: Array) -> None:
    """Fill out[row of x, row of y], which spans the padding too, with their common neighbours."""
    _multiply(x, y, np.zeros((min(_ROW_BLOCK, len(out)), out.shape[1]), np.uint32), out)


def measure_rate() -> float:
    """Bit products per second on one core of this machine."""
    rows, words = 256, 256
    packed, out = pack_rows(np.ones((rows, words), np.uint64)), np.empty((rows, rows), np.uint16)
    seconds = []
    for _ in range(10):
        start = time.perf_counter()
        count_common(packed, packed, out)
        seconds.append(time.perf_counter() - start)
    return rows * rows * words * 64 / min(seconds)


@tight_kernel
def _multiply(left: PackedRows, right: PackedRows, falls: Array, out: Array) -> None:
    (x, x_degrees), (y, y_degrees) = left, right
    words, width = x.shape[1] - 1, out.shape[1]
    stride = x.shape[1] * GROUP
    for first in range(0, len(out), _ROW_BLOCK):
        last = min(first + _ROW_BLOCK, len(out))
        for word in range(0, words, _WORD_BLOCK):
            steps = min(_WORD_BLOCK, words - word) // _UNROLL
            final = word + _WORD_BLOCK >= words
            for j in range(0, width, _GROUPS * GROUP):
                y_at = j // GROUP * stride + word * GROUP
                for i in range(first, last, _ROWS):
                    x_at = i // GROUP * stride + word * GROUP + i % GROUP
                    to = (i - first) * width + j
                    _add_distances(x, x_at, y, y_at, stride, steps, final, falls, to, width)
        for i in range(first, last):
            row, result, degree = falls[i - first], out[i], np.uint32(x_degrees[i])
            for j in range(width):
                result[j] = np.uint32(degree + y_degrees[j] - row[j]) >> 1
                row[j] = 0


@operation(nothing)
def _add_distances(
    builder: Any,
    x: Any,
    x_at: Any,
    y: Any,
    y_at: Any,
    stride: Any,
    steps: Any,
    final: Any,
    out: Any,
    to: Any,
    width: Any,
) -> None:
    """Add one block of words to the Hamming distances of a register block."""
    cells = [(r, g) for r in range(_ROWS) for g in range(_GROUPS)]
    kind = ir.VectorType(I64, GROUP)

    def parities(at: Any, word: int) -> list[Any]:
        at = builder.add(at, I64(word * GROUP))
        columns = [
            builder.add(builder.add(y_at, at), builder.mul(stride, I64(g))) for g in range(_GROUPS)
        ]
        columns = [builder.load(vector_at(builder, y, c, GROUP), align=8) for c in columns]
        rows = [builder.add(builder.add(x_at, at), I64(r)) for r in range(_ROWS)]
        rows = [broadcast(builder, builder.load(builder.gep(x, [r])), GROUP) for r in rows]
        return [builder.xor(rows[r], columns[g]) for r, g in cells]

    def fell(before: Any, between: Any, after: Any) -> Any:
        if "+avx512f" not in _FEATURES:
            up = builder.and_(before, builder.not_(between))
            return builder.or_(up, builder.and_(between, builder.not_(after)))
        # LLVM would fold the XORs in, and spend more operations. 0x74 is the same truth table.
        signature = ir.FunctionType(kind, [kind] * 3 + [I32])
        name = "llvm.x86.avx512.pternlog.q.512"
        logic = cgutils.get_or_insert_function(builder.module, signature, name)
        return builder.call(logic, [before, between, after, I32(0x74)])

    parity = [cgutils.alloca_once_value(builder, value) for value in parities(I64(0), 0)]
    counts = [cgutils.alloca_once_value(builder, kind(None)) for _ in cells]
    with cgutils.for_range(builder, steps) as loop:
        at = builder.mul(loop.index, I64(_UNROLL * GROUP))
        for word in range(1, _UNROLL, 2):
            both = parities(at, word), parities(at, word + 1)
            for slot, count, between, after in zip(parity, counts, *both, strict=True):
                falls = call(builder, "ctpop", fell(builder.load(slot), between, after))
                builder.store(builder.add(builder.load(count), falls), count)
                builder.store(after, slot)
    for (r, g), slot, count in zip(cells, parity, counts, strict=True):
        rest = builder.select(final, call(builder, "ctpop", builder.load(slot)), kind(None))
        total = builder.add(builder.add(builder.load(count), builder.load(count)), rest)
        offset = builder.add(builder.add(to, builder.mul(width, I64(r))), I64(g * GROUP))
        target = vector_at(builder, out, offset, GROUP)
        total = builder.trunc(total, target.type.pointee)
        builder.store(builder.add(builder.load(target, align=4), total), target, align=4)

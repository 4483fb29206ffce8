"""Products of a graph's rows with a field, each as one step of a three-term recurrence.

A field's row is held as one vector. Every sum runs in the order of a row's links, so the result
does not depend on how the rows are cut into blocks.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir

from dgraphon.common import Array, aligned
from dgraphon.kernels.diffusion import AHEAD, Links
from dgraphon.kernels.jit import tight_kernel
from dgraphon.kernels.simd import Vector, broadcast, item, nothing, operation, prefetch

_FLOATS_PER_LINE = 16
_ONE = np.float32(1)


class Terms(NamedTuple):
    """One step of a recurrence: out[i] = factors[i] · Σ + amounts[i] · base[which[i]] − out[i]."""

    factors: Array  # float32[row]
    amounts: Array  # float32[row]
    which: Array  # uint32[row]
    base: Array  # float32[any, column]


def spread(links: Links, field: Array, terms: Terms, out: Array) -> None:
    """The step in which Σ is the weighted sum of the field over a row's links."""
    _spread(links, field, terms, out, (0,) * field.shape[1])


def spread_bits(bits: Array, field: Array, terms: Terms, out: Array) -> None:
    """The same for rows packed as uint64[row, word]."""
    totals, tables = np.zeros_like(out), aligned((8 * 256, field.shape[1]), np.float32)
    tables[:] = 0
    _spread_bits(bits, field, terms, out, totals, tables, (0,) * field.shape[1])


def _floats(vector: Any) -> Any:
    return ir.VectorType(ir.FloatType(), vector.type.count)


def _row(builder: Any, field: Any, row: Any, like: Any) -> Any:
    start = builder.gep(field, [builder.mul(row, row.type(like.type.count))])
    return builder.bitcast(start, _floats(like).as_pointer())


# A tuple's length is known to the compiler, and so sets the number of lanes.
@operation(lambda lanes: Vector(32, len(lanes)))
def _zeros(builder: Any, lanes: Any) -> Any:
    return ir.Constant(ir.VectorType(ir.IntType(32), lanes.type.count), None)


@operation(lambda total, *_: total)
def _plus(builder: Any, total: Any, weight: Any, field: Any, row: Any) -> Any:
    """total + weight · field[row]."""
    values = builder.load(_row(builder, field, row, total), align=4)
    product = builder.fmul(broadcast(builder, weight, total.type.count), values)
    return builder.bitcast(builder.fadd(builder.bitcast(total, values.type), product), total.type)


@operation(nothing)
def _store(builder: Any, field: Any, row: Any, total: Any) -> None:
    builder.store(builder.bitcast(total, _floats(total)), _row(builder, field, row, total), align=4)


@tight_kernel
def _spread(links: Links, field: Array, terms: Terms, out: Array, lanes: tuple[int, ...]) -> None:
    starts, ends, weights = links
    factors, amounts, which, base = terms
    for row in range(len(out)):
        total = _plus(_plus(_zeros(lanes), -_ONE, out, row), amounts[row], base, item(which, row))
        for at in range(starts[row], starts[row + 1]):
            ahead = item(ends, min(at + AHEAD, len(ends) - 1)) * len(lanes)
            for k in range(0, len(lanes), _FLOATS_PER_LINE):
                prefetch(field, ahead + k)
            total = _plus(total, factors[row] * weights[np.uint64(at)], field, item(ends, at))
        _store(out, row, total)


@tight_kernel
def _spread_bits(
    bits: Array,
    field: Array,
    terms: Terms,
    out: Array,
    totals: Array,
    tables: Array,
    lanes: tuple[int, ...],
) -> None:
    """All 256 sums of each eight nodes are tabled once, and then a byte costs one addition."""
    words = bits.shape[1]
    for word in range(words):
        for place in range(min(64, len(field) - 64 * word)):
            table, bit = place // 8 * 256, 1 << place % 8
            own = _plus(_zeros(lanes), _ONE, field, 64 * word + place)
            for lower in range(table, table + bit):
                _store(tables, lower + bit, _plus(own, _ONE, tables, lower))
        for row in range(len(out)):
            prefetch(bits, min(row + AHEAD, len(out) - 1) * words + word)
            total, flags = _plus(_zeros(lanes), _ONE, totals, row), item(bits, row * words + word)
            for byte in range(8):
                total = _plus(total, _ONE, tables, 256 * byte + (flags >> 8 * byte & 255))
            _store(totals, row, total)
    factors, amounts, which, base = terms
    for row in range(len(out)):
        total = _plus(_plus(_zeros(lanes), -_ONE, out, row), amounts[row], base, item(which, row))
        _store(out, row, _plus(total, factors[row], totals, row))

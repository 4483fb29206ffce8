"""Explicit vectors of 32 unsigned lanes for numba. LLVM lowers them to AVX-512, AVX2 or NEON.

Offsets count elements from the start of a C-contiguous array, and nothing checks them.
A comparison gives a mask: an integer whose bit k speaks of lane k.
"""

import inspect
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

LANES = 32
I1, I32, I64 = ir.IntType(1), ir.IntType(32), ir.IntType(64)


class Vector(types.Type):  # type: ignore[misc]
    def __init__(self, bits: int, lanes: int = LANES) -> None:
        self.bits, self.lanes = bits, lanes
        super().__init__(f"Vector{lanes}x{bits}")


class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(ir.IntType(vector.bits), vector.lanes))


register_model(Vector)(_VectorModel)


def operation(result: Callable[..., Any]) -> Callable[[Callable[..., Any]], Any]:
    """Make an intrinsic of `emit(builder, *values)`, whose type is `result(*argument types)`.

    Arrays arrive as pointers to their data, and integers as 64 bits.
    """

    def define(emit: Callable[..., Any]) -> Any:
        def typer(_: Any, *kinds: Any) -> Any:
            def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
                def plain(kind: Any, value: Any) -> Any:
                    if isinstance(kind, types.Array):
                        return context.make_array(kind)(context, builder, value).data
                    if isinstance(kind, types.Integer):
                        return context.cast(builder, value, kind, types.int64)
                    return value

                emitted = emit(builder, *map(plain, kinds, values))
                return context.get_dummy_value() if emitted is None else emitted

            return result(*kinds)(*kinds), generate

        typer.__name__ = emit.__name__
        typer.__signature__ = inspect.signature(emit)  # type: ignore[attr-defined]
        return intrinsic(typer)

    return define


def call(builder: Any, name: str, *values: Any, result: Any = None) -> Any:
    """Call the LLVM intrinsic `name`, overloaded on the type of its first argument."""
    kind = values[0].type
    suffix = f"v{kind.count}{kind.element}" if isinstance(kind, ir.VectorType) else str(kind)
    signature = ir.FunctionType(result or kind, [value.type for value in values])
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.{suffix}")
    return builder.call(function, values)


def vector_at(builder: Any, pointer: Any, offset: Any, lanes: int = LANES) -> Any:
    kind = ir.VectorType(pointer.type.pointee, lanes)
    return builder.bitcast(builder.gep(pointer, [offset]), kind.as_pointer())


def broadcast(builder: Any, value: Any, lanes: int = LANES) -> Any:
    empty = ir.Constant(ir.VectorType(value.type, lanes), ir.Undefined)
    first = builder.insert_element(empty, value, I32(0))
    return builder.shuffle_vector(first, empty, ir.Constant(ir.VectorType(I32, lanes), None))


def _resize(builder: Any, value: Any, kind: Any) -> Any:
    old, new = (getattr(k, "element", k).width for k in (value.type, kind))
    return value if old == new else (builder.zext if old < new else builder.trunc)(value, kind)


def _first(*kinds: Any) -> Any:
    return kinds[0]


def _last(*kinds: Any) -> Any:
    return kinds[-1]


def _integer(*_: Any) -> Any:
    return types.int64


def nothing(*_: Any) -> Any:
    return types.void


@operation(lambda array, _: Vector(array.dtype.bitwidth))
def load(builder: Any, array: Any, offset: Any) -> Any:
    return builder.load(vector_at(builder, array, offset), align=1)


@operation(lambda array, _: Vector(array.dtype.bitwidth, 2 * LANES))
def load_double(builder: Any, array: Any, offset: Any) -> Any:
    """64 lanes, which bytes need to fill a register. They cannot be compared."""
    return builder.load(vector_at(builder, array, offset, 2 * LANES), align=1)


@operation(nothing)
def store(builder: Any, array: Any, offset: Any, vector: Any) -> None:
    """Store a vector, widened or truncated to the array's type."""
    pointer = vector_at(builder, array, offset, vector.type.count)
    builder.store(_resize(builder, vector, pointer.type.pointee), pointer, align=1)


@operation(_integer)
def item(builder: Any, array: Any, offset: Any) -> Any:
    """One element, zero-extended, without numba's test for a negative index."""
    return _resize(builder, builder.load(builder.gep(array, [offset])), I64)


@operation(nothing)
def put(builder: Any, array: Any, offset: Any, value: Any) -> None:
    builder.store(_resize(builder, value, array.type.pointee), builder.gep(array, [offset]))


def emit_prefetch(builder: Any, array: Any, offset: Any) -> None:
    pointer = builder.bitcast(builder.gep(array, [offset]), cgutils.voidptr_t)
    signature = ir.FunctionType(ir.VoidType(), [pointer.type, I32, I32, I32])
    function = cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch.p0")
    builder.call(function, [pointer, I32(0), I32(3), I32(1)])


prefetch = operation(nothing)(emit_prefetch)


@operation(_last)
def splat(builder: Any, value: Any, like: Any) -> Any:
    return broadcast(builder, _resize(builder, value, like.type.element), like.type.count)


@operation(_last)
def convert(builder: Any, vector: Any, like: Any) -> Any:
    return _resize(builder, vector, like.type)


@operation(_first)
def add(builder: Any, a: Any, b: Any) -> Any:
    return builder.add(a, b)


@operation(_first)
def add_mask(builder: Any, a: Any, mask: Any) -> Any:
    """Add 1 to the lanes of a mask."""
    lanes = builder.bitcast(builder.trunc(mask, I32), ir.VectorType(I1, LANES))
    return builder.add(a, builder.zext(lanes, a.type))


@operation(_first)
def add_clipped(builder: Any, a: Any, b: Any) -> Any:
    return call(builder, "uadd.sat", a, b)


@operation(_first)
def subtract_clipped(builder: Any, a: Any, b: Any) -> Any:
    return call(builder, "usub.sat", a, b)


@operation(_first)
def maximum(builder: Any, a: Any, b: Any) -> Any:
    return call(builder, "umax", a, b)


@operation(_first)
def minimum(builder: Any, a: Any, b: Any) -> Any:
    return call(builder, "umin", a, b)


@operation(_first)
def gap(builder: Any, a: Any, b: Any) -> Any:
    """|a − b|."""
    return builder.sub(call(builder, "umax", a, b), call(builder, "umin", a, b))


@operation(_first)
def circular_gap(builder: Any, a: Any, b: Any) -> Any:
    """|a − b| the short way round, as the lanes wrap."""
    return call(builder, "abs", builder.sub(a, b), I1(0))


@operation(lambda *_: Vector(32))
def scale(builder: Any, a: Any, factor: Any) -> Any:
    """a × factor / 65536, rounded down, modulo 65536."""
    wide = _resize(builder, a, ir.VectorType(I32, LANES))
    product = builder.mul(wide, broadcast(builder, builder.trunc(factor, I32)))
    return builder.lshr(product, broadcast(builder, I32(16)))


@operation(_integer)
def less(builder: Any, a: Any, b: Any) -> Any:
    return builder.zext(builder.bitcast(builder.icmp_unsigned("<", a, b), I32), I64)


@operation(_last)
def where_less(builder: Any, a: Any, b: Any, yes: Any, no: Any) -> Any:
    return builder.select(builder.icmp_unsigned("<", a, b), yes, no)


@operation(_first)
def shift_in_less(builder: Any, bits: Any, a: Any, b: Any) -> Any:
    """2 × bits + (a < b)."""
    is_less = builder.zext(builder.icmp_unsigned("<", a, b), bits.type)
    return builder.add(builder.add(bits, bits), is_less)


@operation(_integer)
def largest(builder: Any, a: Any) -> Any:
    return _resize(builder, call(builder, "vector.reduce.umax", a, result=a.type.element), I64)


@operation(_integer)
def smallest(builder: Any, a: Any) -> Any:
    return _resize(builder, call(builder, "vector.reduce.umin", a, result=a.type.element), I64)


@operation(_integer)
def popcount(builder: Any, word: Any) -> Any:
    return call(builder, "ctpop", word)


@operation(_integer)
def lowest_bit(builder: Any, word: Any) -> Any:
    """Position of the lowest set bit of a nonzero word."""
    return call(builder, "cttz", word, I1(1))


@operation(nothing)
def transpose_square(builder: Any, source: Any, at: Any, stride: Any, target: Any, to: Any) -> None:
    """Write the 32 × 32 block at `at`, whose rows are `stride` apart, transposed and contiguous."""
    starts = [builder.add(at, builder.mul(stride, I64(k))) for k in range(LANES)]
    rows = [builder.load(vector_at(builder, source, start), align=1) for start in starts]
    # Each step swaps one bit of the row number with the same bit of the lane number.
    for step in (16, 8, 4, 2, 1):
        low = [k + LANES - step if k & step else k for k in range(LANES)]
        orders = [ir.Constant(ir.VectorType(I32, LANES), o) for o in (low, [k + step for k in low])]
        for k in (k for k in range(LANES) if not k & step):
            pair = rows[k], rows[k + step]
            rows[k], rows[k + step] = (builder.shuffle_vector(*pair, o) for o in orders)
    for k, row in enumerate(rows):
        builder.store(row, vector_at(builder, target, builder.add(to, I64(k * LANES))), align=1)

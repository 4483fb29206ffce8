"""512 counters at once, kept as *lines*: line d holds binary digit d of every counter.

A line is 32 lanes of 16 bits, and bit b of lane l belongs to counter 32 b + l. Adding a line of
bits to the counters takes one full adder: two instructions with AVX-512, and nine with AVX2.
All lines lie in one array, lines[line, lane], and are named by their number in it.
"""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, codegen, config

from dgraphon.kernels.simd import (
    I32,
    I64,
    LANES,
    broadcast,
    emit_prefetch,
    nothing,
    operation,
    vector_at,
)

WIDTH = 16 * LANES
# A pass of `add_lines` takes chunks of 16 lines, and keeps 4 digits.
CHUNK_DIGITS = 4
CHUNK = 1 << CHUNK_DIGITS
# A counter's digits. It wraps beyond them.
DIGITS = 13
# A line is listed by its offset in words of 8 bytes, which an address scales at no cost.
WORDS = WIDTH // 64
# So many entries after the end of a list are read, to fetch their lines early.
AHEAD = 32

_LINE = ir.VectorType(I64, WORDS)
# Empty, not None, under NUMBA_CPU_NAME=generic: numba then compiles for no extension at all.
_FEATURES = codegen.get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES


@operation(nothing)
def add_lines(
    builder: Any, lines: Any, listed: Any, chunks: Any, digits: Any, carries: Any
) -> None:
    """Add chunks of listed lines to the four digits from line `digits`.

    Each chunk leaves one line of carries, worth 16, among the lines from `carries`.
    """
    words = builder.bitcast(lines, I64.as_pointer())
    places = [_line(builder, lines, digits, d) for d in range(CHUNK_DIGITS)]
    sums = [cgutils.alloca_once_value(builder, builder.load(place)) for place in places]

    def carry(chunk: Any, level: int, first: int) -> Any:
        """Of adding 2^level lines of the chunk to the digits below `level`."""
        if level == 0:
            now, later = (builder.load(builder.gep(chunk, [I64(first + k)])) for k in (0, AHEAD))
            emit_prefetch(builder, words, builder.zext(later, I64))
            return builder.load(vector_at(builder, words, builder.zext(now, I64), WORDS))
        a, b = (carry(chunk, level - 1, first + k) for k in (0, 1 << level - 1))
        digit, is_second = sums[level - 1], bool(first >> level & 1)
        total, carried = _full_adder(builder, a, b, builder.load(digit), is_second)
        builder.store(total, digit)
        return carried

    with cgutils.for_range(builder, chunks) as loop:
        chunk = builder.gep(listed, [builder.mul(loop.index, I64(CHUNK))])
        target = _line(builder, lines, builder.add(carries, loop.index))
        builder.store(carry(chunk, CHUNK_DIGITS, 0), target)
    for digit, place in zip(sums, places, strict=True):
        builder.store(builder.load(digit), place)


@operation(nothing)
def add_high_line(builder: Any, lines: Any, line: Any, counters: Any) -> None:
    """Add a line that is worth 256: a carry of carries."""
    carried = builder.load(_line(builder, lines, line))
    for d in range(2 * CHUNK_DIGITS, DIGITS):
        digit = builder.load(place := _line(builder, lines, counters, d))
        builder.store(builder.xor(digit, carried), place)
        carried = builder.and_(digit, carried)


@operation(nothing)
def subtract_from(builder: Any, lines: Any, counters: Any, total: Any) -> None:
    """counters = total − counters."""
    carried = _LINE([-1] * WORDS)
    for d in range(DIGITS):
        place, other = _line(builder, lines, counters, d), _line(builder, lines, total, d)
        negated = builder.not_(builder.load(place))
        digit, carried = _full_adder(builder, builder.load(other), negated, carried, True)
        builder.store(digit, place)


@operation(nothing)
def transpose_lanes(builder: Any, source: Any, at: Any, stride: Any, target: Any, to: Any) -> None:
    """In each lane, bit b of vector v becomes bit v of vector b, for 16 vectors `stride` apart.

    That turns 16 lines of digits into 512 numbers in order, and back.
    """
    starts = [builder.add(at, builder.mul(stride, I64(v))) for v in range(16)]
    rows = [builder.load(vector_at(builder, source, start)) for start in starts]
    for step, low in ((8, 0x00FF), (4, 0x0F0F), (2, 0x3333), (1, 0x5555)):
        shift, mask = (broadcast(builder, rows[0].type.element(value)) for value in (step, low))
        for v in (v for v in range(16) if not v & step):
            swap = builder.and_(builder.xor(builder.lshr(rows[v], shift), rows[v + step]), mask)
            rows[v] = builder.xor(rows[v], builder.shl(swap, shift))
            rows[v + step] = builder.xor(rows[v + step], swap)
    for v, row in enumerate(rows):
        builder.store(row, vector_at(builder, target, builder.add(to, I64(v * LANES))))


def _line(builder: Any, lines: Any, number: Any, further: int = 0) -> Any:
    first = builder.bitcast(lines, _LINE.as_pointer())
    return builder.gep(first, [builder.add(number, I64(further))])


def _full_adder(builder: Any, a: Any, b: Any, c: Any, is_second: bool) -> tuple[Any, Any]:
    """The parity and the majority of three bits, in each place."""
    if "+avx512f" in _FEATURES:
        signature = ir.FunctionType(_LINE, [_LINE] * 3 + [I32])
        name = "llvm.x86.avx512.pternlog.q.512"
        logic = cgutils.get_or_insert_function(builder.module, signature, name)
        # The last argument is the truth table.
        return builder.call(logic, [a, b, c, I32(0x96)]), builder.call(logic, [a, b, c, I32(0xE8)])
    odd, differs = builder.xor(a, b), builder.xor(a, c)
    total = builder.xor(odd, c)
    # The first adder's total is the second one's c, and cancels when their carries are added.
    if is_second:
        return total, builder.xor(builder.and_(differs, builder.not_(odd)), c)
    return total, builder.xor(builder.or_(differs, odd), total)

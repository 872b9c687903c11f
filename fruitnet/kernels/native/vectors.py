"""Loading and storing `Lanes` of float32 through pointers, and the functions that act on them."""

import math
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import models, register_model

from ..._util.lanes import Lanes, call_llvm, define, intrinsic, larger, multiply_add, spread
from ..._util.machine_code import HAS_AVX512, inline
from .pointers import FLOATS, at

LANES = 16 if HAS_AVX512 else 8  # floats in a register

_INT = ir.IntType(32)


class Span(types.Type):
    """The numba type of how much to load: `count` floats, or fewer if it is masked."""

    def __init__(self, count: int, is_masked: bool) -> None:
        self.lanes = Lanes(types.float32, count)
        self.is_masked = is_masked
        super().__init__(f"Span({count}, {is_masked})")


@register_model(Span)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, span: Span) -> None:
        super().__init__(manager, span, _INT)


@intrinsic(prefer_literal=True)
def exactly(typing: Any, count: Any) -> Any:
    """The span of a constant number of floats, which may fill several registers."""
    if not isinstance(count, types.IntegerLiteral):
        return None
    return Span(count.literal_value, False)(count), lambda *_: _INT(count.literal_value)


@intrinsic
def up_to(typing: Any, count: Any) -> Any:
    """The span of one register, or of just its first `count` floats."""
    return Span(LANES, True)(types.int32), lambda _, __, ___, values: values[0]


@intrinsic
def two_up_to(typing: Any, count: Any) -> Any:
    """The same for two registers."""
    return Span(2 * LANES, True)(types.int32), lambda _, __, ___, values: values[0]


@intrinsic
def floats_in(typing: Any, span: Any) -> Any:
    """How many floats a span's registers hold."""
    return types.int32(span), lambda *_: _INT(span.lanes.count)


def _mask(context: Any, builder: Any, count: Any, span: Span) -> Any:
    width = span.lanes.count
    counts = spread(context, builder, count, types.int32, Lanes(types.int32, width))
    return builder.icmp_signed("<", ir.VectorType(_INT, width)(list(range(width))), counts)


def _is_whole(builder: Any, count: Any, span: Span) -> Any:
    return builder.icmp_signed(">=", count, _INT(span.lanes.count))


def _masked(builder: Any, verb: str, span: Span, result: Any, *values: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    name = f"llvm.masked.{verb}.v{span.lanes.count}f32.p0"
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)


@intrinsic
def load(typing: Any, pointer: Any, span: Any) -> Any:
    """The floats at a pointer. Lanes beyond the span hold 0."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = context.get_value_type(span.lanes)
        place = builder.bitcast(values[0], vector.as_pointer())
        if not span.is_masked:
            return builder.load(place, align=4)

        def masked_load() -> Any:
            mask = _mask(context, builder, values[1], span)
            return _masked(builder, "load", span, vector, place, _INT(4), mask, vector(None))

        if HAS_AVX512:
            return masked_load()
        # On some older processors, a masked load is many times slower than a plain one.
        loaded = cgutils.alloca_once(builder, vector)
        with builder.if_else(_is_whole(builder, values[1], span), likely=True) as (whole, part):
            with whole:
                builder.store(builder.load(place, align=4), loaded)
            with part:
                builder.store(masked_load(), loaded)
        return builder.load(loaded)

    return span.lanes(FLOATS, span), emit


@intrinsic
def store(typing: Any, pointer: Any, span: Any, lanes: Any) -> Any:
    """Write lanes to a pointer, but none beyond the span."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer, count, vector = values
        place = builder.bitcast(pointer, vector.type.as_pointer())
        if not span.is_masked:
            builder.store(vector, place, align=4)
            return
        # Before AVX-512, a masked store is many times slower than a plain one.
        with builder.if_else(_is_whole(builder, count, span), likely=True) as (whole, part):
            with whole:
                builder.store(vector, place, align=4)
            with part:
                mask = _mask(context, builder, count, span)
                _masked(builder, "store", span, ir.VoidType(), vector, place, _INT(4), mask)

    return types.void(FLOATS, span, span.lanes), emit


@intrinsic
def filled(typing: Any, number: Any, span: Any) -> Any:
    """One number in the lanes of a span, and 0 in any beyond it."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = spread(context, builder, values[0], types.float32, span.lanes)
        if not span.is_masked:
            return vector
        mask = _mask(context, builder, values[1], span)
        return builder.select(mask, vector, vector.type(None))

    return span.lanes(types.float32, span), emit


@inline
def everywhere(number: float) -> Any:
    """One number in every lane of a register."""
    return filled(number, exactly(LANES))


@inline
def load_three(pointer: Any, step: int, span: Any) -> Any:
    """Three vectors that lie `step` floats apart."""
    return load(pointer, span), load(at(pointer, step), span), load(at(pointer, 2 * step), span)


@inline
def store_each(pointer: Any, step: int, span: Any, vectors: Any) -> None:
    """Write a tuple of vectors `step` floats apart."""
    for i in range(len(vectors)):
        store(at(pointer, i * step), span, vectors[i])


@inline
def copy(target: Any, source: Any, count: int) -> None:
    for i in range(0, count, LANES):
        span = up_to(count - i)
        store(at(target, i), span, load(at(source, i), span))


@inline
def clear(target: Any, count: int) -> None:
    for i in range(0, count, LANES):
        store(at(target, i), up_to(count - i), everywhere(0))


def total(lanes: Any) -> Any:
    """The sum of all lanes."""


def largest(lanes: Any) -> Any:
    """The largest of all lanes."""


def if_less(a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """In each lane, `then` if a < b, else `otherwise`."""


def _nearest_whole(lanes: Any) -> Any:
    """Each lane, rounded."""


def _power_of_two(lanes: Any) -> Any:
    """2ⁿ, for whole numbers n from −127, which gives 0, to 127."""


def _halving(combine: Any) -> Any:
    """Reduce lanes by combining their halves, again and again."""

    def emit(builder: Any, vector: Any) -> Any:
        while (half := vector.type.count // 2) > 0:
            halves = [list(range(start, start + half)) for start in (0, half)]
            places = [ir.VectorType(_INT, half)(part) for part in halves]
            vector = combine(builder, *(builder.shuffle_vector(vector, vector, p) for p in places))
        return builder.extract_element(vector, _INT(0))

    return emit


def _emit_if_less(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), then, otherwise)


def _emit_power_of_two(builder: Any, n: Any) -> Any:
    """A float32 holds its exponent, plus 127, above 23 other bits."""
    whole = ir.VectorType(_INT, n.type.count)
    exponent = builder.add(builder.fptosi(n, whole), whole(127))
    return builder.bitcast(builder.shl(exponent, whole(23)), n.type)


define(total, _halving(ir.IRBuilder.fadd), types.float32)
define(largest, _halving(lambda builder, a, b: _emit_if_less(builder, a, b, b, a)), types.float32)
define(if_less, _emit_if_less)
define(_nearest_whole, lambda builder, a: call_llvm(builder, "rint", a))
define(_power_of_two, _emit_power_of_two)

_LOG_2 = math.log(2)
_LOG_2_START = 0.693359375  # so few bits that its multiples are exact
_LEAST_EXPONENT = -88.0  # below it, eˣ is too small for a float32


@inline
def _exp_parts(x: Any) -> tuple[Any, Any]:
    """For x ≤ 0, a power of two p and a small q, such that eˣ = p·(1 + q). NaN stays NaN."""
    x = if_less(x, _LEAST_EXPONENT, _LEAST_EXPONENT, x)
    n = _nearest_whole(larger(x, _LEAST_EXPONENT) * (1 / _LOG_2))
    r = multiply_add(n, _LOG_2_START - _LOG_2, multiply_add(n, -_LOG_2_START, x))
    series = everywhere(1 / 5040)  # Taylor's, whose next term is below 1e-8, since |r| < 0.35
    for coefficient in (1 / 720, 1 / 120, 1 / 24, 1 / 6, 1 / 2, 1.0):
        series = multiply_add(series, r, coefficient)
    return _power_of_two(n), series * r


@inline
def exp(x: Any) -> Any:
    """eˣ, for x ≤ 0."""
    power, small = _exp_parts(x)
    return multiply_add(power, small, power)


@inline
def sigmoid(x: Any) -> Any:
    decay = exp(-abs(x))
    return if_less(x, 0, decay, 1) / (decay + 1)


@inline
def tanh(x: Any) -> Any:
    power, small = _exp_parts(abs(x) * -2)
    minus_one = multiply_add(power, small, power - 1)  # e^(−2|x|) − 1, exact also near 0
    return if_less(x, 0, minus_one, -minus_one) / (minus_one + 2)

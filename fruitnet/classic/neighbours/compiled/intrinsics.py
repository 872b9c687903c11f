"""Operations that numba lacks, written as LLVM instructions: mostly SIMD vectors.

A vector holds several numbers side by side, each in a lane, and one instruction acts on them all.
An `@intrinsic` is given the types of its arguments. It returns its signature, and a function that
emits its instructions.
"""

from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.core.typing import Context, Signature

from ...._util.lanes import Lanes, define, intrinsic
from ...._util.machine_code import HAS_AVX512

#: A SIMD vector. It exists only in compiled code, so Python has no type for it.
type Vector = Any
type Values = Sequence[ir.Value]
type Definition = tuple[Signature, Callable[..., ir.Value]]

#: How many points the scan scores at once. Their scores for four queries fill half the registers.
PANEL_SIZE = 64 if HAS_AVX512 else 16

#: Enough for any walk that halves its range at each step, since a length has 64 bits.
_STACK_DEPTH = 64


def _loader(lanes: Lanes) -> Callable[..., Vector]:
    """Make `load(row, start)`, which fills a vector from a contiguous row of bytes or floats."""

    @intrinsic
    def load(typing: Context, row: types.Array, start: types.Integer) -> Definition | None:
        def emit(context: BaseContext, builder: ir.IRBuilder, _: Signature, values: Values) -> Any:
            row_value, start_value = values
            data = context.make_array(row)(context, builder, row_value).data
            stored_type = ir.VectorType(context.get_data_type(row.dtype), lanes.count)
            address = builder.bitcast(builder.gep(data, [start_value]), stored_type.as_pointer())
            widen = builder.uitofp if row.dtype == types.uint8 else builder.fpext
            return widen(builder.load(address, align=1), context.get_value_type(lanes))

        if row.layout != "C":
            return None
        return lanes(row, types.intp), emit

    return load


def _zeros(lanes: Lanes) -> Callable[[], Vector]:
    """Make `zeros()`, which gives a vector of zeros."""

    @intrinsic
    def zeros(typing: Context) -> Definition:
        return lanes(), lambda context, *_: context.get_constant_null(lanes)

    return zeros


load_eight = _loader(Lanes(types.float64, 8))
eight_zeros = _zeros(Lanes(types.float64, 8))
load_panel = _loader(Lanes(types.float32, PANEL_SIZE))
panel_zeros = _zeros(Lanes(types.float32, PANEL_SIZE))


def not_above(a: Vector, b: Vector) -> int:
    """An integer whose bit i is set unless `a > b` in lane i. So NaN sets it."""
    raise NotImplementedError("Only compiled code can call this.")


def _emit_not_above(builder: ir.IRBuilder, a: ir.Value, b: ir.Value) -> ir.Value:
    comparisons = builder.fcmp_unordered("<=", a, b)
    bits = builder.bitcast(comparisons, ir.IntType(a.type.count))
    return builder.zext(bits, ir.IntType(64))


define(not_above, _emit_not_above, types.int64)


@intrinsic
def lane_of(typing: Context, lanes: Lanes, place: types.Integer) -> Definition:
    """The number in one lane."""

    def emit(context: BaseContext, builder: ir.IRBuilder, _: Signature, values: Values) -> ir.Value:
        return builder.extract_element(*values)

    return lanes.dtype(lanes, types.intp), emit


@intrinsic
def lowest_bit(typing: Context, bits: types.Integer) -> Definition:
    """The position of the lowest bit that is set."""

    def emit(context: BaseContext, builder: ir.IRBuilder, _: Signature, values: Values) -> ir.Value:
        return builder.cttz(values[0], cgutils.true_bit)

    return bits(bits), emit


@intrinsic
def stack_of(typing: Context, number_class: types.NumberClass) -> Definition:
    """Room for a short stack of numbers, until the calling function returns.

    The loops are compiled without numba's memory manager, so they cannot make arrays.
    """
    number_type = number_class.instance_type

    def emit(context: BaseContext, builder: ir.IRBuilder, _: Signature, values: Values) -> ir.Value:
        return cgutils.alloca_once(builder, context.get_data_type(number_type), size=_STACK_DEPTH)

    return types.CPointer(number_type)(number_class), emit

"""Short vectors for numba: a `Lanes` value lives in SIMD registers, and `+` acts on all its lanes.

Left to itself, the compiler vectorises a sum only if it may reorder it, and keeps a tile of sums in
memory. With these, the kernels choose both. LLVM lowers them to whatever the processor has.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import binding, ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

#: How many float32 lanes fit four times over in half of the registers.
PANEL = 64 if binding.get_host_cpu_features().get("avx512f") else 16

#: Untyped, because callers leave out the first argument, which numba supplies.
intrinsic: Any = extending.intrinsic

_INT = ir.IntType(32)


class Lanes(types.Type):
    """The numba type of `count` floats side by side."""

    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Lanes({dtype}, {count})")


@register_model(Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        item = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(item, lanes.count))


def _spread(context: Any, builder: Any, value: Any, kind: Any, lanes: Lanes) -> Any:
    """Put a number in every lane; leave lanes as they are."""
    if kind == lanes:
        return value
    empty = context.get_value_type(lanes)(ir.Undefined)
    first = builder.insert_element(empty, context.cast(builder, value, kind, lanes.dtype), _INT(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(_INT, lanes.count)(None))


def _call(builder: Any, name: str, *values: Any) -> Any:
    """Call one of LLVM's lane-wise functions."""
    vector = values[0].type
    name = f"llvm.{name}.v{vector.count}{vector.element.intrinsic_name}"
    signature = ir.FunctionType(vector, [vector] * len(values))
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), values)


def _define(function: Any, emit: Callable[..., Any], result: Any = None) -> None:
    """Teach numba `function(lanes, ...)`, where the other arguments are lanes or numbers."""

    def typer(lanes: Any, second: Any = None, third: Any = None) -> Any:
        return (result or lanes) if isinstance(lanes, Lanes) else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, signature.args, strict=True)
        return emit(builder, *(_spread(context, builder, *p, signature.args[0]) for p in pairs))

    type_callable(function)(lambda context: typer)
    lower_builtin(function, Lanes, types.VarArg(types.Any))(lower)


def multiply_add(a: Any, b: Any, c: Any) -> Any:
    """`a * b + c`, in one instruction where there is one."""


def larger(a: Any, b: Any) -> Any:
    """The larger of `a` and `b` in each lane."""


def not_above(a: Any, b: Any) -> Any:
    """An integer whose bit i is set unless `a > b` in lane i; so NaN sets it."""


def _not_above(builder: Any, a: Any, b: Any) -> Any:
    bits = builder.bitcast(builder.fcmp_unordered("<=", a, b), ir.IntType(a.type.count))
    return builder.zext(bits, ir.IntType(64))


_define(operator.add, ir.IRBuilder.fadd)
_define(operator.sub, ir.IRBuilder.fsub)
_define(operator.mul, ir.IRBuilder.fmul)
_define(operator.truediv, ir.IRBuilder.fdiv)
_define(abs, lambda builder, a: _call(builder, "fabs", a))
_define(multiply_add, lambda builder, *values: _call(builder, "fmuladd", *values))
_define(larger, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
_define(not_above, _not_above, types.int64)


def _loader(lanes: Lanes) -> Any:
    """Make `load(row, start)`, which fills lanes from a contiguous row of bytes or floats."""

    @intrinsic
    def load(typing: Any, row: Any, start: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            data = context.make_array(row)(context, builder, values[0]).data
            stored = ir.VectorType(context.get_data_type(row.dtype), lanes.count)
            address = builder.bitcast(builder.gep(data, [values[1]]), stored.as_pointer())
            widen = builder.uitofp if row.dtype == types.uint8 else builder.fpext
            return widen(builder.load(address, align=1), context.get_value_type(lanes))

        return (lanes(row, types.intp), emit) if row.layout == "C" else None

    return load


def _zeros(lanes: Lanes) -> Any:
    @intrinsic
    def zeros(typing: Any) -> Any:
        return lanes(), lambda context, *_: context.get_constant_null(lanes)

    return zeros


load_eight, eight_zeros = _loader(Lanes(types.float64, 8)), _zeros(Lanes(types.float64, 8))
load_panel, panel_zeros = _loader(Lanes(types.float32, PANEL)), _zeros(Lanes(types.float32, PANEL))


@intrinsic
def lowest_bit(typing: Any, bits: Any) -> Any:
    """The position of the lowest bit that is set."""
    return bits(bits), lambda _, builder, __, values: builder.cttz(values[0], cgutils.true_bit)


@intrinsic
def lane_of(typing: Any, lanes: Lanes, place: Any) -> Any:
    """The number in one lane."""
    return lanes.dtype(lanes, place), lambda _, builder, __, args: builder.extract_element(*args)


@intrinsic
def unpack(typing: Any, lanes: Lanes) -> Any:
    """The lanes as a tuple of numbers."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        items = [builder.extract_element(values[0], _INT(i)) for i in range(lanes.count)]
        return context.make_tuple(builder, signature.return_type, items)

    return types.UniTuple(lanes.dtype, lanes.count)(lanes), emit

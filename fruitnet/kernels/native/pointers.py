"""Pointers, and the few other things from C that numba lacks.

Nothing here checks a bound. A kernel's Python half gives it sizes that keep it within its arrays.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from ..._util.lanes import intrinsic

FLOATS = types.CPointer(types.float32)
INTEGERS = types.CPointer(types.int32)
WORDS = types.CPointer(types.int64)  # a word holds a size or an address

_WORD = ir.IntType(64)


@intrinsic
def at(typing: Any, pointer: Any, offset: Any) -> Any:
    """The pointer to `pointer[offset]`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.gep(values[0], [values[1]])

    return pointer(pointer, types.int64), emit


def _cast(target: Any) -> Any:
    """Make a function that takes a pointer or an address for a `target` pointer."""

    @intrinsic
    def cast(typing: Any, source: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            convert = builder.bitcast if isinstance(source, types.CPointer) else builder.inttoptr
            return convert(values[0], context.get_value_type(target))

        return target(source if isinstance(source, types.CPointer) else types.int64), emit

    return cast


floats = _cast(FLOATS)
integers = _cast(INTEGERS)
words = _cast(WORDS)


@intrinsic
def address(typing: Any, pointer: Any) -> Any:
    """Where a pointer points, as a number. That is 0 if it points nowhere."""
    return types.int64(pointer), lambda _, builder, __, values: builder.ptrtoint(values[0], _WORD)


@intrinsic(prefer_literal=True)
def first(typing: Any, pointer: Any, count: Any) -> Any:
    """`tuple(pointer[:count])`, for a constant `count`. Integers are widened."""
    if not isinstance(count, types.IntegerLiteral):
        return None
    item = types.int64 if pointer == INTEGERS else pointer.dtype

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        places = [builder.gep(values[0], [_WORD(i)]) for i in range(count.literal_value)]
        items = [context.cast(builder, builder.load(p), pointer.dtype, item) for p in places]
        return context.make_tuple(builder, signature.return_type, items)

    return types.UniTuple(item, count.literal_value)(pointer, count), emit


@intrinsic(prefer_literal=True)
def on_stack(typing: Any, count: Any) -> Any:
    """Room for a constant number of floats, until the calling function returns."""
    if not isinstance(count, types.IntegerLiteral):
        return None

    def emit(context: Any, builder: Any, *_: Any) -> Any:
        with builder.goto_entry_block():
            room = builder.alloca(ir.FloatType(), count.literal_value)
        room.align = 64  # a cache line
        return room

    return FLOATS(count), emit


@intrinsic
def opaque(typing: Any, number: Any) -> Any:
    """The same number, but the compiler cannot tell, and so it leaves the loop as it is written.

    It would unroll a product's inner loop, and keep a counter for each row. With the sixteen
    registers of AVX2, the sums then spill to memory, which costs a third of the speed.
    """

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        no_instruction = ir.InlineAsm(ir.FunctionType(_WORD, [_WORD]), "", "=r,0")
        return builder.call(no_instruction, values)

    return types.int64(types.int64), emit


@intrinsic
def add_atomically(typing: Any, pointer: Any, amount: Any) -> Any:
    """Add to a word that other threads add to as well. Returns what it held before."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.atomic_rmw("add", values[0], values[1], "seq_cst")

    return types.int64(WORDS, types.int64), emit


@intrinsic
def call_address(typing: Any, function: Any, arguments: Any) -> Any:
    """Call the C function at an address with a tuple of words. It returns a word."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        given = cgutils.unpack_tuple(builder, values[1])
        kind = ir.FunctionType(_WORD, [_WORD] * len(given))
        return builder.call(builder.inttoptr(values[0], kind.as_pointer()), given)

    return types.int64(types.int64, types.UniTuple(types.int64, len(arguments))), emit


def symbol(name: str) -> Any:
    """Make a function that gives the address which `name` has in the process that calls it."""

    @intrinsic
    def find(typing: Any) -> Any:
        def emit(context: Any, builder: Any, *_: Any) -> Any:
            declared = builder.module.globals.get(name)
            return builder.ptrtoint(
                declared or ir.GlobalVariable(builder.module, _WORD, name), _WORD
            )

        return types.int64(), emit

    return find

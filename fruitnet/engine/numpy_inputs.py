"""Whether a trace may take NumPy arrays and Python numbers as arguments, in place of their values.

A tracer then stands for each of them, so JAX does arithmetic that NumPy would have done. That must
make no difference. It would for `timestamps - start`, which needs all 64 bits, and for `a += 1`,
which changes a NumPy array in place.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.core import Jaxpr, Literal

from .levels import jit

Bound = tuple[Any, tuple[int, ...] | None]  # a variable must lie from 0 to these, or be finite

# These only move or choose values.
_MOVING = frozenset({
    "reshape", "transpose", "slice", "squeeze", "expand_dims", "broadcast_in_dim", "rev", "gather",
    "dynamic_slice", "concatenate", "copy", "copy_p", "convert_element_type", "select_n", "name",
})  # fmt: skip
_COMPARING = frozenset({"eq", "ne", "lt", "le", "gt", "ge"})
# These round a 64-bit float no more than converting their result would.
_EXACT_FOR_FLOATS = _MOVING | {"mul", "div", "neg", "abs"}
_EXACT_FOR_INTEGERS = _MOVING | _COMPARING | {"add", "sub", "neg", "abs"}
# No operator or method of a NumPy array gives one of these, so the code asked JAX for it.
_ONLY_FROM_JAX = frozenset({
    "sin", "cos", "tan", "tanh", "exp", "expm1", "log", "log1p", "sqrt", "rsqrt", "logistic", "erf",
    "square", "is_finite", "stop_gradient", "device_put", "pad", "custom_jvp_call",
})  # fmt: skip
_INDEXING = frozenset({"gather", "dynamic_slice", "slice"})


@dataclass
class NumPyUse:
    """What a jaxpr does with its NumPy arguments."""

    values: set[Any]  # the variables that plain Python would hold as NumPy arrays
    needs_64_bits: bool = False
    has_arithmetic: bool = False
    most_skipped: int = 0  # the numbers that indexing leaves unread, but that would be sent
    bounds: list[Bound] = field(default_factory=list)


def numpy_use(jaxpr: Jaxpr, inputs: Iterable[Any], wide: Iterable[Any]) -> NumPyUse:
    """Follow the NumPy `inputs`, of which the `wide` ones have lost bits on their way in."""
    use, wide = NumPyUse(set(inputs)), set(wide)
    constants = set(jaxpr.constvars)
    for equation in jaxpr.eqns if use.values else ():
        name = equation.primitive.name
        operands = [v for v in equation.invars if not isinstance(v, Literal)]
        if name in _INDEXING and operands[:1] == equation.invars[:1] and operands[0] in use.values:
            _note_indexing(equation, use)
        if use.values.isdisjoint(operands):
            if operands and constants.issuperset(operands):
                constants.update(equation.outvars)
            continue
        is_numpy = all(v in use.values or v in constants for v in operands)
        if name in _INDEXING:
            is_numpy = operands[0] in use.values  # whatever the index is
        if not is_numpy or _is_from_jax(equation):
            continue
        use.values.update(equation.outvars)
        use.has_arithmetic |= name not in _MOVING and name not in _COMPARING
        if not wide.isdisjoint(operands):
            use.needs_64_bits |= not _is_exact(equation, name)
            wide.update(v for v in equation.outvars if _kind(v) != "b")
    return use


def _is_exact(equation: Any, name: str) -> bool:
    """Whether 32 bits give what 64 would, up to the rounding of the result."""
    if _kind(equation.outvars[0]) == "f":
        return name in _EXACT_FOR_FLOATS
    takes_floats = any(_kind(operand) == "f" for operand in equation.invars)
    return name in _EXACT_FOR_INTEGERS and not takes_floats  # a rounded float may cross a limit


def python_number_bounds(jaxpr: Jaxpr, numbers: Sequence[Any]) -> list[Bound] | None:
    """What to check so that JAX's arithmetic on Python's `numbers` gives what Python's would.

    None if it might not: `2**-t` is 0 in JAX, a product may overflow, and a float has 64 bits.
    """
    values = set(numbers)
    wide = {variable for variable in numbers if _kind(variable) == "f"}
    bounds: list[Bound] = []
    for equation in jaxpr.eqns if values else ():
        operands = [v for v in equation.invars if not isinstance(v, Literal)]
        if not operands or not values.issuperset(operands) or _is_from_jax(equation):
            continue
        is_call = equation.primitive.name == "jit"
        name = equation.params["name"] if is_call else equation.primitive.name
        result = equation.outvars[0]
        if wide.isdisjoint(operands):
            is_alike = _is_alike_for_integers(equation, name)
        else:
            is_alike = _is_exact(equation, name)
            wide.add(result)
        if not is_alike:
            return None
        if name in ("div", "pow", "integer_pow"):
            bounds.append((result, None))  # where JAX gives infinity, Python raises
        values.add(result)
    return bounds


def _is_alike_for_integers(equation: Any, name: str) -> bool:
    """Whether JAX does what Python does, with integers and with the floats made from them."""
    if _kind(equation.outvars[0]) == "f":
        return name in _EXACT_FOR_FLOATS or name in ("add", "sub", "pow", "integer_pow")
    kinds = set(map(_kind, equation.invars))
    if name in _MOVING:
        return "f" not in kinds
    if name in ("remainder", "floor_divide"):
        return kinds == {"i"} and isinstance(equation.invars[1], Literal)
    return kinds == {"i"} and name in _EXACT_FOR_INTEGERS


def exponent_bounds(jaxpr: Jaxpr) -> list[Bound]:
    """JAX refuses a negative power of an integer if it can see it, and else gives 0."""
    # Raising to a whole power goes through the exponent's bits, by shifting it to the right.
    shifts = [e for e in jaxpr.eqns if e.primitive.name == "shift_right_logical"]
    shifted = {id(equation.outvars[0]) for equation in shifts}
    exponents = [e.invars[0] for e in shifts if id(e.invars[0]) not in shifted]
    largest = int(np.iinfo(np.int32).max)
    return [(exponent, (largest,)) for exponent in exponents if _kind(exponent) == "i"]


def _kind(variable: Any) -> str:
    """NumPy's letter for a variable's type: "f", "i", "u" or "b"."""
    return getattr(variable.aval.dtype, "kind", "")


@jit
def as_jax(arrays: Any) -> Any:
    """New JAX arrays with the same values. The engine then knows them not to be NumPy's."""
    return jax.tree.map(lambda array: jnp.array(array, copy=True), arrays)


def _is_from_jax(equation: Any) -> bool:
    if equation.primitive.name != "jit":
        return equation.primitive.name in _ONLY_FROM_JAX
    source = equation.params["jaxpr"].debug_info.func_src_info.replace("\\", "/")
    return "/jax/_src/numpy/" not in source  # where JAX's forms of NumPy's methods lie


def _note_indexing(equation: Any, use: NumPyUse) -> None:
    """NumPy refuses an index that is out of bounds, where JAX takes the nearest one."""
    array, *indices = equation.invars
    skipped = array.aval.size - equation.outvars[0].aval.size
    use.most_skipped = max(use.most_skipped, skipped)
    if not indices:
        return
    sizes = equation.params["slice_sizes"]
    limits = [length - size for length, size in zip(array.aval.shape, sizes, strict=True)]
    if equation.primitive.name == "gather":
        axes = equation.params["dimension_numbers"].start_index_map
        use.bounds.append((indices[0], tuple(limits[axis] for axis in axes)))
    else:
        use.bounds += [(index, (limit,)) for index, limit in zip(indices, limits, strict=True)]

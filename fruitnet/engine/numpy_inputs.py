"""Whether a trace may take NumPy arrays and Python numbers as arguments, in place of their values.

A tracer then stands for each of them, so JAX does arithmetic that NumPy would have done. That must
make no difference. It would for `timestamps - start`, which needs all 64 bits, and for `a += 1`,
which changes a NumPy array in place.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.core import Jaxpr, Literal

from .levels import jit

# These only move or choose values, or round them no more than converting the result would.
_MOVING = frozenset({
    "reshape", "transpose", "slice", "squeeze", "expand_dims", "broadcast_in_dim", "rev", "gather",
    "dynamic_slice", "concatenate", "copy", "copy_p", "convert_element_type", "select_n", "name",
    "eq", "ne", "lt", "le", "gt", "ge",
})  # fmt: skip
_HARMLESS_FOR_FLOATS = frozenset({"mul", "div", "neg", "abs"})
_HARMLESS_FOR_INTEGERS = frozenset({"add", "sub", "neg", "abs"})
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
    bounds: list[tuple[Any, tuple[int, ...]]] = field(default_factory=list)  # indices, and limits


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
        use.has_arithmetic |= name not in _MOVING
        if not wide.isdisjoint(operands):
            kind = _kind(equation.outvars[0])
            harmless = _HARMLESS_FOR_FLOATS if kind == "f" else _HARMLESS_FOR_INTEGERS
            use.needs_64_bits |= name not in _MOVING and name not in harmless
            if kind != "b":
                wide.update(equation.outvars)
    return use


def imitates_whole_numbers(jaxpr: Jaxpr, numbers: Iterable[Any]) -> bool:
    """Whether JAX's arithmetic on some Python ints and bools gives what Python's would.

    It does not for `2**-t`, which is 0 in JAX, or for a product that overflows.
    """
    whole = {variable for variable in numbers if _kind(variable) != "f"}
    for equation in jaxpr.eqns if whole else ():
        operands = [v for v in equation.invars if not isinstance(v, Literal)]
        if not operands or not whole.issuperset(operands) or _is_from_jax(equation):
            continue
        if _kind(equation.outvars[0]) == "f":
            continue
        name = equation.params.get("name", equation.primitive.name)
        are_ints = all(_kind(v) != "b" for v in operands)
        is_exact = name in _HARMLESS_FOR_INTEGERS or name in ("remainder", "floor_divide")
        if equation.primitive.name not in _MOVING and not (are_ints and is_exact):
            return False
        whole.update(equation.outvars)
    return True


def exponent_bounds(jaxpr: Jaxpr) -> list[tuple[Any, tuple[int, ...]]]:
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

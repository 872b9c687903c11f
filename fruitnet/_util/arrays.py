"""Turning what users pass into arrays, and checking values that may be inside compiled code."""

import math
import weakref
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.core import Tracer

from ..sketches import Symbol

# Lists, numbers, and NumPy, JAX or pandas values are all accepted wherever this name appears.
ArrayLike = Any
Placeholder = Tracer | Symbol  # an array whose value may not exist yet


def numeric(x: ArrayLike) -> np.ndarray:
    """`x` as a NumPy array of numbers. It may share memory with `x`."""
    array = np.asarray(x)
    if array.dtype.kind in "OUS":  # pandas gives objects when its columns differ in type
        for cell in array.flat:
            if not isinstance(cell, int | float | np.number | np.bool_):
                shown = cell.item() if isinstance(cell, np.generic) else cell
                fix = "Drop or fill such cells, and encode text labels with onehotbatch."
                if x is None:
                    fix = "Is a return statement missing, in a layer's __call__?"
                elif callable(x):
                    shown, fix = type(x), "Pass the model's output, model(x)."
                raise TypeError(f"Expected numbers, but found {shown!r}. {fix}")
        return array.astype(float)
    return array


def device_type(array: np.ndarray) -> np.dtype:
    """The type JAX will hold `array` in. Integers too large for it become floats, not garbage."""
    dtype = jax.dtypes.canonicalize_dtype(array.dtype)
    if dtype != array.dtype and dtype.kind in "iu" and array.size:
        limits = np.iinfo(dtype)
        if array.min() < limits.min or array.max() > limits.max:
            return np.dtype(np.float32)
    return dtype


def aligned(shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    """An empty array on a 64-byte boundary, which JAX takes over on the CPU without a copy."""
    size = math.prod(shape) * dtype.itemsize
    memory = np.empty(size + 64, np.uint8)
    start = -memory.ctypes.data % 64
    return memory[start : start + size].view(dtype).reshape(shape)


def asarray(x: ArrayLike) -> Any:
    """`x` as an array that JAX accepts. It is a copy, so later changes to `x` cannot reach it."""
    if not isinstance(x, np.ndarray):
        if isinstance(x, jax.Array):
            return x
        if isinstance(x, list | tuple) and has_placeholder(x):
            return jnp.asarray(x)
    array = numeric(x)
    if array.size < 10_000:
        return array.astype(device_type(array))
    copy = aligned(array.shape, device_type(array))
    copy[...] = array
    return copy


def real(x: ArrayLike) -> Any:
    """Like `asarray`, but integers and booleans become float32."""
    x = asarray(x)
    return x.astype(np.float32) if x.dtype.kind in "biu" else x


def firm(x: ArrayLike) -> jax.Array:
    """`x` on the device, with a type that arithmetic will not change, as weights need."""
    if not isinstance(x, jax.Array):
        return jax.device_put(asarray(x))
    return x.astype(x.dtype) if x.weak_type else x


def known(x: Any) -> Any:
    """The value of `x`, or None while it is only a placeholder in code being compiled."""
    if isinstance(x, Symbol):
        return None
    return x.to_concrete_value() if isinstance(x, Tracer) else x


def has_placeholder(tree: Any) -> bool:
    """Whether a value, or anything in nested containers, is a placeholder."""
    return any(isinstance(leaf, Placeholder) for leaf in jax.tree.leaves(tree))


def require(ok: Any, result: Any, complaint: Callable[[], str]) -> Any:
    """Return `result` if `ok` is true everywhere, and raise `complaint()` if it is not.

    Compiled code cannot raise, so there the result turns to NaN instead. Whoever meets the NaN
    runs the same code again as plain Python, and that run raises.
    """
    verdict = known(ok)
    if verdict is None:
        return jnp.where(ok, result, jnp.nan)
    if not np.all(verdict):
        raise ValueError(complaint())
    return result


_origins: dict[int, tuple[weakref.ref, str]] = {}


def note_origin(x: jax.Array, name: str) -> jax.Array:
    """Remember that `x` came straight out of the function `name`, for as long as `x` lives."""
    key = id(x)
    _origins[key] = weakref.ref(x, lambda _: _origins.pop(key, None)), name
    return x


def origin(x: Any) -> str | None:
    """The name given to `note_origin`. Values cannot tell: raw scores may well sum to one."""
    return _origins.get(id(x), (None, None))[1]

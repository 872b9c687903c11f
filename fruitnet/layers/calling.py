"""What happens around a layer's own `__call__`. Here the framework enters the engine to predict."""

from collections.abc import Callable
from contextvars import ContextVar
from copy import copy
from functools import wraps
from typing import Any

import jax
import numpy as np

from .._util.advice import drop_jax_note
from .._util.arrays import asarray, refuse_masked
from ..engine import calls
from ..functions.modes import not_training
from .graph import FROZEN

Forward = Callable[..., Any]

_ARRAYS_AND_FLAGS = (np.ndarray, jax.Array, np.generic, bool, str, type(None))
_is_clearing: ContextVar[bool] = ContextVar("forgetting a jitted layer", default=False)


def wrap_call(cls: type) -> None:
    """Make calls of a class's layers go through the engine, and respect `freeze`."""
    forward = cls.__call__
    if getattr(forward, "__code__", None) is _WRAPPED:
        return  # it has inherited a wrapped method
    cls.__call__ = _wrapped(forward, is_builtin=forward.__module__.startswith("fruitnet.layers."))  # type: ignore[method-assign]


def _wrapped(forward: Forward, is_builtin: bool) -> Forward:
    @wraps(forward)
    def __call__(layer: Any, /, *inputs: Any, **options: Any) -> Any:
        y = calls.call_again(_apply, layer, forward, options, *inputs)
        if y is not None:
            return y
        if not all(map(_is_arrays, inputs)):
            inputs = as_arrays(inputs) if is_builtin else inputs
            if not all(map(_is_arrays, inputs)):  # Python numbers would be built into the code
                return _apply(layer, forward, options, *inputs)
        try:
            return calls.call(_apply, layer, forward, options, *inputs)
        except Exception as error:
            drop_jax_note(error)
            raise

    return __call__


_WRAPPED = _wrapped(abs, False).__code__


def _apply(layer: Any, forward: Forward, options: dict[str, Any], *inputs: Any) -> Any:
    for x in inputs:
        refuse_masked(x)
    if FROZEN not in vars(layer):
        return forward(layer, *inputs, **options)
    with not_training():  # and on a copy, so that whatever it assigns is lost
        return forward(copy(layer), *inputs, **options)


def _is_arrays(x: Any) -> bool:
    """Whether an input holds nothing but arrays and flags."""
    if isinstance(x, _ARRAYS_AND_FLAGS):
        return True
    if isinstance(x, dict):
        return all(map(_is_arrays, x.values()))
    return isinstance(x, tuple | list) and all(map(_is_arrays, x))


def as_arrays(x: Any) -> Any:
    """Lists and tables of numbers as arrays, so that any layer can do arithmetic on them."""
    if type(x) is tuple:
        return tuple(map(as_arrays, x))
    if not isinstance(x, list) and not hasattr(type(x), "iloc"):
        return x
    try:
        return asarray(x)
    except (TypeError, ValueError):
        return x  # the layer knows better what to make of it, or what to say


def forget_jitted(layer: Any) -> None:
    """Drop the traces that JAX has of `layer` as a function, which have old weights built in."""
    if _is_clearing.get():
        return
    token = _is_clearing.set(True)
    try:
        jax.jit(layer).clear_cache()
    finally:
        _is_clearing.reset(token)

"""What happens around a layer's own `__call__`. Here the framework enters the engine to predict."""

import itertools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from copy import copy
from functools import wraps
from typing import Any

import jax
import numpy as np
from jax.extend.core import DebugInfo

from .._util.advice import drop_jax_note
from .._util.arrays import asarray, refuse_masked
from ..engine import calls
from ..functions.modes import not_training
from .graph import FROZEN

Forward = Callable[..., Any]

_ARRAYS_AND_FLAGS = (np.ndarray, jax.Array, np.generic, bool, str, type(None))
_calls = itertools.count()
_depth: ContextVar[int] = ContextVar("calls of layers under way", default=0)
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
        is_inner = _depth.get() > 0
        y = calls.call_again(_apply, layer, forward, options, is_inner, *inputs)
        if y is not None:
            return y
        if options and is_builtin:
            options = {name: as_arrays(value) for name, value in options.items()}
        if not all(map(_is_arrays, inputs)):
            inputs = as_arrays(inputs) if is_builtin else inputs
            if not all(map(_is_arrays, inputs)):  # Python numbers would be built into the code
                return _apply(layer, forward, options, is_inner, *inputs)
        try:
            return calls.call(_apply, layer, forward, options, is_inner, *inputs)
        except Exception as error:
            drop_jax_note(error)
            raise

    return __call__


_WRAPPED = _wrapped(abs, False).__code__


def _apply(
    layer: Any, forward: Forward, options: dict[str, Any], is_inner: bool, *inputs: Any
) -> Any:
    """`is_inner` only makes the engine keep a trace for each answer of `is_inside_model`."""
    for x in inputs:
        refuse_masked(x)
    with deeper():
        if FROZEN not in vars(layer):
            return forward(layer, *inputs, **options)
        with not_training():  # and on a copy, so that whatever it assigns is lost
            return forward(copy(layer), *inputs, **options)


@contextmanager
def deeper() -> Iterator[None]:
    """Within this, one more layer's call is under way."""
    token = _depth.set(_depth.get() + 1)
    try:
        yield
    finally:
        _depth.reset(token)


def is_inside_model() -> bool:
    """Whether the layer that is running was called by another."""
    return _depth.get() > 1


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
    except TypeError, ValueError:
        return x  # the layer knows better what to make of it, or what to say


def answer_jax(layer: Any, name: str) -> Any:
    """Answer a question that JAX asks of each function that it wraps; None for any other.

    JAX keeps its traces of a function for as long as that lives, and a layer's would have old
    weights built in. So each `jax.jit(layer)` or `jax.checkpoint(layer)` must start afresh.
    """
    if name == "__fun_debug_info__":  # this becomes a part of the key of the trace
        return DebugInfo("layer", f"{type(layer).__name__} at call:{next(_calls)}", None, None)
    if name == "__qualname__" and not _is_clearing.get():
        token = _is_clearing.set(True)
        try:
            jax.jit(layer).clear_cache()  # type: ignore[attr-defined]
        finally:
            _is_clearing.reset(token)
    return None

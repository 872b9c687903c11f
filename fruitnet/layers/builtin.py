"""What the built-in layers share: reading their arguments, and explaining a wrong input."""

import inspect
import operator
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from .._util.advice import advised, no_attribute
from .._util.arrays import ArrayLike, is_array, is_float, origin, real, to_device
from .._util.registry import entry_of, savable
from ..functions import activations
from ..functions.activations import logsoftmax, softmax
from ..functions.initialisers import zeros
from ..functions.modes import istraining
from .base import Layer
from .graph import attributes
from .sizing import Unsized, has_blanks

Function = Callable[..., Any]

_PARAMETERS = ("weight", "bias", "scale", "Wi", "Wh", "Wh_candidate", "g")


def _register_functions() -> None:
    """The activations and connections that a saved layer may hold."""
    for name in activations.__all__:
        savable(getattr(activations, name), name)
    for name in "add", "sub", "mul":
        savable(getattr(operator, name), f"operator.{name}")
    for name in "add", "subtract", "multiply", "maximum", "tanh", "mean", "sum", "max", "min":
        savable(getattr(jnp, name), f"jnp.{name}")
    for name in "relu", "sigmoid", "gelu", "silu", "elu":
        savable(getattr(jax.nn, name), f"jax.nn.{name}")


_register_functions()


def builtin[F: Callable[..., Any]](thing: F) -> F:
    """Mark a layer class or a function as fruitnet's own, which a saved file may name."""
    if isinstance(thing, type) and inspect.isfunction(init := thing.__init__):  # type: ignore[misc]
        thing.__init__ = advised(init)  # type: ignore[misc]
        thing.__new__ = _new_or_unsized  # type: ignore[assignment, method-assign]
    return savable(thing, state_of=attributes)


def _new_or_unsized(cls: type, /, *args: Any, **options: Any) -> Any:
    wraps_unsized = any(isinstance(arg, Unsized) for arg in args)
    if has_blanks(args) or (wraps_unsized and getattr(cls, "waits_for_its_layer", False)):
        return Unsized(cls, args, options)
    return object.__new__(cls)


def read_arguments(args: tuple[Any, ...], act: Function, bias: Any) -> tuple[Any, Function, Any]:
    """Tell Flux's two forms apart: `(*sizes, act, bias)` and `(weight, bias, act)`.

    Returns the sizes as a tuple or the weight as an array, then `act` and `bias`.
    """
    sizes: list[Any] = []
    weight = None
    for position, arg in enumerate(args):
        if callable(arg):
            act = arg
        elif isinstance(arg, str) or (arg is None and weight is None):
            check_activation(arg)
        elif position == 0 and not isinstance(arg, tuple) and np.ndim(arg):
            weight = parameter(arg)
        elif weight is not None or isinstance(arg, bool) or (position and np.ndim(arg)):
            bias = arg
        elif all(isinstance(n, int | np.integer) and n > 0 for n in np.ravel(arg)):
            sizes.append(tuple(map(int, arg)) if isinstance(arg, tuple) else int(arg))
        else:
            raise ValueError(f"A layer's sizes must be positive whole numbers, not {arg!r}.")
    if weight is None:
        refuse_in_loss()
    return tuple(sizes) if weight is None else weight, act, bias


def check_activation(act: Any) -> None:
    """Refuse anything but a function."""
    if not callable(act):
        raise TypeError(f"Pass the function itself, as in fn.relu, or leave it out; not {act!r}.")


def refuse_in_loss() -> None:
    """Call this before drawing a new layer's weights."""
    if istraining():
        raise ValueError(
            "A layer made inside the loss gets new random weights at every call, and never "
            "learns. Make it once, in __init__ or before training."
        )


def parameter(values: ArrayLike) -> jax.Array:
    """`values` as a float array on the device. A JAX array stays the same one, and so can tie."""
    return to_device(real(values))


class Weighted(Layer):
    """A layer whose parameters stay trainable when you assign them a list or whole numbers."""

    def __setattr__(self, name: str, value: Any) -> None:
        if name in ("trainable", "requires_grad", "W", "b") and entry_of(type(self)):
            raise no_attribute(type(self).__name__, name)  # or it would silently do nothing
        is_parameter = name in _PARAMETERS and value is not None
        if is_parameter and not (is_array(value) and is_float(value.dtype)):
            value = None if value is False else parameter(value)
        super().__setattr__(name, value)


def make_weight(given: Any, rank: int, init: Function, usage: str) -> jax.Array:
    """The given weight, or a new one from sizes (in…, out)."""
    if isinstance(given, tuple) and len(given) == rank and all(map(np.isscalar, given)):
        return parameter(init(given[-1], *given[:-1]))
    if isinstance(given, tuple) or given.ndim != rank:
        raise ValueError(f"Write {usage}, or pass a weight with {rank} axes.")
    return given


def make_bias(bias: Any, shape: tuple[int, ...]) -> jax.Array | None:
    """Zeros for True, nothing for False, and otherwise the given array."""
    if bias is None or isinstance(bias, bool):
        return zeros(*shape) if bias else None
    if (given := parameter(bias)).shape != shape:
        raise ValueError(f"The bias must have shape {shape}, but has {given.shape}.")
    return given


def activate(f: Function, x: Any) -> Any:
    """`f(x)`, for a layer's activation or a link of a chain."""
    if (f is softmax or f is logsoftmax) and np.shape(x)[-1:] == (1,):
        raise ValueError(
            f"{f.__name__} over a single output gives the same answer for every input. "
            "Use sigmoid instead, or give the last layer two outputs."
        )
    if f is softmax and origin(x) == "softmax":
        raise ValueError("softmax is applied twice in a row, which flattens it. Remove one.")
    return f(x)


def in_type_of(weight: Any, x: Any) -> Any:
    """Floats `x` in the type of a layer's `weight`, if it has one."""
    if weight is None or not is_float(x.dtype):
        return x
    return x.astype(jnp.result_type(weight))  # JAX may hold NumPy's float64 as float32


def wrong_input(layer: Layer, x: Any, wanted: str, fix: str = "") -> ValueError:
    """The error for an input of the wrong shape."""
    got = f"{layer.summary()} expects {wanted}, but got an input of shape {x.shape}."
    return ValueError(f"{got} {fix}".strip())

"""What the built-in layers share: reading their arguments, and running as one compiled call."""

import inspect
import operator
from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Any, TypeVar, cast

import jax
import jax.numpy as jnp
import numpy as np

from .. import nonlinearities
from .._util.advice import advised, drop_jax_note, no_attribute
from .._util.arrays import ArrayLike, Placeholder, asarray, firm, note_origin, origin, real
from ..functions.activations import logsoftmax, rrelu, softmax
from ..functions.initialisers import zeros
from ..functions.modes import istraining
from .base import Layer
from .graph import Graph, Node, children, is_array, is_float, rebuild, walk

F = TypeVar("F", bound=Callable[..., Any])
Function = Callable[..., Any]

# The layers and functions whose whole behaviour fruitnet knows. Only these are compiled ahead,
# and only these can be named in a saved file.
LAYERS: dict[str, type] = {}
FUNCTIONS: dict[str, Function] = {
    **{name: getattr(nonlinearities, name) for name in nonlinearities.__all__},
    **{f"operator.{f}": getattr(operator, f) for f in ("add", "sub", "mul")},
    **{f"jnp.{f}": getattr(jnp, f) for f in ("add", "subtract", "multiply", "maximum", "tanh")},
    **{f"jax.nn.{f}": getattr(jax.nn, f) for f in ("relu", "sigmoid", "gelu", "silu", "elu")},
}


def builtin(thing: F) -> F:
    """Add a layer class or a function to those that fruitnet knows."""
    if isinstance(thing, type) and inspect.isfunction(init := thing.__init__):  # type: ignore[misc]
        thing.__init__ = advised(init)  # type: ignore[misc]
    (LAYERS if isinstance(thing, type) else FUNCTIONS)[thing.__name__] = cast(Any, thing)
    return thing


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
            raise TypeError(
                f"Pass the function itself, as in fn.relu, or leave it out; not {arg!r}."
            )
        elif position == 0 and not isinstance(arg, tuple) and np.ndim(arg):
            weight = parameter(arg)
        elif weight is not None or isinstance(arg, bool) or (position and np.ndim(arg)):
            bias = arg
        elif all(isinstance(n, int | np.integer) and n > 0 for n in np.ravel(arg)):
            sizes.append(tuple(map(int, arg)) if isinstance(arg, tuple) else int(arg))
        else:
            raise ValueError(f"A layer's sizes must be positive whole numbers, not {arg!r}.")
    if weight is None and istraining():
        raise ValueError(
            "A layer made inside the loss gets new random weights at every call, and never "
            "learns. Make it once, in __init__ or before training."
        )
    return tuple(sizes) if weight is None else weight, act, bias


def parameter(values: ArrayLike) -> jax.Array:
    """`values` as a float array on the device. A JAX array stays the same one, and so can tie."""
    return firm(real(values))


class Weighted(Layer):
    """A layer whose parameters stay trainable when you assign them a list or whole numbers."""

    def __setattr__(self, name: str, value: Any) -> None:
        if name in ("trainable", "requires_grad", "W", "b") and type(self) in LAYERS.values():
            raise no_attribute(type(self).__name__, name)  # or it would silently do nothing
        is_parameter = name in ("weight", "bias", "scale") and value is not None
        if is_parameter and not (is_array(value) and is_float(value.dtype)):
            value = None if value is False else parameter(value)
        super().__setattr__(name, value)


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


def wrong_input(layer: Layer, x: Any, wanted: str, fix: str = "") -> ValueError:
    """The error for an input of the wrong shape."""
    got = f"{layer.summary()} expects {wanted}, but got an input of shape {x.shape}."
    return ValueError(f"{got} {fix}".strip())


def compiled(call: F) -> F:
    """Run a layer's `__call__` as one compiled function, where that cannot change its meaning.

    It cannot if the model holds only built-in parts. The check is repeated after any layer changes.
    """

    @wraps(call)
    def __call__(self: Any, *inputs: Any) -> Any:
        if len(inputs) != 1 or isinstance(inputs[0], Placeholder | tuple | dict) or istraining():
            return call(self, *inputs)
        edits, run, arrays, last = getattr(self, "_compiled", (-1, None, [], []))
        if edits != Node.edits[0]:
            edits, run, graph = Node.edits[0], None, Graph(self)
            if all(map(_is_fixed, walk(self))):
                (run, last), arrays = _compile(call, graph.outline), graph.arrays
            object.__setattr__(self, "_compiled", (edits, run, arrays, last))
        if run is None or (x := _try_array(inputs[0])) is None:
            return call(self, *inputs)
        try:
            y = run(x, *arrays)
        except Exception as error:
            drop_jax_note(error)
            raise
        return note_origin(y, last[0]) if last[0] else y

    return cast(F, __call__)


def _is_fixed(part: Any) -> bool:
    """Whether `part` is free of chance and effects, and can change only by assignment."""
    if isinstance(part, Node):
        known = LAYERS.get(type(part).__name__) is type(part)
        return known and not getattr(part, "active", None) and not hasattr(part, "checks_values")
    if is_array(part):
        return not isinstance(part, np.ndarray | Placeholder)
    if callable(part):
        return part is not rrelu and any(part is f for f in FUNCTIONS.values())
    return isinstance(part, tuple) or children(part) is None


def _try_array(x: Any) -> Any:
    try:
        return asarray(x)
    except (TypeError, ValueError):
        return None  # the first layer knows better what to make of it, or what to say


@lru_cache(256)
def _compile(call: Function, outline: Any) -> tuple[Function, list[str | None]]:
    last: list[str | None] = [None]

    def run(x: Any, *arrays: Any) -> Any:
        y = call(rebuild(outline, arrays), x)
        last[0] = origin(y)
        return y

    return jax.jit(run), last

"""The arguments of a function that is to be differentiated."""

from collections.abc import Iterable
from typing import Any

import jax
import numpy as np

from .._util.arrays import asarray, is_array, real, refuse_masked
from .._util.fields import tuple_like
from ..engine.numpy_inputs import as_jax
from ..layers.base import Layer
from ..layers.graph import Graph, children
from ..layers.inspection import Params


def as_arguments(args: Iterable[Any]) -> list[Any]:
    """Numbers, and lists or tables of them, as float arrays; also inside plain containers."""
    return [_as_argument(argument) for argument in args]


def _as_argument(value: Any) -> Any:
    if isinstance(value, (Layer, bool, np.bool_)):
        return value
    if isinstance(value, Params):
        raise TypeError(
            "gradient(f, params(model)) is retired. Pass the model itself: "
            "gradient(lambda m: loss(m, x, y), model)."
        )
    if is_array(value):
        refuse_masked(value)
        return value
    if isinstance(value, int | float | complex | np.number):
        return real(value)
    if hasattr(value, "iloc"):
        return np.array(value) if np.asarray(value).dtype.kind in "biu" else real(value)
    if isinstance(value, list) and _holds_only(value, bool):
        return np.array(value)
    if isinstance(value, list) and _holds_only(value, int | float | complex | np.number):
        return real(value)
    pairs = list(children(value) or ())
    converted = {key: _as_argument(child) for key, child in pairs}
    if all(converted[key] is child for key, child in pairs):
        return value  # the function may also know it by another name
    if isinstance(value, dict):
        return converted
    parts = converted.values()
    return tuple_like(value, parts) if isinstance(value, tuple) else list(parts)


def _holds_only(nested: list[Any], kind: Any) -> bool:
    leaves = jax.tree.leaves(nested, is_leaf=lambda leaf: not isinstance(leaf, list | tuple))
    return bool(leaves) and all(isinstance(leaf, kind) for leaf in leaves)


def untied(args: Iterable[Any]) -> list[Any]:
    """Each bare array as a new one, so that `f(x, x)` has a gradient for each of its arguments."""
    return [_new_array(argument) if is_array(argument) else argument for argument in args]


def _new_array(x: Any) -> jax.Array:
    return as_jax(x if isinstance(x, jax.Array) else asarray(x))


def refuse_complex(graph: Graph) -> None:
    if any(getattr(array.dtype, "kind", "") == "c" for array in graph.arrays):
        raise TypeError(
            "fruitnet differentiates with respect to real numbers only. Keep the real and the "
            "imaginary parts in two arrays, and join them inside the function."
        )

"""`pullback`: the gradient of a function with any number of outputs, taken in two halves."""

from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
import numpy as np

from .._util.arrays import is_array, is_float, real
from ..layers.graph import Graph, Route, follow
from .arguments import as_arguments, refuse_complex
from .gradients import forward_pass


def pullback(f: Callable[..., Any], *args: Any) -> tuple[Any, Callable[[Any], tuple[Any, ...]]]:
    """y = f(*args), and a function `back` that carries slopes from y back to the arguments.

    `back(dy)` takes a value shaped like y, in which None stands for zeros, and gives the gradient
    of Σ dy·y. It may be called many times. For a single number y, `back(1)` is its gradient.

    >>> y, back = fn.pullback(lambda x: x**2, [1, 3])
    >>> y.tolist(), back([1, 10])[0].tolist()
    ([1.0, 9.0], [2.0, 60.0])
    """
    routes: list[Route] = []

    def floats_in(value: Any) -> list[Any]:
        graph = Graph(value)
        refuse_complex(graph)
        for array, own_routes in zip(graph.arrays, graph.routes, strict=True):
            if is_float(array.dtype):
                routes.extend(own_routes)
        return [jnp.asarray(follow(value, route)) for route in routes]

    value, outputs, gradients = forward_pass(f, as_arguments(args), floats_in)

    def back(dy: Any) -> tuple[Any, ...]:
        if (
            isinstance(value, tuple | list)
            and isinstance(dy, tuple | list)
            and len(dy) > len(value)
        ):
            raise ValueError(f"back takes a value shaped like y, which has {len(value)} items.")
        return gradients([_slope(dy, route, y) for route, y in zip(routes, outputs, strict=True)])

    return value, back


def _slope(dy: Any, route: Route, y: Any) -> Any:
    """The part of `dy` that belongs to the output `y`, which lies at the end of `route`."""
    where = f" at {'.'.join(map(str, route))}" if route else ""
    problem = ValueError(f"back takes a value shaped like y, which has shape {y.shape}{where}.")
    if route and is_array(dy):
        raise problem
    try:
        slope = follow(dy, route)
    except LookupError, TypeError:
        raise problem from None
    if slope is None:
        return jnp.zeros_like(y)
    if np.shape(slope) != y.shape:
        raise problem
    return jnp.asarray(real(slope), y.dtype)

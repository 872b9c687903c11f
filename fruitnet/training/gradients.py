"""Derivatives of plain Python functions."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from .._util.arrays import ArrayLike, firm, real
from ..functions.batching import like
from ..layers.base import Layer, mirror
from ..layers.graph import Graph, children, is_array, is_float
from ..layers.inspection import Params
from .objective import Objective, evaluate


class ValueAndGradient(NamedTuple):
    val: Any
    grad: tuple[Any, ...]


def gradient(f: Callable[..., Any], *args: Any, compile: bool = True) -> tuple[Any, ...]:
    """The gradient of the number `f(*args)`: always a tuple, with one entry for each argument.

    Each entry is shaped like its argument, so a model's gradient looks like the model. Arrays
    that `f` does not use get None. `compile=False` runs plain Python, as a debugger needs.

    >>> [float(g) for g in fn.gradient(lambda a, b: a * b**2, 2, 3)]
    [9.0, 12.0]
    >>> (grad,) = fn.gradient(lambda m: m([1, 2]).sum(), fn.Dense(2, 1))
    >>> grad.weight.tolist()
    [[1.0, 2.0]]
    """
    return withgradient(f, *args, compile=compile).grad


def withgradient(f: Callable[..., Any], *args: Any, compile: bool = True) -> ValueAndGradient:
    """The named pair `(val, grad)`. If `f` returns a tuple, its first item is differentiated.

    >>> val, grad = fn.withgradient(lambda x: x**2, 3)
    >>> float(val), float(grad[0])
    (9.0, 6.0)
    """
    if not callable(f):
        raise TypeError("gradient takes a function: gradient(lambda m: loss(m, x, y), model).")
    if any(isinstance(arg, Params) for arg in args):
        raise TypeError(
            "gradient(f, params(model)) is retired. Pass the model itself: "
            "gradient(lambda m: loss(m, x, y), model)."
        )
    graph = Graph([_as_reals(arg) for arg in args])
    objective = Objective(graph, lambda _: f(*graph.root), f)
    result = evaluate(objective, None, tuple(graph.parameters), compile)
    by_identity = {id(graph.arrays[i]): g for i, g in result.grads.items()}
    grads = tuple(
        mirror(own, [by_identity.get(id(array)) for array in own.arrays]) if own.arrays else None
        for own in map(Graph, graph.root)
    )
    if result.changed and result.is_finite:
        graph.write([result.changed.get(i, array) for i, array in enumerate(graph.arrays)])
    return ValueAndGradient(result.value, grads)


def _as_reals(arg: Any) -> Any:
    """Numbers, arrays and tables as new float arrays, also inside plain containers."""
    if isinstance(arg, bool):
        return arg
    if is_array(arg) or isinstance(arg, int | float | np.number) or hasattr(arg, "iloc"):
        return jnp.copy(real(arg)) if isinstance(arg, Array) else firm(real(arg))
    if isinstance(arg, list) and arg and all(map(np.isscalar, jax.tree.leaves(arg))):
        return arg if isinstance(jax.tree.leaves(arg)[0], str) else firm(real(arg))
    if isinstance(arg, Layer) or (pairs := children(arg)) is None:
        return arg
    # A float array stays itself, since `update` takes one that appears twice for a tie.
    items = {k: v if is_array(v) and is_float(v.dtype) else _as_reals(v) for k, v in pairs}
    if isinstance(arg, dict):
        return items
    return like(arg, items.values()) if isinstance(arg, tuple) else list(items.values())


def jacobian(f: Callable[..., Any], *args: ArrayLike) -> tuple[Array | None, ...]:
    """For each argument x, the matrix J[k, i] = ∂y[k]/∂x[i], with x and y = f(*args) flattened.

    A scalar argument gives a vector.

    >>> fn.jacobian(lambda x: x**2, [1, 3])[0].tolist()
    [[2.0, 0.0], [0.0, 6.0]]
    """
    values = [_as_reals(arg) for arg in args]

    def matrix(position: int) -> Array:
        x = values[position]
        rows = jax.jacrev(lambda *xs: jnp.ravel(real(f(*xs))), position)(*values)
        return rows.reshape(len(rows), x.size) if x.ndim else rows

    return tuple(matrix(i) if is_array(x) else None for i, x in enumerate(values))


def hessian(f: Callable[..., Any], x: ArrayLike) -> Array:
    """The matrix of second derivatives of the number `f(x)`, over flattened x.

    >>> fn.hessian(lambda x: x[0] ** 2 * x[1], [1, 2]).tolist()
    [[4.0, 2.0], [2.0, 0.0]]
    """
    x = jnp.asarray(real(x))
    second = jax.jacrev(jax.grad(f))(x)
    return second.reshape(x.size, x.size) if x.ndim else second

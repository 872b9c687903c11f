"""Matrices of first and second derivatives."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from .._util.arrays import ArrayLike, asarray, is_array, is_float, real
from ..layers.graph import Graph
from .arguments import as_arguments, refuse_complex


def jacobian(f: Callable[..., Any], *args: ArrayLike) -> tuple[Array | None, ...]:
    """For each argument x, the matrix J[k, i] = ∂y[k]/∂x[i], with x and y = f(*args) flattened.

    A scalar argument gives a vector, and an array of integers or booleans gives None.

    >>> fn.jacobian(lambda x: x**2, [1, 3])[0].tolist()
    [[2.0, 0.0], [0.0, 6.0]]
    """
    values = [_as_array(argument) for argument in as_arguments(args)]

    def matrix(position: int) -> Array:
        x = values[position]
        rows = jax.jacrev(lambda *xs: jnp.ravel(real(f(*xs))), position)(*values)
        return rows.reshape(len(rows), x.size) if x.ndim else rows

    are_real = [is_array(x) and is_float(x.dtype) for x in values]
    return tuple(matrix(i) if is_real else None for i, is_real in enumerate(are_real))


def _as_array(argument: Any) -> Any:
    graph = Graph(argument)
    refuse_complex(graph)
    if is_array(argument):
        return jnp.array(asarray(argument))
    if graph.parameters:
        raise TypeError(
            f"Derivatives with respect to a {type(argument).__name__} make no single matrix. "
            "Flatten it first: flat, remake = destructure(model), then "
            "jacobian(lambda v: f(remake(v)), flat)."
        )
    return argument


def hessian(f: Callable[..., Any], x: ArrayLike) -> Array:
    """The matrix of second derivatives of the number `f(x)`, over flattened x.

    >>> fn.hessian(lambda x: x[0] ** 2 * x[1], [1, 2]).tolist()
    [[4.0, 2.0], [2.0, 0.0]]
    """
    (x,) = as_arguments([x])
    x = jnp.asarray(real(_as_array(x)))
    second = jax.jacrev(jax.grad(f))(x)
    return second.reshape(x.size, x.size) if x.ndim else second

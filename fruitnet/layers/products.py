"""The matrix product inside `Dense`, in float32 or in bfloat16."""

from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from ..functions.activations import NARROW
from .base import set_everywhere


def bfloat16(model: Any, on: bool = True) -> Any:
    """Round the inputs of each `Dense` and convolution product to bfloat16, and return the model.

    Weights, sums, gradients and optimiser state stay float32. Products keep about three digits,
    and wide `Dense` layers run faster on processors that have bfloat16 instructions.

    >>> model = fn.bfloat16(fn.Dense(2, 3))
    >>> model([1, 2]).dtype
    dtype('float32')
    """
    set_everywhere(model, "bfloat16", on)
    return model


def affine(x: Array, weight: Array, bias: Array, rounded: bool) -> Array:
    """x·weightᵀ + bias for a matrix x. "highest" stops a GPU from keeping only three digits."""
    if rounded:
        return _rounded_product(x, weight) + bias[None]
    if len(x) == 1 and weight.size <= 256:  # starting a matrix product would take longer
        return (weight * x).sum(1)[None] + bias[None]
    if len(weight) > NARROW:
        return jnp.matmul(x, weight.T, precision="highest") + bias[None]
    # Samples go last, to fill the vector lanes. XLA cancels the transposes between layers.
    return (jnp.matmul(weight, x.T, precision="highest") + bias[:, None]).T


def _rounded(a: Array, b: Array, axis: int = 0) -> Array:
    """a·b, or a·bᵀ for axis 1, which is far quicker than transposing b first."""
    # XLA folds a transpose beside a product into it, and has no bfloat16 kernel for some of the
    # resulting forms. A spare row, added before and dropped after, keeps the two apart.
    a = jnp.pad(a.astype(jnp.bfloat16), ((0, 1), (0, 0)))
    b = b.astype(jnp.bfloat16)
    return jnp.tensordot(a, b, (1, axis), preferred_element_type=jnp.float32)[:-1]


@jax.custom_vjp
def _rounded_product(x: Array, weight: Array) -> Array:
    return _rounded(x, weight, 1).astype(x.dtype)


def _rounded_gradients(inputs: tuple[Array, Array], g: Array) -> tuple[Array, Array]:
    x, weight = inputs
    return _rounded(g, weight).astype(x.dtype), _rounded(g.T, x).astype(weight.dtype)


_rounded_product.defvjp(lambda *inputs: (_rounded_product(*inputs), inputs), _rounded_gradients)

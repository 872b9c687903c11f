"""The matrix product inside `Dense`, in float32 or in bfloat16."""

import jax
import jax.numpy as jnp
from jax import Array

from .layout import NARROW

_TINY_WEIGHT = 256  # numbers; for one sample, starting a matrix product would take longer


def affine(x: Array, weight: Array, bias: Array | None = None, bfloat16: bool = False) -> Array:
    """The formula of `Dense`, x·weightᵀ + bias, by whichever way suits the shapes."""
    n_out, n_in = weight.shape
    rows = x.astype(weight.dtype).reshape(-1, n_in)
    bias = jnp.zeros(n_out, weight.dtype) if bias is None else bias
    if bfloat16:
        y = _rounded_product(rows, weight) + bias[None]
    elif len(rows) == 1 and weight.size <= _TINY_WEIGHT:
        y = (weight * rows).sum(1)[None] + bias[None]
    elif len(rows) == 1 and jax.default_backend() == "cpu":
        # A CPU always keeps every digit. Asked to, XLA takes a way that is three times slower.
        y = (jnp.matmul(weight, rows[0], precision="default") + bias)[None]
    elif n_out > NARROW:
        y = jnp.matmul(rows, weight.T, precision="highest") + bias[None]
    else:  # with samples last, as in layout.py
        y = (jnp.matmul(weight, rows.T, precision="highest") + bias[:, None]).T
    return y.reshape(*x.shape[:-1], n_out)


def rounded(x: Array) -> Array:
    """`x` with the digits of a bfloat16, in its own type."""
    return jax.lax.reduce_precision(x, exponent_bits=8, mantissa_bits=7)


def _bfloat16_product(a: Array, b: Array, axis: int = 0) -> Array:
    """a·b, or a·bᵀ for axis 1, which is far quicker than transposing b first."""
    # XLA folds a transpose beside a product into it, and has no bfloat16 kernel for some of the
    # resulting forms. A spare row, added before and dropped after, keeps the two apart.
    a = jnp.pad(a.astype(jnp.bfloat16), ((0, 1), (0, 0)))
    b = b.astype(jnp.bfloat16)
    return jnp.tensordot(a, b, (1, axis), preferred_element_type=jnp.float32)[:-1]


@jax.custom_vjp
def _rounded_product(x: Array, weight: Array) -> Array:
    return _bfloat16_product(x, weight, 1).astype(x.dtype)


def _rounded_gradients(inputs: tuple[Array, Array], g: Array) -> tuple[Array, Array]:
    x, weight = inputs
    return _bfloat16_product(g, weight).astype(x.dtype), _bfloat16_product(g.T, x).astype(
        weight.dtype
    )


_rounded_product.defvjp(lambda *inputs: (_rounded_product(*inputs), inputs), _rounded_gradients)

"""Activation functions, with Flux's values and Flux's slopes at the corners.

All but the last three work on each element, accept scalars, keep the float type and pass NaN on.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any, cast

import jax
import jax.numpy as jnp
from jax import Array

from .._util.arrays import ArrayLike, note_origin, real
from ..kernels import layout, tuned
from .modes import random_key

__all__ = [
    "celu", "elu", "gelu", "gelu_erf", "gelu_sigmoid", "gelu_tanh", "hardsigmoid", "hardswish",
    "hardtanh", "identity", "leakyrelu", "lisht", "logcosh", "logsigmoid", "logsoftmax",
    "logsumexp", "mish", "relu", "relu6", "rrelu", "selu", "sigmoid", "sigmoid_fast", "softmax",
    "softplus", "softshrink", "softsign", "swish", "tanh", "tanh_fast", "tanhshrink",
    "thresholdrelu", "trelu", "σ",
]  # fmt: skip

Axis = int | tuple[int, ...] | None


def _elementwise[F: Callable[..., Array]](formula: F) -> F:
    """Let a formula take lists, integers and pandas values."""
    apply = tuned(layout.elementwise(formula))(formula)

    @wraps(formula)
    def activation(x: ArrayLike, *args: float, **kwargs: float) -> Array:
        return apply(real(x), *args, **kwargs)

    return cast(F, activation)


def identity(x: Any) -> Any:
    """x itself: the activation of a layer that has none."""
    return x


def sigmoid(x: ArrayLike) -> Array:
    """1 / (1 + e⁻ˣ), which squeezes any number into (0, 1). Also called `σ`.

    >>> float(fn.σ(0))
    0.5
    """
    return note_origin(_logistic(x), "sigmoid")


@_elementwise
def _logistic(x: ArrayLike) -> Array:
    return jax.lax.logistic(x)


@_elementwise
def tanh(x: ArrayLike) -> Array:
    """The hyperbolic tangent, which squeezes any number into (−1, 1)."""
    return jnp.tanh(x)


@_elementwise
def relu(x: ArrayLike) -> Array:
    """max(0, x), with slope 0 at 0.

    >>> fn.relu([-1, 2]).tolist()
    [0.0, 2.0]
    """
    return jnp.where(x <= 0, 0, x)


@_elementwise
def leakyrelu(x: ArrayLike, a: ArrayLike = 0.01) -> Array:
    """x if x > 0, else a·x."""
    return jnp.where(x > 0, x, a * x)


def rrelu(x: ArrayLike, lo: float = 1 / 8, hi: float = 1 / 3) -> Array:
    """`leakyrelu` with a slope drawn from U(lo, hi) for each element and call, in any mode."""
    x = real(x)
    return leakyrelu(x, jax.random.uniform(random_key(), x.shape, x.dtype, lo, hi))


@_elementwise
def relu6(x: ArrayLike) -> Array:
    """x clipped to [0, 6]."""
    return jax.nn.relu6(x)


@_elementwise
def trelu(x: ArrayLike, theta: float = 1.0) -> Array:
    """x if x > theta, else 0. Also called `thresholdrelu`."""
    return jnp.where(x <= theta, 0, x)


@_elementwise
def elu(x: ArrayLike, alpha: float = 1.0) -> Array:
    """x if x ≥ 0, else alpha·(eˣ − 1)."""
    return jnp.where(x >= 0, x, alpha * jnp.expm1(jnp.minimum(x, 0)))


@_elementwise
def celu(x: ArrayLike, alpha: float = 1.0) -> Array:
    """x if x ≥ 0, else alpha·(e^(x/alpha) − 1)."""
    return alpha * elu(x / alpha)


@_elementwise
def selu(x: ArrayLike) -> Array:
    """1.0507·elu(x, 1.6733), which keeps mean and variance steady from layer to layer."""
    return jax.nn.selu(x)


@_elementwise
def gelu(x: ArrayLike) -> Array:
    """½x(1 + tanh(√(2/π)(x + 0.044715x³))). Also called `gelu_tanh` and `gelu_sigmoid`."""
    return jax.nn.gelu(x, approximate=True)


@_elementwise
def gelu_erf(x: ArrayLike) -> Array:
    """½x(1 + erf(x/√2)), the exact form of `gelu`."""
    return jax.nn.gelu(x, approximate=False)


@_elementwise
def hardsigmoid(x: ArrayLike) -> Array:
    """(x + 3)/6 clipped to [0, 1]."""
    return jax.nn.hard_sigmoid(x)


@_elementwise
def logsigmoid(x: ArrayLike) -> Array:
    """log σ(x), without overflow."""
    return jax.nn.log_sigmoid(x)


@_elementwise
def hardtanh(x: ArrayLike) -> Array:
    """x clipped to [−1, 1], with slope 0 at both ends."""
    return jnp.where(jnp.abs(x) >= 1, jnp.sign(x), x)


@_elementwise
def swish(x: ArrayLike) -> Array:
    """x·σ(x)."""
    return jax.nn.silu(x)


@_elementwise
def hardswish(x: ArrayLike) -> Array:
    """x·hardsigmoid(x)."""
    return jnp.where(x < -3, 0, jnp.where(x > 3, x, x * (x + 3) / 6))


@_elementwise
def softplus(x: ArrayLike) -> Array:
    """log(1 + eˣ), without overflow."""
    return jax.nn.softplus(x)


@_elementwise
def softsign(x: ArrayLike) -> Array:
    """x / (1 + |x|)."""
    return jax.nn.soft_sign(x)


@_elementwise
def mish(x: ArrayLike) -> Array:
    """x·tanh(softplus(x))."""
    return jax.nn.mish(x)


@_elementwise
def logcosh(x: ArrayLike) -> Array:
    """log cosh x, without overflow."""
    return x + softplus(-2 * x) - jnp.log(2.0)


@_elementwise
def lisht(x: ArrayLike) -> Array:
    """x·tanh x."""
    return x * jnp.tanh(x)


@_elementwise
def tanhshrink(x: ArrayLike) -> Array:
    """x − tanh x."""
    return x - jnp.tanh(x)


@_elementwise
def softshrink(x: ArrayLike, lambda_: float = 0.5) -> Array:
    """x moved towards 0 by lambda_, stopping at 0."""
    return jnp.sign(x) * relu(jnp.abs(x) - lambda_)


σ = sigmoid_fast = sigmoid
tanh_fast = tanh
gelu_tanh = gelu_sigmoid = gelu
thresholdrelu = trelu


def softmax(x: ArrayLike, axis: Axis = -1) -> Array:
    """eˣ / Σ eˣ along `axis`: scores become probabilities, separately for each sample.

    >>> fn.softmax([[0, 0], [0, 200]]).tolist()
    [[0.5, 0.5], [0.0, 1.0]]
    """
    return note_origin(_normalise(_scores(x), axis, False), "softmax")


def logsoftmax(x: ArrayLike, axis: Axis = -1) -> Array:
    """log softmax(x), accurate even where the probability underflows."""
    return note_origin(_normalise(_scores(x), axis, True), "logsoftmax")


def logsumexp(x: ArrayLike, axis: Axis = None) -> Array:
    """log Σ eˣ over all elements, or along `axis`, which is then kept with length 1."""
    return jax.nn.logsumexp(_scores(x), axis, keepdims=axis is not None)


def _scores(x: ArrayLike) -> Array:
    x = real(x)
    if x.ndim == 0:
        raise ValueError("Expected an array of scores, one per class, but got a single number.")
    return x


def _normalise_formula(x: Array, axis: Axis, log: bool) -> Array:
    top = jax.lax.stop_gradient(x.max(axis, keepdims=True))
    shifted = jnp.where(x == jnp.inf, 0, x - top)  # scores of +∞ share all the probability
    powers = jnp.exp(shifted)
    total = powers.sum(axis, keepdims=True)
    return shifted - jnp.log(total) if log else powers / total


_normalise = tuned(layout.along_axis(_normalise_formula), "axis", "log")(_normalise_formula)

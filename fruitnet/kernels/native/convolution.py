"""A convolution and its transpose, each with its gradients, by whichever way suits the shapes."""

import math
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from . import direct, scatter, winograd
from .norms import column_sums
from .patches import Axis
from .vectors import LANES

Axes = tuple[Axis, Axis]

# Winograd's transforms cost more than they save with fewer channels, or fewer blocks to share the
# transformed weights, or if nearly half of the blocks' outputs lie beyond the image.
_FEWEST_CHANNELS = 16
_FEWEST_BLOCKS = 32
_MOST_WASTE = 1.8


def _way(x_shape: tuple[int, ...], weight_shape: tuple[int, ...], axes: Axes) -> Any:
    _, _, n_in, n_out = weight_shape
    is_plain = all((a.taps, a.stride, a.dilation, a.spread) == (3, 1, 1, 1) for a in axes)
    if not is_plain or n_in != x_shape[-1] or min(n_in, n_out) < _FEWEST_CHANNELS:
        return direct
    blocks = math.prod(math.ceil(axis.length / winograd.BLOCK) for axis in axes)
    waste = blocks * winograd.BLOCK**2 / math.prod(axis.length for axis in axes)
    return winograd if x_shape[0] * blocks >= _FEWEST_BLOCKS and waste <= _MOST_WASTE else direct


def _correlate(x: Array, weight: Array, bias: Array | None, axes: Axes) -> Array:
    bias = _or_zeros(bias, weight.shape[-1])
    return _way(x.shape, weight.shape, axes).correlate(x, weight, bias, *axes)


def _transposed(
    x: Array, weight: Array, bias: Array | None, axes: Axes, shape: tuple[int, ...]
) -> Array:
    down, across = axes
    n_out = shape[-1]
    groups = n_out // weight.shape[2]
    is_plain = groups == down.dilation == across.dilation == 1 and min(down.pad, across.pad) >= 0
    if is_plain and n_out < LANES:
        return scatter.transposed(x, weight, _or_zeros(bias, n_out), down, across, shape)
    back = down.transposed(shape[1]), across.transposed(shape[2])
    return _correlate(x, _swapped(weight, groups), bias, back)


def _or_zeros(bias: Array | None, channels: int) -> Array:
    return jnp.zeros(channels, jnp.float32) if bias is None else bias


def _swapped(weight: Array, groups: int) -> Array:
    """The weight of the transposed convolution: with each group's inputs and outputs swapped."""
    height, width, n_in, n_out = weight.shape
    grouped = weight.reshape(height, width, n_in, groups, n_out // groups)
    return grouped.swapaxes(2, 4).reshape(height, width, n_out // groups, groups * n_in)


def _weight_gradient(x: Array, dy: Array, shape: tuple[int, ...], axes: Axes) -> Array:
    return _way(x.shape, shape, axes).weight_gradient(x, dy, shape, *axes)


def _bias_gradient(bias: Array | None, dy: Array) -> Array | None:
    return None if bias is None else column_sums(dy)


@partial(jax.custom_vjp, nondiff_argnums=(3,))
def correlate(x: Array, weight: Array, bias: Array | None, axes: Axes) -> Array:
    return _correlate(x, weight, bias, axes)


def _correlate_back(axes: Axes, inputs: Any, dy: Array) -> Any:
    x, weight, bias = inputs
    dx = _transposed(dy, weight, None, axes, x.shape)
    return dx, _weight_gradient(x, dy, weight.shape, axes), _bias_gradient(bias, dy)


correlate.defvjp(lambda *args: (correlate(*args), args[:3]), _correlate_back)


@partial(jax.custom_vjp, nondiff_argnums=(3, 4))
def transposed(
    x: Array, weight: Array, bias: Array | None, axes: Axes, shape: tuple[int, ...]
) -> Array:
    """The adjoint of `correlate(y, weight, None, axes)` for a `y` of this shape, plus the bias."""
    return _transposed(x, weight, bias, axes, shape)


def _transposed_back(axes: Axes, shape: Any, inputs: Any, dy: Array) -> Any:
    x, weight, bias = inputs
    dx = _correlate(dy, weight, None, axes)
    return dx, _weight_gradient(dy, x, weight.shape, axes), _bias_gradient(bias, dy)


transposed.defvjp(lambda *args: (transposed(*args), args[:3]), _transposed_back)

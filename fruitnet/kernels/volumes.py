"""A convolution over three axes as one over two, for which there are kernels.

Each layer of the output reads a few layers of the input. Laid side by side, as more channels,
those are an image.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from .windows import Sizes, padded, taps


class Depth(NamedTuple):
    """How a convolution's output reads the first spatial axis of its input."""

    length: int  # of the output
    taps: int
    stride: int
    dilation: int
    pad: int  # before the first layer

    @classmethod
    def of(cls, lengths: Sizes, weight: Array, stride: Sizes, dilation: Sizes, pad: Sizes) -> Depth:
        """From the settings of all three axes, and the `lengths` of the output."""
        return cls(lengths[0], len(weight), stride[0], dilation[0], pad[0])


def as_images(x: Array, depth: Depth, groups: int) -> Array:
    """From (N, D, H, W, C) to (N × depth.length, H, W, C × depth.taps)."""
    layers_read = (depth.length - 1) * depth.stride + (depth.taps - 1) * depth.dilation + 1
    pad_after = layers_read - depth.pad - x.shape[1]
    x = padded(x, (depth.pad, pad_after, 0, 0, 0, 0), 0)
    by_group = x.reshape(*x.shape[:-1], groups, -1)
    layers = taps(by_group, 1, depth.taps, depth.stride, depth.dilation)
    side_by_side = jnp.concatenate(layers, -1)
    return side_by_side.reshape(len(x) * depth.length, *x.shape[2:4], -1)


def spread(
    spread_images: Callable[[Array, Sizes], Array],
    x: Array,
    shape: Sizes,
    depth: Depth,
    groups: int,
) -> Array:
    """The transposed convolution, to a volume of this `shape`.

    It goes back through the convolution of images, and then back through `as_images`.
    """
    to_images = partial(as_images, depth=depth, groups=groups)
    volume = jax.ShapeDtypeStruct(shape, x.dtype)
    images_shape = jax.eval_shape(to_images, volume).shape
    images = spread_images(jax.lax.collapse(x, 0, 2), images_shape)
    (y,) = jax.linear_transpose(to_images, volume)(images)
    return y


def as_flat_weight(weight: Array, flip: bool) -> Array:
    """The weight for those images: from (kD, kH, kW, n_in, n_out) to (kH, kW, kD × n_in, n_out)."""
    if flip:
        weight = jnp.flip(weight, 0)
    _, height, width, _, n_out = weight.shape
    return jnp.moveaxis(weight, 0, 2).reshape(height, width, -1, n_out)

"""A convolution over three axes as one over two, for which there are kernels.

Each layer of the output reads a few layers of the input. Laid side by side, as more channels,
those are an image.
"""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from .windows import padded, taps


class Depth(NamedTuple):
    """How a convolution's output reads the first spatial axis of its input."""

    length: int  # of the output
    taps: int
    stride: int
    dilation: int
    pad: int  # before the first layer


def as_images(x: Array, depth: Depth, groups: int) -> Array:
    """From (N, D, H, W, C) to (N × depth.length, H, W, C × depth.taps)."""
    layers_read = (depth.length - 1) * depth.stride + (depth.taps - 1) * depth.dilation + 1
    pad_after = layers_read - depth.pad - x.shape[1]
    x = padded(x, (depth.pad, pad_after, 0, 0, 0, 0), 0)
    by_group = x.reshape(*x.shape[:-1], groups, -1)
    layers = taps(by_group, 1, depth.taps, depth.stride, depth.dilation)
    side_by_side = jnp.concatenate(layers, -1)
    return side_by_side.reshape(len(x) * depth.length, *x.shape[2:4], -1)


def as_flat_weight(weight: Array, flip: bool) -> Array:
    """The weight for those images: from (kD, kH, kW, n_in, n_out) to (kH, kW, kD × n_in, n_out)."""
    if flip:
        weight = jnp.flip(weight, 0)
    _, height, width, _, n_out = weight.shape
    return jnp.moveaxis(weight, 0, 2).reshape(height, width, -1, n_out)

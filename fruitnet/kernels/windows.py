"""Operations on a window that slides over (samples, spatial axes, channels)."""

import jax
import numpy as np
from jax import Array

Sizes = tuple[int, ...]


def pairs(pad: Sizes) -> list[tuple[int, int]]:
    """Flat padding as (lo, hi) pairs."""
    return list(zip(pad[::2], pad[1::2], strict=True))


def padded(x: Array, pad: Sizes, value: float) -> Array:
    """`x` with `value` added around its spatial axes."""
    widths = [(0, 0, 0), *((lo, hi, 0) for lo, hi in pairs(pad)), (0, 0, 0)]
    return jax.lax.pad(x, np.array(value, x.dtype), widths)


def taps(x: Array, axis: int, size: int, stride: int, dilation: int = 1) -> list[Array]:
    """For each place in a window that slides along `axis`, the values that pass through it."""
    reach = x.shape[axis] - dilation * (size - 1)
    return [
        jax.lax.slice_in_dim(x, start, start + reach, stride, axis)
        for start in range(0, size * dilation, dilation)
    ]


def correlate(
    x: Array, weight: Array, stride: Sizes, pad: Sizes, dilation: Sizes, groups: int, precision: str
) -> Array:
    """XLA's cross-correlation, for a weight of shape (*kernel, n_in / groups, n_out)."""
    rank = len(stride)
    image_axes = (0, rank + 1, *range(1, rank + 1))  # samples, channels, then the spatial ones
    weight_axes = (rank + 1, rank, *range(rank))  # outputs, inputs, then the spatial ones
    axes = jax.lax.ConvDimensionNumbers(image_axes, weight_axes, image_axes)
    return jax.lax.conv_general_dilated(
        x, weight, stride, pairs(pad), None, dilation, axes, groups, precision=precision
    )

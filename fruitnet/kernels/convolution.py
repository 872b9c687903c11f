"""Convolutions with few channels as matrix products, which a CPU does far sooner."""

import jax
import jax.numpy as jnp
from jax import Array

from .layout import NARROW
from .products import rounded
from .windows import Sizes, correlate, padded, taps

_LONGEST_ROW = 256  # pixels times channels; beyond it, XLA's own convolution fills the lanes
_WIDEST_BAND = 8  # image widths for each of the kernel's; a wider band is nearly all zeros


def convolve(
    x: Array,
    weight: Array,
    bias: Array | None,
    flip: bool,
    stride: Sizes,
    pad: Sizes,
    dilation: Sizes,
    groups: int,
    bfloat16: bool,
) -> Array:
    """The formula of `Conv`, by whichever way suits the shapes."""
    x = x.astype(weight.dtype)
    if flip:
        weight = jnp.flip(weight, tuple(range(len(stride))))
    if bfloat16:
        x, weight = rounded(x), rounded(weight)
    may_be_product = groups == 1 and jax.default_backend() == "cpu"
    if may_be_product and _is_narrow(x.shape[-2] + sum(pad[-2:]), *weight.shape[-3:]):
        y = _banded(padded(x, pad, 0), weight, stride, dilation)
    elif may_be_product and x.shape[-1] == 1 and weight[..., 0].size <= NARROW:
        return _patches(padded(x, pad, 0), weight, bias, stride, dilation)
    else:
        y = correlate(
            x, weight, stride, pad, dilation, groups, "default" if bfloat16 else "highest"
        )
    return y if bias is None else y + bias


def _is_narrow(width: int, size: int, n_in: int, n_out: int) -> bool:
    """Whether there are too few channels to fill a CPU's vector lanes, and few zeros in a band."""
    return width * max(n_in, n_out) <= _LONGEST_ROW and width <= _WIDEST_BAND * size


def _banded(x: Array, weight: Array, stride: Sizes, dilation: Sizes) -> Array:
    """Cross-correlation as one product: whole rows of pixels times shifted copies of the kernel."""
    places = jnp.eye(x.shape[-2], dtype=x.dtype)
    shifts = jnp.stack(taps(places, 1, weight.shape[-3], stride[-1], dilation[-1]))
    band = jnp.einsum("kwv,...kio->...wivo", shifts, weight)  # w is an input column, v an output
    rows = jax.lax.collapse(x, -2)
    for axis in reversed(range(len(stride) - 1)):
        rows = jnp.concatenate(
            taps(rows, axis + 1, weight.shape[axis], stride[axis], dilation[axis]), -1
        )
    y = jax.lax.collapse(rows, 0, -1) @ band.reshape(rows.shape[-1], -1)
    return y.reshape(*rows.shape[:-1], *band.shape[-2:])


def _patches(x: Array, weight: Array, bias: Array | None, stride: Sizes, dilation: Sizes) -> Array:
    """The same for one channel: a shifted copy of the image for each weight of the kernel."""
    copies = [x[..., 0]]
    for axis, window in enumerate(zip(weight.shape, stride, dilation, strict=False), 1):
        copies = [tap for copy in copies for tap in taps(copy, axis, *window)]
    weight = weight.reshape(len(copies), -1)
    if bias is not None:  # as the weight of an image of ones, its gradient needs no sum of its own
        copies, weight = [*copies, jnp.ones_like(copies[0])], jnp.vstack([weight, bias])
    y = jnp.stack(copies).reshape(len(copies), -1).T @ weight
    return y.reshape(*copies[0].shape, weight.shape[-1])

"""When a kernel in machine code may stand in for a formula.

Each function here takes its formula's arguments, and gives None if the kernel does not suit them.
Small jobs are left to XLA, so that a small model never waits for numba to load.
"""

import math
import sys
from functools import cache
from importlib import import_module
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ..engine.levels import is_first_order
from . import volumes
from .windows import Sizes, pairs

LEAST_PRODUCTS = 1_000_000  # multiplications; fewer are over in about 10 µs either way
LEAST_NUMBERS = 30_000  # in an array that is only read through, for the same reason
_COST_OF_GROUPS = 50  # XLA is so much slower for each multiplication of a grouped convolution
_FEWEST_FEATURES = 16  # which fill a register
MANY_ROWS = 256  # among which the cost of transposing a weight is shared


def _is_suited(*arrays: Any) -> bool:
    """The kernels are for float32, and know only first derivatives in reverse mode."""
    are_plain = all(array.dtype == np.float32 and array.size for array in arrays)
    return are_plain and is_first_order() and _has_suitable_machine()


def _is_vector(array: Any, length: int) -> bool:
    """A formula would broadcast another shape, where a kernel would read past the array's end."""
    return array is not None and array.shape == (length,) and array.dtype == np.float32


def _is_bias(bias: Any, length: int) -> bool:
    return bias is None or _is_vector(bias, length)


@cache
def _has_suitable_machine() -> bool:
    """The kernels are tested on Linux, with AVX2 or AVX-512. They cannot be split over devices."""
    if sys.platform != "linux" or jax.default_backend() != "cpu" or jax.device_count() > 1:
        return False
    from .._util.machine_code import HAS_AVX2

    return HAS_AVX2 and _native("bridge").is_registered()


def _native(name: str) -> Any:
    return import_module(f".native.{name}", __package__)


def _as_images(x: Array) -> Array:
    """A signal is an image of one row."""
    return x if x.ndim == 4 else x[:, None]


def _geometry(
    lengths: Sizes, weight: Array, flip: bool, stride: Sizes, pad: Sizes, dilation: Sizes
) -> tuple[Any, Any]:
    """The last two axes of a convolution whose output has these lengths."""
    axis = _native("patches").Axis
    settings = zip(lengths, weight.shape, stride, dilation, pad[::2], strict=False)
    axes = [axis(*each, flip) for each in settings]
    return (axis(1, 1, 1, 1, 0, flip), *axes)[-2:]


def _as_kernel(weight: Array, flip: bool) -> Array:
    if weight.ndim == 5:
        return volumes.as_flat_weight(weight, flip)
    return weight if weight.ndim == 4 else weight[None]


def _suits_convolution(pixels: int, weight: Array, groups: int, bfloat16: bool) -> bool:
    cost = _COST_OF_GROUPS if groups > 1 else 1
    is_large = cost * pixels * weight.size >= LEAST_PRODUCTS
    is_known = weight.ndim <= 5 and weight.shape[-1] % groups == 0 and not bfloat16
    return is_large and is_known and _is_suited(weight)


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
) -> Array | None:
    settings = zip(x.shape[1:], pairs(pad), weight.shape, dilation, stride, strict=False)
    lengths = tuple((n + sum(p) - d * (k - 1) - 1) // s + 1 for n, p, k, d, s in settings)
    pixels = len(x) * math.prod(lengths)
    n_out = weight.shape[-1]
    if not (_is_bias(bias, n_out) and _suits_convolution(pixels, weight, groups, bfloat16)):
        return None
    axes = _geometry(lengths, weight, flip, stride, pad, dilation)
    x = jnp.asarray(x, weight.dtype)
    if x.ndim == 5:
        depth = volumes.Depth.of(lengths, weight, stride, dilation, pad)
        images = volumes.as_images(x, depth, groups)
    else:
        images = _as_images(x)
    y = _native("convolution").correlate(images, _as_kernel(weight, flip), bias, axes)
    return y.reshape(len(x), *lengths, -1)


def spread(
    x: Array,
    weight: Array,
    bias: Array | None,
    shape: Sizes,
    stride: Sizes,
    pad: Sizes,
    dilation: Sizes,
    groups: int,
    bfloat16: bool,
) -> Array | None:
    pixels = math.prod(x.shape[:-1])
    if not (_is_bias(bias, shape[-1]) and _suits_convolution(pixels, weight, groups, bfloat16)):
        return None
    axes = _geometry(x.shape[1:-1], weight, True, stride, pad, dilation)
    x = jnp.asarray(x, weight.dtype)
    transposed = _native("convolution").transposed
    kernel = _as_kernel(weight, flip=True)
    if x.ndim < 5:
        images_shape = shape if len(shape) == 4 else (shape[0], 1, *shape[1:])
        return transposed(_as_images(x), kernel, bias, axes, images_shape).reshape(shape)

    def spread_images(images: Array, images_shape: Sizes) -> Array:
        return transposed(images, kernel, None, axes, images_shape)

    depth = volumes.Depth.of(x.shape[1:-1], weight, stride, dilation, pad)
    y = volumes.spread(spread_images, x, shape, depth, groups)
    return y if bias is None else y + bias


def affine(
    x: Array, weight: Array, bias: Array | None = None, bfloat16: bool = False
) -> Array | None:
    rows = math.prod(x.shape[:-1])
    is_large = rows * weight.size >= LEAST_PRODUCTS and weight.shape[1] >= _FEWEST_FEATURES
    is_long_table = x.ndim == 2 and rows >= MANY_ROWS  # XLA's product is as fast for that
    if bfloat16 or is_long_table or not is_large:
        return None
    if not (_is_bias(bias, len(weight)) and _is_suited(weight)):
        return None
    return _native("dense").affine(jnp.asarray(x, weight.dtype), weight, bias)


def _suits_normalisation(x: Array, scale: Array | None, bias: Array | None) -> bool:
    is_affine = _is_vector(scale, x.shape[-1]) and _is_vector(bias, x.shape[-1])
    return is_affine and x.size >= LEAST_NUMBERS and _is_suited(x)


def normalise_channels(
    x: Array, axes: Sizes, scale: Array | None, bias: Array | None, eps: float, has_relu: bool
) -> tuple[Array, ...] | None:
    is_over_the_batch = axes == tuple(range(x.ndim - 1))
    if not (is_over_the_batch and _suits_normalisation(x, scale, bias)):
        return None
    return _native("norms").batch_norm(x, scale, bias, eps, 0.0 if has_relu else 1.0)


def normalise_samples(
    x: Array, axes: Sizes, scale: Array | None, bias: Array | None, eps: float
) -> Array | None:
    if len(axes) > 1 or not _suits_normalisation(x, scale, bias):
        return None
    return _native("norms").layer_norm(x, scale, bias, eps)


def run_cell(cell: Any, x: Array, state: Any, is_real: Array | None) -> tuple[Array, Any] | None:
    kind = vars(type(cell)).get("kernel")  # a subclass may compute something else
    if kind is None or math.prod(x.shape[:-1]) * cell.Wh.size < LEAST_PRODUCTS:
        return None
    rows = cell.gates * cell.Wh.shape[1]
    is_whole = len(cell.Wi) == len(cell.Wh) == rows and _is_bias(cell.bias, rows)
    has_one_bias = getattr(cell, "recurrent_bias", None) is None
    if not (is_whole and has_one_bias and _is_suited(cell.Wi, cell.Wh)):
        return None
    *samples, time, _ = x.shape
    h, c = state if kind == "LSTM" else (state, jnp.zeros_like(state))
    lengths = jnp.full(samples, time)
    if is_real is not None:
        lengths = is_real.sum(-1)
        x = jnp.where(is_real[..., None], x, 0)
    x = jnp.asarray(x, np.float32).reshape(-1, *x.shape[-2:])
    from_input = _native("dense").affine(x, cell.Wi, cell.bias)
    first = [part.reshape(len(x), -1) for part in (h, c)]
    recur = _native("recurrent").recur
    outputs, last_h, last_c = recur(from_input, cell.Wh, *first, lengths.astype(np.float32))
    last = last_h.reshape(h.shape), last_c.reshape(c.shape)
    return outputs.reshape(*samples, time, -1), last if kind == "LSTM" else last[0]


def attend(
    weights: Array, q: Array, k: Array, v: Array, mask: Array | None, is_plain: bool
) -> Array | None:
    is_large = q.size * k.shape[-2] >= LEAST_PRODUCTS
    if not is_plain or q.ndim > 3 or not is_large or not _is_suited(q, k, v):
        return None
    allowed = jnp.ones(1) if mask is None else jnp.asarray(mask)
    allowed = allowed.reshape((1,) * (4 - allowed.ndim) + allowed.shape)
    allowed = jnp.broadcast_to(allowed, (*allowed.shape[:3], k.shape[-2])).astype(np.float32)
    batches = [x.reshape(-1, *x.shape[-2:]) for x in (q, k, v)]
    y = _native("attention").attend(*batches, allowed, weights.shape[-3])
    return y.reshape(*q.shape[:-1], -1)


def interpolate(x: Array, size: Sizes) -> Array | None:
    if x.size < LEAST_NUMBERS or not _is_suited(x):
        return None
    for axis, length in enumerate(size, 1):
        x = _native("interpolation").resize(x, axis, x.shape[axis], length)
    return x


def pool(x: Array, largest: bool, window: Sizes, pad: Sizes, stride: Sizes) -> Array | None:
    if not largest or len(window) != 2 or any(pad) or x.size < LEAST_NUMBERS or not _is_suited(x):
        return None
    return _native("pooling").max_pool(x, window, stride)

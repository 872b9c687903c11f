"""Enlarging images, and reading them between their pixels."""

import math
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.scipy.ndimage import map_coordinates

from .._util.arrays import ArrayLike, real, widened
from .._util.checks import check_choice, check_count
from ..engine.levels import jit
from ..kernels import shortcut, shortcuts
from .base import Layer
from .builtin import builtin, wrong_input
from .printing import signature
from .windows import Sizes, check_axes

_AXES_OF_MODE = {"nearest": None, "linear": 1, "bilinear": 2, "trilinear": 3}
_BEYOND_THE_EDGE = {"zeros": "constant", "border": "nearest"}  # in SciPy's words


@builtin
class Upsample(Layer):
    """Enlarges the spatial axes by a `scale`, or to a `size`. Each is a number, or one per axis.

    `"nearest"` repeats each pixel a whole number of times. `"linear"`, `"bilinear"` and
    `"trilinear"` interpolate along one, two or three axes. They keep the corner pixels in the
    corners, as `jax.image.resize` and PyTorch by default do not.

    >>> fn.Upsample(2)([[[1], [4]]]).ravel().tolist()
    [1.0, 1.0, 4.0, 4.0]
    >>> fn.Upsample(2, "linear")([[[1], [4]]]).ravel().round().tolist()
    [1.0, 2.0, 3.0, 4.0]
    """

    def __init__(
        self,
        scale: float | tuple[float, ...] | None = None,
        mode: str = "nearest",
        *,
        size: int | Sizes | None = None,
    ) -> None:
        if isinstance(scale, str) or (scale is None) == (size is None):
            raise ValueError(
                'Give a scale or a size: Upsample(2, "bilinear"), or Upsample(size=(64, 64)).'
            )
        check_choice("mode", mode, _AXES_OF_MODE)
        self.mode = mode
        self.scale = _positive("scale", scale, must_be_whole=mode == "nearest")
        self.size = _positive("size", size, must_be_whole=True)
        given = self.scale or self.size
        if isinstance(given, tuple) and _AXES_OF_MODE[mode] not in (None, len(given)):
            raise ValueError(f"{mode!r} resizes {_AXES_OF_MODE[mode]} axes, but got {given}.")

    def __call__(self, x: ArrayLike) -> Array:
        x = real(x)
        given = self.scale or self.size
        rank = len(given) if isinstance(given, tuple) else _spatial_axes(x)
        check_axes(self, x, _AXES_OF_MODE[self.mode] or rank)
        lengths = np.array(x.shape[1:-1])
        if self.scale:
            size = np.floor(lengths * self.scale).astype(int)
        else:
            size = np.full(len(lengths), self.size, int)
        if not size.all():
            raise wrong_input(self, x, "an input that leaves some output")
        if self.mode != "nearest":
            return _interpolated(x, tuple(size.tolist()))
        if (size % lengths).any():
            fix = 'Use mode="bilinear" for other sizes.'
            raise wrong_input(self, x, f"lengths that divide {self.size}", fix)
        return _repeated(x, tuple((size // lengths).tolist()))

    def summary(self) -> str:
        setting = f"scale = {self.scale}" if self.scale else f"size = {self.size}"
        return signature(self, f":{self.mode}", setting)


def _spatial_axes(x: Array) -> int:
    """How many axes lie between the samples and the channels. There must be one at least."""
    return max(x.ndim - 2, 1)


def _positive(name: str, value: ArrayLike, must_be_whole: bool) -> ArrayLike:
    """None, a plain number or a tuple of them."""
    if value is None:
        return None
    numbers = np.asarray(value)
    are_positive = numbers.dtype.kind in "iuf" and numbers.size and (numbers > 0).all()
    if numbers.ndim > 1 or not are_positive or (must_be_whole and (numbers % 1).any()):
        kind = "whole number" if must_be_whole else "number"
        raise ValueError(f"{name} must be a positive {kind}, or a tuple of those; got {value!r}.")
    return tuple(numbers.tolist()) if numbers.ndim else numbers.item()


@partial(jit, static_argnums=1)
def _repeated(x: Array, counts: Sizes) -> Array:
    for axis, count in enumerate(counts, 1):
        x = jnp.repeat(x, count, axis)
    return x


@shortcut(shortcuts.interpolate)
@partial(jit, static_argnums=1)
def _interpolated(x: Array, size: Sizes) -> Array:
    for axis, length in enumerate(size, 1):
        last = x.shape[axis] - 1
        places = np.linspace(0, last, length)
        before = np.floor(places).astype(int)
        after = np.minimum(before + 1, last)
        later_axes = tuple(range(1, x.ndim - axis))
        share = np.expand_dims(places - before, later_axes).astype(x.dtype)
        x = jnp.take(x, before, axis) * (1 - share) + jnp.take(x, after, axis) * share
    return x


@builtin
class PixelShuffle(Layer):
    """Trades channels for resolution: (N, H, W, C·r²) becomes (N, H·r, W·r, C).

    The channels are read as (C, r down, r across), and likewise for any other number of spatial
    axes (Shi et al., 2016).

    >>> fn.PixelShuffle(2)([[[[1, 2, 3, 4]]]])[0, :, :, 0].tolist()
    [[1.0, 2.0], [3.0, 4.0]]
    """

    def __init__(self, r: int) -> None:
        check_count("The factor", r)
        self.r = int(r)

    def __call__(self, x: ArrayLike) -> Array:
        x = real(x)
        check_axes(self, x, _spatial_axes(x))
        samples, *lengths, channels = x.shape
        block = [self.r] * len(lengths)
        n_out, left_over = divmod(channels, math.prod(block))
        if left_over:
            raise wrong_input(self, x, f"a multiple of {math.prod(block)} channels")
        x = jnp.reshape(x, (samples, *lengths, n_out, *block))
        channel_axis = len(lengths) + 1
        order = [0]
        for axis in range(1, channel_axis):  # each axis is followed by its part of the block
            order += [axis, channel_axis + axis]
        x = x.transpose(*order, channel_axis)
        return x.reshape(samples, *(length * self.r for length in lengths), n_out)

    def summary(self) -> str:
        return signature(self, self.r)


def grid_sample(images: ArrayLike, grid: ArrayLike, padding_mode: str = "zeros") -> Array:
    """Read each image at the points of its grid, with linear interpolation.

    `images` is (N, H, W, C) and `grid` is (N, rows, columns, 2), or likewise in three dimensions.
    A point is (x, y), across and then down, from −1 at the first pixel to 1 at the last. Beyond
    those lie `"zeros"`, or copies of the `"border"`.

    >>> image = [[[[0], [10]], [[20], [30]]]]
    >>> fn.grid_sample(image, [[[[1, -1], [0, 0]]]]).ravel().tolist()
    [10.0, 15.0]
    """
    check_choice("padding_mode", padding_mode, _BEYOND_THE_EDGE)
    images, grid = real(images), real(grid)
    is_batch = images.ndim == grid.ndim > 2 and len(images) == len(grid)
    if not is_batch or grid.shape[-1] != images.ndim - 2:
        raise ValueError(
            "grid_sample takes images as (N, H, W, C) and a grid as (N, rows, columns, 2), but got "
            f"{images.shape} and {grid.shape}."
        )
    return _sampled(images, widened(grid), _BEYOND_THE_EDGE[padding_mode])


@partial(jit, static_argnums=2)
def _sampled(images: Array, grid: Array, mode: str) -> Array:
    last_pixels = np.array(images.shape[1:-1], grid.dtype) - 1
    points = (jnp.flip(grid, -1) + 1) / 2 * last_pixels

    def read(channel: Array, points: Array) -> Array:
        return map_coordinates(channel, jnp.unstack(points, axis=-1), order=1, mode=mode)

    read_image = jax.vmap(read, in_axes=(-1, None), out_axes=-1)
    return jax.vmap(read_image)(images, points)

"""Pooling: shrinking an image by taking the maximum or the mean of each window."""

from functools import partial, reduce
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array

from .._util.arrays import ArrayLike, real
from ..engine.levels import jit
from ..engine.numpy_inputs import as_jax
from ..kernels.windows import padded, taps
from .base import Layer
from .builtin import builtin, wrong_input
from .printing import signature
from .windows import Sizes, check_fits, padding, per_axis


class _Pool(Layer):
    def __init__(
        self, window: Sizes, *unnamed: Any, pad: Any = 0, stride: int | Sizes | None = None
    ) -> None:
        if unnamed:
            raise TypeError(f"Say which you mean: stride={unnamed[0]} or pad={unnamed[0]}.")
        if np.ndim(window) != 1:
            raise ValueError(
                f"The window is a tuple with a size per axis, such as {(window,) * 2}."
            )
        self.window = per_axis("window", window, len(window))
        self.pad = padding(pad, self.window)
        self.stride = per_axis("stride", window if stride is None else stride, len(window))

    def _reduce(self, x: ArrayLike, largest: bool) -> Array:
        x = real(x)
        check_fits(self, x, self.window, self.pad, None)
        return _pool(x, largest, self.window, self.pad, self.stride)

    def summary(self) -> str:
        return signature(self, self.window, pad=(self.pad, 0), stride=(self.stride, self.window))


@partial(jit, static_argnums=range(1, 5))
def _pool(x: Array, largest: bool, window: Sizes, pad: Sizes, stride: Sizes) -> Array:
    x = padded(x, pad, -np.inf if largest else 0)
    for axis, (size, step) in enumerate(zip(window, stride, strict=True), 1):
        x = reduce(_larger if largest else jnp.add, taps(x, axis, size, step))
    return x if largest else x / float(np.prod(window))


def _larger(a: Array, b: Array) -> Array:
    """The maximum. Unlike `jnp.maximum`, it sends a tie's whole gradient to one side."""
    return jnp.where((a >= b) | jnp.isnan(a), a, b)


@builtin
class MaxPool(_Pool):
    """The maximum of each window. The stride defaults to the window, and padding is ignored.

    >>> fn.MaxPool((2, 2))(np.zeros((1, 28, 28, 6))).shape
    (1, 14, 14, 6)
    """

    def __call__(self, x: ArrayLike) -> Array:
        return self._reduce(x, largest=True)


@builtin
class MeanPool(_Pool):
    """The mean of each window. The stride defaults to the window, and padding counts as zeros.

    >>> fn.MeanPool((2,))([[[1], [2], [3], [4]]]).ravel().tolist()
    [1.5, 3.5]
    """

    def __call__(self, x: ArrayLike) -> Array:
        return self._reduce(x, largest=False)


def _positions(layer: Layer, x: ArrayLike) -> tuple[Array, Sizes]:
    """`x` as (samples, positions, channels), and the shape it has once pooled."""
    x = real(x)
    if x.ndim < 3:
        raise wrong_input(layer, x, "(samples, spatial axes, channels)")
    shape = (len(x), *[1] * (x.ndim - 2), x.shape[-1])
    return as_jax(x).reshape(len(x), -1, x.shape[-1]), shape


@builtin
class GlobalMaxPool(Layer):
    """Each channel's maximum over all positions: (N, H, W, C) becomes (N, 1, 1, C)."""

    def __call__(self, x: ArrayLike) -> Array:
        x, shape = _positions(self, x)
        return jnp.take_along_axis(x, x.argmax(1, keepdims=True), 1).reshape(shape)


@builtin
class GlobalMeanPool(Layer):
    """Each channel's mean over all positions: (N, H, W, C) becomes (N, 1, 1, C)."""

    def __call__(self, x: ArrayLike) -> Array:
        x, shape = _positions(self, x)
        return x.mean(1).reshape(shape)

"""Dropout and normalisation, and the train and test modes that steer them."""

from functools import partial
from typing import Any, Literal

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from .._util.arrays import ArrayLike, known, real
from ..functions.activations import identity
from ..functions.initialisers import ones, zeros
from ..functions.modes import istraining, random_key
from ..sketches import kernel
from .base import Layer, set_everywhere
from .builtin import Function, Weighted, activate, builtin, wrong_input
from .printing import signature


def trainmode(model: Any, mode: bool | Literal["auto"] = True) -> Any:
    """Keep `Dropout` and `BatchNorm` active, also outside gradients. Returns the model."""
    if mode not in (True, False, "auto"):
        raise ValueError(f'The mode must be True, False or "auto", not {mode!r}.')
    set_everywhere(model, "active", None if mode == "auto" else bool(mode))
    return model


def testmode(model: Any, mode: bool | Literal["auto"] = True) -> Any:
    """Keep `Dropout` and `BatchNorm` inactive, also inside gradients. Returns the model.

    `testmode(model, "auto")` restores the default: active exactly while a gradient is taken.
    """
    return trainmode(model, not mode if isinstance(mode, bool) else mode)


testmode.__test__ = False  # type: ignore[attr-defined]  # or pytest collects it once imported


def is_active(layer: Any) -> bool:
    return istraining() if layer.active is None else layer.active


@builtin
class Dropout(Layer):
    """In training, zeroes each element with probability `p` and scales the rest by 1/(1 − p).

    Otherwise it does nothing. With `axis`, the mask varies along that axis only.

    >>> fn.Dropout(0.5)([1, 2]).tolist()
    [1.0, 2.0]
    """

    switches = ("active",)

    def __init__(
        self, p: float, axis: int | tuple[int, ...] | None = None, active: bool | None = None
    ) -> None:
        if not 0 <= p <= 1:
            raise ValueError(f"Dropout takes a probability from 0 to 1, not {p}.")
        self.p, self.axis, self.active = float(p), axis, active

    def __call__(self, x: ArrayLike) -> Array:
        x = real(x)
        if not is_active(self) or self.p == 0:
            return jnp.asarray(x)
        axes = range(x.ndim) if self.axis is None else np.arange(x.ndim)[np.ravel(self.axis)]
        shape = tuple(n if axis in axes else 1 for axis, n in enumerate(x.shape))
        return _drop(x, random_key(), self.p, shape)

    def summary(self) -> str:
        return signature(self, self.p, axis=(self.axis, None), active=(self.active, None))


@partial(kernel, static_argnums=3)
def _drop(x: Array, key: Array, p: float, shape: tuple[int, ...]) -> Array:
    kept = jax.random.uniform(key, shape, jnp.float32) >= p
    return x * jnp.where(kept, jnp.divide(1, 1 - p), 0).astype(x.dtype)


def _standardise(x: Array, mean: Any, variance: Any, layer: Any) -> Array:
    y = (x - mean) * jax.lax.rsqrt(variance + layer.eps)
    return activate(layer.act, y if layer.scale is None else y * layer.scale + layer.bias)


@builtin
class BatchNorm(Weighted):
    """Standardises each channel, the last axis, then scales, shifts and applies `act`.

    In training it uses the batch's mean and variance, and moves its running `mean` and `variance`
    towards them by `momentum`. Otherwise it uses the running ones (Ioffe and Szegedy, 2015).

    >>> fn.trainmode(fn.BatchNorm(1))([[1], [3]]).round(3).tolist()
    [[-1.0], [1.0]]
    """

    buffers = ("mean", "variance")
    switches = ("active",)
    bias: Any
    scale: Any
    mean: Any
    variance: Any

    def __init__(
        self,
        channels: int,
        act: Function = identity,
        affine: bool = True,
        track_stats: bool = True,
        active: bool | None = None,
        eps: float = 1e-5,
        momentum: float = 0.1,
    ) -> None:
        self.bias, self.scale = (zeros(channels), ones(channels)) if affine else (None, None)
        self.mean, self.variance = (zeros(channels), ones(channels)) if track_stats else (None,) * 2
        self.channels, self.act, self.active = int(channels), act, active
        self.eps, self.momentum = eps, momentum

    def __call__(self, x: ArrayLike) -> Array:
        x = jnp.asarray(real(x))
        if x.ndim < 2 or x.shape[-1] != self.channels:
            wanted = f"a batch with {self.channels} channels on the last axis"
            raise wrong_input(self, x, wanted, "For one sample, use x[None]." * (x.ndim == 1))
        if self.mean is not None and not is_active(self):
            return _standardise(x, self.mean, self.variance, self)
        count, axes = x.size // self.channels, tuple(range(x.ndim - 1))
        if count == 1 and is_active(self):
            raise wrong_input(
                self,
                x,
                "more than one value per channel in training",
                "Use larger batches; DataLoader(..., partial=False) drops a last batch of one.",
            )
        mean, variance = x.mean(axes), x.var(axes)
        if self.mean is not None:
            self.mean = self._moved(self.mean, mean)
            self.variance = self._moved(self.variance, variance * (count / (count - 1)))
        return _standardise(x, mean, variance, self)

    def _moved(self, running: Array, batch: Array) -> Array:
        new = jax.lax.stop_gradient((1 - self.momentum) * running + self.momentum * batch)
        if (value := known(new)) is not None:
            return value
        return new if istraining() else running  # a user's own jit cannot change the model

    def summary(self) -> str:
        return signature(
            self,
            self.channels,
            affine=(self.scale is not None, True),
            track_stats=(self.mean is not None, True),
            active=(self.active, None),
        )


@builtin
class LayerNorm(Weighted):
    """Standardises each sample over its last axes, of shape `size`, then scales and shifts.

    >>> fn.LayerNorm(2)([1, 3]).round(3).tolist()
    [-1.0, 1.0]
    """

    scale: Any
    bias: Any

    def __init__(
        self,
        size: int | tuple[int, ...],
        act: Function = identity,
        affine: bool = True,
        eps: float = 1e-5,
    ) -> None:
        self.size = tuple(np.ravel(size).tolist())
        self.scale, self.bias = (ones(*self.size), zeros(*self.size)) if affine else (None, None)
        self.act, self.eps = act, eps

    def __call__(self, x: ArrayLike) -> Array:
        x, axes = jnp.asarray(real(x)), tuple(range(-len(self.size), 0))
        if x.ndim < len(axes) or (self.scale is not None and x.shape[axes[0] :] != self.size):
            raise wrong_input(self, x, f"an input that ends in {self.size}")
        return _standardise(x, x.mean(axes, keepdims=True), x.var(axes, keepdims=True), self)

    def summary(self) -> str:
        return signature(self, *self.size, affine=(self.scale is not None, True))

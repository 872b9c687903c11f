"""Dropout and normalisation, and the train and test modes that steer them."""

from functools import partial
from typing import Any, Literal

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from .._util.arrays import ArrayLike, concrete, real
from ..engine.levels import is_direct, jit
from ..functions.activations import identity
from ..functions.initialisers import ones, zeros
from ..functions.modes import istraining, random_key
from .base import Layer, set_everywhere
from .builtin import Function, Weighted, activate, builtin, wrong_input
from .calling import is_inside_model
from .graph import FROZEN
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
    """Whether a layer such as `Dropout` should act as it does in training."""
    if FROZEN in vars(layer):
        return False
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


@partial(jit, static_argnums=3)
def _drop(x: Array, key: Array, p: float, shape: tuple[int, ...]) -> Array:
    kept = jax.random.uniform(key, shape, jnp.float32) >= p
    return x * jnp.where(kept, jnp.divide(1, 1 - p), 0).astype(x.dtype)


@partial(jit, static_argnums=1)
def _moments(x: Array, axes: tuple[int, ...]) -> tuple[Array, Array]:
    return jnp.mean(x, axes, keepdims=True), jnp.var(x, axes, keepdims=True)


@jit
def _standardise(x: Array, mean: Array, variance: Array, eps: float) -> Array:
    return (x - mean) * jax.lax.rsqrt(variance + eps)


def _normalised(layer: Any, x: Array, mean: Array, variance: Array) -> Array:
    y = _standardise(x, mean, variance, layer.eps)
    if layer.scale is not None:
        y = y * layer.scale + layer.bias
    return activate(layer.act, y)


@builtin
class BatchNorm(Weighted):
    """Standardises each channel, the last axis, then scales, shifts and applies `act`.

    In training it uses the batch's mean and variance, and moves its running `mean` and `variance`
    towards them by `momentum`. Otherwise it uses the running ones, and a model that holds it can
    take a single sample (Ioffe and Szegedy, 2015).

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
        self.bias = zeros(channels) if affine else None
        self.scale = ones(channels) if affine else None
        self.mean = zeros(channels) if track_stats else None
        self.variance = ones(channels) if track_stats else None
        self.channels = int(channels)
        self.act = act
        self.active = active
        self.eps = eps
        self.momentum = momentum

    def __call__(self, x: ArrayLike) -> Array:
        x = jnp.asarray(real(x))
        if x.shape[-1:] != (self.channels,):
            raise wrong_input(self, x, f"{self.channels} channels on the last axis")
        if (
            x.ndim == 1 and not is_inside_model()
        ):  # as in Flux, since it could be one channel's batch
            raise wrong_input(self, x, "a batch", "For one sample, use x[None].")
        if self.mean is not None and not is_active(self):
            return _normalised(self, x, self.mean, self.variance)
        count = x.size // self.channels
        if count == 1 and (is_active(self) or x.ndim == 1):
            raise wrong_input(
                self,
                x,
                "more than one value per channel, to take their mean and variance",
                "Use larger batches; DataLoader(..., partial=False) drops a last batch of one.",
            )
        mean, variance = _moments(x, tuple(range(x.ndim - 1)))
        if self.mean is not None:
            unbiased = variance * (count / (count - 1))
            self.mean = self._moved(self.mean, mean.ravel())
            self.variance = self._moved(self.variance, unbiased.ravel())
        return _normalised(self, x, mean, variance)

    def _moved(self, running: Array, batch: Array) -> Array:
        new = jax.lax.stop_gradient((1 - self.momentum) * running + self.momentum * batch)
        if (value := concrete(new)) is not None:
            return value
        if istraining() or is_direct():
            return new
        raise RuntimeError(
            "BatchNorm in trainmode updates its statistics, and inside jax.jit or jax.vmap the "
            'new ones would be lost. Call model(x) itself, or use testmode(model, "auto").'
        )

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
        x = jnp.asarray(real(x))
        axes = tuple(range(-len(self.size), 0))
        if x.ndim < len(axes) or (self.scale is not None and x.shape[axes[0] :] != self.size):
            raise wrong_input(self, x, f"an input that ends in {self.size}")
        return _normalised(self, x, *_moments(x, axes))

    def summary(self) -> str:
        return signature(self, *self.size, affine=(self.scale is not None, True))

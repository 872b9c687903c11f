"""Random changes to images: fresh at every training step, or as fixed copies."""

from itertools import groupby
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from .._util.arrays import ArrayLike, real
from .._util.checks import check_count
from ..engine.randomness import seeded
from ..functions.modes import random_key
from ..layers.base import Layer
from ..layers.builtin import builtin
from ..layers.printing import signature
from ..layers.switching import is_active
from .batches import piecewise, with_channels
from .sampling import places, resample


class Augmentation(Layer):
    """A layer that changes each image at random in training, and otherwise does nothing.

    A new kind needs one method, `change`.

    >>> class Brighten(fn.vision.Augmentation):
    ...     def change(self, x, key):
    ...         return x + jax.random.uniform(key, (len(x), 1, 1, 1))
    >>> x = np.zeros((2, 8, 8))
    >>> bool(Brighten()(x).any()), bool(Brighten().apply(x).any())
    (False, True)
    """

    switches = ("active",)
    active: bool | None = None

    def change(self, x: Array, key: Array) -> Array:
        """Change float images of shape (N, H, W, C), drawing all chance from `key`."""
        raise NotImplementedError(f"{type(self).__name__} needs a method change(self, x, key).")

    def __call__(self, images: ArrayLike) -> Array:
        x = real(with_channels(images))
        x = self.change(jnp.asarray(x), random_key()) if is_active(self) else jnp.asarray(x)
        return x.reshape(np.shape(images))

    def apply(self, images: ArrayLike, seed: int | None = None) -> np.ndarray:
        """Change the images now, keeping their shape and type. Without a seed, follow `fn.seed`."""
        x = with_channels(images)
        with seeded(seed):
            changed = piecewise(lambda piece: _apply(self, piece, random_key()), x)
        return changed.astype(x.dtype, copy=False).reshape(np.shape(images))

    def summary(self) -> str:
        if self.parts():
            return super().summary()
        settings = (value for name, value in vars(self).items() if name != "active")
        return signature(self, *settings, active=(self.active, None))


@jax.jit
def _apply(augmentation: Augmentation, x: Array, key: Array) -> Array:
    changed = augmentation.change(x.astype(jnp.float32), key)
    if x.dtype.kind in "iu":
        changed = changed.round().clip(float(jnp.iinfo(x.dtype).min), float(jnp.iinfo(x.dtype).max))
    return (changed > 0.5 if x.dtype == bool else changed).astype(x.dtype)


class Warp(Augmentation):
    """An augmentation that moves pixels. A new kind needs one method, `source`."""

    def source(self, down: Array, across: Array, key: Array) -> tuple[Array, Array]:
        """Where each pixel comes from. Places are (N, H, W), in pixels from the image's centre."""
        raise NotImplementedError(f"{type(self).__name__} needs a method source.")

    def change(self, x: Array, key: Array) -> Array:
        return resample(x, *self.source(*places(x), key))


@builtin
class Augment(Augmentation):
    """Augmentations applied from left to right.

    Warps that follow one another share one resampling, which is faster and blurs less.

    >>> distort = fn.vision.Augment(fn.vision.Rotate(10), fn.vision.Shift(2))
    >>> model = fn.Chain(distort, fn.flatten, fn.Dense(784, 10))  # fresh at every step
    >>> distort.apply(np.zeros((5, 28, 28, 1), np.uint8), seed=0).dtype
    dtype('uint8')
    """

    def __init__(self, *steps: Augmentation) -> None:
        for step in steps:
            if not isinstance(step, Augmentation):
                raise TypeError(f"Augment takes augmentations, such as Rotate(10), not {step!r}.")
        self.steps = steps

    def change(self, x: Array, key: Array) -> Array:
        keyed: Any = zip(self.steps, jax.random.split(key, len(self.steps)), strict=True)
        running = (pair for pair in keyed if pair[0].active is not False or self.active is False)
        for are_warps, group in groupby(running, lambda pair: isinstance(pair[0], Warp)):
            if are_warps:
                where = places(x)
                for warp, own_key in reversed(list(group)):  # from the result back to the source
                    where = warp.source(*where, own_key)
                x = resample(x, *where)
            else:
                for step, own_key in group:
                    x = step.change(x, own_key)
        return x


def augmented(
    images: ArrayLike,
    labels: ArrayLike,
    augmentation: Augmentation,
    copies: int = 1,
    seed: int | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """The images and then `copies` changed copies of them all, with their labels.

    Split off validation rows first, or their copies will be trained on.

    >>> x, y = fn.vision.augmented(np.ones((2, 8, 8)), [3, 7], fn.vision.Shift(1), copies=2)
    >>> x.shape, y.tolist()
    ((6, 8, 8), [3, 7, 3, 7, 3, 7])
    """
    check_count("copies", copies, least=0)
    if len(images) != len(labels):
        raise ValueError(f"There are {len(images)} images but {len(labels)} labels.")
    if not isinstance(augmentation, Augmentation):
        raise TypeError("Pass one augmentation; join several with Augment(first, second).")
    with seeded(seed):
        changed = [augmentation.apply(images) for _ in range(copies)]
    return np.concatenate([images, *changed]), np.concatenate([labels] * (copies + 1))


def interval(
    layer: Layer, low: float, high: float, least: float = -np.inf, most: float = np.inf
) -> tuple[float, float]:
    """The checked range that a layer draws from."""
    if not (least <= low <= high <= most and np.isfinite(high - low)):
        limits = f" within {least:g} to {most:g}" * bool(np.isfinite(least))
        raise ValueError(
            f"{type(layer).__name__} needs a range from low to high{limits}, not {low} to {high}."
        )
    return float(low), float(high)


def draw(key: Array, like: Array, low: float, high: float) -> Array:
    """One uniform number for each image, shaped to broadcast against `like`."""
    return jax.random.uniform(key, (len(like),) + (1,) * (like.ndim - 1), jnp.float32, low, high)


@builtin
class Blur(Augmentation):
    """Gaussian blur. `Blur(s)` draws σ from 0 to s pixels, and `Blur(a, b)` from a to b."""

    def __init__(self, sigma: float, most: float | None = None) -> None:
        low, high = (0, sigma) if most is None else (sigma, most)
        self.low, self.high = interval(self, low, high, 0)

    def change(self, x: Array, key: Array) -> Array:
        radius = int(4 * self.high + 0.5)
        sigma = jnp.maximum(draw(key, x, self.low, self.high), 1e-3)
        bell = [jnp.exp(-0.5 * (offset / sigma) ** 2) for offset in range(-radius, radius + 1)]
        for axis in (1, 2):
            padded = jnp.pad(x, [(radius * (a == axis),) * 2 for a in range(4)], "edge")
            moved = (
                jax.lax.slice_in_dim(padded, i, i + x.shape[axis], 1, axis)
                for i in range(len(bell))
            )
            x = jnp.asarray(sum(map(jnp.multiply, bell, moved, strict=True))) / sum(bell)
        return x


@builtin
class PixelDropout(Augmentation):
    """Blacks out pixels. `PixelDropout(p)` draws each image's rate from 0 to p, `(a, b)` a to b.

    Unlike `Dropout`, it takes all channels of a pixel together, and does not brighten the rest.
    """

    def __init__(self, p: float, most: float | None = None) -> None:
        low, high = (0, p) if most is None else (p, most)
        self.low, self.high = interval(self, low, high, 0, 1)

    def change(self, x: Array, key: Array) -> Array:
        first, second = jax.random.split(key)
        rate = draw(first, x, self.low, self.high)
        return jnp.where(jax.random.uniform(second, (*x.shape[:3], 1)) < rate, 0, x)

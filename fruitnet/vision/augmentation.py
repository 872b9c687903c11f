"""Random changes to images: fresh at every training step, or as fixed copies."""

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
from .batches import map_images, with_channels
from .sampling import Coordinates, coordinates, resample

_BLUR_RADIUS = 4  # standard deviations, beyond which the Gaussian is cut off, as in SciPy
_LEAST_SIGMA = 1e-3  # blurs nothing, like a σ of zero, but can be divided by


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
        """Change float images of shape (N, H, W, C), with random numbers from `key`."""
        raise NotImplementedError(f"{type(self).__name__} needs a method change(self, x, key).")

    def __call__(self, images: ArrayLike) -> Array:
        x = jnp.asarray(real(with_channels(images)))
        if is_active(self):
            x = self.change(x, random_key())
        return x.reshape(np.shape(images))

    def apply(self, images: ArrayLike, seed: int | None = None) -> np.ndarray | Array:
        """Change the images now, keeping their shape and type. Without a seed, follow `fn.seed`."""
        x = with_channels(images)
        with seeded(seed):
            changed = map_images(lambda chunk: _apply(self, chunk, random_key()), x)
        return changed.astype(x.dtype, copy=False).reshape(np.shape(images))

    def summary(self) -> str:
        if self.parts():
            return super().summary()
        settings = (value for name, value in vars(self).items() if name != "active")
        return signature(self, *settings, active=(self.active, None))


@jax.jit
def _apply(augmentation: Augmentation, x: Array, key: Array) -> Array:
    """Change the images as floats, and give them their own type back."""
    changed = augmentation.change(x.astype(jnp.float32), key)
    if x.dtype == bool:
        return changed > 0.5
    if x.dtype.kind in "iu":
        limits = jnp.iinfo(x.dtype)
        changed = changed.round().clip(float(limits.min), float(limits.max))
    return changed.astype(x.dtype)


class Warp(Augmentation):
    """An augmentation that moves pixels. A new kind needs one method, `source`."""

    def source(self, down: Array, across: Array, key: Array) -> Coordinates:
        """The coordinates that each pixel of the result is read from, given its own."""
        raise NotImplementedError(f"{type(self).__name__} needs a method source.")

    def change(self, x: Array, key: Array) -> Array:
        return _warp(x, [(self, key)])


def _warp(x: Array, warps: list[tuple[Warp, Array]]) -> Array:
    """Apply some warps, each with its key, in a single resampling."""
    down, across = coordinates(x)
    for warp, key in reversed(warps):  # from the result back to the original image
        down, across = warp.source(down, across, key)
    return resample(x, down, across)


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
        keys = jax.random.split(key, len(self.steps))
        waiting: list[tuple[Warp, Array]] = []
        for step, step_key in zip(self.steps, keys, strict=True):
            if self._skips(step):
                continue
            if isinstance(step, Warp):
                waiting.append((step, step_key))
                continue
            if waiting:
                x = _warp(x, waiting)
                waiting = []
            x = step.change(x, step_key)
        if waiting:
            x = _warp(x, waiting)
        return x

    def _skips(self, step: Augmentation) -> bool:
        """Whether this step alone is switched off. If the whole is, `apply` still runs them all."""
        return step.active is False and self.active is not False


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


def checked_range(
    layer: Layer, low: float, high: float, within: tuple[float, float] | None = None
) -> tuple[float, float]:
    """The range that a layer draws from, if it is finite, in order, and `within` any limits."""
    is_valid = low <= high and np.isfinite(high - low)
    limits = ""
    if within is not None:
        least, most = within
        is_valid = is_valid and least <= low and high <= most
        limits = f" within {least:g} to {most:g}"
    if not is_valid:
        raise ValueError(
            f"{type(layer).__name__} needs a range from low to high{limits}, not {low} to {high}."
        )
    return float(low), float(high)


def uniform_per_image(key: Array, batch: Array, low: float, high: float) -> Array:
    """One uniform random number for each image, shaped to broadcast against `batch`."""
    other_axes = (1,) * (batch.ndim - 1)
    return jax.random.uniform(key, (len(batch), *other_axes), jnp.float32, low, high)


@builtin
class Blur(Augmentation):
    """Gaussian blur. `Blur(s)` draws σ from 0 to s pixels, and `Blur(a, b)` from a to b."""

    def __init__(self, sigma: float, most: float | None = None) -> None:
        low, high = (0, sigma) if most is None else (sigma, most)
        self.low, self.high = checked_range(self, low, high, within=(0, np.inf))

    def change(self, x: Array, key: Array) -> Array:
        radius = int(_BLUR_RADIUS * self.high + 0.5)
        sigma = jnp.maximum(uniform_per_image(key, x, self.low, self.high), _LEAST_SIGMA)
        weights = [jnp.exp(-0.5 * (offset / sigma) ** 2) for offset in range(-radius, radius + 1)]
        # A Gaussian blur in two dimensions is one down the columns and then one along the rows.
        x = _moving_average(x, weights, axis=1)
        return _moving_average(x, weights, axis=2)


def _moving_average(x: Array, weights: list[Array], axis: int) -> Array:
    """Each pixel's weighted mean with its neighbours along one axis. Edge pixels continue."""
    radius = len(weights) // 2
    padding = [(0, 0)] * x.ndim
    padding[axis] = (radius, radius)
    padded = jnp.pad(x, padding, mode="edge")
    total = jnp.zeros_like(x)
    for start, weight in enumerate(weights):
        total += weight * jax.lax.slice_in_dim(padded, start, start + x.shape[axis], axis=axis)
    return total / sum(weights)


@builtin
class PixelDropout(Augmentation):
    """Blacks out pixels. `PixelDropout(p)` draws each image's rate from 0 to p, `(a, b)` a to b.

    Unlike `Dropout`, it takes all channels of a pixel together, and does not brighten the rest.
    """

    def __init__(self, p: float, most: float | None = None) -> None:
        low, high = (0, p) if most is None else (p, most)
        self.low, self.high = checked_range(self, low, high, within=(0, 1))

    def change(self, x: Array, key: Array) -> Array:
        rate_key, pixel_key = jax.random.split(key)
        rate = uniform_per_image(rate_key, x, self.low, self.high)
        count, height, width, _ = x.shape
        is_dropped = jax.random.uniform(pixel_key, (count, height, width, 1)) < rate
        return jnp.where(is_dropped, 0, x)

"""Moving pixels about: at random, to augment, or by rule, to straighten."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from .._util.arrays import ArrayLike
from ..layers.builtin import builtin
from .augmentation import Warp, draw, interval
from .batches import piecewise, with_channels
from .sampling import places, resample

Places = tuple[Array, Array]


class _Symmetric(Warp):
    """A warp by an amount drawn from −a to a, or from a to b."""

    limit = np.inf

    def __init__(self, amount: float, most: float | None = None) -> None:
        ends = (-amount, amount) if most is None else (amount, most)
        self.low, self.high = interval(self, *ends, -self.limit, self.limit)


@builtin
class Rotate(_Symmetric):
    """Turns anticlockwise about the centre: `Rotate(a)` by −a to a degrees, `Rotate(a, b)` a to b.

    >>> fn.vision.Rotate(90, 90).apply([[[1, 2], [3, 4]]]).tolist()
    [[[2, 4], [1, 3]]]
    """

    def source(self, down: Array, across: Array, key: Array) -> Places:
        angle = jnp.radians(draw(key, down, self.low, self.high))
        cos, sin = _once(jnp.cos(angle), jnp.sin(angle))
        return cos * down + sin * across, cos * across - sin * down


@builtin
class Shear(_Symmetric):
    """Slants to the right: `Shear(a)` by −a to a degrees, and `Shear(a, b)` by a to b."""

    limit = 89

    def source(self, down: Array, across: Array, key: Array) -> Places:
        (slant,) = _once(jnp.tan(jnp.radians(draw(key, down, self.low, self.high))))
        return down, across + slant * down


@builtin
class Shift(_Symmetric):
    """Moves down and right by separate draws: `Shift(a)` −a to a pixels, `Shift(a, b)` a to b."""

    def source(self, down: Array, across: Array, key: Array) -> Places:
        rows, columns = _once(*(draw(k, down, self.low, self.high) for k in jax.random.split(key)))
        return down - rows, across - columns


@builtin
class Zoom(Warp):
    """Scales about the centre by a factor from `low` to `high`, as in `Zoom(0.9, 1.1)`.

    With `stretch=True`, height and width get separate factors.
    """

    def __init__(self, low: float, high: float, stretch: bool = False) -> None:
        self.low, self.high = interval(self, low, high, 0.01, 100)
        self.stretch = bool(stretch)

    def source(self, down: Array, across: Array, key: Array) -> Places:
        keys = jax.random.split(key) if self.stretch else (key, key)
        tall, wide = _once(*(1 / draw(k, down, self.low, self.high) for k in keys))
        return down * tall, across * wide


@builtin
class Flip(Warp):
    """Mirrors each image with probability `p`: left to right, or top to bottom if `vertical`."""

    def __init__(self, p: float = 0.5, vertical: bool = False) -> None:
        if not 0 <= p <= 1:
            raise ValueError(f"Flip takes a probability from 0 to 1, not {p}.")
        self.p, self.vertical = float(p), bool(vertical)

    def source(self, down: Array, across: Array, key: Array) -> Places:
        (sign,) = _once(jnp.where(draw(key, down, 0, 1) < self.p, -1.0, 1.0))
        return (sign * down, across) if self.vertical else (down, sign * across)


@builtin
class Elastic(Warp):
    """Bends like a rubber sheet (Simard, Steinkraus and Platt, 2003).

    Each pixel moves by a normal amount along each axis, with standard deviation `pixels`. The
    moves are noise under a Gaussian blur of σ = `smoothness`, so nearby pixels move together.
    """

    def __init__(self, pixels: float = 1.0, smoothness: float = 4.0) -> None:
        if not (0 <= pixels < np.inf and 0 < smoothness < np.inf):
            raise ValueError(
                f"Elastic needs pixels ≥ 0 and smoothness > 0, not {pixels} and {smoothness}."
            )
        self.pixels, self.smoothness = float(pixels), float(smoothness)

    def source(self, down: Array, across: Array, key: Array) -> Places:
        tall, wide = map(self._bells, down.shape[1:])
        noise = jax.random.normal(key, (2, len(down), len(tall), len(wide)), jnp.float32)
        moves = jnp.einsum("anij,ih,jw->anhw", self.pixels * noise, tall, wide)
        return down + moves[0], across + moves[1]

    def _bells(self, length: int) -> np.ndarray:
        """Bell curves along one axis. Noise on a coarse grid blurs to the same kind of field."""
        spacing = max(1.5 * self.smoothness, 1)
        centres = spacing * np.arange(-1, np.ceil((length - 1) / spacing) + 2)
        bells = np.exp(-0.5 * ((centres[:, None] - np.arange(length)) / self.smoothness) ** 2)
        return (bells / np.linalg.norm(bells, axis=0)).astype(np.float32)


def _once(*values: Array) -> tuple[Array, ...]:
    """Stop the compiler from working out each image's numbers again at every pixel."""
    return jax.lax.optimization_barrier(values)


@builtin
def deskew(images: ArrayLike) -> Any:
    """Stand bright strokes on a dark ground upright, with their centre of mass in the middle.

    The slant is the least-squares slope of the ink's column against its row, up to 45°.
    The result is float32, with the shape and the scale of the images.

    >>> fn.vision.deskew(np.eye(5)[None])[0, 0].round(3).tolist()
    [0.0, 0.0, 1.0, 0.0, 0.0]
    """
    return piecewise(_deskew, with_channels(images)).reshape(np.shape(images))


@jax.jit
def _deskew(x: Array) -> Array:
    ground = x.min((1, 2), keepdims=True).astype(jnp.float32)
    ink = (x - ground).sum(3)
    ink /= jnp.maximum(ink.sum((1, 2), keepdims=True), 1e-30)

    def mean(values: Array) -> Array:
        return (ink * values).sum((1, 2), keepdims=True)

    down, across = places(x)
    row, column = mean(down), mean(across)
    slant = mean((down - row) * (across - column)) / (mean((down - row) ** 2) + 1e-6)
    framed = jnp.pad(x - ground, ((0, 0), (1, 1), (1, 1), (0, 0)))  # so that no ink is smeared in
    return ground + resample(framed, down + row, across + column + slant.clip(-1, 1) * down)

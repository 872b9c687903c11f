"""Moving pixels about: at random, to augment, or by rule, to straighten."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from .._util.arrays import ArrayLike
from ..layers.builtin import builtin
from .augmentation import Warp, checked_range, uniform_per_image
from .batches import Batch, map_images, with_channels
from .sampling import Coordinates, coordinates, resample

_SHEAR_LIMITS = (-89, 89)  # degrees; at 90 the slope is infinite
_ZOOM_LIMITS = (0.01, 100)  # a rough choice, beyond which a factor is surely a mistake
_NOISE_SPACING = 1.5  # standard deviations of `Elastic`'s blur, between two values of its noise
# These keep `deskew` from dividing by zero, for a blank image and for a level stroke.
_LEAST_INK = 1e-30
_LEAST_VARIANCE = 1e-6


class _Symmetric(Warp):
    """A warp by an amount drawn from −a to a, or from a to b."""

    limits: tuple[float, float] | None = None

    def __init__(self, amount: float, most: float | None = None) -> None:
        low, high = (-amount, amount) if most is None else (amount, most)
        self.low, self.high = checked_range(self, low, high, within=self.limits)


@builtin
class Rotate(_Symmetric):
    """Turns anticlockwise about the centre: `Rotate(a)` by −a to a degrees, `Rotate(a, b)` a to b.

    >>> fn.vision.Rotate(90, 90).apply([[[1, 2], [3, 4]]]).tolist()
    [[[2, 4], [1, 3]]]
    """

    def source(self, down: Array, across: Array, key: Array) -> Coordinates:
        angle = jnp.radians(uniform_per_image(key, down, self.low, self.high))
        cos = _computed_once(jnp.cos(angle))
        sin = _computed_once(jnp.sin(angle))
        return cos * down + sin * across, cos * across - sin * down


@builtin
class Shear(_Symmetric):
    """Slants to the right: `Shear(a)` by −a to a degrees, and `Shear(a, b)` by a to b."""

    limits = _SHEAR_LIMITS

    def source(self, down: Array, across: Array, key: Array) -> Coordinates:
        angle = jnp.radians(uniform_per_image(key, down, self.low, self.high))
        slope = _computed_once(jnp.tan(angle))
        return down, across + slope * down


@builtin
class Shift(_Symmetric):
    """Moves down and right by separate draws: `Shift(a)` −a to a pixels, `Shift(a, b)` a to b."""

    def source(self, down: Array, across: Array, key: Array) -> Coordinates:
        row_key, column_key = jax.random.split(key)
        rows = _computed_once(uniform_per_image(row_key, down, self.low, self.high))
        columns = _computed_once(uniform_per_image(column_key, down, self.low, self.high))
        return down - rows, across - columns


@builtin
class Zoom(Warp):
    """Scales about the centre by a factor from `low` to `high`, as in `Zoom(0.9, 1.1)`.

    With `stretch=True`, height and width get separate factors.
    """

    def __init__(self, low: float, high: float, stretch: bool = False) -> None:
        self.low, self.high = checked_range(self, low, high, within=_ZOOM_LIMITS)
        self.stretch = bool(stretch)

    def source(self, down: Array, across: Array, key: Array) -> Coordinates:
        height_key, width_key = jax.random.split(key) if self.stretch else (key, key)
        height_factor = uniform_per_image(height_key, down, self.low, self.high)
        width_factor = uniform_per_image(width_key, down, self.low, self.high)
        # To enlarge an image, each pixel is read from nearer the centre.
        return down * _computed_once(1 / height_factor), across * _computed_once(1 / width_factor)


@builtin
class Flip(Warp):
    """Mirrors each image with probability `p`: left to right, or top to bottom if `vertical`."""

    def __init__(self, p: float = 0.5, vertical: bool = False) -> None:
        if not 0 <= p <= 1:
            raise ValueError(f"Flip takes a probability from 0 to 1, not {p}.")
        self.p = float(p)
        self.vertical = bool(vertical)

    def source(self, down: Array, across: Array, key: Array) -> Coordinates:
        is_flipped = uniform_per_image(key, down, 0, 1) < self.p
        sign = _computed_once(jnp.where(is_flipped, -1.0, 1.0))
        if self.vertical:
            return sign * down, across
        return down, sign * across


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
        self.pixels = float(pixels)
        self.smoothness = float(smoothness)

    def source(self, down: Array, across: Array, key: Array) -> Coordinates:
        count, height, width = down.shape
        to_rows = self._blur_matrix(height)
        to_columns = self._blur_matrix(width)
        noise = jax.random.normal(key, (2, count, len(to_rows), len(to_columns)), jnp.float32)
        # For each axis a and image n, the noise at (i, j) is spread over the pixels (h, w).
        moves = jnp.einsum("anij,ih,jw->anhw", self.pixels * noise, to_rows, to_columns)
        return down + moves[0], across + moves[1]

    def _blur_matrix(self, length: int) -> np.ndarray:
        """How much each value of the noise, a row, adds to each pixel along one axis, a column.

        The noise lies on a coarse grid, which blurs to much the same field as noise at every pixel.
        Each column has length 1, so that the blurred noise keeps a standard deviation of 1.
        """
        spacing = max(_NOISE_SPACING * self.smoothness, 1)
        gaps = np.ceil((length - 1) / spacing)
        centres = spacing * np.arange(-1, gaps + 2)  # with one more beyond each edge
        distances = centres[:, None] - np.arange(length)
        weights = np.exp(-0.5 * (distances / self.smoothness) ** 2)
        return (weights / np.linalg.norm(weights, axis=0)).astype(np.float32)


def _computed_once(value: Array) -> Array:
    """The same value. This stops the compiler from working it out again for every pixel."""
    return jax.lax.optimization_barrier(value)


@builtin
def deskew(images: ArrayLike) -> Batch:
    """Stand bright strokes on a dark background upright, with their centre of mass in the middle.

    The slant is the least-squares slope of the ink's column against its row, up to 45°.
    The result is float32, with the shape and the scale of the images.

    >>> fn.vision.deskew(np.eye(5)[None])[0, 0].round(3).tolist()
    [0.0, 0.0, 1.0, 0.0, 0.0]
    """
    return map_images(_deskew, with_channels(images)).reshape(np.shape(images))


@jax.jit
def _deskew(x: Array) -> Array:
    background = x.min(axis=(1, 2), keepdims=True).astype(jnp.float32)
    strokes = x - background
    ink = strokes.sum(axis=3)
    ink /= jnp.maximum(ink.sum(axis=(1, 2), keepdims=True), _LEAST_INK)

    def mean(values: Array) -> Array:
        """Over each image, with each pixel weighted by its share of the ink."""
        return (ink * values).sum(axis=(1, 2), keepdims=True)

    down, across = coordinates(x)
    centre_down = mean(down)
    centre_across = mean(across)
    covariance = mean((down - centre_down) * (across - centre_across))
    variance = mean((down - centre_down) ** 2)
    slope = (covariance / (variance + _LEAST_VARIANCE)).clip(-1, 1)  # at most 45°

    # `resample` continues the edge outwards, so a blank border keeps ink from being smeared.
    bordered = jnp.pad(strokes, ((0, 0), (1, 1), (1, 1), (0, 0)))
    upright = resample(bordered, down + centre_down, across + centre_across + slope * down)
    return background + upright

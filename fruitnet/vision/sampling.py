"""Reading images at coordinates that lie between their pixels.

Coordinates are a pair of (N, H, W) arrays: how many pixels down and across from the image's centre.
"""

import jax.numpy as jnp
from jax import Array

type Coordinates = tuple[Array, Array]


def coordinates(x: Array) -> Coordinates:
    """The coordinates of each pixel of (N, H, W, C) images."""
    count, height, width, _ = x.shape
    down = jnp.arange(height, dtype=jnp.float32) - (height - 1) / 2
    across = jnp.arange(width, dtype=jnp.float32) - (width - 1) / 2
    shape = (count, height, width)
    return jnp.broadcast_to(down[:, None], shape), jnp.broadcast_to(across, shape)


def resample(x: Array, down: Array, across: Array) -> Array:
    """Read the images at these coordinates, by bilinear interpolation among four pixels.

    Beyond the edge of an image, its nearest pixel continues.
    """
    count, height, width, channels = x.shape
    top, share_of_lower = _pixel_before(down, height)
    left, share_of_right = _pixel_before(across, width)

    # With all the pixels in one list, a single index finds each.
    pixels = x.reshape(-1, channels)
    image = jnp.arange(count)[:, None, None]
    top_left = (image * height + top) * width + left
    step_right = 1 if width > 1 else 0
    step_down = width if height > 1 else 0

    def read(index: Array) -> Array:
        return pixels.at[index].get(mode="clip", wrap_negative_indices=False)

    bottom_left = top_left + step_down
    upper = _blend(read(top_left), read(top_left + step_right), share_of_right)
    lower = _blend(read(bottom_left), read(bottom_left + step_right), share_of_right)
    return _blend(upper, lower, share_of_lower)


def _pixel_before(from_centre: Array, length: int) -> tuple[Array, Array]:
    """Along one axis, the index of the pixel before each coordinate, and the distance past it."""
    position = jnp.clip(from_centre + (length - 1) / 2, 0, length - 1)
    last_but_one = max(length - 2, 0)  # so that there is always a pixel after it
    before = jnp.minimum(jnp.floor(position), last_but_one)
    return before.astype(int), position - before


def _blend(first: Array, second: Array, share_of_second: Array) -> Array:
    return first + (second - first) * share_of_second[..., None]

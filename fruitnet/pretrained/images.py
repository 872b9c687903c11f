"""The first layer of a pretrained network, which makes pictures look like those it learnt from."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from .._util.arrays import ArrayLike
from .._util.checks import check_count
from ..layers.base import Layer
from ..layers.builtin import builtin
from ..vision.batches import Batch, with_channels

# Of red, green and blue over ImageNet's photos, on a scale from 0 to 1.
_MEAN = (0.485, 0.456, 0.406)
_DEVIATION = (0.229, 0.224, 0.225)


@builtin
class PrepareImages(Layer):
    """Stretches uint8 images, grey or colour, to squares of side `size`, and standardises them.

    >>> fn.pretrained.PrepareImages(64)(np.zeros((5, 20, 30), np.uint8)).shape
    (5, 64, 64, 3)
    """

    def __init__(self, size: int) -> None:
        check_count("size", size)
        self.size = int(size)

    def __call__(self, images: ArrayLike) -> Array:
        images = checked_images(images)
        count, _, _, channels = images.shape
        x = jnp.asarray(images, jnp.float32) / 255
        x = jax.image.resize(x, (count, self.size, self.size, channels), "bicubic")
        x = jnp.clip(x, 0, 1)  # the interpolation overshoots at sharp edges
        mean = jnp.array(_MEAN).reshape(1, 1, 1, 3)
        deviation = jnp.array(_DEVIATION).reshape(1, 1, 1, 3)
        return (x - mean) / deviation  # broadcasting turns one grey channel into three

    def summary(self) -> str:
        return f"PrepareImages({self.size})"


def checked_images(images: ArrayLike) -> Batch:
    """uint8 images as (samples, height, width, 1 or 3)."""
    batch = with_channels(images)
    if batch.dtype != np.uint8:
        raise TypeError(
            f"A pretrained network takes pixels as uint8, from 0 to 255, but got {batch.dtype}. "
            "Leave them unscaled, or use (255 * x).round().astype('uint8') for floats up to 1."
        )
    if batch.shape[3] not in (1, 3) or 0 in batch.shape[1:]:
        raise ValueError(
            f"A pretrained network takes grey or colour images, but got shape {batch.shape}. "
            "For red, green, blue and alpha, use images[..., :3]."
        )
    return batch

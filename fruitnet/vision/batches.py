"""Checking a batch of images, and working through a large one in chunks."""

from collections.abc import Callable
from typing import overload

import numpy as np
from jax import Array
from jax.core import Tracer

from .._util.arrays import ArrayLike, numeric
from .._util.chunks import chunks

VALUES_PER_CHUNK = 2**18  # few enough that the work on them stays in the processor's cache
_USUAL_CHANNELS = (1, 3)  # grey, or red, green and blue
_MOST_CHANNELS = 4  # with transparency; a longer last axis is more likely to be a width

type Batch = np.ndarray | Array  # NumPy's array, except inside compiled code


@overload
def with_channels(images: np.ndarray) -> np.ndarray: ...
@overload
def with_channels(images: ArrayLike) -> Batch: ...
def with_channels(images: ArrayLike) -> Batch:
    """A batch of images as (N, H, W, C)."""
    x = images if isinstance(images, Tracer) else numeric(images)
    if x.ndim == 4:
        has_channels_first = x.shape[1] in _USUAL_CHANNELS and x.shape[3] > _MOST_CHANNELS
        if not has_channels_first:
            return x
        fix = "Channels go last: use images.transpose(0, 2, 3, 1)."
    elif x.ndim == 3 and x.shape[2] not in _USUAL_CHANNELS:  # those would be a single image
        return x[..., None]
    else:
        fix = "Pass one image as image[None], and reshape flat pixels, as in x.reshape(-1, 28, 28)."
    raise ValueError(f"Expected images of shape (N, H, W, C) or (N, H, W), not {x.shape}. {fix}")


def map_images(f: Callable[[Batch], Array], x: Batch) -> Batch:
    """`f(x)` as a NumPy array, worked out a few images at a time. Compiled code gets `f(x)`."""
    if isinstance(x, Tracer):
        return f(x)
    if x.size == 0:
        raise ValueError(f"There are no pixels in images of shape {x.shape}.")
    parts = chunks(len(x), x[0].size, VALUES_PER_CHUNK)
    size = parts[0].stop
    for part in parts:
        # A short last chunk reaches back into the one before, since a new shape would compile anew.
        rows = slice(part.stop - size, part.stop)
        _check_finite(x[rows], first=rows.start)
        output = f(x[rows])
        if isinstance(output, Tracer):  # the images are a constant inside compiled code
            return f(x)
        if part.start == 0:
            result = np.empty((len(x), *output.shape[1:]), output.dtype)
        result[rows] = output
    return result


def _check_finite(images: Batch, first: int) -> None:
    """`first` is the number that the first of these images has in the whole batch."""
    if images.dtype.kind == "f" and not np.isfinite(images).all():
        index, *_ = np.argwhere(~np.isfinite(images))[0]
        raise ValueError(f"Image {first + index} has a NaN or infinite pixel. Repair or drop it.")

"""Checking a batch of images, and working through a large one piece by piece."""

from collections.abc import Callable
from typing import Any

import numpy as np
from jax.core import Tracer

from .._util.arrays import ArrayLike, numeric

PIECE = 2**18  # values at a time: few enough that the work on them stays in the processor's cache


def with_channels(images: ArrayLike) -> Any:
    """A batch of images as (N, H, W, C)."""
    x = images if isinstance(images, Tracer) else numeric(images)
    if x.ndim == 4 and x.shape[3] > 4 and x.shape[1] in (1, 3):
        fix = "Channels go last: use images.transpose(0, 2, 3, 1)."
    elif x.ndim == 4 or (x.ndim == 3 and x.shape[2] not in (1, 3)):
        return x if x.ndim == 4 else x[..., None]
    else:
        fix = "Pass one image as image[None], and reshape flat pixels, as in x.reshape(-1, 28, 28)."
    raise ValueError(f"Expected images of shape (N, H, W, C) or (N, H, W), not {x.shape}. {fix}")


def piecewise(f: Callable[[Any], Any], x: Any) -> Any:
    """`f(x)` as a NumPy array, in little memory and with one shape for `f` to compile."""
    if isinstance(x, Tracer):
        return f(x)
    if not x.size:
        raise ValueError(f"There are no pixels in images of shape {x.shape}.")
    size = min(max(PIECE // x[0].size, 1), len(x))
    result = None
    for start in range(0, len(x), size):
        start = min(start, len(x) - size)  # the last piece overlaps, to keep its shape
        piece = x[start : start + size]
        if piece.dtype.kind == "f" and not np.isfinite(piece).all():
            image = start + np.argwhere(~np.isfinite(piece))[0, 0]
            raise ValueError(f"Image {image} has a NaN or infinite pixel. Repair or drop it.")
        y = f(piece)
        if isinstance(y, Tracer):  # constant images, inside compiled code
            return f(x)
        if result is None:
            result = np.empty((len(x), *y.shape[1:]), y.dtype)
        result[start : start + size] = y
    return result

"""Short descriptions of images: the directions of their edges, and their colours.

Integer pixels run from 0 to 255, and other pixels from 0 to 1.
"""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from .._util.arrays import ArrayLike, concrete
from .._util.checks import check_count
from ..engine.checks import require
from ..layers.builtin import builtin
from .batches import piecewise, with_channels

LUMINANCE = (0.2125, 0.7154, 0.0721)  # of red, green and blue


@builtin
def grey(images: ArrayLike) -> Any:
    """Each pixel's brightness from 0 to 1, as (N, H, W, 1).

    >>> fn.vision.grey([[[[255, 255, 255], [0, 0, 0]]]]).round(3).ravel().tolist()
    [1.0, 0.0]
    """
    return piecewise(_grey, _grey_or_colour(images))


@builtin
def hog(images: ArrayLike, bins: int = 9, cell: int = 8, block: int | None = 2) -> Any:
    """Histograms of oriented gradients (Dalal and Triggs, 2005), one row for each image.

    In each square of `cell` pixels a side, the strength of the grey image's gradient is averaged
    into `bins` directions from 0° to 180°. Then each square of `block` cells a side is scaled to
    length 1, capped at 0.2 and scaled again, as in scikit-image. `block=None` skips that step.

    >>> fn.vision.hog(np.zeros((5, 32, 32, 3))).shape
    (5, 324)
    """
    x = _grey_or_colour(images)
    for name, value in ("bins", bins), ("cell", cell), ("block", 1 if block is None else block):
        check_count(name, value)
    if min(x.shape[1:3]) < (side := cell * (block or 1)):
        raise ValueError(
            f"Images of {x.shape[1]}×{x.shape[2]} pixels are smaller than one {side}×{side} block. "
            "Lower cell or block."
        )
    return piecewise(lambda piece: _hog(piece, bins, cell, block), x)


@builtin
def colour_histogram(images: ArrayLike, bins: int = 10, space: str = "hue") -> Any:
    """The share of each image's pixels in each of `bins` equal ranges of colour.

    `space="hue"` goes round the colour wheel from red; grey pixels have no hue, and fall in no
    bin. `space="rgb"` gives `bins` ranges of brightness for each channel in turn.

    >>> fn.vision.colour_histogram([[[[255, 0, 0], [0, 90, 255]]]], bins=3).tolist()
    [[0.5, 0.5, 0.0]]
    """
    x = _grey_or_colour(images)
    check_count("bins", bins)
    if space not in ("hue", "rgb"):
        raise ValueError(f"space must be 'hue' or 'rgb', not {space!r}.")
    if space == "hue" and x.shape[3] == 1:
        raise ValueError("Grey images have no hue. Use space='rgb' to count their brightnesses.")
    shares = piecewise(lambda piece: _histogram(piece, bins, space), x)
    return require(
        space == "hue" or (x.min() >= 0) & (x.max() <= _white(x)),
        shares,
        lambda: (
            f"{x.dtype} pixels should run from 0 to {_white(x)}, but these run from "
            f"{concrete(x).min()} to {concrete(x).max()}. Scale them first."
        ),
    )


def _grey_or_colour(images: ArrayLike) -> Any:
    x = with_channels(images)
    if x.shape[3] not in (1, 3):
        raise ValueError(
            f"Expected 1 channel or 3, not {x.shape[3]}. Drop transparency with images[..., :3]."
        )
    return x


def _white(x: Any) -> int:
    return 255 if x.dtype.kind in "iu" else 1


def _luminance(x: Array) -> np.ndarray:
    return np.array(LUMINANCE if x.shape[3] == 3 else [1], np.float32) / _white(x)


@jax.jit
def _grey(x: Array) -> Array:
    return (x * _luminance(x)).sum(3, keepdims=True)


@partial(jax.jit, static_argnums=(1, 2, 3))
def _hog(x: Array, bins: int, cell: int, block: int | None) -> Array:
    # With the images on the last axis, every step below works on whole vectors of them.
    light = x.astype(jnp.float32).transpose(3, 1, 2, 0)
    rows, columns = x.shape[1] // cell, x.shape[2] // cell

    def slope(after: Array, before: Array, border: Any) -> Array:
        # Subtracting before weighing keeps a flat direction exactly flat.
        mixed = sum((after[c] - before[c]) * w for c, w in enumerate(_luminance(x)))
        whole = jnp.pad(mixed, (*border, (0, 0)))[: rows * cell, : columns * cell]
        return whole.reshape(rows, cell, columns, cell, 1, -1)

    down = slope(light[:, 2:], light[:, :-2], ((1, 1), (0, 0)))
    across = slope(light[:, :, 2:], light[:, :, :-2], ((0, 0), (1, 1)))
    # A direction's bin is the number of boundaries that it has passed; no arctangent is needed.
    turned = jnp.where(down == 0, jnp.abs(across), jnp.sign(down) * across)
    angles = np.pi * np.arange(1, bins) / bins
    slopes = (np.cos(angles) / np.sin(angles)).round(12).astype(np.float32)
    place = sum((turned <= jnp.abs(down) * s).astype(jnp.int32) for s in slopes)
    strength = jnp.sqrt(down**2 + across**2)
    cells = jnp.where(place == jnp.arange(bins)[:, None], strength, 0).mean((1, 3))
    if block is not None:
        windows = [
            cells[i : i + rows - block + 1, j : j + columns - block + 1]
            for i, j in np.ndindex(block, block)
        ]
        cells = _unit(jnp.minimum(_unit(jnp.concatenate(windows, 2)), 0.2))
    return cells.reshape(-1, len(x)).T


def _unit(blocks: Array) -> Array:
    return blocks * jax.lax.rsqrt(jnp.sum(blocks**2, 2, keepdims=True) + 1e-10)


@partial(jax.jit, static_argnums=(1, 2))
def _histogram(x: Array, bins: int, space: str) -> Array:
    channels = x.astype(jnp.float32).reshape(len(x), -1, x.shape[3]).transpose(2, 0, 1)
    if space == "hue":
        red, green, blue = channels
        top, spread = channels.max(0), jnp.ptp(channels, 0)
        sixths = jnp.select(
            [red == top, green == top],
            [green - blue + 6 * spread * (green < blue), blue - red + 2 * spread],
            red - green + 4 * spread,
        )
        values, whole = jnp.where(spread > 0, sixths, -1)[None], 6 * spread
    else:
        values, whole = channels, jnp.float32(_white(x))
    # Comparing products is exact for integer pixels, where dividing would blur the bins' edges.
    reached = jnp.stack([(values * bins >= k * whole).sum(-1) for k in range(bins)], -1)
    counts = -jnp.diff(reached, append=0)
    return counts.transpose(1, 0, 2).reshape(len(x), -1) / channels.shape[2]

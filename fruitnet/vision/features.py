"""Short descriptions of images: the directions of their edges, and their colours.

Integer pixels run from 0 to 255, and other pixels from 0 to 1.
"""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from .._util.arrays import ArrayLike, concrete
from .._util.checks import check_choice, check_count
from ..engine.checks import require
from ..layers.builtin import builtin
from .batches import Batch, map_images, with_channels

LUMINANCE = (0.2125, 0.7154, 0.0721)  # of red, green and blue, as in scikit-image
# Normalising a block, with scikit-image's numbers for the method that it calls L2-Hys.
_BLOCK_CAP = 0.2
_BLOCK_EPS = 1e-10  # added to the squared length, which is zero in a flat block


@builtin
def grey(images: ArrayLike) -> Batch:
    """Each pixel's brightness from 0 to 1, as (N, H, W, 1).

    >>> fn.vision.grey([[[[255, 255, 255], [0, 0, 0]]]]).round(3).ravel().tolist()
    [1.0, 0.0]
    """
    return map_images(_grey, _grey_or_colour(images))


@builtin
def hog(images: ArrayLike, bins: int = 9, cell: int = 8, block: int | None = 2) -> Batch:
    """Histograms of oriented gradients (Dalal and Triggs, 2005), one row for each image.

    In each square of `cell` pixels a side, the strength of the grey image's gradient is averaged
    into `bins` directions from 0° to 180°. Then each square of `block` cells a side is scaled to
    length 1, capped at 0.2 and scaled again, as in scikit-image. `block=None` skips that step.

    >>> fn.vision.hog(np.zeros((5, 32, 32, 3))).shape
    (5, 324)
    """
    x = _grey_or_colour(images)
    check_count("bins", bins)
    check_count("cell", cell)
    side = cell
    if block is not None:
        check_count("block", block)
        side = cell * block
    _, height, width, _ = x.shape
    if min(height, width) < side:
        raise ValueError(
            f"Images of {height}×{width} pixels are smaller than one {side}×{side} block. "
            "Lower cell or block."
        )
    return map_images(lambda chunk: _hog(chunk, bins, cell, block), x)


@builtin
def colour_histogram(images: ArrayLike, bins: int = 10, space: str = "hue") -> Batch:
    """The share of each image's pixels in each of `bins` equal ranges of colour.

    `space="hue"` goes round the colour wheel from red; grey pixels have no hue, and fall in no
    bin. `space="rgb"` gives `bins` ranges of brightness for each channel in turn.

    >>> fn.vision.colour_histogram([[[[255, 0, 0], [0, 90, 255]]]], bins=3).tolist()
    [[0.5, 0.5, 0.0]]
    """
    x = _grey_or_colour(images)
    check_count("bins", bins)
    check_choice("space", space, ("hue", "rgb"))
    if space == "hue" and x.shape[3] == 1:
        raise ValueError("Grey images have no hue. Use space='rgb' to count their brightnesses.")
    shares = map_images(lambda chunk: _histogram(chunk, bins, space), x)
    if space == "hue":  # it does not depend on the scale of the pixels
        return shares
    return require(
        (x.min() >= 0) & (x.max() <= _white(x)),
        shares,
        lambda: (
            f"{x.dtype} pixels should run from 0 to {_white(x)}, but these run from "
            f"{concrete(x).min()} to {concrete(x).max()}. Scale them first."
        ),
    )


def _grey_or_colour(images: ArrayLike) -> Batch:
    x = with_channels(images)
    if x.shape[3] not in (1, 3):
        raise ValueError(
            f"Expected 1 channel or 3, not {x.shape[3]}. Drop transparency with images[..., :3]."
        )
    return x


def _white(x: Batch) -> int:
    """The value of the brightest pixel that this type of image can have."""
    return 255 if x.dtype.kind in "iu" else 1


def _luminance(x: Array) -> np.ndarray:
    """The weight of each channel in a brightness from 0 to 1."""
    weights = LUMINANCE if x.shape[3] == 3 else [1]
    return np.array(weights, np.float32) / _white(x)


@jax.jit
def _grey(x: Array) -> Array:
    return (x * _luminance(x)).sum(axis=3, keepdims=True)


@partial(jax.jit, static_argnames=("bins", "cell", "block"))
def _hog(x: Array, bins: int, cell: int, block: int | None) -> Array:
    # The images go on the last axis, where they fill the processor's vectors at every step.
    down, across = _gradients(x)
    down = _in_cells(down, cell)
    across = _in_cells(across, cell)
    strength = jnp.sqrt(down**2 + across**2)
    is_in_bin = _direction_bin(down, across, bins) == jnp.arange(bins)[:, None]
    histograms = jnp.where(is_in_bin, strength, 0).mean(axis=(1, 3))  # (rows, columns, bins, N)
    if block is not None:
        histograms = _normalised_blocks(histograms, block)
    return histograms.reshape(-1, len(x)).T


def _gradients(x: Array) -> tuple[Array, Array]:
    """The change in brightness down and across each pixel, as (H, W, N). It is 0 at the edges."""
    channels = x.astype(jnp.float32).transpose(3, 1, 2, 0)

    def brightness_change(after: Array, before: Array) -> Array:
        # Subtracting before weighting keeps a flat direction exactly flat.
        changes = [(after[c] - before[c]) * weight for c, weight in enumerate(_luminance(x))]
        return jnp.asarray(sum(changes))

    down = brightness_change(channels[:, 2:], channels[:, :-2])
    across = brightness_change(channels[:, :, 2:], channels[:, :, :-2])
    return jnp.pad(down, ((1, 1), (0, 0), (0, 0))), jnp.pad(across, ((0, 0), (1, 1), (0, 0)))


def _in_cells(values: Array, cell: int) -> Array:
    """(H, W, N) as (rows, cell, columns, cell, 1, N), where the 1 makes room for the bins.

    Pixels beyond the last whole cell are dropped.
    """
    height, width, count = values.shape
    rows = height // cell
    columns = width // cell
    return values[: rows * cell, : columns * cell].reshape(rows, cell, columns, cell, 1, count)


def _direction_bin(down: Array, across: Array, bins: int) -> Array:
    """Which of `bins` equal ranges from 0° to 180° holds each gradient's direction.

    That is the number of boundaries between bins that it has passed. It has passed the angle θ
    if across ≤ down · cot θ, so no arctangent is needed.
    """
    # Opposite directions count as the same, so turn each gradient to point downwards.
    across = jnp.where(down == 0, jnp.abs(across), jnp.sign(down) * across)
    down = jnp.abs(down)
    boundaries = np.pi * np.arange(1, bins) / bins
    cotangents = (np.cos(boundaries) / np.sin(boundaries)).round(12)  # so that cot 90° is just 0
    passed = jnp.zeros(down.shape, jnp.int32)
    for cotangent in cotangents.astype(np.float32):
        passed += (across <= down * cotangent).astype(jnp.int32)
    return passed


def _normalised_blocks(histograms: Array, block: int) -> Array:
    """Join the histograms in every square of `block` cells a side, and normalise each square."""
    rows = histograms.shape[0] - block + 1
    columns = histograms.shape[1] - block + 1
    members = [histograms[i : i + rows, j : j + columns] for i, j in np.ndindex(block, block)]
    blocks = _unit_length(jnp.concatenate(members, axis=2))
    return _unit_length(jnp.minimum(blocks, _BLOCK_CAP))


def _unit_length(blocks: Array) -> Array:
    return blocks * jax.lax.rsqrt(jnp.sum(blocks**2, axis=2, keepdims=True) + _BLOCK_EPS)


@partial(jax.jit, static_argnames=("bins", "space"))
def _histogram(x: Array, bins: int, space: str) -> Array:
    count, height, width, _ = x.shape
    channels = x.astype(jnp.float32).reshape(count, height * width, -1).transpose(2, 0, 1)
    # Each value stands for the fraction value / whole, from 0 to 1.
    if space == "hue":
        hues, whole = _hues(channels)
        values = hues[None]
    else:
        values = channels
        whole = jnp.float32(_white(x))
    # Comparing products is exact for integer pixels, where dividing would blur the bins' edges.
    at_or_above = [(values * bins >= edge * whole).sum(axis=-1) for edge in range(bins)]
    counts = -jnp.diff(jnp.stack(at_or_above, axis=-1), append=0)  # (channels, N, bins)
    return counts.transpose(1, 0, 2).reshape(count, -1) / (height * width)


def _hues(channels: Array) -> tuple[Array, Array]:
    """Each pixel's hue as a fraction of the colour wheel: the numerators and the denominators.

    Red lies at 0, green at 2/6 and blue at 4/6. Grey gets a negative numerator, which no bin has.
    """
    red, green, blue = channels
    brightest = channels.max(axis=0)
    chroma = jnp.ptp(channels, axis=0)
    whole = 6 * chroma
    near_red = jnp.where(green < blue, green - blue + whole, green - blue)
    near_green = blue - red + 2 * chroma
    near_blue = red - green + 4 * chroma
    hues = jnp.select([red == brightest, green == brightest], [near_red, near_green], near_blue)
    return jnp.where(chroma > 0, hues, -1), whole

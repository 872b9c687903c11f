"""The geometry that convolution and pooling share: a window sliding over a padded input."""

from typing import Any

import jax
import numpy as np
from jax import Array

from .base import Layer
from .builtin import wrong_input

Sizes = tuple[int, ...]


class SamePad:
    """`pad=SamePad()` pads so that the output has length ⌈n / stride⌉, the larger half first."""

    def __repr__(self) -> str:
        return "SamePad()"


def per_axis(name: str, value: Any, rank: int, least: int = 1) -> Sizes:
    """One whole number for each of `rank` axes, from a single one or a tuple."""
    sizes = np.ravel(value)
    if sizes.dtype.kind not in "iu" or len(sizes) not in (1, rank) or (sizes < least).any():
        raise ValueError(f"{name} must be one or {rank} whole numbers ≥ {least}, not {value!r}.")
    return tuple(np.broadcast_to(sizes, rank).tolist())


def spans(window: Sizes, dilation: Sizes) -> Sizes:
    """How far a dilated window reaches along each axis."""
    return tuple(d * (k - 1) + 1 for k, d in zip(window, dilation, strict=True))


def padding(pad: Any, span: Sizes) -> Sizes:
    """(lo, hi) for each axis, written flat."""
    if isinstance(pad, SamePad):
        return tuple(side for k in span for side in (k // 2, (k - 1) // 2))
    if isinstance(pad, str):
        raise ValueError(f"pad takes numbers or SamePad(), not {pad!r}.")
    return per_axis(
        "pad", np.repeat(pad, 2) if np.size(pad) == len(span) else pad, 2 * len(span), 0
    )


def pairs(pad: Sizes) -> list[tuple[int, int]]:
    """Flat padding as (lo, hi) pairs."""
    return list(zip(pad[::2], pad[1::2], strict=True))


def check_fits(layer: Layer, x: Array, span: Sizes, pad: Sizes, channels: int | None) -> None:
    """Raise unless `x` is a batch that the window fits into."""
    axes = {1: "length", 2: "height, width"}.get(len(span), f"{len(span)} spatial axes")
    if x.ndim != len(span) + 2 or channels not in (None, x.shape[-1]):
        fix = "x[None] adds a batch axis, and x[..., None] a channel axis."
        fix = "Channels go last." if x.ndim == len(span) + 2 else fix
        raise wrong_input(layer, x, f"(samples, {axes}, {channels or 'channels'})", fix)
    if any(n + sum(p) < k for n, p, k in zip(x.shape[1:], pairs(pad), span, strict=False)):
        wanted = f"an input of at least {span} after padding"
        raise wrong_input(layer, x, wanted, "Add padding, or use a smaller window.")


def padded(x: Array, pad: Sizes, value: float) -> Array:
    """`x` with `value` added around its spatial axes."""
    widths = [(0, 0, 0), *((lo, hi, 0) for lo, hi in pairs(pad)), (0, 0, 0)]
    return jax.lax.pad(x, np.array(value, x.dtype), widths)


def taps(x: Array, axis: int, size: int, stride: int, dilation: int = 1) -> list[Array]:
    """For each place in a window that slides along `axis`, the values that pass through it."""
    reach = x.shape[axis] - dilation * (size - 1)
    return [
        jax.lax.slice_in_dim(x, start, start + reach, stride, axis)
        for start in range(0, size * dilation, dilation)
    ]

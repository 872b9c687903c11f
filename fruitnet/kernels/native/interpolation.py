"""Linear interpolation along an axis, and its gradient, for which XLA is ten times as slow."""

import math
from functools import partial
from typing import Any

import jax
import numpy as np
from jax import Array

from .bridge import Kernel
from .pointers import at, first, integers
from .vectors import clear


@partial(jax.custom_vjp, nondiff_argnums=(1, 2, 3))
def resize(x: Array, axis: int, old_length: int, new_length: int) -> Array:
    """Each new pixel is a mixture of the two old ones around its place."""
    old, new, shares = _links(old_length, new_length)
    return _mixed(x, axis, new_length, old, new, shares)


def _resize_back(axis: int, old_length: int, new_length: int, _: None, dy: Array) -> tuple[Array]:
    """Slopes go back along the same links."""
    old, new, shares = _links(old_length, new_length)
    return (_mixed(dy, axis, old_length, new, old, shares),)


resize.defvjp(lambda *args: (resize(*args), None), _resize_back)


def _links(old_length: int, new_length: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each link: an old pixel, a new one, and the share of the old that the new one takes."""
    places = np.linspace(0, old_length - 1, new_length)
    before = np.floor(places)
    after = np.minimum(before + 1, old_length - 1)
    old = np.stack([before, after], 1).ravel()
    new = np.arange(new_length).repeat(2)
    shares = np.stack([1 - (places - before), places - before], 1).ravel()
    return old.astype(np.int32), new.astype(np.int32), shares.astype(np.float32)


def _mixed(
    x: Array, axis: int, length: int, sources: np.ndarray, targets: np.ndarray, shares: np.ndarray
) -> Array:
    outer = x.shape[:axis]
    inner = x.shape[axis + 1 :]
    sizes = x.shape[axis], length, math.prod(inner), len(shares)
    inputs = x, sources, targets, shares
    return _mix(math.prod(outer), sizes, inputs, [(*outer, length, *inner)])[0]


@Kernel
def _mix(task: int, thread: int, arrays: Any, sizes: Any) -> int:
    """A task is one line of pixels, each of which has `width` numbers."""
    x, sources, targets, shares, y = first(arrays, 5)
    x_length, y_length, width, links = first(sizes, 4)
    clear(at(y, task * y_length * width), y_length * width)
    for link in range(links):
        source = at(x, (task * x_length + integers(sources)[link]) * width)
        target = at(y, (task * y_length + integers(targets)[link]) * width)
        share = shares[link]
        for i in range(width):
            target[i] += share * source[i]
    return 0

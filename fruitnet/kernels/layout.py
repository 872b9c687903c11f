"""Computing with samples on the last axis.

A batch has a row for each sample. A few features leave most of a processor's vector lanes empty,
and samples fill them. So each operation transposes before and after, and XLA cancels the pairs.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any

import jax.numpy as jnp
from jax import Array

Formula = Callable[..., Array]

NARROW = 32  # features; with more, the lanes are full as they are


def _are_scalars(*values: Any) -> bool:
    return not any(map(jnp.ndim, values))


def elementwise(formula: Formula) -> Formula:
    """The tuned form of an activation."""

    @wraps(formula)
    def kernel(x: Array, *args: Any, **options: Any) -> Array:
        if x.ndim == 2 and x.shape[1] <= NARROW and _are_scalars(*args, *options.values()):
            return formula(x.T, *args, **options).T
        return formula(x, *args, **options)

    return kernel


def along_axis(formula: Formula) -> Formula:
    """The tuned form of softmax or its logarithm."""

    def softmax(x: Array, axis: Any, log: bool) -> Array:
        if x.ndim == 2 and axis in (-1, 1):
            return formula(x.T, 0, log).T
        return formula(x, axis, log)

    return softmax


def mean_loss(formula: Formula, has_axis: bool) -> Formula:
    """The tuned form of a loss that is averaged, and so does not depend on the order of axes."""

    def loss(p: Array, y: Array, **options: Any) -> Array:
        is_narrow = p.ndim == 2 and (has_axis or p.shape[1] <= NARROW)
        if not is_narrow or not _are_scalars(*options.values()):
            return formula(p, y, **options)
        if has_axis:
            options["axis"] = -1 - options.get("axis", -1)
        return formula(p.T, y.T, **options)

    return loss

"""What all losses share: checking that a prediction and its target belong together."""

import builtins
import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, cast

import jax.numpy as jnp
import numpy as np
from jax import Array

from .._util.arrays import ArrayLike, asarray, concrete, origin, real
from ..engine.checks import holds, require
from ..kernels import layout, tuned
from .modes import istraining

# Python's own would go through an array row by row, and NumPy's cannot be saved with a model.
_REDUCTIONS: dict[Any, Any] = {
    builtins.sum: jnp.sum,
    builtins.max: jnp.max,
    builtins.min: jnp.min,
    np.sum: jnp.sum,
    np.max: jnp.max,
    np.min: jnp.min,
    np.mean: jnp.mean,
}


def jax_reduction(f: Callable[..., Any]) -> Callable[..., Any]:
    """JAX's form of a sum, mean, maximum or minimum. Any other function stays as it is."""
    return _REDUCTIONS.get(f, f)


def loss_function[F: Callable[..., Array]](formula: F) -> F:
    """Make a loss from a formula that takes two float arrays of the same shape."""
    name = formula.__name__
    per_class = "axis" in inspect.signature(formula).parameters

    def plain(p: Array, y: Array, **options: Any) -> Array:
        return formula(jnp.asarray(p), jnp.asarray(real(y)), **options)

    quick = tuned(layout.mean_loss(plain, per_class), "axis")(plain)

    @wraps(formula)
    def loss(p: ArrayLike, y: ArrayLike, **options: Any) -> Array:
        p = asarray(p)
        y = _check_pairing(name, per_class, p, asarray(y))
        p, y = _same_shape(name, real(p), y, per_class)
        if "agg" in options:
            options["agg"] = jax_reduction(options["agg"])
            return plain(p, y, **options)
        result = quick(p, y, **options)
        if holds(_is_number(result)):
            return result
        return plain(p, y, **options)  # the quick form gives NaN where the formula raises

    return cast(F, loss)


def _is_number(x: Array) -> Any:
    value = concrete(x)
    return x == x if value is None else not np.isnan(value)


def _check_pairing(name: str, per_class: bool, p: Array, y: Array) -> Array:
    """Refuse a prediction or target that would train to a wrong result. Returns the target."""
    last = origin(p)
    if name.startswith("logit") and (last == "softmax" or (last == "sigmoid" and not per_class)):
        raise ValueError(
            f"{name} takes raw scores, but these come from {last}. Remove {last} "
            f"from the end of the model, or keep it and use {name.removeprefix('logit')}."
        )
    if name == "crossentropy" and last == "sigmoid" and (istraining() or p.shape[-1:] == (1,)):
        raise ValueError(
            "crossentropy would push every sigmoid output to 1 for every sample. "
            "Use binarycrossentropy, or end the model with softmax."
        )
    if istraining() and "entropy" in name and p.dtype.kind in "biu" and y.dtype.kind == "f":
        raise ValueError(f"The prediction comes first, and the target second: {name}(model(x), y).")
    if istraining() and "hinge" in name:
        return require(y != 0, y, lambda: f"{name} takes targets of −1 or 1. Pass 2 * y - 1.")
    return y


def _same_shape(name: str, p: Array, y: Array, per_class: bool) -> tuple[Array, Array]:
    rank = max(p.ndim, y.ndim)
    padded_shapes = {(1,) * (rank - array.ndim) + array.shape for array in (p, y)}
    has_classes = per_class and p.ndim > 0 and p.shape[-1] > 1
    if has_classes and y.shape == p.shape[:-1] and (y.ndim or y.dtype.kind in "iu"):
        fix = f"For class numbers, pass onehotbatch(y, range({p.shape[-1]}))."
    elif 0 in (p.ndim, y.ndim) or len(padded_shapes) == 1:
        if p.shape != y.shape:
            p, y = jnp.broadcast_arrays(p, y)
        return p, y
    elif p.ndim == 2 and p.shape == y.shape[::-1] and 1 not in p.shape:
        fix = "Samples go in rows: transpose the target with y.T."
    elif p.size == y.size:
        fix = f"Reshape the target with y.reshape{p.shape}."
    elif per_class and y.shape == (*p.shape[:-1], 1):
        fix = f"For class numbers, pass onehotbatch(y.ravel(), range({p.shape[-1]}))."
    else:
        fix = "Give one target per prediction, and the last layer one output per target column."
    raise ValueError(f"{name}: the prediction has shape {p.shape}, the target {y.shape}. {fix}")

"""Flux's loss functions. Each is called as `loss(prediction, target)`, prediction first.

Shapes must match: nothing is broadcast except a single number. `agg` reduces the array of
losses, and is the mean unless you pass another function, such as `sum` or `identity`. `eps`
is added inside logarithms, and defaults to the machine epsilon of the prediction's type.
"""

import builtins
import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

import jax.numpy as jnp
import numpy as np
from jax import Array

from .._util.arrays import ArrayLike, asarray, known, origin, real, require
from ..sketches import kernel
from .activations import logsigmoid, logsoftmax, relu
from .modes import istraining

__all__ = [
    "binary_focal_loss", "binarycrossentropy", "crossentropy", "dice_coeff_loss", "focal_loss",
    "hinge_loss", "huber_loss", "kldivergence", "label_smoothing", "logitbinarycrossentropy",
    "logitcrossentropy", "mae", "mse", "msle", "poisson_loss", "siamese_contrastive_loss",
    "squared_hinge_loss", "tversky_loss",
]  # fmt: skip

F = TypeVar("F", bound=Callable[..., Array])
Agg = Callable[[Array], Any]
Eps = float | None
mean = jnp.mean

_WHOLE_ARRAY = {builtins.sum: jnp.sum, builtins.max: jnp.max, builtins.min: jnp.min}


def _loss(formula: F) -> F:
    """Give a formula the checks that all losses share, and compile it."""
    name = formula.__name__
    per_class = "axis" in inspect.signature(formula).parameters

    def plain(p: Array, y: Array, **options: Any) -> Array:
        return formula(jnp.asarray(p), jnp.asarray(real(y)), **options)

    compiled = kernel(plain, static_argnames="axis")

    @wraps(formula)
    def loss(p: ArrayLike, y: ArrayLike, **options: Any) -> Array:
        p = asarray(p)
        y = _check_pairing(name, per_class, p, asarray(y))
        p, y = _same_shape(name, real(p), y, per_class)
        if "agg" in options:  # any Python function, so it must run afresh
            options["agg"] = _WHOLE_ARRAY.get(options["agg"], options["agg"])
        else:
            result = compiled(p, y, **options)
            if (value := known(result)) is None or not np.isnan(value):
                return result  # otherwise run as plain Python, where a failed check can raise
        return plain(p, y, **options)

    return cast(F, loss)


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
    labels = per_class and y.shape == p.shape[:-1] != p.shape and p.shape[-1] > 1
    if labels and (y.ndim or y.dtype.kind in "iu"):
        fix = f"For class numbers, pass onehotbatch(y, range({p.shape[-1]}))."
    elif 0 in (p.ndim, y.ndim) or len({(1,) * (rank - a.ndim) + a.shape for a in (p, y)}) == 1:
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


def _over_classes(terms: Callable[[Array, Array], Array], p: Array, y: Array, axis: int) -> Array:
    """Σ terms(p, y) along `axis`, which is kept. Samples go last, to fill the vector lanes."""
    return terms(p.T, y.T).sum(p.ndim - 1 - axis % p.ndim, keepdims=True).T


def _xlogy(a: Array, b: Array) -> Array:
    """a·log b, and 0 where a is 0, unless b is NaN."""
    return a * jnp.log(jnp.where((a == 0) & (b == 0), 1, b))


def _eps(p: Array, eps: Eps) -> Any:
    return jnp.finfo(p.dtype).eps if eps is None else eps


def _probabilities(p: Array, squeeze: str, logit_loss: str, top: float = 1.001) -> Array:
    return require(
        ~((p < 0) | (p > top)),
        p,
        lambda: (
            f"This loss takes probabilities, but got values from {known(p).min():g} to "
            f"{known(p).max():g}. End the model with {squeeze}, or use {logit_loss}."
        ),
    )


def _binary(y: Array) -> Array:
    return require(
        ~((y < 0) | (y > 1)),
        y,
        lambda: f"Binary targets are 0 or 1, but got {known(y).min():g} to {known(y).max():g}.",
    )


@_loss
def mae(p: ArrayLike, y: ArrayLike, *, agg: Agg = mean) -> Array:
    """Mean absolute error, |p − y|."""
    return agg(jnp.sign(p - y) * (p - y))


@_loss
def mse(p: ArrayLike, y: ArrayLike, *, agg: Agg = mean) -> Array:
    """Mean squared error, (p − y)², averaged over every element.

    >>> float(fn.mse([1, 2], [1, 4]))
    2.0
    """
    return agg(((p.T - y.T) ** 2).T)


@_loss
def msle(p: ArrayLike, y: ArrayLike, *, agg: Agg = mean, eps: Eps = None) -> Array:
    """Mean squared logarithmic error, log²((p + eps) / (y + eps))."""
    return agg(jnp.log((p + _eps(p, eps)) / (y + _eps(p, eps))) ** 2)


@_loss
def huber_loss(p: ArrayLike, y: ArrayLike, *, agg: Agg = mean, delta: float = 1) -> Array:
    """½e² for errors e = |p − y| below `delta`, and delta·(e − ½delta) beyond."""
    error = jnp.abs(p - y)
    return agg(jnp.where(error < delta, error**2 / 2, delta * (error - delta / 2)))


@_loss
def crossentropy(
    p: ArrayLike, y: ArrayLike, *, agg: Agg = mean, axis: int = -1, eps: Eps = None
) -> Array:
    """−Σ y·log(p + eps) over the classes, for probabilities `p` and one-hot or soft `y`.

    >>> round(float(fn.crossentropy([0.5, 0.5], [1, 0])), 3)
    0.693
    """

    def terms(p: Array, y: Array) -> Array:
        return -_xlogy(y, _probabilities(p, "softmax", "logitcrossentropy") + _eps(p, eps))

    return agg(_over_classes(terms, p, y, axis))


@_loss
def logitcrossentropy(p: ArrayLike, y: ArrayLike, *, agg: Agg = mean, axis: int = -1) -> Array:
    """`crossentropy(softmax(p), y)` for raw scores `p`, accurate however extreme they are.

    >>> float(fn.logitcrossentropy([0, -200], [0, 1]))
    200.0
    """
    if p.shape[axis] == 1:
        raise ValueError(
            "logitcrossentropy over a single output is always 0. Use logitbinarycrossentropy, "
            "or give the model two outputs."
        )
    return agg(_over_classes(lambda log, y: -y * log, logsoftmax(p, axis), y, axis))


@_loss
def binarycrossentropy(p: ArrayLike, y: ArrayLike, *, agg: Agg = mean, eps: Eps = None) -> Array:
    """−y·log(p + eps) − (1 − y)·log(1 − p + eps), for probabilities `p` and targets 0 or 1."""
    p, y = _probabilities(p, "sigmoid", "logitbinarycrossentropy"), _binary(y)
    return agg(-_xlogy(y, p + _eps(p, eps)) - _xlogy(1 - y, jnp.abs(1 - p) + _eps(p, eps)))


@_loss
def logitbinarycrossentropy(p: ArrayLike, y: ArrayLike, *, agg: Agg = mean) -> Array:
    """`binarycrossentropy(σ(p), y)` for raw scores `p`, accurate however extreme they are."""
    return agg((1 - _binary(y)) * p - logsigmoid(p))


@_loss
def kldivergence(
    p: ArrayLike, y: ArrayLike, *, agg: Agg = mean, axis: int = -1, eps: Eps = None
) -> Array:
    """The Kullback–Leibler divergence KL(y ‖ p) = Σ y·log y − Σ y·log(p + eps)."""
    p = _probabilities(p, "softmax", "logitcrossentropy", top=jnp.inf)
    own, cross = (_over_classes(_xlogy, y, q, axis) for q in (y, p + _eps(p, eps)))
    return agg(own) + agg(-cross)


@_loss
def poisson_loss(p: ArrayLike, y: ArrayLike, *, agg: Agg = mean) -> Array:
    """p − y·log p, for predicted rates `p` and counts `y`."""
    return agg(p - _xlogy(y, p))


@_loss
def hinge_loss(p: ArrayLike, y: ArrayLike, *, agg: Agg = mean) -> Array:
    """max(0, 1 − p·y), for targets −1 or 1."""
    return agg(relu(1 - p * y))


@_loss
def squared_hinge_loss(p: ArrayLike, y: ArrayLike, *, agg: Agg = mean) -> Array:
    """max(0, 1 − p·y)², for targets −1 or 1."""
    return agg(relu(1 - p * y) ** 2)


@_loss
def binary_focal_loss(
    p: ArrayLike, y: ArrayLike, *, agg: Agg = mean, gamma: float = 2, eps: Eps = None
) -> Array:
    """−(1 − t)^gamma·log t, where t is the probability given to the true class."""
    q = _probabilities(p, "sigmoid", "logitbinarycrossentropy") + _eps(p, eps)
    t = _binary(y) * q + (1 - y) * (1 - q)
    t = jnp.where(t <= 0, _eps(p, eps), t)  # adding eps pushes a saturated sigmoid past the end
    return agg(-(relu(1 - t) ** gamma) * jnp.log(t))


@_loss
def focal_loss(
    p: ArrayLike,
    y: ArrayLike,
    *,
    agg: Agg = mean,
    axis: int = -1,
    gamma: float = 2,
    eps: Eps = None,
) -> Array:
    """−Σ y·(1 − p)^gamma·log p: a cross-entropy in which easy samples count for less."""
    q = _probabilities(p, "softmax", "logitcrossentropy") + _eps(p, eps)
    return agg(_over_classes(lambda q, y: -(relu(1 - q) ** gamma) * _xlogy(y, q), q, y, axis))


@_loss
def siamese_contrastive_loss(
    p: ArrayLike, y: ArrayLike, *, agg: Agg = mean, margin: float = 1
) -> Array:
    """(1 − y)·p² + y·max(0, margin − p)², for distances `p`; y = 1 marks a dissimilar pair."""
    p = require(margin >= 0, p, lambda: f"The margin must not be negative, but is {margin}.")
    return agg((1 - y) * p**2 + y * relu(margin - p) ** 2)


@_loss
def dice_coeff_loss(p: ArrayLike, y: ArrayLike, *, smooth: float = 1) -> Array:
    """1 − (2Σyp + smooth) / (Σy² + Σp² + smooth), summed over the whole batch."""
    return 1 - (2 * jnp.sum(y * p) + smooth) / (jnp.sum(y**2 + p**2) + smooth)


@_loss
def tversky_loss(p: ArrayLike, y: ArrayLike, *, beta: float = 0.7) -> Array:
    """A Dice loss that weights false positives by `beta`, and false negatives by 1 − beta."""
    errors = beta * (1 - y) * p + (1 - beta) * y * (1 - p)
    return 1 - (jnp.sum(y * p) + 1) / (jnp.sum(y * p + errors) + 1)


def label_smoothing(y: ArrayLike, alpha: float, axis: int | None = -1) -> Array:
    """y·(1 − alpha) + alpha/K for K classes on the last axis; `axis=None` is for binary labels.

    >>> fn.label_smoothing([0, 1], 0.5).tolist()
    [0.25, 0.75]
    """
    y = real(y)
    if not 0 < alpha < 1:
        raise ValueError(f"alpha must lie strictly between 0 and 1, but is {alpha}.")
    if axis not in (None, -1, y.ndim - 1):
        raise ValueError(f"axis must be -1, or None for binary labels, but is {axis}.")
    return jnp.asarray(y * (1 - alpha) + alpha / (2 if axis is None else y.shape[-1]))

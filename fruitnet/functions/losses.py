"""Flux's loss functions. Each is called as `loss(prediction, target)`, prediction first.

Shapes must match: nothing is broadcast except a single number. `agg` reduces the array of
losses, and is the mean unless you pass another function, such as `sum` or `identity`. `eps`
is added inside logarithms, and defaults to the machine epsilon of the prediction's type.
"""

from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
from jax import Array

from .._util.arrays import ArrayLike, concrete, real
from ..engine.checks import require
from .activations import logsigmoid, logsoftmax, relu
from .pairing import loss_function

__all__ = [
    "binary_focal_loss", "binarycrossentropy", "crossentropy", "dice_coeff_loss", "focal_loss",
    "hinge_loss", "huber_loss", "kldivergence", "label_smoothing", "logitbinarycrossentropy",
    "logitcrossentropy", "mae", "mse", "msle", "poisson_loss", "siamese_contrastive_loss",
    "squared_hinge_loss", "tversky_loss",
]  # fmt: skip

Agg = Callable[[Array], Any]
Eps = float | None
mean = jnp.mean


def _xlogy(a: Array, b: Array) -> Array:
    """a·log b, and 0 where a is 0, unless b is NaN."""
    return a * jnp.log(jnp.where((a == 0) & (b == 0), 1, b))


def _eps(p: Array, eps: Eps) -> Any:
    return jnp.finfo(p.dtype).eps if eps is None else eps


def _probabilities(p: Array, squeeze: str, logit_loss: str, top: float = 1.001) -> Array:
    """`p`, if it lies from 0 to `top`, which allows for rounding."""
    return require(
        ~((p < 0) | (p > top)),
        p,
        lambda: (
            f"This loss takes probabilities, but got values from {concrete(p).min():g} to "
            f"{concrete(p).max():g}. End the model with {squeeze}, or use {logit_loss}."
        ),
    )


def _binary(y: Array) -> Array:
    return require(
        ~((y < 0) | (y > 1)),
        y,
        lambda: (
            f"Binary targets are 0 or 1, but got {concrete(y).min():g} to {concrete(y).max():g}."
        ),
    )


@loss_function
def mae(p: ArrayLike, y: ArrayLike, *, agg: Agg = mean) -> Array:
    """Mean absolute error, |p − y|."""
    return agg(jnp.sign(p - y) * (p - y))


@loss_function
def mse(p: ArrayLike, y: ArrayLike, *, agg: Agg = mean) -> Array:
    """Mean squared error, (p − y)², averaged over every element.

    >>> float(fn.mse([1, 2], [1, 4]))
    2.0
    """
    return agg((p - y) ** 2)


@loss_function
def msle(p: ArrayLike, y: ArrayLike, *, agg: Agg = mean, eps: Eps = None) -> Array:
    """Mean squared logarithmic error, log²((p + eps) / (y + eps))."""
    return agg(jnp.log((p + _eps(p, eps)) / (y + _eps(p, eps))) ** 2)


@loss_function
def huber_loss(p: ArrayLike, y: ArrayLike, *, agg: Agg = mean, delta: float = 1) -> Array:
    """½e² for errors e = |p − y| below `delta`, and delta·(e − ½delta) beyond."""
    error = jnp.abs(p - y)
    return agg(jnp.where(error < delta, error**2 / 2, delta * (error - delta / 2)))


@loss_function
def crossentropy(
    p: ArrayLike, y: ArrayLike, *, agg: Agg = mean, axis: int = -1, eps: Eps = None
) -> Array:
    """−Σ y·log(p + eps) over the classes, for probabilities `p` and one-hot or soft `y`.

    >>> round(float(fn.crossentropy([0.5, 0.5], [1, 0])), 3)
    0.693
    """
    p = _probabilities(p, "softmax", "logitcrossentropy")
    return agg(-_xlogy(y, p + _eps(p, eps)).sum(axis, keepdims=True))


@loss_function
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
    return agg((-y * logsoftmax(p, axis)).sum(axis, keepdims=True))


@loss_function
def binarycrossentropy(p: ArrayLike, y: ArrayLike, *, agg: Agg = mean, eps: Eps = None) -> Array:
    """−y·log(p + eps) − (1 − y)·log(1 − p + eps), for probabilities `p` and targets 0 or 1."""
    p = _probabilities(p, "sigmoid", "logitbinarycrossentropy")
    y = _binary(y)
    return agg(-_xlogy(y, p + _eps(p, eps)) - _xlogy(1 - y, jnp.abs(1 - p) + _eps(p, eps)))


@loss_function
def logitbinarycrossentropy(p: ArrayLike, y: ArrayLike, *, agg: Agg = mean) -> Array:
    """`binarycrossentropy(σ(p), y)` for raw scores `p`, accurate however extreme they are."""
    return agg((1 - _binary(y)) * p - logsigmoid(p))


@loss_function
def kldivergence(
    p: ArrayLike, y: ArrayLike, *, agg: Agg = mean, axis: int = -1, eps: Eps = None
) -> Array:
    """The Kullback–Leibler divergence KL(y ‖ p) = Σ y·log y − Σ y·log(p + eps)."""
    p = _probabilities(p, "softmax", "logitcrossentropy", top=jnp.inf)
    own = _xlogy(y, y).sum(axis, keepdims=True)
    cross = _xlogy(y, p + _eps(p, eps)).sum(axis, keepdims=True)
    return agg(own) + agg(-cross)


@loss_function
def poisson_loss(p: ArrayLike, y: ArrayLike, *, agg: Agg = mean) -> Array:
    """p − y·log p, for predicted rates `p` and counts `y`."""
    return agg(p - _xlogy(y, p))


@loss_function
def hinge_loss(p: ArrayLike, y: ArrayLike, *, agg: Agg = mean) -> Array:
    """max(0, 1 − p·y), for targets −1 or 1."""
    return agg(relu(1 - p * y))


@loss_function
def squared_hinge_loss(p: ArrayLike, y: ArrayLike, *, agg: Agg = mean) -> Array:
    """max(0, 1 − p·y)², for targets −1 or 1."""
    return agg(relu(1 - p * y) ** 2)


@loss_function
def binary_focal_loss(
    p: ArrayLike, y: ArrayLike, *, agg: Agg = mean, gamma: float = 2, eps: Eps = None
) -> Array:
    """−(1 − t)^gamma·log t, where t is the probability given to the true class."""
    q = _probabilities(p, "sigmoid", "logitbinarycrossentropy") + _eps(p, eps)
    t = _binary(y) * q + (1 - y) * (1 - q)
    t = jnp.where(t <= 0, _eps(p, eps), t)  # adding eps pushes a saturated sigmoid past the end
    return agg(-(relu(1 - t) ** gamma) * jnp.log(t))


@loss_function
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
    terms = -(relu(1 - q) ** gamma) * _xlogy(y, q)
    return agg(terms.sum(axis, keepdims=True))


@loss_function
def siamese_contrastive_loss(
    p: ArrayLike, y: ArrayLike, *, agg: Agg = mean, margin: float = 1
) -> Array:
    """(1 − y)·p² + y·max(0, margin − p)², for distances `p`; y = 1 marks a dissimilar pair."""
    p = require(margin >= 0, p, lambda: f"The margin must not be negative, but is {margin}.")
    return agg((1 - y) * p**2 + y * relu(margin - p) ** 2)


@loss_function
def dice_coeff_loss(p: ArrayLike, y: ArrayLike, *, smooth: float = 1) -> Array:
    """1 − (2Σyp + smooth) / (Σy² + Σp² + smooth), summed over the whole batch."""
    return 1 - (2 * jnp.sum(y * p) + smooth) / (jnp.sum(y**2 + p**2) + smooth)


@loss_function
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

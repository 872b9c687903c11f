"""Training a linear model to the minimum of its loss, with no rate for the user to choose.

Gradient descent crawls when the loss curves far more in some directions than in others, as it
does with correlated or long-tailed features. So training goes in rounds. Each measures the
curvature, and then runs Adam in a basis that evens it out.
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from scipy.special import softmax
from sklearn.exceptions import ConvergenceWarning

from ..initialisers import zeros
from ..layers import Dense
from ..randomness import generator
from ..training.run import History
from .fitting import annealed, apply, descend, power_of_two

_ROUNDS = 8
_WIDEST = 4096  # beyond this many features, a basis costs more than it saves


@dataclass
class Problem:
    """The mean of `loss(scores, codes)` over the rows of `x`, plus ½·Σ l2·weights².

    Weights have a row per class, or one row for two classes. Their last column is the bias.
    """

    loss: Callable[[Any, Any], Any]
    x: np.ndarray
    codes: np.ndarray
    l2: np.ndarray

    def scores(self, weights: np.ndarray) -> np.ndarray:
        return per_class(self.x @ weights[:, :-1].T.astype(np.float32) + weights[:, -1])

    def value(self, weights: np.ndarray, scores: np.ndarray) -> float:
        losses = apply(lambda i: self.loss(scores[i], self.codes[i]), np.arange(len(scores)), 32)
        return losses.mean(dtype=float) + (self.l2 * weights[:, :-1] ** 2).sum() / 2

    def narrowed(self) -> tuple["Problem", np.ndarray] | None:
        """With few rows, the same problem in fewer features, and the matrix that leads back.

        The best weights lie in the span of the rows, once all features have the same penalty.
        """
        size, l2 = max(power_of_two(len(self.x)), 64), self.l2.max()
        if size > min(self.x.shape[1], _WIDEST) / 2:
            return None
        unit = np.sqrt(self.l2 / l2).clip(1e-10) if l2 else 1
        left, lengths, right = np.linalg.svd(self.x / np.float64(unit), full_matrices=False)
        spread = np.maximum(lengths / np.sqrt(len(left)), np.sqrt(l2) or 1e-6 * (lengths[0] or 1))
        extra = 0, size - len(left)  # so that similar row counts share a compilation
        x = np.pad(left * lengths / spread, ((0, 0), extra)).astype(np.float32)
        narrow = Problem(self.loss, x, self.codes, np.pad(l2 / spread**2, extra, constant_values=1))
        return narrow, np.pad(right / unit / spread[:, None], (extra, (0, 0)))

    def basis(self, scores: np.ndarray) -> np.ndarray | None:
        """Directions in which the loss curves about equally. Rows in doubt make it curve."""
        (count, width), ridge = self.x.shape, 1e-10
        if width > _WIDEST:
            return None
        doubt = 1 - (softmax(scores, axis=1) ** 2).sum(axis=1) + 1e-14
        rows, most = np.arange(count), int(max(2 * width, 2e9 / (width + 50) ** 2))
        if count > most:  # a sample may miss a rare feature, whose steps must stay modest
            rows, ridge = generator.choice(count, most, p=doubt / doubt.sum()), 1 / most
            doubt = np.full(most, doubt.mean())
        sample = np.pad(self.x[rows], ((0, 0), (0, 1)), constant_values=1) * np.sqrt(doubt)[:, None]
        curvature = sample.T @ sample / len(rows)
        floor = np.maximum(curvature.diagonal(), ridge * doubt.mean())
        np.fill_diagonal(curvature, floor * (1 + 1e-9) + np.append(10 * self.l2, 1e-6))
        return np.linalg.inv(np.linalg.cholesky(curvature))

    def improve(
        self, start: np.ndarray, basis: np.ndarray | None, opt: Any, batch_size: int, steps: int
    ) -> tuple[np.ndarray, History]:
        """One round: a `Dense` layer learns how far to move from `start` along each direction."""
        move, row_losses = Dense(self.x.shape[1], len(start), init=zeros), self.loss
        origin, axes, l2 = jax.device_put((start, basis, self.l2))

        def loss(move: Dense, x: Any, codes: Any) -> Any:
            weights = _moved(origin, axes, move)
            scores = per_class(Dense(weights[:, :-1], weights[:, -1])(x))
            return row_losses(scores, codes).mean() + (l2 * weights[:, :-1] ** 2).sum() / 2

        history = descend(loss, move, (self.x, self.codes), opt, batch_size, steps)
        return _moved(start, basis, jax.device_get(move)), history


def _moved(start: Any, basis: Any, move: Any) -> Any:
    xp = start.__array_namespace__()
    step = xp.concat([move.weight, move.bias[:, None]], axis=1)
    with jax.default_matmul_precision("highest"):
        return start + (step if basis is None else step @ basis)


def per_class(scores: Any) -> Any:
    """A score for each class. A single column is the second of two, and the first scores 0."""
    xp = jnp if isinstance(scores, jax.Array) else np
    return xp.pad(scores, ((0, 0), (1, 0))) if scores.shape[1] == 1 else scores


def minimise(
    problem: Problem, weights: np.ndarray, rate: float, batch_size: int, steps: int, tol: float
) -> tuple[np.ndarray, History]:
    """Train in rounds of doubling length, until one moves the loss by under `tol` of itself."""
    history, scores, value = History(), problem.scores(weights), np.inf
    for _ in range(_ROUNDS):
        basis, opt = problem.basis(scores), annealed(rate, steps)
        weights, more = problem.improve(weights, basis, opt, batch_size, steps)
        history.epoch_ends += [len(history.losses) + end for end in more.epoch_ends]
        history.losses += more.losses
        scores = problem.scores(weights)
        before, value = value, problem.value(weights, scores)
        if abs(before - value) < tol * np.clip(value, 0.01, 0.4):
            return weights, history
        rate, steps = rate * 0.4, steps * 2
    warnings.warn(
        f"The loss was still moving, from {before:.4g} to {value:.4g}, when training ended. "
        "Raise l2 or tol.",
        ConvergenceWarning,
        stacklevel=2,
    )
    return weights, history

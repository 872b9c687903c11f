"""Taking a linear model to the minimum of its loss, with no rate for the user to choose.

Gradient methods crawl when the loss curves far more in some directions than in others, as it does
with correlated or long-tailed features. So the search goes in rounds. Each measures the curvature,
and then moves in a basis that evens it out: by L-BFGS here, or by `batches` for a large table.
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import linalg, optimize
from scipy.special import softmax
from sklearn.exceptions import ConvergenceWarning

from ...engine.randomness import generator
from ...training.run import History
from ..base import by_chunks, chunks
from ..threads import threads_for

_ROUNDS = 8
_WIDEST = 4096  # beyond this many features, a basis costs more than it saves

#: From a round's number, the weights and a basis, to better weights and the losses on the way.
Round = Callable[[int, np.ndarray, np.ndarray | None], tuple[np.ndarray, History]]


def per_class(scores: Any) -> Any:
    """A score for each class. A single column is the second of two, and the first scores 0."""
    xp = scores.__array_namespace__()
    return xp.concat([xp.zeros_like(scores.T), scores.T]).T if scores.shape[1] == 1 else scores


@dataclass
class Problem:
    """The mean of `loss` over the rows of `x`, plus ½·Σ l2·weights².

    Weights have a row per class, or one row for two classes. Their last column is the bias.
    `loss` takes scores and one-hot labels with a column per sample, and a width by which to round
    any corner. It gives each sample's loss and each score's slope, in NumPy or in JAX.
    """

    loss: Callable[..., tuple[Any, Any]]
    x: np.ndarray
    codes: np.ndarray
    l2: np.ndarray

    def scores(self, weights: np.ndarray) -> np.ndarray:
        products = self.x @ weights[:, :-1].T.astype(np.float32)
        return per_class(products + weights[:, -1].astype(np.float32))

    def value(self, weights: np.ndarray, scores: np.ndarray) -> float:
        total, classes = 0.0, np.arange(scores.shape[1])[:, None]
        for part in chunks(len(scores), len(classes), 1 << 16):
            total += float(self.loss(scores[part].T.copy(), self.codes[part] == classes)[0].sum())
        return total / len(scores) + (self.l2 * weights[:, :-1] ** 2).sum() / 2

    def narrowed(self) -> tuple["Problem", np.ndarray] | None:
        """With few rows, the same problem in fewer features, and the matrix that leads back.

        The best weights lie in the span of the rows, once all features have the same penalty.
        """
        if max(len(self.x), 32) > min(self.x.shape[1], _WIDEST) / 2:
            return None
        l2 = self.l2.max()
        unit = np.sqrt(self.l2 / l2).clip(1e-10) if l2 else np.ones(1)
        with threads_for(len(self.x)):
            left, lengths, right = _svd(self.x / unit, is_even=unit.min() > 0.01)
        spread = np.maximum(lengths / np.sqrt(len(left)), np.sqrt(l2) or 1e-6 * lengths.max())
        x = (left * lengths / spread).astype(np.float32)
        right /= unit
        right /= spread[:, None]
        return Problem(self.loss, x, self.codes, l2 / spread**2), right

    def basis(self, scores: np.ndarray, caution: float = 0) -> np.ndarray | None:
        """Directions in which the loss curves about equally.

        Rows in doubt make it curve. `caution` is added to each row's doubt, and shortens the steps
        that could upset a row that is settled.
        """
        (count, width), ridge = self.x.shape, 1e-10
        if width > _WIDEST:
            return None
        doubt = by_chunks(_doubt, scores, cells=1 << 16) + caution
        x, most = self.x, int(max(2 * width, min(2e9 / (width + 50) ** 2, 50_000)))
        if count > most:  # a sample may miss a rare feature, whose steps must stay modest
            edges = doubt.cumsum()
            x, ridge = x[edges.searchsorted(np.sort(generator.random(most)) * edges[-1])], 1 / most
            doubt = np.full(most, doubt.mean())
        curvature = np.zeros((width + 1, width + 1))
        for part in chunks(len(x), 1, 4096):
            sample = _with_ones(x[part])
            sample *= np.sqrt(doubt[part, None] / len(x))
            curvature += sample.T @ sample
        floor = np.maximum(curvature.diagonal(), ridge * doubt.mean())
        np.fill_diagonal(curvature, floor * (1 + 1e-9) + np.append(10 * self.l2, 1e-6))
        with threads_for(width):
            lower = linalg.cholesky(curvature, lower=True, check_finite=False)
            return linalg.lapack.dtrtri(lower, lower=1, overwrite_c=1)[0]

    @cached_property
    def _columns(self) -> np.ndarray:
        return _with_ones(self.x).T.copy()

    def whole_table_round(
        self, number: int, start: np.ndarray, basis: np.ndarray | None
    ) -> tuple[np.ndarray, History]:
        """A `Round` of L-BFGS. It needs a smooth loss, so corners start blunt and get sharper."""
        columns, l2, losses = self._columns, np.append(self.l2, 0), []
        own = np.equal.outer(range(max(len(start), 2)), self.codes).astype(float)
        corner, count = max(0.5 / 6**number, 0.01), len(self.codes)

        def measure(move: np.ndarray) -> tuple[float, np.ndarray]:
            weights = moved(start, basis, move.reshape(start.shape))
            each, slopes = self.loss(per_class((weights @ columns).T).T, own, corner)
            pull = l2 * weights
            slope = slopes[-len(start) :] @ columns.T / count + pull
            losses.append(each.sum() / count + np.vdot(pull, weights) / 2)
            return losses[-1], (slope if basis is None else slope @ basis.T).ravel()

        move = np.zeros(start.size)
        limits = {"maxiter": 8 << number, "maxls": 100, "ftol": 0, "gtol": 1e-4 * measure(move)[0]}
        move = optimize.minimize(measure, move, jac=True, method="L-BFGS-B", options=limits).x
        best = np.minimum.accumulate(losses).tolist()  # a step that overshoots is not taken
        history = History(best, list(range(1, len(best) + 1)))
        return moved(start, basis, move.reshape(start.shape)), history


def _svd(rows: np.ndarray, is_even: bool) -> Any:
    """The SVD of a few long rows: quickly by their products, if no feature is drowned in those."""
    if not is_even:
        return np.linalg.svd(rows, full_matrices=False)
    squares, left = np.linalg.eigh(rows @ rows.T)
    lengths = np.sqrt(squares.clip(1e-13 * (squares[-1] or 1)))
    return left, lengths, (left / lengths).T @ rows


def _doubt(scores: np.ndarray) -> np.ndarray:
    """For each row, the chance that two draws from its softmax differ."""
    return 1 - (softmax(scores.T.astype(float, order="C"), axis=0) ** 2).sum(axis=0) + 1e-14


def _with_ones(x: np.ndarray) -> np.ndarray:
    """The rows in float64, each with a 1 for the bias."""
    return np.concatenate([x, np.ones((len(x), 1))], axis=1)


def moved(start: Any, basis: Any, move: Any) -> Any:
    """The weights after going from `start` by `move` along each direction."""
    return start + (move if basis is None else move @ basis)


def minimise(
    problem: Problem, weights: np.ndarray, improve: Round, tol: float, fewest: int, floor: float
) -> tuple[np.ndarray, History]:
    """Run `fewest` rounds or more, until one moves the loss by under `tol` of itself or `floor`."""
    history, scores, value, caution = History(), problem.scores(weights), np.inf, 0.0
    for number in range(_ROUNDS):
        tried, more = improve(number, weights, problem.basis(scores, caution))
        history.epoch_ends += [len(history.losses) + end for end in more.epoch_ends]
        history.losses += more.losses
        new_scores = problem.scores(tried)
        before, after = value, problem.value(tried, new_scores)
        margin = tol * min(max(after, floor), 0.4)
        if after < before + margin:
            weights, scores, value = tried, new_scores, after
        else:  # the round overshot, so it is undone
            caution = 10 * caution or 0.01
        if number + 1 >= fewest and abs(before - after) < margin:
            return weights, history
    warnings.warn(
        f"The loss was still moving, from {before:.4g} to {after:.4g}, when training ended. "
        "Raise l2 or tol.",
        ConvergenceWarning,
        stacklevel=2,
    )
    return weights, history

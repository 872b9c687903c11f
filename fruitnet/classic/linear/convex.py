"""Taking a linear model to the minimum of its loss, with no rate for the user to choose.

Gradient methods crawl when the loss curves far more in some directions than in others, as it does
with correlated or long-tailed features. So the search goes in rounds. Each measures the curvature,
and then moves in a basis that evens it out: by L-BFGS here, or by `batches` for a large table.
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import linalg, optimize
from scipy.special import softmax
from sklearn.exceptions import ConvergenceWarning

from ..._util.chunks import by_chunks, chunks, slices
from ...engine.randomness import generator
from ...training.run import History
from ..inputs import Table
from ..threads import threads_for

_ROUNDS = 8
_WIDEST = 4096  # beyond this many features, a basis costs more than it saves
CACHED_CELLS = 1 << 16  # so many scores, and their workings, fit the processor's cache
LEAST_CURVATURE = 1e-10  # as a share of the usual; it bounds the steps along a flat direction
_CURVATURE_ROWS = 50_000  # more would not change a basis enough to matter
_CURVATURE_PRODUCTS = 2e9  # multiplications that take about a twentieth of a second
_ROW_OVERHEAD = 50  # fetching a row costs as much as this many more features
_ROWS_AT_ONCE = 4096  # enough for a matrix product to run at full speed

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
    any corner. It gives each sample's loss and each score's slope, in NumPy or in JAX. The mean is
    weighted by `sample_weight`, if there is one.
    """

    loss: Callable[..., tuple[Any, Any]]
    x: Table
    codes: np.ndarray
    l2: np.ndarray
    sample_weight: np.ndarray | None = None

    @cached_property
    def _relative_weight(self) -> np.ndarray | None:
        """Row weights that average 1, so that a plain mean over the rows is the weighted one."""
        if self.sample_weight is None:
            return None
        return self.sample_weight / self.sample_weight.mean()

    def _weighted(self, values: np.ndarray, rows: slice = slice(None)) -> np.ndarray:
        """`values`, which have one of the `rows` in each column, times those rows' weights."""
        if self._relative_weight is None:
            return values
        return values * self._relative_weight[rows]

    def scores(self, weights: np.ndarray) -> np.ndarray:
        products = self.x @ weights[:, :-1].T.astype(np.float32)
        return per_class(products + weights[:, -1].astype(np.float32))

    def value(self, weights: np.ndarray, scores: np.ndarray) -> float:
        classes = np.arange(scores.shape[1])[:, None]
        total = 0.0
        for part in chunks(len(scores), len(classes), CACHED_CELLS):
            losses, _ = self.loss(scores[part].T.copy(), self.codes[part] == classes)
            total += float(self._weighted(losses, part).sum())
        return total / len(scores) + (self.l2 * weights[:, :-1] ** 2).sum() / 2

    def narrowed(self) -> tuple[Problem, Table] | None:
        """With few rows, the same problem in fewer features, and the matrix that leads back.

        The best weights lie in the span of the rows, once all features have the same penalty.
        """
        if max(len(self.x), 32) > min(self.x.shape[1], _WIDEST) / 2:
            return None
        l2 = self.l2.max()
        unit = np.sqrt(self.l2 / l2).clip(1e-10) if l2 else np.ones(1)
        with threads_for(len(self.x)):
            left, lengths, right = _svd(self.x / unit, is_even=bool(unit.min() > 0.01))
        spread = np.maximum(lengths / np.sqrt(len(left)), np.sqrt(l2) or 1e-6 * lengths.max())
        x = (left * lengths / spread).astype(np.float32)
        right /= unit
        right /= spread[:, None]
        return replace(self, x=x, l2=l2 / spread**2), right

    def basis(self, scores: np.ndarray, caution: float = 0) -> np.ndarray | None:
        """Directions in which the loss curves about equally.

        Rows in doubt make it curve. `caution` is added to each row's doubt, and shortens the steps
        that could upset a row that is settled.
        """
        width = self.x.shape[1]
        if width > _WIDEST:
            return None
        doubt = self._weighted(by_chunks(_doubt, scores, cells=CACHED_CELLS) + caution)
        curvature, least = self._curvature(doubt)
        diagonal = np.maximum(curvature.diagonal(), least)
        # The factor and the bias's small penalty keep the matrix positive definite in rounding.
        np.fill_diagonal(curvature, diagonal * (1 + 1e-9) + np.append(10 * self.l2, 1e-6))
        with threads_for(width):
            lower = linalg.cholesky(curvature, lower=True, check_finite=False)
            return linalg.lapack.dtrtri(lower, lower=1, overwrite_c=1)[0]

    def _curvature(self, doubt: np.ndarray) -> tuple[np.ndarray, float]:
        """The mean of doubt·x·xᵀ over the rows, and the least to believe of its diagonal."""
        x = self.x
        count, width = x.shape
        least_share = LEAST_CURVATURE
        most = _rows_for_curvature(width)
        if count > most:  # draw rows in proportion to their doubt
            edges = doubt.cumsum()
            x = x[edges.searchsorted(np.sort(generator.random(most)) * edges[-1])]
            doubt = np.full(most, doubt.mean())
            least_share = 1 / most  # a sample may miss a rare feature, whose steps must stay modest
        curvature = np.zeros((width + 1, width + 1))
        for part in slices(len(x), _ROWS_AT_ONCE):
            sample = _with_ones(x[part])
            sample *= np.sqrt(doubt[part, None] / len(x))
            curvature += sample.T @ sample
        return curvature, least_share * doubt.mean()

    @cached_property
    def _columns(self) -> Table:
        """A column for each sample, in float64, with a 1 for the bias."""
        return _with_ones(self.x).T.copy()

    def whole_table_round(
        self, number: int, start: np.ndarray, basis: np.ndarray | None
    ) -> tuple[np.ndarray, History]:
        """A `Round` of L-BFGS. It needs a smooth loss, so corners start blunt and get sharper."""
        count = len(self.codes)
        l2 = np.append(self.l2, 0)  # the bias has no penalty
        own = np.equal.outer(range(max(len(start), 2)), self.codes).astype(float)
        corner = max(0.5 / 6**number, 0.01)
        losses = []

        def measure(move: np.ndarray) -> tuple[float, np.ndarray]:
            weights = moved(start, basis, move.reshape(start.shape))
            scores = per_class((weights @ self._columns).T).T
            each, slopes = self.loss(scores, own, corner)
            pull = l2 * weights
            slope = self._weighted(slopes[-len(start) :]) @ self._columns.T / count + pull
            losses.append(self._weighted(each).sum() / count + np.vdot(pull, weights) / 2)
            return losses[-1], (slope if basis is None else slope @ basis.T).ravel()

        move = np.zeros(start.size)
        limits = {"maxiter": 8 << number, "maxls": 100, "ftol": 0, "gtol": 1e-4 * measure(move)[0]}
        move = optimize.minimize(measure, move, jac=True, method="L-BFGS-B", options=limits).x
        best = np.minimum.accumulate(losses).tolist()  # a step that overshoots is not taken
        history = History(best, list(range(1, len(best) + 1)))
        return moved(start, basis, move.reshape(start.shape)), history


def _rows_for_curvature(width: int) -> int:
    """As many rows as take a moment to multiply, but twice the features, so that they span them."""
    affordable = min(_CURVATURE_PRODUCTS / (width + _ROW_OVERHEAD) ** 2, _CURVATURE_ROWS)
    return int(max(2 * width, affordable))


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

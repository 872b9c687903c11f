"""The linear classifier as a textbook gives it.

    scores = x Wᵀ + b
    objective = the mean over the rows of loss(scores, class) + ½ Σ l2 W²

The cross-entropy loss makes this logistic regression, and the hinge loss a support vector machine.
Both are convex, so following the gradient downhill leads to the one least value.

W has a row for each class. It is kept in one array of `parameters` with b, which is the last
column. This file is enough to train a classifier:

>>> x = np.array([[-2.0], [-1.0], [1.0], [2.0]])
>>> problem = Problem(cross_entropy, x, np.array([0, 0, 1, 1]), class_count=2, l2=np.array([0.1]))
>>> parameters, values = minimise(problem.objective, problem.zero_parameters(), iterations=100)
>>> problem.scores(parameters).argmax(axis=1).tolist()
[0, 0, 1, 1]
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Protocol

import numpy as np
from scipy import optimize

from ..inputs import Matrix

if TYPE_CHECKING:  # a small fit is over before JAX could be imported
    from jax import Array

_SHARP_CORNER = 1e-6  # with so little smoothing, the hinge is exact for any practical purpose
_FLAT_GRADIENT = 1e-4  # as a share of the first value, so that a tiny loss is minimised too
_MOST_LINE_SEARCH_STEPS = 100  # a rough allowance for the hinge's corner; SciPy's default is 20

#: From parameters to the value to minimise, and its gradient.
type Objective = Callable[[np.ndarray], tuple[float, np.ndarray]]


def per_class[A: (np.ndarray, Array)](outputs: A) -> A:
    """A score for each class, from a model that has an output for each, or one for two classes.

    Only differences between scores matter, so the first of two classes can always score 0.
    """
    if outputs.shape[1] > 1:
        return outputs
    xp = outputs.__array_namespace__()  # NumPy or JAX
    second = outputs[:, 0]
    return xp.stack([xp.zeros_like(second), second]).T


def output_count(class_count: int) -> int:
    """How many rows W has. Two classes share one; see `per_class`."""
    return 1 if class_count == 2 else class_count


class Loss(Protocol):
    """From scores and one-hot targets to each row's loss, and its slope along each score."""

    def __call__[A: (np.ndarray, Array)](
        self, scores: A, targets: A, smoothing: float = ...
    ) -> tuple[A, A]: ...


def cross_entropy[A: (np.ndarray, Array)](
    scores: A, targets: A, smoothing: float = 0
) -> tuple[A, A]:
    """−log softmax(scores)[the row's class]. It is smooth already, and ignores `smoothing`."""
    xp = scores.__array_namespace__()
    scores = scores - scores.max(axis=1, keepdims=True)  # so that exp cannot overflow
    exponentials = xp.exp(scores)
    totals = exponentials.sum(axis=1)
    losses = xp.log(totals) - (scores * targets).sum(axis=1)
    probabilities = exponentials / totals[:, None]
    return losses, probabilities - targets


def hinge[A: (np.ndarray, Array)](
    scores: A, targets: A, smoothing: float = _SHARP_CORNER
) -> tuple[A, A]:
    """Σ max(0, 1 + a wrong class's score − the right class's score), over the wrong classes.

    The slope of max(0, v) jumps from 0 to 1 at v = 0, and L-BFGS needs a continuous one. So the
    slope rises evenly over a width of `smoothing`, which rounds the corner into a parabola.
    """
    right_scores = (scores * targets).sum(axis=1, keepdims=True)
    violations = scores + (1 - right_scores)
    is_wrong_class = 1 - targets
    wrong_slopes = (violations / smoothing + 0.5).clip(0, 1) * is_wrong_class
    rounding = smoothing / 2 * (1 - wrong_slopes)  # it has no effect where the slope is 0 or 1
    losses = (wrong_slopes * (violations + rounding)).sum(axis=1)
    right_slopes = -wrong_slopes.sum(axis=1, keepdims=True)
    return losses, wrong_slopes + targets * right_slopes


def one_hot(class_numbers: np.ndarray, class_count: int) -> np.ndarray:
    """A row for each sample, with 1 at its class. It is stored by columns, as the scores are."""
    return np.equal.outer(np.arange(class_count), class_numbers).T.astype(np.float32)


@dataclass
class Problem:
    """The training rows, the loss and the penalty, which together fix the best parameters."""

    loss: Loss
    x: Matrix
    class_numbers: np.ndarray
    class_count: int
    l2: np.ndarray  # the strength of the penalty on each feature's weights
    sample_weight: np.ndarray | None = None

    @cached_property
    def targets(self) -> np.ndarray:
        return one_hot(self.class_numbers, self.class_count).astype(self.x.dtype)

    @cached_property
    def row_shares(self) -> np.ndarray:
        """Each row's share of the mean loss. They add up to 1."""
        if self.sample_weight is None:
            row_count = len(self.class_numbers)
            return np.full(row_count, 1 / row_count)
        return self.sample_weight / self.sample_weight.sum()

    def zero_parameters(self) -> np.ndarray:
        feature_count = self.x.shape[1]
        return np.zeros((output_count(self.class_count), feature_count + 1))

    def scores(self, parameters: np.ndarray) -> np.ndarray:
        """x Wᵀ + b, with a column for each class."""
        parameters = parameters.astype(self.x.dtype)  # or NumPy would convert all of x
        weights = parameters[:, :-1]
        bias = parameters[:, -1]
        # NumPy works across a few classes much faster if each class's column is contiguous.
        products = np.asfortranarray(self.x @ weights.T)
        return per_class(products + bias)

    def penalty(self, parameters: np.ndarray) -> float:
        """½ Σ l2 W². The bias has no penalty."""
        weights = parameters[:, :-1]
        return (self.l2 * weights**2).sum() / 2

    def objective(
        self, parameters: np.ndarray, smoothing: float = _SHARP_CORNER
    ) -> tuple[float, np.ndarray]:
        """The mean loss plus the penalty, and its gradient by the chain rule."""
        losses, slopes = self.loss(self.scores(parameters), self.targets, smoothing)
        value = self.row_shares @ losses + self.penalty(parameters)

        if self.class_count == 2:
            slopes = slopes[:, 1:]  # the first class's score is fixed at 0
        slopes = slopes * self.row_shares[:, None]
        weights = parameters[:, :-1]
        gradient = np.empty_like(parameters)
        gradient[:, :-1] = slopes.T @ self.x + self.l2 * weights
        gradient[:, -1] = slopes.sum(axis=0)
        return value, gradient


def minimise(
    objective: Objective, start: np.ndarray, iterations: int
) -> tuple[np.ndarray, list[float]]:
    """Go downhill from `start` by L-BFGS. Return where it ends, and the value at each point tried.

    L-BFGS is gradient descent that picks its own step sizes, from how the gradient has changed.
    """
    values = []

    def flat_objective(flat_point: np.ndarray) -> tuple[float, np.ndarray]:
        """SciPy works on vectors."""
        value, gradient = objective(flat_point.reshape(start.shape))
        values.append(value)
        return value, gradient.ravel()

    first_value, _ = flat_objective(start.ravel())
    options = {
        "maxiter": iterations,
        "maxls": _MOST_LINE_SEARCH_STEPS,
        "gtol": _FLAT_GRADIENT * first_value,
        "ftol": 0,  # do not stop merely because one step gained little
    }
    result = optimize.minimize(
        flat_objective, start.ravel(), jac=True, method="L-BFGS-B", options=options
    )
    return result.x.reshape(start.shape), values

"""Linear classifiers: one row of weights for each class, and two losses to choose them by."""

from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import softmax

from ..._util.advice import advised
from ..._util.checks import check_number
from ..._util.registry import savable
from ...engine.randomness import seeded
from ..base import Classifier, Seed, by_chunks, draw_seed
from ..inputs import check_schedule
from ..scaling import centre_and_spread, standardised, typical_distance
from ..threads import single_threaded_blas
from .convex import Problem, minimise, per_class

_WHOLE_TABLE = 3e7  # the most work in a pass over the rows for which batches do not pay


class Linear(Classifier):
    """Minimises the mean of `_loss` plus ½·l2·‖coef_‖². Two classes share one row of weights."""

    learnt: ClassVar[tuple[str, ...]] = ("classes_", "coef_", "intercept_", "history_")
    _loss: Callable[..., tuple[Any, Any]]
    _score_size: float  # how large this loss likes scores to be

    @advised
    def __init__(
        self,
        l2: float | None = None,
        *,
        epochs: int | None = None,
        batch_size: int | None = None,
        opt: Any = None,
        tol: float = 0.05,
        random_state: Seed = None,
    ) -> None:
        self.l2 = l2
        self.epochs = epochs
        self.batch_size = batch_size
        self.opt = opt
        self.tol = tol
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from samples, a table or a stack of images, and their labels."""
        x = self._begin(X)
        codes = self._learn_classes(y, len(x)).astype(np.int32)
        check_schedule(self)
        check_number("l2", 0 if self.l2 is None else self.l2, zero=True)
        check_number("tol", self.tol)
        if self.opt is not None and self.epochs is None:
            raise ValueError("With an opt of your own, say how long to run it: set epochs too.")
        centre, spread = centre_and_spread(x)
        l2 = self._default_l2(x, spread) if self.l2 is None else np.full(len(spread), self.l2)
        spread = np.maximum(spread, np.sqrt(l2))  # keeps the penalty within float32
        if self.opt is not None:  # the user's optimiser works in the user's units
            centre, spread = np.zeros_like(centre), np.ones_like(spread)
        problem = Problem(self._loss, standardised(x, centre, spread), codes, l2 / spread**2)
        with seeded(draw_seed(self.random_state)):
            weights, self.history_ = self._train(problem)
        self.coef_ = weights[:, :-1] / spread
        self.intercept_ = weights[:, -1] - self.coef_ @ centre
        self._finish(problem, weights)
        return self

    def _default_l2(self, x: np.ndarray, spread: np.ndarray) -> np.ndarray:
        """The Gaussian prior under which scores are of `_score_size`, in any units."""
        spread = np.minimum(spread, 4 * typical_distance(x))  # an outlier must not mute a feature
        return x.shape[1] * (spread / self._score_size) ** 2 / len(x)

    def _train(self, problem: Problem) -> tuple[np.ndarray, Any]:
        if self.opt is None and (found := problem.narrowed()):
            weights, history = self._train(found[0])
            return np.hstack([weights[:, :-1] @ found[1], weights[:, -1:]]), history
        (count, width), classes = problem.x.shape, len(self.classes_)
        start = np.zeros((classes if classes > 2 else 1, width + 1))
        has_schedule = any(s is not None for s in (self.opt, self.epochs, self.batch_size))
        if not has_schedule and count * classes * (width + 75) <= _WHOLE_TABLE:
            with single_threaded_blas():
                improve = problem.whole_table_round
                return minimise(problem, start, improve, self.tol, fewest=3, floor=1e-9)
        from .batches import in_batches  # it starts JAX, which takes longer than a small fit

        return in_batches(problem, start, self, self._score_size)

    def _finish(self, problem: Problem, weights: np.ndarray) -> None:
        """Learn anything else that needs the training samples."""

    def _scores(self, x: np.ndarray) -> np.ndarray:
        cells = x.size if x.dtype == float else 1 << 16  # other types are widened in the cache
        products = by_chunks(lambda rows: rows @ self.coef_.T, x, cells=cells)
        return per_class(products + self.intercept_)

    def decision_function(self, X: Any) -> np.ndarray:
        """Each class's score; with two classes, one number that is positive for the second."""
        scores = self._checked(self._scores, X)
        return scores if len(self.coef_) > 1 else scores[:, 1]


def cross_entropies(scores: Any, own: Any, corner: float = 0) -> tuple[Any, Any]:
    """Each sample's −log softmax(scores)[its class], and the slopes. It has no corner."""
    xp, scores = scores.__array_namespace__(), scores - scores.max(axis=0)
    odds = xp.exp(scores)
    total = odds.sum(axis=0)
    return xp.log(total) - (scores * own).sum(axis=0), odds / total - own


def hinges(scores: Any, own: Any, corner: float = 1e-6) -> tuple[Any, Any]:
    """Each sample's Σ max(0, 1 + a wrong class's score − its own class's), and the slopes."""
    shortfalls = scores + (1 - (scores * own).sum(axis=0))
    slopes = (shortfalls / corner + 0.5).clip(0, 1) * (1 - own)
    losses = slopes * (shortfalls + corner / 2 * (1 - slopes))
    return losses.sum(axis=0), slopes - own * slopes.sum(axis=0)


@savable
class LogisticRegression(Linear):
    """Minimises the cross-entropy of a linear model: softmax, or the sigmoid for two classes.

    Args:
        l2: Adds ½·l2·‖coef_‖² to the mean loss; scikit-learn's C is 1 / (l2·rows). By default
            it suits each feature's spread and the size of the data, so units do not matter.
        epochs: Passes over the data. By default, rounds of doubling length until it converges.
        batch_size: Rows per step. By default a small table is taken whole, by L-BFGS.
        opt: A rule or optax transformation, to run for `epochs` on the features as they are.
            By default, Adam on a falling rate, with the features' scales and correlations undone.
        tol: Training has converged when a round moves the loss by less than this share.
        random_state: Seeds the shuffling of batches. By default it follows `fn.seed`.

    >>> model = LogisticRegression().fit([[0], [1], [3], [4]], ["low", "low", "high", "high"])
    >>> model.predict([[0.5]]).tolist(), model.predict_proba([[2]]).round(1).tolist()
    (['low'], [[0.5, 0.5]])
    """

    _loss, _score_size = staticmethod(cross_entropies), 4.0

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each class's probability, in the order of `classes_`."""
        return softmax(self._checked(self._scores, X), axis=1)


@savable
class LinearSVM(Linear):
    """Minimises the multiclass hinge loss of a linear model (Weston and Watkins, 1999).

    The settings are those of `LogisticRegression`. `support_` lists the training rows on or
    inside the margin: those whose class leads some other by 1 or less, give or take 0.02.

    >>> model = LinearSVM(l2=0.01).fit([[0], [1], [3], [4]], ["low", "low", "high", "high"])
    >>> model.predict([[0.5]]).tolist(), model.support_.tolist()
    (['low'], [1, 2])
    """

    learnt = (*Linear.learnt, "support_")
    _loss, _score_size = staticmethod(hinges), 1.5

    def _finish(self, problem: Problem, weights: np.ndarray) -> None:
        scores = problem.scores(weights)
        lead = np.take_along_axis(scores, problem.codes[:, None], axis=1) - scores
        self.support_ = np.flatnonzero((lead <= 1.02).sum(axis=1) > 1)  # its own class counts too

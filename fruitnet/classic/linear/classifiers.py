"""Linear classifiers: one row of weights for each class, and two losses to choose them by."""

from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from scipy.special import softmax

from ..._util.advice import advised
from ..._util.checks import check_number
from ..._util.chunks import by_chunks
from ..._util.registry import savable
from ...engine.randomness import seeded
from ..base import Seed, draw_seed
from ..inputs import Table, check_schedule
from ..saving import Learnt, check_shape
from ..scaling import affordable_centre, centre_and_spread, standardised, typical_distance
from ..threads import single_threaded_blas
from ..weighted import TrainingSet, WeightedClassifier
from ..weights import ClassWeight
from .convex import CACHED_CELLS, Problem, minimise, per_class
from .sparse_problem import SparseProblem

_WHOLE_TABLE = 3e7  # the most work in a pass over the rows for which batches do not pay
_LOSS_WORK = 75  # a score's loss and slope cost as much as this many more features
_SMALL_TABLE = 10_000  # cells; float64 sums over so few take no time to speak of
_MARGIN = 1.02  # the hinge's margin of 1, and the error that its rounded corner may leave


class Linear(WeightedClassifier):
    """Minimises the mean of `_loss` plus ½·l2·‖coef_‖². Two classes share one row of weights."""

    learnt: ClassVar[Learnt] = {
        "classes_": None,
        "coef_": ("outputs", "features"),
        "intercept_": ("outputs",),
        "history_": None,
    }
    _loss: Callable[..., tuple[Any, Any]]
    _score_size: float  # how large this loss likes scores to be

    @advised
    def __init__(
        self,
        l2: float | None = None,
        *,
        class_weight: ClassWeight = None,
        epochs: int | None = None,
        batch_size: int | None = None,
        opt: Any = None,
        tol: float = 0.05,
        random_state: Seed = None,
    ) -> None:
        self.l2 = l2
        self.class_weight = class_weight
        self.epochs = epochs
        self.batch_size = batch_size
        self.opt = opt
        self.tol = tol
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from samples and their labels. A row of weight 2 counts as two rows.

        The samples may be a table, a sparse matrix or a stack of images.
        """
        data = self._training_set(X, y, sample_weight)
        self._check_settings()
        centre, spread = _centre_and_spread(data)
        centre = affordable_centre(data.x, centre)
        l2 = self._default_l2(data, spread) if self.l2 is None else np.full(len(spread), self.l2)
        spread = np.maximum(spread, np.sqrt(l2))  # keeps the penalty within float32
        if self.opt is not None:  # the user's optimiser works in the user's units
            centre = np.zeros_like(centre)
            spread = np.ones_like(spread)
        x = standardised(data.x, centre, spread)
        kind = SparseProblem if sparse.issparse(x) else Problem
        problem = kind(self._loss, x, data.codes, l2 / spread**2, data.sample_weight)
        with seeded(draw_seed(self.random_state)):
            weights, self.history_ = self._train(problem)
        self.coef_ = weights[:, :-1] / spread
        self.intercept_ = weights[:, -1] - self.coef_ @ centre
        self._finish(problem, weights, data.rows)
        return self

    def _check_settings(self) -> None:
        check_schedule(self)
        check_number("l2", 0 if self.l2 is None else self.l2, zero=True)
        check_number("tol", self.tol)
        if self.opt is not None and self.epochs is None:
            raise ValueError("With an opt of your own, say how long to run it: set epochs too.")

    def _default_l2(self, data: TrainingSet, spread: np.ndarray) -> np.ndarray:
        """The Gaussian prior under which scores are of `_score_size`, in any units."""
        total_weight = len(data.codes) if data.sample_weight is None else data.sample_weight.sum()
        typical = typical_distance(data.x, data.sample_weight)
        spread = np.minimum(spread, 4 * typical)  # an outlier must not mute a feature
        return self._features_in_play(data) * (spread / self._score_size) ** 2 / total_weight

    def _outputs(self) -> int:
        """How many rows of weights there are."""
        return len(self.classes_) if len(self.classes_) > 2 else 1

    def _train(self, problem: Problem) -> tuple[np.ndarray, Any]:
        if self.opt is None and (found := problem.narrowed()):
            narrow_problem, way_back = found
            weights, history = self._train(narrow_problem)
            return np.hstack([weights[:, :-1] @ way_back, weights[:, -1:]]), history
        start = np.zeros((self._outputs(), problem.x.shape[1] + 1))
        if self._takes_whole_table(problem.x):
            with single_threaded_blas():
                improve = problem.whole_table_round
                return minimise(problem, start, improve, self.tol, fewest=3, floor=1e-9)
        from .batches import in_batches  # it starts JAX, which takes longer than a small fit

        return in_batches(problem, start, self, self._score_size)

    def _takes_whole_table(self, x: Table) -> bool:
        if any(setting is not None for setting in (self.opt, self.epochs, self.batch_size)):
            return False
        if sparse.issparse(x):  # each batch would update all the weights, for a few entries
            return True
        count, width = x.shape
        return count * len(self.classes_) * (width + _LOSS_WORK) <= _WHOLE_TABLE

    def _finish(self, problem: Problem, weights: np.ndarray, rows: np.ndarray) -> None:
        """Learn anything else that needs the training samples, which were these `rows` of X."""

    def _check_restored(self) -> None:
        check_shape("coef_", self.coef_, (self._outputs(), self.n_features_in_))

    def _scores(self, x: Table) -> np.ndarray:
        if x.dtype == float:
            products = x @ self.coef_.T
        else:  # other types are widened a few rows at a time, in the cache
            products = by_chunks(lambda rows: rows @ self.coef_.T, x, cells=CACHED_CELLS)
        return per_class(products + self.intercept_)

    def decision_function(self, X: Any) -> np.ndarray:
        """Each class's score; with two classes, one number that is positive for the second."""
        scores = self._checked(self._scores, X)
        return scores if len(self.coef_) > 1 else scores[:, 1]


def _centre_and_spread(data: TrainingSet) -> tuple[np.ndarray, np.ndarray]:
    """A small table is summed in float64, as weighted rows are, so the two agree to rounding."""
    if data.sample_weight is None and data.x.size <= _SMALL_TABLE:
        return centre_and_spread(data.x, np.ones(len(data.codes)))
    return centre_and_spread(data.x, data.sample_weight)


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
        class_weight: A dict from labels to weights, or "balanced" to give each class an equal
            share of the loss. It multiplies the `sample_weight` given to `fit`.
        epochs: Passes over the data. By default, rounds of doubling length until it converges.
        batch_size: Rows per step. By default a small or sparse table is taken whole, by L-BFGS.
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

    learnt: ClassVar[Learnt] = Linear.learnt | {"support_": ("support vectors",)}
    _loss, _score_size = staticmethod(hinges), 1.5

    def _finish(self, problem: Problem, weights: np.ndarray, rows: np.ndarray) -> None:
        scores = problem.scores(weights)
        lead = np.take_along_axis(scores, problem.codes[:, None], axis=1) - scores
        close_classes = (lead <= _MARGIN).sum(axis=1)
        self.support_ = rows[close_classes > 1]  # its own class counts too

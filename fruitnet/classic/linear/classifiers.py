"""The linear model of `model.py` as scikit-learn estimators."""

from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.special import softmax

from ..._util.advice import advised
from ..._util.checks import check_number
from ..._util.chunks import by_chunks
from ..._util.registry import savable
from ...engine.randomness import seeded
from ...training.run import History
from ..base import Seed, draw_seed
from ..inputs import Matrix, MatrixLike, check_schedule
from ..sample_weights import ClassWeight
from ..saving import Learnt, check_shape
from ..scaling import centre_and_spread, centre_that_keeps_sparse, standardised
from ..training_set import TrainingSet, WeightedClassifier
from .model import Loss, Problem, cross_entropy, hinge, output_count, per_class
from .penalty import default_l2
from .preconditioning import CACHED_CELLS
from .rounds import train_on_whole_table
from .row_span import has_few_rows, in_row_span
from .sparse_form import without_empty_columns

if TYPE_CHECKING:  # the optimisers import JAX, which takes longer than a small fit
    from ...optimisers.state import Optimiser

type OptimiserSetting = Optimiser | None

_WHOLE_TABLE_WORK = 3e7  # the most multiplications in a pass for which batches do not pay
_LOSS_WORK = 75  # a score's loss and slope cost as much as this many more features
_SMALL_TABLE = 10_000  # cells; summing so few in float64 takes no noticeable time
_MARGIN = 1.02  # the hinge's margin of 1, and the error that its rounded corner may leave


class Linear(WeightedClassifier):
    """Minimises the mean of `_loss` plus ½·l2·‖coef_‖². Two classes share one row of weights."""

    learnt: ClassVar[Learnt] = {
        "classes_": None,
        "coef_": ("outputs", "features"),
        "intercept_": ("outputs",),
        "history_": None,
    }
    _loss: Loss
    _score_size: float  # roughly how large the scores of a good fit are under this loss

    @advised
    def __init__(
        self,
        l2: float | None = None,
        *,
        class_weight: ClassWeight = None,
        epochs: int | None = None,
        batch_size: int | None = None,
        opt: OptimiserSetting = None,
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

    def fit(self, X: MatrixLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Learn from samples and their labels. A row of weight 2 counts as two rows.

        The samples may be a table, a sparse matrix or a stack of images.
        """
        data = self._training_set(X, y, sample_weight)
        self._check_settings()
        centre, spread, l2 = self._scaling_and_l2(data)
        problem = Problem(
            loss=self._loss,
            x=standardised(data.x, centre, spread),
            class_numbers=data.class_numbers,
            class_count=len(self.classes_),
            l2=l2 / spread**2,  # the same penalty, on the weights of the standardised features
            sample_weight=data.sample_weight,
        )
        with seeded(draw_seed(self.random_state)):
            parameters, self.history_ = self._train_on_fewest_features(problem)

        # Undo the standardising, so that the model applies to the features as they were given.
        self.coef_ = parameters[:, :-1] / spread
        self.intercept_ = parameters[:, -1] - self.coef_ @ centre
        self._finish_fit(problem, parameters, data.rows)
        return self

    def _check_settings(self) -> None:
        check_schedule(self)
        if self.l2 is not None:
            check_number("l2", self.l2, zero=True)
        check_number("tol", self.tol)
        if self.opt is not None and self.epochs is None:
            raise ValueError("With an opt of your own, say how long to run it: set epochs too.")

    def _scaling_and_l2(self, data: TrainingSet) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each feature: what to subtract, what to divide by, and its `l2` before those."""
        sample_weight = data.sample_weight
        if sample_weight is None and data.x.size <= _SMALL_TABLE:
            # Weighted sums are in float64, so repeated rows then match weighted ones to rounding.
            sample_weight = np.ones(len(data.class_numbers))
        centre, spread = centre_and_spread(data.x, sample_weight)

        if self.l2 is None:
            l2 = default_l2(data, spread, self._score_size)
        else:
            l2 = np.full(len(spread), self.l2)

        if self.opt is not None:  # the user chose its rate for the features as they are
            return np.zeros_like(centre), np.ones_like(spread), l2
        spread = np.maximum(spread, np.sqrt(l2))  # so that l2 / spread² cannot overflow float32
        return centre_that_keeps_sparse(data.x, centre), spread, l2

    def _train_on_fewest_features(self, problem: Problem) -> tuple[np.ndarray, History]:
        """Train, on a smaller problem with the same answer if there is one."""
        if self.opt is not None:  # the user's optimiser would take other steps there
            return self._train(problem)
        x = problem.x
        if isinstance(x, np.ndarray) and has_few_rows(x):
            smaller, to_all_features = in_row_span(problem)
        elif isinstance(x, sparse.csr_array) and x.nnz > 0:
            smaller, to_all_features = without_empty_columns(problem)
        else:
            return self._train(problem)
        parameters, history = self._train(smaller)
        weights = parameters[:, :-1] @ to_all_features
        bias = parameters[:, -1]
        return np.column_stack([weights, bias]), history

    def _train(self, problem: Problem) -> tuple[np.ndarray, History]:
        wants_batches = self.epochs is not None or self.batch_size is not None
        if not wants_batches and _suits_whole_table(problem):
            return train_on_whole_table(problem, self.tol)

        from .minibatches import train_for_epochs, train_until_settled  # these import JAX

        if self.epochs is None:
            return train_until_settled(problem, self.tol, self.batch_size, self._score_size)
        return train_for_epochs(problem, self.epochs, self.batch_size, self.opt, self._score_size)

    def _finish_fit(self, problem: Problem, parameters: np.ndarray, rows: np.ndarray) -> None:
        """Learn anything else that needs the training samples, which were these `rows` of X."""

    def _check_restored(self) -> None:
        shape = (output_count(len(self.classes_)), self.n_features_in_)
        check_shape("coef_", self.coef_, shape)

    def _scores(self, x: Matrix) -> np.ndarray:
        if x.dtype == np.float64:
            products = x @ self.coef_.T
        else:  # NumPy would make a float64 copy of all of x
            products = by_chunks(lambda rows: rows @ self.coef_.T, x, cells=CACHED_CELLS)
        return per_class(products + self.intercept_)

    def decision_function(self, X: MatrixLike) -> np.ndarray:
        """Each class's score; with two classes, one number that is positive for the second."""
        scores = self._checked(self._scores, X)
        return scores[:, 1] if len(self.classes_) == 2 else scores


def _suits_whole_table(problem: Problem) -> bool:
    """Whether it is quicker to go through all the rows at each step than to take batches."""
    if sparse.issparse(problem.x):  # each batch would update all the weights, for a few entries
        return True
    row_count, feature_count = problem.x.shape
    work = row_count * problem.class_count * (feature_count + _LOSS_WORK)
    return work <= _WHOLE_TABLE_WORK


@savable
class LogisticRegression(Linear):
    """Minimises the cross-entropy of a linear model: softmax, or the sigmoid for two classes.

    Args:
        l2: Adds ½·l2·‖coef_‖² to the mean loss; scikit-learn's C is 1 / (l2·rows). By default
            it suits each feature's spread and the size of the data, so units seldom matter.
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

    _loss = staticmethod(cross_entropy)
    _score_size = 4.0  # a lead of 4 is a probability of 98%

    def predict_proba(self, X: MatrixLike) -> np.ndarray:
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
    _loss = staticmethod(hinge)
    _score_size = 1.5  # a little beyond the margin

    def _finish_fit(self, problem: Problem, parameters: np.ndarray, rows: np.ndarray) -> None:
        scores = problem.scores(parameters)
        right_scores = scores[np.arange(len(scores)), problem.class_numbers]
        leads = right_scores[:, None] - scores
        close_classes = np.count_nonzero(leads <= _MARGIN, axis=1)
        self.support_ = rows[close_classes > 1]  # the right class is always one of them

"""Linear classifiers: one `Dense` layer, and two losses to train it by."""

import warnings
from collections.abc import Callable
from typing import Any, Self

import jax
import jax.numpy as jnp
import numpy as np
from scipy import linalg, special
from sklearn.exceptions import ConvergenceWarning

from ..initialisers import zeros
from ..layers.dense import Dense
from ..losses import logitcrossentropy
from ..nonlinearities import relu
from ..randomness import generator
from ..storage.registry import savable
from ..training.run import History
from .base import Classifier, Seed, by_chunks, check_number, own_stream
from .fitting import annealed, check_schedule, descend, steps_for
from .scaling import centre_and_spread, standardised

_ROUNDS = 7  # each twice as long as the last
_WIDEST = 4096  # beyond this, the matrix that undoes correlations costs more than it saves


class Linear(Classifier):
    """Minimises the mean of `_loss` plus ½·l2·‖coef_‖². Two classes share one row of weights."""

    learnt: tuple[str, ...] = ("classes_", "coef_", "intercept_", "history_")  # type: ignore[misc]
    _loss: Callable[[Any, Any], Any]

    def __init__(
        self,
        l2: float | None = None,
        *,
        epochs: int | None = None,
        batch_size: int | None = None,
        opt: Any = None,
        tol: float = 0.01,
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
        codes = self._learn_classes(y, len(x))
        check_schedule(self)
        check_number("l2", 0 if self.l2 is None else self.l2, zero=True)
        check_number("tol", self.tol)
        centre, spread = centre_and_spread(x)
        l2 = spread**2 / len(x) if self.l2 is None else np.full(len(spread), self.l2)
        if self.opt is not None:  # the user's optimiser works in the user's units
            centre, spread = np.zeros_like(centre), np.ones_like(spread)
        spread = np.maximum(spread, np.sqrt(l2))  # keeps the penalty within float32
        with own_stream(self.random_state):
            weight, bias = self._train(standardised(x, centre, spread), codes, l2 / spread**2)
        self.coef_ = weight / spread
        self.intercept_ = bias - self.coef_ @ centre
        self._finish(x, codes)
        return self

    def _train(self, x: np.ndarray, codes: np.ndarray, l2: np.ndarray) -> tuple[Any, Any]:
        (count, width), classes = x.shape, len(self.classes_)
        model = Dense(width, classes if classes > 2 else 1, init=zeros)
        basis = _whitening(x, l2) if self.opt is None and width <= _WIDEST else None
        on_device, data_loss = jax.device_put((basis, l2.astype(np.float32))), self._loss

        def loss(model: Dense, x: Any, y: Any) -> Any:
            basis, l2 = on_device
            weight = model.weight
            weight = weight if basis is None else jnp.matmul(weight, basis, precision="highest")
            scores = Dense(weight, model.bias)(x)
            scores = scores if classes > 2 else jnp.pad(scores, ((0, 0), (1, 0)))
            return data_loss(scores, jax.nn.one_hot(y, classes)) + (l2 * weight**2).sum() / 2

        batch_size = self.batch_size or (1024 if width > 256 and count > 4096 else 256)
        steps = max(steps_for(3, count, batch_size), min(1000, 100_000 // width))
        steps = steps_for(self.epochs, count, batch_size) if self.epochs else steps
        history, last = History(), np.inf
        for _ in range(_ROUNDS):
            opt = annealed(0.5 / width**0.5, steps) if self.opt is None else self.opt
            more = descend(loss, model, (x, codes.astype(np.int32)), opt, batch_size, steps)
            history.epoch_ends += [len(history.losses) + end for end in more.epoch_ends]
            history.losses += more.losses
            now = np.mean(more.losses[-max(steps // 10, steps_for(1, count, batch_size)) :])
            if self.epochs or abs(last - now) < self.tol:
                break
            steps, last = 2 * steps, now
        else:
            warnings.warn("The loss was still falling. Raise l2.", ConvergenceWarning, 3)
        self.history_, weight = history, np.asarray(model.weight, float)
        return weight if basis is None else weight @ basis, np.asarray(model.bias, float)

    def _finish(self, x: np.ndarray, codes: np.ndarray) -> None:
        """Learn anything else that needs the training samples."""

    def _scores(self, x: np.ndarray) -> np.ndarray:
        scores = by_chunks(lambda rows: rows @ self.coef_.T + self.intercept_, x)
        return scores if len(self.coef_) > 1 else np.pad(scores, ((0, 0), (1, 0)))

    def decision_function(self, X: Any) -> np.ndarray:
        """Each class's score; with two classes, one number that is positive for the second."""
        scores = self._scores(self._read(X))
        return scores if len(self.coef_) > 1 else scores[:, 1]


def _whitening(x: np.ndarray, l2: np.ndarray) -> np.ndarray:
    """A basis for the weights in which the loss curves about equally in all directions."""
    sample = x[generator.permutation(len(x))[: max(4096, 4 * x.shape[1])]].astype(float)
    curvature = sample.T @ sample / len(sample)
    np.fill_diagonal(curvature, np.maximum(curvature.diagonal(), 1 / 64) + 10 * l2 + 1e-8)
    return linalg.lapack.dtrtri(linalg.cholesky(curvature, lower=True), lower=1)[0].astype("f4")


@savable
class LogisticRegression(Linear):
    """Minimises the cross-entropy of a linear model: softmax, or the sigmoid for two classes.

    Args:
        l2: Adds ½·l2·‖coef_‖² to the mean loss; scikit-learn's C is 1 / (l2·rows). By default
            it is 1 / rows for features scaled to a spread of 1, so their units do not matter.
        epochs: Passes over the data. By default, rounds of doubling length until it converges.
        batch_size: Rows per step.
        opt: A rule or optax transformation, to run on the features as they are. By default,
            Adam on a falling rate, with the features' scales and correlations undone.
        tol: Training has converged when a round moves the loss by less than this.
        random_state: Seeds the shuffling. By default it follows `fn.seed`.

    >>> model = LogisticRegression().fit([[0], [1], [3], [4]], ["low", "low", "high", "high"])
    >>> model.predict([[0.5]]).tolist(), model.predict_proba([[2]]).round(1).tolist()
    (['low'], [[0.5, 0.5]])
    """

    _loss = staticmethod(logitcrossentropy)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each class's probability, in the order of `classes_`."""
        return special.softmax(self._scores(self._read(X)), axis=1)


def multiclass_hinge(scores: Any, y: Any) -> Any:
    """The mean over samples of Σ max(0, 1 + wrong score − right score), for one-hot y."""
    scores, y = scores.T, y.T  # samples last, to fill the vector lanes
    return (relu(1 + scores - (scores * y).sum(0)) * (1 - y)).sum(0).mean()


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
    _loss = staticmethod(multiclass_hinge)

    def _finish(self, x: np.ndarray, codes: np.ndarray) -> None:
        scores = self._scores(x)
        lead = np.take_along_axis(scores, codes[:, None], axis=1) - scores
        self.support_ = np.flatnonzero((lead <= 1.02).sum(axis=1) > 1)  # its own class counts too

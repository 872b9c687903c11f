"""The default models for tables, as scikit-learn estimators."""

from typing import Any, ClassVar, NamedTuple, Self

import jax
import numpy as np
import pandas as pd
from scipy import special
from sklearn.base import RegressorMixin
from sklearn.utils import Tags, check_array, check_consistent_length, column_or_1d

from ..._util.registry import savable
from ...datasets.tables import Table
from ...engine.randomness import seeded
from ...functions.losses import logitcrossentropy, mse
from ...layers import Chain
from ...tables.meaning import TEXT
from ..base import Classifier, Estimator, Seed, draw_seed
from ..inputs import learn_features, match_features, read_cells
from ..saving import Learnt
from .calibration import calibrated_log_loss, intervals, margins_of, sharpness_of
from .curves import without_slips
from .ensemble import Ensemble, Objective, fit_ensemble, mean_output
from .features import TableFeatures
from .folds import copies_in, deal, joined

_CLEARLY_LESS = 0.9  # of a squared error; slips cannot be predicted, so learning them gains none
_SHARED = dict.fromkeys(["features_", "model_", "history_"])


class TableEstimator(Estimator):
    """What both share: reading a table, and training the networks on its features."""

    features_: TableFeatures | None
    model_: Chain

    def __init__(self, *, prepare: bool = True, random_state: Seed = None) -> None:
        self.prepare = prepare
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.prepare
        return tags

    def _learn_inputs(self, x: Any) -> np.ndarray:
        """The networks' inputs for the training rows."""
        self._forget()
        if not self.prepare:
            self.features_ = None
            return np.asarray(learn_features(self, x), np.float32)
        table = self._table(learn_features(self, x, read_cells), {})
        columns = {name: table.read(name) for name in table.names}
        frame = table.frame({name: values for name, (values, _) in columns.items()})
        meanings = {name: meaning for name, (_, meaning) in columns.items()}
        self.features_, _ = TableFeatures.learn(frame, meanings)
        return self.features_(frame)

    def _read(self, x: Any) -> np.ndarray:
        """The networks' inputs for new rows."""
        self._check_fitted()
        features = self.features_
        if features is None:
            return np.asarray(match_features(self, x), np.float32)
        remembered = features.meanings | dict.fromkeys(features.categories, TEXT)
        table = self._table(match_features(self, x, read_cells), remembered)
        return features(table.frame({name: table.read(name)[0] for name in features.columns}))

    def _table(self, cells: Any, remembered: dict[str, Any]) -> Table:
        numbers = [str(n) for n in range(self.n_features_in_)]
        names = getattr(self, "feature_names_in_", numbers)
        return Table(pd.DataFrame(cells).set_axis(names, axis=1).infer_objects(), "", remembered)

    def _train(
        self, x: np.ndarray, y: np.ndarray, groups: Any, objective: Objective, seed: int
    ) -> Ensemble:
        together = copies_in(pd.DataFrame(x, copy=False))
        if groups is not None:
            check_consistent_length(x, groups)
            numbers = pd.factorize(np.asarray(groups), use_na_sentinel=False)[0]
            together = joined(numbers, together)
        if not together.any():  # a single group, of which some must be left out all the same
            together = np.arange(len(x))
        with seeded(seed):
            folds = deal(together, y if objective.outputs > 1 else None)
            return fit_ensemble(x, y, folds, objective)

    def _check_restored(self) -> None:
        if not isinstance(self.model_, Chain):
            raise ValueError("model_ is not a Chain")
        if not isinstance(self.features_, TableFeatures | None):
            raise ValueError("features_ is not a TableFeatures")


@savable
class TableClassifier(TableEstimator, Classifier):
    """Five small networks, averaged and calibrated. It needs no tuning and no preprocessing.

    `X` may be a data frame with numbers, text, dates and gaps. Outliers, heavy tails and values
    beyond the training range do no harm, and a date also gives its place in the day, week, month
    and year. Each network leaves out a fifth of the rows, which tell when to stop and how sure the
    probabilities may be. `history_` has the loss on those as its validation loss.

    Args:
        prepare: False if `X` is numbers near 0 already, which are then used as they are.
        random_state: Seeds the folds, weights and shuffling. By default it follows `fn.seed`.

    >>> x = {"grams": [150, 170, 160, 5, 6, None] * 5, "skin": ["red", "green"] * 15}
    >>> model = TableClassifier().fit(pd.DataFrame(x), (["apple"] * 3 + ["grape"] * 3) * 5)
    >>> model.predict(pd.DataFrame({"grams": [4, 9999], "skin": "green"})).tolist()
    ['grape', 'apple']
    """

    learnt: ClassVar[Learnt] = _SHARED | {"classes_": None, "sharpness_": ()}

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Learn from rows and their labels. Copies, and rows of one group, share a fold."""
        x = self._learn_inputs(X)
        codes = self._learn_classes(y, len(x))
        objective = Objective(len(self.classes_), _crossentropy, calibrated_log_loss)
        seed = draw_seed(self.random_state)
        ensemble = self._train(x, codes.astype(np.int32), groups, objective, seed)
        self.model_ = ensemble.networks
        self.history_ = ensemble.history
        self.sharpness_ = np.array(sharpness_of(ensemble.unseen_outputs, codes[ensemble.rows]))
        return self

    def _scores(self, x: Any) -> np.ndarray:
        return self.sharpness_ * mean_output(self.model_, x)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each class's probability, in the order of `classes_`."""
        return special.softmax(self._checked(self._scores, X), axis=1)


@savable
class TableRegressor(RegressorMixin, TableEstimator):
    """`TableClassifier`'s networks, for a label that is a number. It has the same settings.

    A few labels that lie far beyond all the others are taken for slips and moved in, unless the
    features can predict them. If no label is negative, no prediction is.

    >>> x = np.linspace(0, 10, 200)[:, None]
    >>> TableRegressor().fit(x, 3 * x[:, 0]).predict([[5]]).round().tolist()
    [15.0]
    """

    learnt: ClassVar[Learnt] = _SHARED | {
        "centre_": (),
        "spread_": (),
        "floor_": (),
        "margins_": ("parts", "bins"),
    }

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Learn from rows and their numbers. Copies, and rows of one group, share a fold."""
        x = self._learn_inputs(X)
        if y is None:
            raise ValueError("A regressor requires y to be passed, but the target y is None.")
        y = column_or_1d(check_array(y, ensure_2d=False, dtype=float, input_name="y"), warn=True)
        check_consistent_length(x, y)
        if len(y) < 2:
            raise ValueError("X has 1 sample, and TableRegressor needs two or more.")
        seed = draw_seed(self.random_state)
        tamed = without_slips(y)
        best = self._attempt(x, tamed, groups, seed)
        if (tamed != y).any():
            literal = self._attempt(x, y, groups, seed)
            if literal.squared_error(y) < _CLEARLY_LESS * best.squared_error(y):
                best = literal
        self.model_ = best.ensemble.networks
        self.history_ = best.ensemble.history
        self.centre_ = np.array(best.centre)
        self.spread_ = np.array(best.spread)
        self.floor_ = np.array(0 if y.min() >= 0 else np.finfo(float).min)
        self.margins_ = margins_of(best.unseen_predictions(), y[best.ensemble.rows])
        return self

    def _attempt(self, x: np.ndarray, y: np.ndarray, groups: Any, seed: int) -> _Attempt:
        centre = y.mean()
        spread = y.std() or 1
        targets = ((y[:, None] - centre) / spread).astype(np.float32)
        objective = Objective(1, mse, _squared_error)
        return _Attempt(self._train(x, targets, groups, objective, seed), centre, spread)

    def predict(self, X: Any) -> np.ndarray:
        """Each row's number."""
        x = self._read(X)
        predicted = self.centre_ + self.spread_ * mean_output(self.model_, x)[:, 0]
        return np.maximum(predicted, self.floor_)

    def predict_interval(self, X: Any) -> np.ndarray:
        """For each row, a low and a high number between which nine labels in ten lie."""
        return self.intervals_around(self.predict(X))

    def intervals_around(self, predicted: np.ndarray) -> np.ndarray:
        """`predict_interval`, for numbers that `predict` has already given."""
        return np.maximum(intervals(predicted, self.margins_), self.floor_)


class _Attempt(NamedTuple):
    """Networks that have learnt standardised labels."""

    ensemble: Ensemble
    centre: float
    spread: float

    def unseen_predictions(self) -> np.ndarray:
        return self.centre + self.spread * self.ensemble.unseen_outputs[:, 0].astype(float)

    def squared_error(self, y: np.ndarray) -> float:
        return _squared_error(self.unseen_predictions(), y[self.ensemble.rows])


def _crossentropy(scores: Any, y: Any) -> Any:
    return logitcrossentropy(scores, jax.nn.one_hot(y, scores.shape[1]))


def _squared_error(outputs: np.ndarray, targets: np.ndarray) -> float:
    return float(np.mean((outputs - targets) ** 2))

"""The default models for tables, as scikit-learn estimators."""

from typing import ClassVar, NamedTuple, Self

import jax
import numpy as np
import pandas as pd
from jax import Array
from scipy import special
from sklearn.base import RegressorMixin
from sklearn.utils import Tags, check_array, check_consistent_length, column_or_1d

from ..._util.arrays import ArrayLike
from ..._util.registry import savable
from ...datasets.tables import Table
from ...engine.randomness import seeded
from ...functions.losses import logitcrossentropy, mse
from ...layers import Chain
from ...tables.meaning import TEXT, Meaning
from ..base import Classifier, Estimator, Seed, draw_seed
from ..inputs import learn_features, match_features, read_cells
from ..saving import Learnt
from .calibration import calibrated_log_loss, fit_margins, fit_sharpness, intervals
from .curves import mean_and_deviation
from .ensemble import Ensemble, Losses, fit_ensemble, mean_output
from .features import TableFeatures
from .folds import assign_folds, group_copies, merge_groups
from .outliers import clip_outliers

# Outlying labels are kept only if that cuts the squared error to this share. Typing mistakes cannot
# be predicted, so learning them gains nothing. The share is a rough choice.
_CLEARLY_LOWER_ERROR = 0.9
_LEARNT_BY_BOTH: Learnt = {"features_": None, "model_": None, "history_": None}


class TableEstimator(Estimator):
    """What the classifier and the regressor share: encoding a table, and training on it."""

    features_: TableFeatures | None
    model_: Chain

    def __init__(self, *, prepare: bool = True, random_state: Seed = None) -> None:
        self.prepare = prepare
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.prepare
        return tags

    def _learn_inputs(self, x: ArrayLike) -> np.ndarray:
        """The networks' inputs for the training rows."""
        self._forget()
        if not self.prepare:
            self.features_ = None
            return np.asarray(learn_features(self, x), np.float32)
        table = self._as_table(learn_features(self, x, read_cells), {})
        columns = {}
        meanings = {}
        for name in table.names:
            columns[name], meanings[name] = table.read(name)
        frame = table.frame(columns)
        self.features_, _ = TableFeatures.learn(frame, meanings)
        return self.features_(frame)

    def _read(self, x: ArrayLike) -> np.ndarray:
        """The networks' inputs for new rows."""
        self._check_fitted()
        features = self.features_
        if features is None:
            return np.asarray(match_features(self, x), np.float32)
        meanings = features.meanings | dict.fromkeys(features.categories, TEXT)
        table = self._as_table(match_features(self, x, read_cells), meanings)
        columns = {}
        for name in features.columns:
            columns[name], _ = table.read(name)
        return features(table.frame(columns))

    def _as_table(self, cells: pd.DataFrame | np.ndarray, meanings: dict[str, Meaning]) -> Table:
        """The cells under the training columns' names, or under their numbers if they had none."""
        column_numbers = [str(number) for number in range(self.n_features_in_)]
        names = getattr(self, "feature_names_in_", column_numbers)
        frame = pd.DataFrame(cells).set_axis(names, axis=1).infer_objects()
        return Table(frame, label="", remembered=meanings)  # no column is the label

    def _check_restored(self) -> None:
        if not isinstance(self.model_, Chain):
            raise ValueError("model_ is not a Chain")
        if not isinstance(self.features_, TableFeatures | None):
            raise ValueError("features_ is not a TableFeatures")


def _train(
    x: np.ndarray, y: np.ndarray, groups: ArrayLike | None, losses: Losses, seed: int
) -> Ensemble:
    """Split the rows into folds, and train a network for each."""
    row_groups = _row_groups(x, groups)
    is_classification = losses.output_count > 1
    with seeded(seed):
        folds = assign_folds(row_groups, y if is_classification else None)
        return fit_ensemble(x, y, folds, losses)


def _row_groups(x: np.ndarray, given_groups: ArrayLike | None) -> np.ndarray:
    """A number for each row. Copies share one, and so do the rows of a group that was given."""
    groups = group_copies(pd.DataFrame(x, copy=False))
    if given_groups is not None:
        check_consistent_length(x, given_groups)
        given_numbers, _ = pd.factorize(np.asarray(given_groups), use_na_sentinel=False)
        groups = merge_groups(given_numbers, groups)
    if groups.max() == 0:  # there is a single group, and some rows must be left out all the same
        return np.arange(len(x))
    return groups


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

    learnt: ClassVar[Learnt] = _LEARNT_BY_BOTH | {"classes_": None, "sharpness_": ()}

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Learn from rows and their labels. Copies, and rows of one group, share a fold."""
        x = self._learn_inputs(X)
        y = self._learn_classes(y, len(x)).astype(np.int32)
        losses = Losses(len(self.classes_), _crossentropy, calibrated_log_loss)
        ensemble = _train(x, y, groups, losses, draw_seed(self.random_state))
        sharpness = fit_sharpness(ensemble.validation_outputs, y[ensemble.validation_rows])

        self.model_ = ensemble.networks
        self.history_ = ensemble.history
        self.sharpness_ = np.array(sharpness)
        return self

    def _scores(self, x: np.ndarray) -> np.ndarray:
        return self.sharpness_ * mean_output(self.model_, x)

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Each class's probability, in the order of `classes_`."""
        return special.softmax(self._checked(self._scores, X), axis=1)


@savable
class TableRegressor(RegressorMixin, TableEstimator):
    """`TableClassifier`'s networks, for a label that is a number. It has the same settings.

    A few labels that lie far beyond all the others are taken for mistakes and clipped, unless
    the features can predict them. If no label is negative, no prediction is.

    >>> x = np.linspace(0, 10, 200)[:, None]
    >>> TableRegressor().fit(x, 3 * x[:, 0]).predict([[5]]).round().tolist()
    [15.0]
    """

    learnt: ClassVar[Learnt] = _LEARNT_BY_BOTH | {
        "centre_": (),
        "spread_": (),
        "floor_": (),
        "margins_": ("parts", "bins"),
    }

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Learn from rows and their numbers. Copies, and rows of one group, share a fold."""
        x = self._learn_inputs(X)
        y = _numeric_labels(y, x)
        seed = draw_seed(self.random_state)

        clipped = clip_outliers(y)
        best = _fit_standardised(x, clipped, groups, seed)
        if (clipped != y).any():
            unclipped = _fit_standardised(x, y, groups, seed)
            if unclipped.validation_error(y) < _CLEARLY_LOWER_ERROR * best.validation_error(y):
                best = unclipped

        self.model_ = best.ensemble.networks
        self.history_ = best.ensemble.history
        self.centre_ = np.array(best.centre)
        self.spread_ = np.array(best.spread)
        self.floor_ = np.array(0 if y.min() >= 0 else np.finfo(float).min)
        self.margins_ = fit_margins(best.validation_predictions(), y[best.ensemble.validation_rows])
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Each row's number."""
        x = self._read(X)
        predicted = self.centre_ + self.spread_ * mean_output(self.model_, x)[:, 0]
        return np.maximum(predicted, self.floor_)

    def predict_interval(self, X: ArrayLike) -> np.ndarray:
        """For each row, a low and a high number between which nine labels in ten lie."""
        return self.intervals_around(self.predict(X))

    def intervals_around(self, predicted: np.ndarray) -> np.ndarray:
        """`predict_interval`, for numbers that `predict` has already given."""
        return np.maximum(intervals(predicted, self.margins_), self.floor_)


def _numeric_labels(y: ArrayLike, x: np.ndarray) -> np.ndarray:
    """Check that `y` has a finite number for each row of `x`."""
    if y is None:
        raise ValueError("A regressor requires y to be passed, but the target y is None.")
    y = check_array(y, ensure_2d=False, dtype=float, input_name="y")
    y = column_or_1d(y, warn=True)
    check_consistent_length(x, y)
    if len(y) < 2:
        raise ValueError("X has 1 sample, and TableRegressor needs two or more.")
    return y


class _StandardisedFit(NamedTuple):
    """Networks that have learnt (y - centre) / spread."""

    ensemble: Ensemble
    centre: float
    spread: float

    def validation_predictions(self) -> np.ndarray:
        standardised = self.ensemble.validation_outputs[:, 0].astype(float)
        return self.centre + self.spread * standardised

    def validation_error(self, y: np.ndarray) -> float:
        return _squared_error(self.validation_predictions(), y[self.ensemble.validation_rows])


def _fit_standardised(
    x: np.ndarray, y: np.ndarray, groups: ArrayLike | None, seed: int
) -> _StandardisedFit:
    centre, spread = mean_and_deviation(y)
    targets = ((y[:, None] - centre) / spread).astype(np.float32)
    ensemble = _train(x, targets, groups, Losses(1, mse, _squared_error), seed)
    return _StandardisedFit(ensemble, centre, spread)


def _crossentropy(scores: Array, y: Array) -> Array:
    return logitcrossentropy(scores, jax.nn.one_hot(y, scores.shape[1]))


def _squared_error(outputs: np.ndarray, targets: np.ndarray) -> float:
    return float(np.mean((outputs - targets) ** 2))

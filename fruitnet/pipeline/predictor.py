"""The trained model: preprocessing and an estimator, in one object and one file."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from .._util.checks import check_number
from .._util.chunks import chunks
from .._util.registry import savable
from ..classic.inputs import encode_labels
from ..classic.linear.model import per_class
from ..datasets.tables import errors_naming_file
from ..tables.meaning import Meaning
from .inputs import Data
from .photo_encoder import PhotoEncoder
from .predictions import NewRows, class_columns, number_columns
from .samples import Classes, Unencoded
from .table_encoder import TableEncoder

type Encoder = TableEncoder | PhotoEncoder

MOST_PROBABILITIES = 25 * 10**7  # 2 GB
_CELLS_AT_ONCE = 2**23  # of encoded samples: 32 MB


@dataclass(repr=False, eq=False)
class TrainedModel(BaseEstimator):
    """What models of classes and of numbers share. scikit-learn takes each for an estimator."""

    encoder: Encoder
    estimator: BaseEstimator

    def fit(self, X: Data, y: ArrayLike) -> Self:
        """Learn the same kind of model afresh, from the same columns of `X`."""
        from .refitting import fit_same_kind  # that module imports this one

        fitted = fit_same_kind(self, X, y)
        self.__dict__.update(vars(fitted))
        return self

    def outputs(self, x: Unencoded) -> np.ndarray:
        """The probabilities or the predicted numbers, for samples that the encoder has read."""
        rows = x.iloc if isinstance(x, pd.DataFrame) else x
        encoded_width = self.encoder(rows[:1]).size
        parts = chunks(len(x), encoded_width, _CELLS_AT_ONCE)
        return np.concatenate([self.of_encoded(self.encoder(rows[part])) for part in parts])

    def of_encoded(self, x: np.ndarray) -> np.ndarray:
        """The same for the encoder's output."""
        raise NotImplementedError

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self.estimator, "n_features_in_")


@savable
@dataclass(repr=False, eq=False)
class Predictor(ClassifierMixin, TrainedModel):
    """What `train` makes for classes, and what `fn.load` gives for its file.

    Its methods take a table's path, a data frame, a dict or a list of dicts. Columns are matched by
    name and read as in training. `encoding` is that of a text file; by default UTF-8. A model of
    photos takes a picture's path, a folder, a list of paths or a stack of uint8 images.
    """

    classes: Classes  # the estimator is fitted on their numbers
    label: str | None
    sharpness: float | None = None  # 1 / temperature, for an estimator that needs calibrating
    positive: int = 1  # of two classes, the number of the one that a threshold is for
    rare_classes: list[str] = field(default_factory=list)  # those left out of training

    def restore_state(self, state: dict[str, Any]) -> None:
        defaults = {"positive": 1, "rare_classes": []}  # files before version 4 lack these
        self.__dict__.update(defaults | state)

    @property
    def classes_(self) -> np.ndarray:
        """The classes, in the order of `predict_proba`'s columns."""
        # `np.array(self.classes)` would change some labels, such as [1, "a"] into text.
        labels: list = list(self.classes)
        sorted_classes, numbers = encode_labels(labels, len(labels))
        return sorted_classes[numbers]

    def predict(
        self, data: Data, *, threshold: float | None = None, encoding: str | None = None
    ) -> np.ndarray:
        """Each sample's class, spelt as it was in training.

        Of two classes, `classes[positive]` is predicted where its probability reaches `threshold`.
        """
        self._check_threshold(threshold)
        probabilities = self.predict_proba(data, encoding=encoding)
        return self.classes_[self._choose(probabilities, threshold)]

    def predict_proba(self, data: Data, *, encoding: str | None = None) -> np.ndarray:
        """Each sample's probability of each class."""
        with errors_naming_file(data):
            return self.outputs(self.encoder.read(data, encoding))

    def to_csv(
        self, data: Data, *, threshold: float | None = None, encoding: str | None = None
    ) -> str:
        """CSV of `prediction`, then `p_CLASS` for each class, then any IDs or the pictures' `file`.

        Text that a spreadsheet would run as a formula gets an apostrophe in front, and control
        characters are spelt out. `encoding` is that of `data`.
        """
        self._check_threshold(threshold)
        with errors_naming_file(data):
            rows = NewRows.read(self.encoder, data, encoding)
            probabilities = self.outputs(rows.x)
        chosen = self._choose(probabilities, threshold)
        return rows.to_csv(class_columns(self.classes, chosen, probabilities))

    def outputs(self, x: Unencoded) -> np.ndarray:
        if len(x) * len(self.classes) > MOST_PROBABILITIES:
            raise ValueError(
                f"{len(x):,} samples times {len(self.classes):,} classes is above the limit of "
                f"{MOST_PROBABILITIES:,} probabilities. Take the samples in parts."
            )
        return super().outputs(x)

    def probabilities(self, x: Unencoded) -> np.ndarray:
        """`predict_proba` for samples that the encoder has already read."""
        return self.outputs(x)

    def of_encoded(self, x: np.ndarray) -> np.ndarray:
        """`predict_proba` for the encoder's output."""
        if self.sharpness is None:
            of_fitted_classes = self.estimator.predict_proba(x)
        else:
            scores = class_scores(self.estimator, x)
            of_fitted_classes = special.softmax(self.sharpness * scores, axis=1)
        # A class that only the held-out samples had is unknown to the estimator, and gets 0.
        probabilities = np.zeros((len(x), len(self.classes)))
        probabilities[:, self.estimator.classes_] = of_fitted_classes
        return probabilities

    def _check_threshold(self, threshold: float | None) -> None:
        if threshold is None:
            return
        if len(self.classes) != 2:
            raise ValueError(
                f"a threshold chooses between two classes, and this model has {len(self.classes)}. "
                "Leave it out."
            )
        check_number("threshold", threshold, zero=True)
        if threshold > 1:
            raise ValueError(f"threshold is a probability, from 0 to 1; got {threshold!r}.")

    def _choose(self, probabilities: np.ndarray, threshold: float | None) -> np.ndarray:
        if threshold is None:
            return probabilities.argmax(axis=1)
        is_positive = probabilities[:, self.positive] >= threshold
        return np.where(is_positive, self.positive, 1 - self.positive)

    def __repr__(self) -> str:
        return f"Predictor({type(self.estimator).__name__}, classes: {self.classes})"


@savable
@dataclass(repr=False, eq=False)
class RegressionPredictor(RegressorMixin, TrainedModel):
    """What `train` makes for a numeric label. Its methods take tables as a `Predictor`'s do."""

    encoder: TableEncoder
    label: str | None
    meaning: Meaning | None = None  # how the labels were read

    def predict(self, data: Data, *, encoding: str | None = None) -> np.ndarray:
        """Each row's number, in the unit of the training labels."""
        with errors_naming_file(data):
            return self.outputs(self.encoder.read(data, encoding))

    def predict_interval(self, data: Data, *, encoding: str | None = None) -> np.ndarray:
        """For each row, a low and a high number between which nine labels in ten lie."""
        return self.estimator.intervals_around(self.predict(data, encoding=encoding))

    def to_csv(self, data: Data, *, encoding: str | None = None) -> str:
        """CSV of `prediction`, `low_90` and `high_90`, then any IDs."""
        with errors_naming_file(data):
            rows = NewRows.read(self.encoder, data, encoding)
            predicted = self.outputs(rows.x)
        return rows.to_csv(number_columns(predicted, self.estimator.intervals_around(predicted)))

    def of_encoded(self, x: np.ndarray) -> np.ndarray:
        return self.estimator.predict(x)

    def __repr__(self) -> str:
        return f"RegressionPredictor({type(self.estimator).__name__}, label: {self.label!r})"


def class_scores(linear: BaseEstimator, x: np.ndarray) -> np.ndarray:
    """A linear model's score for each class, also when there are two."""
    return per_class(linear.decision_function(x).reshape(len(x), -1))

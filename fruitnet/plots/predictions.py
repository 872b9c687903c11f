"""Asking a network or a fitted classifier for its class at each point of a grid."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

from .._util.classes import class_numbers
from .classes import default_classes, has_column_for_each_class, label_of_each_class

if TYPE_CHECKING:
    import pandas as pd

_ROUNDING = 1e-6  # a float32 probability may lie about this far outside [0, 1]
_ONE_HOT_TOLERANCE = 0.01  # of a row's sum, which allows for values such as 0.333

type Network = Callable[[np.ndarray], ArrayLike]


class Estimator(Protocol):
    """A classifier in scikit-learn's style."""

    def predict(self, x: ArrayLike, /) -> ArrayLike: ...


class Predictions(NamedTuple):
    """What a plot of decision boundaries shows. A class's number is its position in `names`."""

    names: list[str]
    true: np.ndarray  # the class number of each of the user's points
    predicted: np.ndarray  # the class number at each point of the grid
    probabilities: dict[int, np.ndarray]  # on the grid, by class number; empty if there are none


def ask_network(
    model: Network, grid: np.ndarray, y: np.ndarray, classes: list | None
) -> Predictions:
    """Classify each point of the grid by the network's largest output."""
    scores = _scores(model, grid)
    count = scores.shape[1]
    if classes is None:
        labels = _labels(y, list(range(count)))
        classes = default_classes(set(labels), count)
        if len(classes) != count:
            raise ValueError(
                f"the model tells {count} classes apart, but y has the labels {classes}; "
                "pass classes=[...] with the label of each output, in order"
            )
    elif len(classes) == count:
        labels = _labels(y, classes)
    else:
        raise ValueError(f"the model tells {count} classes apart, but classes has {len(classes)}")
    return Predictions(
        names=[str(name) for name in classes],
        true=class_numbers(labels, label_of_each_class(set(labels), classes)),
        predicted=scores.argmax(axis=1),
        probabilities=dict(enumerate(scores.T)) if _are_probabilities(scores) else {},
    )


def ask_estimator(
    model: Estimator, grid: np.ndarray, columns: list, y: np.ndarray, classes: list | None
) -> Predictions:
    """Classify each point of the grid by `predict`, which breaks ties in the estimator's way."""
    features = _as_fitted(grid, columns, model)
    predicted = np.ravel(model.predict(features))
    if not hasattr(model, "classes_"):
        raise TypeError(f"{type(model).__name__} has no classes_; plot a fitted classifier")
    known = np.asarray(model.classes_).tolist()
    labels = _labels(y, known)
    unknown = set(labels) - set(known)
    if unknown:
        raise ValueError(f"y has the label {unknown.pop()!r}, but the model's classes are {known}")
    if classes is None:
        classes = known
    class_labels = label_of_each_class(set(known), classes)
    probabilities = {}
    if hasattr(model, "predict_proba"):
        numbers = class_numbers(known, class_labels).tolist()
        by_class = np.transpose(model.predict_proba(features))
        probabilities = dict(zip(numbers, by_class, strict=False))
    return Predictions(
        names=[str(name) for name in classes],
        true=class_numbers(labels, class_labels),
        predicted=class_numbers(predicted, class_labels),
        probabilities=probabilities,
    )


def _as_fitted(grid: np.ndarray, columns: list, model: Estimator) -> np.ndarray | pd.DataFrame:
    """The grid as a data frame with its columns in the model's order, if it was fitted on one."""
    if not hasattr(model, "feature_names_in_"):
        return grid
    import pandas as pd

    fitted = list(model.feature_names_in_)
    if len(fitted) != 2 or set(columns) != set(fitted):
        raise ValueError(f"the model was fitted on the columns {fitted}; give x the same two")
    return pd.DataFrame(grid, columns=columns)[fitted]


def _scores(model: Network, grid: np.ndarray) -> np.ndarray:
    """The model's outputs, with a column for each class. A single output stands for two classes."""
    scores = np.asarray(model(grid), float)
    if scores.ndim not in (1, 2) or len(scores) != len(grid):
        raise ValueError(
            f"the model turned an array of shape {grid.shape} into one of shape {scores.shape}; "
            "it should give one row of scores for each row of features"
        )
    if np.isnan(scores).any():
        raise ValueError("the model's outputs contain NaN; train it again, with a smaller rate")
    scores = scores.reshape(len(grid), -1)
    if scores.shape[1] > 1:
        return scores
    if not _are_probabilities(scores):
        scores = (1 + np.tanh(scores / 2)) / 2  # the sigmoid, in a form that cannot overflow
    return np.hstack([1 - scores, scores])


def _are_probabilities(scores: np.ndarray) -> bool:
    return bool(scores.min() >= -_ROUNDING and scores.max() <= 1 + _ROUNDING)


def _labels(y: np.ndarray, classes: list) -> list:
    """One label for each row of `y`. A one-hot row picks one of `classes`."""
    if not has_column_for_each_class(y):
        return y.ravel().tolist()
    if not _is_one_hot(y, len(classes)):
        raise ValueError(
            f"y should be labels, or one-hot rows for the model's {len(classes)} classes; "
            f"it has shape {y.shape} and starts with {y[0].tolist()}"
        )
    return [classes[number] for number in y.argmax(axis=1)]


def _is_one_hot(y: np.ndarray, count: int) -> bool:
    if y.shape != (len(y), count):
        return False
    return np.allclose(y.astype(float).sum(axis=1), 1, atol=_ONE_HOT_TOLERANCE)

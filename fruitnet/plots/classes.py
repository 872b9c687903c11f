"""Matching a model's outputs, the points' labels and the classes' names to one list of classes."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np


class Classified(NamedTuple):
    """Everything by class number, which is a position in `names`."""

    names: list[str]
    points: np.ndarray  # each point's true class
    grid: np.ndarray  # each grid position's predicted class
    probabilities: dict[int, np.ndarray]  # on the grid; empty if the model gives none


def by_network(model: Any, grid: np.ndarray, y: np.ndarray, classes: list | None) -> Classified:
    """Classify the grid by the largest output of a function."""
    scores = _scores(model, grid)
    count = scores.shape[1]
    if classes is not None and len(classes) != count:
        raise ValueError(f"the model tells {count} classes apart, but classes has {len(classes)}")
    truth = _labels(y, classes or list(range(count)))
    if classes is None:
        classes = list(range(count)) if set(truth) <= set(range(count)) else sorted(set(truth))
        if len(classes) != count:
            raise ValueError(
                f"the model tells {count} classes apart, but y has the labels {classes}; "
                "pass classes=[...] with the label of each output, in order"
            )
    points = look_up(truth, numbering(set(truth), classes))
    probabilities = dict(enumerate(scores.T)) if _in_unit_range(scores) else {}
    return Classified(list(map(str, classes)), points, scores.argmax(axis=1), probabilities)


def by_estimator(model: Any, grid: Any, y: np.ndarray, classes: list | None) -> Classified:
    """Classify the grid by `predict`, which breaks ties in the estimator's own way."""
    predicted = np.ravel(model.predict(grid)).tolist()
    if not hasattr(model, "classes_"):
        raise TypeError(f"{type(model).__name__} has no classes_; plot a fitted classifier")
    known = np.asarray(model.classes_).tolist()
    truth = _labels(y, known)
    if unknown := set(truth) - set(known):
        raise ValueError(f"y has the label {unknown.pop()!r}, but the model's classes are {known}")
    classes = classes or known
    number = numbering(set(known), classes)
    columns = np.transpose(model.predict_proba(grid)) if hasattr(model, "predict_proba") else ()
    probabilities = {number[label]: p for label, p in zip(known, columns, strict=False)}
    names = list(map(str, classes))
    return Classified(names, look_up(truth, number), look_up(predicted, number), probabilities)


def _scores(model: Any, grid: np.ndarray) -> np.ndarray:
    """One column for each class; a single output, probability or logit, stands for two."""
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
    second = scores if _in_unit_range(scores) else (1 + np.tanh(scores / 2)) / 2
    return np.hstack([1 - second, second])


def _in_unit_range(scores: np.ndarray) -> bool:
    return bool(scores.min() >= -1e-6 and scores.max() <= 1 + 1e-6)


def _labels(y: np.ndarray, columns: list) -> list:
    """One label for each row of `y`, where a one-hot row picks one of `columns`."""
    if y.size == len(y):
        return y.ravel().tolist()
    if y.shape[1:] != (len(columns),) or not np.allclose(y.astype(float).sum(axis=1), 1, atol=0.01):
        raise ValueError(
            f"y should be labels, or one-hot rows for the model's {len(columns)} classes; "
            f"it has shape {y.shape} and starts with {y[0].tolist()}"
        )
    return [columns[index] for index in y.argmax(axis=1)]


def plain(classes: Iterable[Any]) -> list:
    """The classes as Python's own values, even if they come in an array."""
    return [name.item() if hasattr(name, "item") else name for name in classes]


def numbering(labels: set, classes: list) -> dict[Any, int]:
    """Each label's place in `classes`, which lists the labels themselves or names for them."""
    for order in (classes, list(range(len(classes)))):
        if labels <= set(order):
            return {label: number for number, label in enumerate(order)}
    if len(labels) == len(classes) and labels.isdisjoint(classes):
        return {label: number for number, label in enumerate(sorted(labels))}
    stray = min(labels - set(classes), key=str)
    raise ValueError(f"the label {stray!r} is not one of the classes {classes}")


def look_up(labels: list, number: dict[Any, int]) -> np.ndarray:
    """Each label's number."""
    return np.fromiter(map(number.__getitem__, labels), int, len(labels))

"""Scoring a trained model on labelled samples."""

import warnings
from typing import Any

import numpy as np

from ..datasets import Dataset
from ..datasets.tables import Table, naming
from ..tables.cells import distinct, positions
from .labels import leave_out
from .photo_encoder import PhotoEncoder
from .predictor import Predictor, RegressionPredictor
from .scores import RegressionScores, Scores


def evaluate(
    model: Predictor | RegressionPredictor,
    data: Any,
    label: str | None = None,
    *,
    encoding: str | None = None,
) -> Scores | RegressionScores:
    """Score a model on a labelled table, a folder with a subfolder for each class, or a `Dataset`.

    `label` names the column of labels, if it has another name than it had in training. Rows with
    no label are left out, with a warning. `encoding` is that of a text file; by default UTF-8.
    """
    with naming(data):
        if isinstance(model, RegressionPredictor):
            x, y = _with_numbers(model, data, label or model.label, encoding)
            predicted = model.outputs(x)
            return RegressionScores.of(y, predicted, model.estimator.intervals_around(predicted))
        x, y = _with_classes(model, data, label or model.label, encoding)
        return Scores.of_probabilities(y, model.outputs(x), model.classes)


def _with_classes(
    model: Predictor, data: Any, label: str | None, encoding: str | None
) -> tuple[Any, np.ndarray]:
    if isinstance(data, Dataset):
        y = positions(data.classes, model.classes)[data.y]
        if (y < 0).any():
            raise ValueError(f"The model has no class {data.classes[data.y[y.argmin()]]!r}.")
        return model.encoder.read(data), y
    if isinstance(model.encoder, PhotoEncoder):
        return model.encoder.read_labelled(data, label, model.classes)
    table = model.encoder.table(data, label, encoding)
    _leave_out(table, table.unlabelled(), "with no label")
    if model.rare_classes:
        found = distinct(table.label_column())
        places = positions(found.texts, [*model.classes, *model.rare_classes])
        is_rare = places >= len(model.classes)
        _leave_out(table, found.by_row(is_rare, False), "of a class that was too rare to learn")
    y, _ = table.labels(model.classes)
    return model.encoder.features_in(table), y


def _with_numbers(
    model: RegressionPredictor, data: Any, label: str | None, encoding: str | None
) -> tuple[Any, np.ndarray]:
    if isinstance(data, Dataset):
        raise ValueError("a Dataset has classes, and this model predicts numbers. Give a table.")
    meaning = {label: model.meaning} if label and model.meaning else {}
    table = model.encoder.table(data, label, encoding, meaning)
    y, _ = table.read(label or str(table.label_column().name))
    is_gap = np.isnan(y)
    _leave_out(table, is_gap, "with no label")
    return model.encoder.features_in(table), y[~is_gap]


def _leave_out(table: Table, marked: np.ndarray, why: str) -> None:
    if marked.any():
        warnings.warn(leave_out(table, marked, why), stacklevel=4)

"""Scoring a trained model on labelled samples."""

import warnings

import numpy as np

from .._util.classes import UNKNOWN, class_numbers
from ..datasets import Dataset
from ..datasets.tables import Table, errors_naming_file
from ..tables.cells import distinct
from ..tables.spellings import match_spellings
from .inputs import Data
from .labels import drop_rows
from .photo_encoder import PhotoEncoder
from .predictor import Predictor, RegressionPredictor
from .samples import Classes, Unencoded
from .scores import RegressionScores, Scores


def evaluate(
    model: Predictor | RegressionPredictor,
    data: Data,
    label: str | None = None,
    *,
    encoding: str | None = None,
) -> Scores | RegressionScores:
    """Score a model on a labelled table, a folder with a subfolder for each class, or a `Dataset`.

    `label` names the column of labels, if it has another name than it had in training. Rows with
    no label are left out, with a warning. `encoding` is that of a text file; by default UTF-8.
    """
    if not label:
        label = model.label
    with errors_naming_file(data):
        if isinstance(model, RegressionPredictor):
            x, y = _read_with_numbers(model, data, label, encoding)
        else:
            x, y = _read_with_classes(model, data, label, encoding)
        return scores_of(model, model.outputs(x), y)


def scores_of(
    model: Predictor | RegressionPredictor, outputs: np.ndarray, y: np.ndarray
) -> Scores | RegressionScores:
    """How well a model's `outputs` match the true class numbers, or the true numbers."""
    if isinstance(model, Predictor):
        return Scores.of_probabilities(y, outputs, model.classes)
    if hasattr(model.estimator, "intervals_around"):
        return RegressionScores.of(y, outputs, model.estimator.intervals_around(outputs))
    return RegressionScores.of(y, outputs)  # scikit-learn's reference models give no intervals


def _read_with_classes(
    model: Predictor, data: Data, label: str | None, encoding: str | None
) -> tuple[Unencoded, np.ndarray]:
    if isinstance(data, Dataset):
        y = _numbers_in_model(data.classes, model.classes)[data.y]
        is_unknown = y == UNKNOWN
        if is_unknown.any():
            first_unknown = data.y[is_unknown][0]
            raise ValueError(f"The model has no class {data.classes[first_unknown]!r}.")
        return model.encoder.read(data), y
    if isinstance(model.encoder, PhotoEncoder):
        return model.encoder.read_labelled(data, label, model.classes)
    table = model.encoder.table(data, label, encoding)
    _leave_out(table, table.unlabelled(), "with no label")
    if model.rare_classes:
        spellings = distinct(table.label_column())
        numbers = match_spellings(spellings.texts, [*model.classes, *model.rare_classes])
        is_rare = spellings.by_row(numbers >= len(model.classes), empty=False)
        _leave_out(table, is_rare, "of a class that was too rare to learn")
    y, _ = table.labels(model.classes)
    return model.encoder.features_in(table), y


def _numbers_in_model(names: list[str], classes: Classes) -> np.ndarray:
    """Each name's class number. An exact match comes first, as Cat and cat may be two folders."""
    exact = class_numbers(names, classes)
    return np.where(exact == UNKNOWN, match_spellings(names, classes), exact)


def _read_with_numbers(
    model: RegressionPredictor, data: Data, label: str | None, encoding: str | None
) -> tuple[Unencoded, np.ndarray]:
    if isinstance(data, Dataset):
        raise ValueError("a Dataset has classes, and this model predicts numbers. Give a table.")
    label_meaning = {}
    if label and model.meaning is not None:
        label_meaning[label] = model.meaning
    table = model.encoder.table(data, label, encoding, label_meaning)
    if not label:
        label = str(table.label_column().name)
    y, _ = table.read(label)
    is_gap = np.isnan(y)
    _leave_out(table, is_gap, "with no label")
    return model.encoder.features_in(table), y[~is_gap]


def _leave_out(table: Table, mask: np.ndarray, why: str) -> None:
    if mask.any():
        warnings.warn(drop_rows(table, mask, why), stacklevel=4)  # at the call of `evaluate`

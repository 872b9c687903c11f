"""Logistic regression on a pretrained network's features, and its calibration."""

import numpy as np

from ... import classic
from ..._util.classes import class_numbers
from ...classic.table.calibration import fit_sharpness
from ...classic.table.folds import assign_folds
from ..predictor import class_scores
from ..samples import Samples

# For features of length 1, the best l2 on validation photos was near this number / √(photos).
_PENALTY = 0.008
_ENOUGH_TO_CALIBRATE = 1000  # photos, which settle one number well enough


def fit_classifier(x: np.ndarray, y: np.ndarray) -> classic.LogisticRegression:
    """All features share one penalty, since the network has already put them on one scale."""
    squared_length = float(x.var(axis=0, dtype=float).sum())  # on average, from their mean
    if squared_length == 0:
        squared_length = 1.0
    l2 = _PENALTY * squared_length / len(x) ** 0.5
    return classic.LogisticRegression(l2=l2).fit(x, y)


def cross_validated_sharpness(samples: Samples) -> float:
    """The factor on the scores that best fits photos which the classifier has not trained on."""
    folds = assign_folds(samples.groups, samples.y)
    classes = np.unique(samples.y)
    scores = []
    labels = []
    for fold in np.unique(folds):
        is_training = folds != fold
        if len(np.unique(samples.y[is_training])) < 2:
            continue
        classifier = fit_classifier(samples.x[is_training], samples.y[is_training])
        is_scored = ~is_training & np.isin(samples.y, classifier.classes_)
        if is_scored.any():
            scores.append(_scores_for_all_classes(classifier, samples.x[is_scored], classes))
            labels.append(class_numbers(samples.y[is_scored], classes))
        if sum(map(len, labels)) >= _ENOUGH_TO_CALIBRATE:
            break
    if not scores:
        return 1.0
    return fit_sharpness(np.concatenate(scores), np.concatenate(labels))


def _scores_for_all_classes(
    classifier: classic.LogisticRegression, x: np.ndarray, classes: np.ndarray
) -> np.ndarray:
    """A class that the classifier never saw gets each row's lowest score."""
    fitted_scores = class_scores(classifier, x)
    lowest = fitted_scores.min(axis=1, keepdims=True)
    scores = np.repeat(lowest, len(classes), axis=1)
    scores[:, class_numbers(classifier.classes_, classes)] = fitted_scores
    return scores

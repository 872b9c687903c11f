"""Logistic regression on a pretrained network's features, and how far to trust it."""

import numpy as np

from ... import classic
from ...classic.table.calibration import sharpness_of
from ...classic.table.folds import deal
from ..predictor import class_scores
from ..samples import Samples

# For features of length 1, the best l2 on validation photos was near this over √count.
_PENALTY = 0.008
_ENOUGH_TO_CALIBRATE = 1000  # photos, which settle one number well enough


def fit_classifier(x: np.ndarray, y: np.ndarray) -> classic.LogisticRegression:
    """All features share one penalty, since the network has already put them on one scale."""
    squared_length = float(x.var(axis=0, dtype=float).sum()) or 1.0
    return classic.LogisticRegression(l2=_PENALTY * squared_length / len(x) ** 0.5).fit(x, y)


def cross_validated_sharpness(samples: Samples) -> float:
    """The factor on the scores that best fits photos which the classifier has not learnt from."""
    folds = deal(samples.groups, samples.y)
    classes = np.unique(samples.y)
    scores, labels = [], []
    for fold in np.unique(folds):
        is_left_out = folds == fold
        if len(np.unique(samples.y[~is_left_out])) < 2:
            continue
        classifier = fit_classifier(samples.x[~is_left_out], samples.y[~is_left_out])
        is_scored = is_left_out & np.isin(samples.y, classifier.classes_)
        if is_scored.any():
            scores.append(_for_all(classes, classifier, samples.x[is_scored]))
            labels.append(np.searchsorted(classes, samples.y[is_scored]))
        if sum(map(len, labels)) >= _ENOUGH_TO_CALIBRATE:
            break
    return sharpness_of(np.concatenate(scores), np.concatenate(labels)) if scores else 1.0


def _for_all(
    classes: np.ndarray, classifier: classic.LogisticRegression, x: np.ndarray
) -> np.ndarray:
    """A score for each class. One whose only photo was left out gets each row's lowest."""
    known = class_scores(classifier, x)
    scores = np.repeat(known.min(axis=1, keepdims=True), len(classes), axis=1)
    scores[:, np.searchsorted(classes, classifier.classes_)] = known
    return scores

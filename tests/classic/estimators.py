"""One of each estimator, and a small table that all of them can learn."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import is_classifier

from fruitnet.classic import (
    PCA,
    RBM,
    GPClassifier,
    KNNClassifier,
    LinearSVM,
    LogisticRegression,
    NeuralClassifier,
    TableClassifier,
    TableRegressor,
)

SEEDED = [
    LogisticRegression(epochs=100, batch_size=16, random_state=0),
    NeuralClassifier(8, dropout=0.1, epochs=100, rate=0.03, random_state=0),
    GPClassifier(n_samples=100, random_state=0),
    RBM(4, epochs=20, persistent=True, clip=True, random_state=0),
]
ALL = [*SEEDED, LogisticRegression(), LinearSVM(), KNNClassifier(k=3), PCA(2, whiten=True)]
FOR_TABLES = [TableClassifier(random_state=0), TableRegressor(random_state=0)]  # they take gaps
NETWORK = SEEDED[1]
CLASSIFIERS = [model for model in ALL if is_classifier(model)]

_rng = np.random.default_rng(0)
CODES = np.repeat([0, 1, 2], 20)
X = (0.25 + 0.5 * np.eye(3, 4)[CODES] + _rng.normal(0, 0.06, (60, 4))).clip(0, 1)
Y = np.array(["apple", "banana", "grape"])[CODES]
TABLE = pd.DataFrame(X, columns=list("abcd"))


def each(models):
    return pytest.mark.parametrize("model", models, ids=lambda model: type(model).__name__)


def answers(model, x):
    """The most detailed output that a model has."""
    methods = "predict_proba", "decision_function", "transform"
    return np.asarray(next(getattr(model, m) for m in methods if hasattr(model, m))(x))

"""scikit-learn's usual models at their defaults, which `compare` shows beside fruitnet's."""

from typing import Any

import numpy as np

from .samples import Samples

REFERENCES = ("boosting", "forest", "linear")


def reference(kind: str, samples: Samples, seed: int) -> Any:
    """An estimator that is not yet fitted."""
    from sklearn import ensemble, linear_model

    if kind == "linear":
        if not samples.is_regression:
            raise ValueError("linear predicts numbers. For classes, choose the model logreg.")
        return linear_model.Ridge()
    if kind == "forest":
        if samples.is_regression:
            return ensemble.RandomForestRegressor(n_jobs=-1, random_state=seed)
        return ensemble.RandomForestClassifier(n_jobs=-1, random_state=seed)
    if samples.is_regression:
        return ensemble.HistGradientBoostingRegressor(random_state=seed)
    # To stop early it sets aside a part of each class, and fails if one has a single row.
    may_stop = "auto" if 1 not in np.bincount(samples.y) else False
    return ensemble.HistGradientBoostingClassifier(early_stopping=may_stop, random_state=seed)

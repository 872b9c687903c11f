"""scikit-learn's usual models at their defaults, which `compare` shows beside fruitnet's."""

from contextlib import AbstractContextManager, nullcontext

import numpy as np
from sklearn.base import BaseEstimator
from threadpoolctl import threadpool_limits

from .samples import Samples

REFERENCES = ("boosting", "forest", "linear")

# The trees of a smaller table are so quick to grow that threads mostly wait for one another.
ROWS_FOR_THREADS = 5000
_MOST_BINS = 255  # boosting's default, and its limit


def reference_estimator(kind: str, x: np.ndarray, samples: Samples, seed: int) -> BaseEstimator:
    """An estimator that is yet to be fitted on `x`, which is the samples once encoded."""
    from sklearn import ensemble, linear_model  # slow to import, and only `compare` needs them

    if kind == "linear":
        return linear_model.Ridge()
    if kind == "forest":
        threads = -1 if len(samples) >= ROWS_FOR_THREADS else 1  # -1 means one for each core
        if samples.is_regression:
            return ensemble.RandomForestRegressor(n_jobs=threads, random_state=seed)
        return ensemble.RandomForestClassifier(n_jobs=threads, random_state=seed)
    bins = _bins_needed(x)
    if samples.is_regression:
        return ensemble.HistGradientBoostingRegressor(max_bins=bins, random_state=seed)
    # To stop early it sets aside a part of each class, and fails if one has a single row.
    has_lone_row = 1 in np.bincount(samples.y)
    early_stopping = False if has_lone_row else "auto"
    return ensemble.HistGradientBoostingClassifier(
        max_bins=bins, early_stopping=early_stopping, random_state=seed
    )


def _bins_needed(x: np.ndarray) -> int:
    """A bin for each value of a column. More would grow the same trees, only more slowly."""
    bins = 2  # the fewest that scikit-learn takes
    for column in x.T:
        bins = max(bins, len(np.unique(column)))
        if bins >= _MOST_BINS:
            return _MOST_BINS
    return bins


def thread_limit(kind: str, samples: Samples) -> AbstractContextManager[object]:
    """A context that keeps boosting to one thread on a small table. It has no setting for that."""
    if kind == "boosting" and len(samples) < ROWS_FOR_THREADS:
        return threadpool_limits(1, user_api="openmp")
    return nullcontext()

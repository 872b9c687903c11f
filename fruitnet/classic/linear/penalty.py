"""The default strength of the penalty, for a user who gives no `l2`.

The penalty ½·l2·w² on the mean loss of n rows is a Gaussian prior on w, of variance 1 / (n·l2).
Under it, d features that each vary by `scale` give scores of variance d·scale² / (n·l2). Setting
that to `score_size`² gives each feature

    l2 = d · (scale / score_size)² / n

So a feature in other units gets a penalty to match, and the predictions stay the same. The rest of
this file is about estimating `scale`. Too small an estimate is the danger: the model then leans on
that feature, and is thrown by a new sample in which it is larger.
"""

import numpy as np

from ..._util.chunks import chunks
from ..inputs import Matrix
from ..sample_weights import epoch_length, rows_in_proportion
from ..training_set import TrainingSet

_OUTLIER_DISTANCES = 4  # well above the 1.5 typical distances in a bell curve's standard deviation
_MEDIAN_ROWS = 512  # enough to place a median, and quick to sort


def default_l2(data: TrainingSet, spread: np.ndarray, score_size: float) -> np.ndarray:
    """Each feature's `l2`, given its `spread` over the training rows."""
    row_count = epoch_length(len(data.class_numbers), data.sample_weight)
    typical = typical_distance(data.x, data.sample_weight)
    scale = _without_outliers(spread, typical, row_count)
    return data.effective_feature_count() * (scale / score_size) ** 2 / data.total_weight()


def _without_outliers(spread: np.ndarray, typical: np.ndarray, row_count: int) -> np.ndarray:
    """The spread, lowered where a few huge values have inflated it and would mute the feature.

    That weakens the feature's penalty, which is safe only if there are enough rows to pin down the
    weights without it. So with fewer rows than features, the spread is lowered part of the way.
    """
    capped = np.minimum(spread, _OUTLIER_DISTANCES * typical)
    rows_per_feature = row_count / len(spread)
    if rows_per_feature >= 1:
        return capped
    # On a logarithmic scale, go this share of the way from the spread to the cap.
    return spread * (capped / spread) ** rows_per_feature


def typical_distance(x: Matrix, sample_weight: np.ndarray | None = None) -> np.ndarray:
    """How far a column's values usually are from its median, leaving out those that equal it.

    It is infinite for a constant column.

    >>> typical_distance(np.array([[0], [0], [0], [0], [2], [3], [900]]))
    array([3.])
    """
    rows = np.arange(x.shape[0]) if sample_weight is None else rows_in_proportion(sample_weight)
    stride = len(rows) // _MEDIAN_ROWS + 1
    sample = x[rows[::stride]]
    if isinstance(sample, np.ndarray):
        return _dense_typical_distance(sample)
    distances = np.full(x.shape[1], np.inf)
    used_columns = np.unique(sample.indices)
    for part in chunks(len(used_columns), sample.shape[0]):
        columns = used_columns[part]
        distances[columns] = _dense_typical_distance(sample[:, columns].toarray())
    return distances


def _dense_typical_distance(sample: np.ndarray) -> np.ndarray:
    columns = np.sort(sample.T.astype(float))
    medians = columns[:, len(sample) // 2]
    distances = abs(columns - medians[:, None])
    nonzero_counts = np.count_nonzero(distances, axis=1)
    zeros_last = np.sort(np.where(distances > 0, distances, np.inf))
    return zeros_last[np.arange(len(columns)), nonzero_counts // 2]

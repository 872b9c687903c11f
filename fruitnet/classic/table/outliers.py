"""Telling which numbers lie far beyond all the others, as typing mistakes often do."""

import math

import numpy as np

# A number is an outlier if it lies this many widths of the usual range beyond that range. For the
# middle 90% of normal values, that is 11 standard deviations from the mean.
_FENCE_DISTANCE = 3
_MOST_OUTLIERS = 0.005  # of the labels, at each end; more are a heavy tail, which must be learnt
_FEWEST_LABELS = 20  # fewer do not show what is usual


def fences(low: float, high: float) -> tuple[float, float]:
    """The least and the greatest number that is no outlier, if `low` to `high` is usual."""
    margin = _FENCE_DISTANCE * (high - low)
    return low - margin, high + margin


def clip_outliers(labels: np.ndarray) -> np.ndarray:
    """The labels, with any few outliers clipped to the range of the others.

    >>> clip_outliers(np.array([*range(30), 9999]))[-3:].tolist()
    [28, 29, 29]
    """
    if len(labels) < _FEWEST_LABELS:
        return labels
    most_outliers = math.ceil(_MOST_OUTLIERS * len(labels))
    usual = np.sort(labels)[most_outliers:-most_outliers]
    if usual.min() == usual.max():  # the few labels that differ are all that there is to learn
        return labels
    lower_fence, upper_fence = fences(usual.min(), usual.max())
    inliers = labels[(lower_fence <= labels) & (labels <= upper_fence)]
    return labels.clip(inliers.min(), inliers.max())

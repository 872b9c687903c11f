"""Bringing a column of numbers to a scale near 1, whatever its outliers.

Each way is a rising curve of straight pieces, for `np.interp`. It is flat beyond its ends, so that
no new value, however wild, lands further out than the ends do.
"""

import math

import numpy as np
from scipy import special

Curve = tuple[np.ndarray, np.ndarray]  # some values of the column, and what each becomes

_LEVELS = np.linspace(0, 1, 101)  # every percentile
_SOFT_LIMIT = 3  # in interquartile ranges; RealMLP's (Holzmüller et al., 2024)
_RAREST = 0.002  # no normal score lies beyond this share, which is 2.9 deviations out
_FENCE = 3  # times the span of the middle 90%; 11 deviations from the mean, if values are normal
_MOST_SLIPS = 0.005  # of the labels, at each end; more are a tail, and count in the mean
_FEWEST_FOR_SLIPS = 20  # labels; fewer do not show what is usual


def straight(values: np.ndarray) -> Curve:
    """Standardising, once any outliers are moved in. A linear model then stays linear."""
    ends = np.array(_fences(values))
    tamed = values.clip(*ends)
    return ends, (ends - tamed.mean()) / (tamed.std() or 1)


def _fences(values: np.ndarray) -> tuple[float, float]:
    """The least and the greatest number that would not be an outlier among these."""
    low, high = np.quantile(values, [0.05, 0.95])
    if low == high:  # nearly all are the same, so the others are all that the column has to tell
        low, high = values.min(), values.max()
    margin = _FENCE * (high - low)
    return low - margin, high + margin


def without_slips(labels: np.ndarray) -> np.ndarray:
    """The labels, with any few that lie far beyond all the others moved to the others' ends.

    >>> without_slips(np.array([*range(30), 9999]))[-3:].tolist()
    [28, 29, 29]
    """
    count = len(labels)
    if count < _FEWEST_FOR_SLIPS:
        return labels
    most = math.ceil(_MOST_SLIPS * count)
    low, high = np.sort(labels)[[most, count - 1 - most]]
    margin = _FENCE * (high - low)
    is_usual = (low - margin <= labels) & (labels <= high + margin)
    if low == high:  # the others are all that there is to learn
        return labels
    return labels.clip(labels[is_usual].min(), labels[is_usual].max())


def evened(values: np.ndarray) -> Curve:
    """The mean of a robust z-score, which keeps distances, and a normal score, which evens them."""
    knots = np.quantile(values, _LEVELS)
    lower, median, upper = np.quantile(values, [0.25, 0.5, 0.75])
    spread = (upper - lower) or (knots[-1] - knots[0]) / 2 or 1
    z = (knots - median) / spread
    softened = z / np.hypot(1, z / _SOFT_LIMIT)

    first = np.searchsorted(knots, knots, "left")
    last = np.searchsorted(knots, knots, "right") - 1
    shares = (_LEVELS[first] + _LEVELS[last]) / 2  # equal values share their middle rank
    normal_scores = special.ndtri(shares.clip(_RAREST, 1 - _RAREST))
    return knots, (softened + normal_scores) / 2

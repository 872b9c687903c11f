"""Two ways to bring a column of numbers to a scale near 1, whatever its outliers.

Each gives a rising curve of straight pieces, for `np.interp`. The curve is flat beyond its ends, so
that no new value, however extreme, is scaled to more than the ends are.
"""

from collections.abc import Callable

import numpy as np
from scipy import special

from .outliers import fences

type Curve = tuple[np.ndarray, np.ndarray]  # the knots (values of the column), and each one scaled
type CurveFitter = Callable[[np.ndarray], Curve]

_USUAL_QUANTILES = (0.05, 0.95)  # the middle 90% of the values
_PERCENTILES = np.linspace(0, 1, 101)
_SOFT_LIMIT = 3  # in interquartile ranges, as in RealMLP (Holzmüller et al., 2024)
_SMALLEST_TAIL = 0.002  # keeps the normal scores within 2.9 standard deviations


def standard_curve(values: np.ndarray) -> Curve:
    """(x - mean) / deviation, once any outliers are clipped. A linear model then stays linear."""
    low, high = np.quantile(values, _USUAL_QUANTILES)
    if low == high:  # nearly all are the same, so the others are all that the column has to tell
        low = values.min()
        high = values.max()
    knots = np.array(fences(low, high))
    mean, deviation = mean_and_deviation(values.clip(*knots))
    return knots, (knots - mean) / deviation


def mean_and_deviation(values: np.ndarray) -> tuple[float, float]:
    """What standardises a column. The deviation of a constant one counts as 1."""
    deviation = float(values.std())
    return float(values.mean()), deviation if deviation > 0 else 1.0


def quantile_curve(values: np.ndarray) -> Curve:
    """The mean of two scalings, at every percentile.

    A robust z-score keeps the distances between values. A normal score depends only on their
    ranks, and so spreads out values that crowd together.
    """
    knots = np.quantile(values, _PERCENTILES)
    return knots, (_robust_z_scores(knots, values) + _normal_scores(knots)) / 2


def _robust_z_scores(knots: np.ndarray, values: np.ndarray) -> np.ndarray:
    """(x - median) / interquartile range, bent smoothly so that it never passes the soft limit."""
    lower_quartile, median, upper_quartile = np.quantile(values, [0.25, 0.5, 0.75])
    spread = upper_quartile - lower_quartile
    if spread == 0:
        spread = np.ptp(knots) / 2
    if spread == 0:
        spread = 1
    z = (knots - median) / spread
    return z / np.hypot(1, z / _SOFT_LIMIT)


def _normal_scores(knots: np.ndarray) -> np.ndarray:
    """The value that each percentile has in a normal distribution."""
    # Equal knots must be scaled alike, so they share the middle one of their percentiles.
    first_equal = np.searchsorted(knots, knots, "left")
    last_equal = np.searchsorted(knots, knots, "right") - 1
    shares = (_PERCENTILES[first_equal] + _PERCENTILES[last_equal]) / 2
    return special.ndtri(shares.clip(_SMALLEST_TAIL, 1 - _SMALLEST_TAIL))

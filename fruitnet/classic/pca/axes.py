"""The principal axes of a table: the eigenvectors of its covariance matrix.

The variance of the samples along a unit vector u is uᵀ·C·u, where C is their covariance matrix.
The eigenvector with the largest eigenvalue makes that greatest, and the eigenvalue is the variance.
The next eigenvector does the same among the directions at right angles to the first, and so on.
"""

from typing import NamedTuple

import numpy as np
from scipy import linalg


class Axes(NamedTuple):
    """Some principal axes, largest variance first."""

    mean: np.ndarray
    variances: np.ndarray
    directions: np.ndarray  # a unit vector in each row
    total_variance: float  # along all the axes, including those left out


def centre(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean of the rows, and the rows less their mean, in float64."""
    mean = x.mean(axis=0, dtype=float)
    centred = x - mean
    centred -= centred.mean(axis=0)  # or the mean's own rounding would count as an axis
    return mean, centred


def mean_and_covariance(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean of the rows, and the covariance of each feature with each other."""
    mean, centred = centre(x)
    return mean, centred.T @ centred / (len(x) - 1)


def principal_axes(covariance: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The `count` largest eigenvalues, largest first, and their eigenvectors as rows.

    >>> _, covariance = mean_and_covariance(np.array([[0, 0], [3, 4], [6, 8]]))
    >>> variances, directions = principal_axes(covariance, 1)
    >>> variances.round(2).tolist(), abs(directions).round(2).tolist()
    ([25.0], [[0.6, 0.8]])
    """
    last = len(covariance) - 1  # SciPy puts the smallest first
    values, vectors = linalg.eigh(covariance, subset_by_index=(last - count + 1, last))
    return np.flip(values), np.flip(vectors.T, axis=0)

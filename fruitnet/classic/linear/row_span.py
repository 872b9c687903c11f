"""A smaller problem with the same answer, for a table that has far more features than rows.

Any part of the weights that is perpendicular to all the rows changes no score, and only adds to
the penalty. So the best weights lie in the span of the rows (the representer theorem), and n rows
need only n features: their coordinates along the axes that the singular value decomposition gives.
Each step is then cheap, and so is a preconditioner.
"""

from dataclasses import replace

import numpy as np

from ..threads import threads_for
from .model import Problem

_FEWEST_FEATURES = 64  # a narrower table is quick to fit as it is
_MOST_ROWS = 2048  # the decomposition's time grows with the square of the rows, or faster
# These bound the numbers that are divided by, each as a share of the largest of its kind.
_LEAST_PENALTY_SCALE = 1e-10
_LEAST_SINGULAR_VALUE = 1e-6
_LEAST_EIGENVALUE = 1e-13
# The product x·xᵀ squares the features, and would lose the small ones beside any that have been
# magnified more than this.
_MOST_MAGNIFICATION = 100


def has_few_rows(x: np.ndarray) -> bool:
    """Whether `in_row_span` pays, by at least halving the features."""
    row_count, feature_count = x.shape
    is_wide = feature_count >= max(2 * row_count, _FEWEST_FEATURES)
    return is_wide and row_count <= _MOST_ROWS


def in_row_span(problem: Problem) -> tuple[Problem, np.ndarray]:
    """The smaller problem, and the matrix by which its weights give those of `problem`."""
    # The theorem needs one penalty for all features, so each is rescaled to have the largest.
    l2 = problem.l2.max()
    if l2 > 0:
        penalty_scales = np.sqrt(problem.l2 / l2).clip(min=_LEAST_PENALTY_SCALE)
    else:
        penalty_scales = np.ones_like(problem.l2)
    x = problem.x / penalty_scales

    with threads_for(len(x)):
        if 1 / penalty_scales.min() < _MOST_MAGNIFICATION:
            left, singular_values, axes = _quick_svd(x)
        else:
            left, singular_values, axes = np.linalg.svd(x, full_matrices=False)
    coordinates = left * singular_values

    # The coordinates are standardised, as the features were.
    least_spread = np.sqrt(l2) if l2 > 0 else _LEAST_SINGULAR_VALUE * singular_values.max()
    spread = np.maximum(singular_values / np.sqrt(len(x)), least_spread)
    smaller = replace(problem, x=(coordinates / spread).astype(np.float32), l2=l2 / spread**2)
    axes /= penalty_scales
    axes /= spread[:, None]
    return smaller, axes


def _quick_svd(x: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The singular value decomposition of a few long rows, from the small matrix x·xᵀ."""
    eigenvalues, left = np.linalg.eigh(x @ x.T)
    largest = eigenvalues.max()
    if largest == 0:  # every feature is constant
        largest = 1
    singular_values = np.sqrt(eigenvalues.clip(min=_LEAST_EIGENVALUE * largest))
    axes = (left / singular_values).T @ x
    return left, singular_values, axes

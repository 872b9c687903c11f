"""A change of variables in which the objective curves about equally in every direction.

Gradient methods crawl along a narrow valley, and correlated or long-tailed features make one.
Newton's method cures that with the Hessian, the matrix of second derivatives. Here all classes
share one rough Hessian, H = the mean of curvature·x·xᵀ over the rows, where x ends in a 1 for the
bias. With H = L·Lᵀ, the preconditioner is P = L⁻¹. The optimiser then searches for a `move`, in

    parameters = start + move · P

As a function of `move`, the objective is close to a round bowl.
"""

from typing import TYPE_CHECKING

import numpy as np
from scipy import linalg, sparse
from scipy.special import softmax

from ..._util.chunks import by_chunks, slices
from ...engine.randomness import generator
from ..threads import threads_for
from .model import Objective, Problem
from .sparse_form import sparse_hessian

if TYPE_CHECKING:
    from jax import Array

# Beyond so many features, a preconditioner costs more than it saves. A pass over a sparse table
# is cheap, so there it stops paying sooner.
_MOST_FEATURES = 4096
_MOST_SPARSE_FEATURES = 1024
CACHED_CELLS = 1 << 16  # so many scores, and the arrays made from them, fit the processor's cache

# These keep H positive definite despite rounding, and bound the steps along a flat direction.
_LEAST_ROW_CURVATURE = 1e-14
_LEAST_DIAGONAL = 1e-10  # as a share of the rows' mean curvature
_DIAGONAL_FACTOR = 1 + 1e-9
_BIAS_CURVATURE = 1e-6
# The rows' curvature can grow during a round. Overstating the penalty's shortens the steps where
# the rows now have little. The factor is a rough choice.
_PENALTY_FACTOR = 10

# The Hessian of a large table is estimated from a sample of its rows.
_MOST_SAMPLED_ROWS = 50_000  # more would not change a preconditioner enough to matter
_MOST_MULTIPLICATIONS = 2e9  # so many take about a twentieth of a second
_ROW_OVERHEAD = 50  # fetching a row costs as much as this many more features
_ROWS_AT_ONCE = 4096  # enough for a matrix product to run at full speed


def moved[A: (np.ndarray, Array)](start: A, move: A, preconditioner: A | None) -> A:
    """The parameters that a `move` stands for."""
    if preconditioner is None:
        return start + move
    return start + move @ preconditioner


def preconditioned(
    objective: Objective, start: np.ndarray, preconditioner: np.ndarray | None
) -> Objective:
    """The objective as a function of the move from `start`."""

    def objective_of_move(move: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = objective(moved(start, move, preconditioner))
        if preconditioner is None:
            return value, gradient
        return value, gradient @ preconditioner.T

    return objective_of_move


def find_preconditioner(
    problem: Problem, scores: np.ndarray, damping: float = 0
) -> np.ndarray | None:
    """P at the parameters that gave these scores, or None if there are too many features.

    `damping` is added to each row's curvature. It shortens the steps that could upset a row which
    is classified with confidence, and so has next to no curvature of its own.
    """
    row_count, feature_count = problem.x.shape
    is_sparse = sparse.issparse(problem.x)
    most_features = _MOST_SPARSE_FEATURES if is_sparse else _MOST_FEATURES
    if feature_count > most_features:
        return None

    curvatures = by_chunks(_row_curvatures, scores, cells=CACHED_CELLS) + damping
    contributions = curvatures * problem.row_shares
    mean_curvature = contributions.sum()
    least_diagonal = _LEAST_DIAGONAL * mean_curvature
    sample_size = _sample_size(feature_count)
    if is_sparse:
        hessian = sparse_hessian(problem.x, contributions)
    elif row_count <= sample_size:
        hessian = _dense_hessian(problem.x, contributions)
    else:
        rows = _draw_rows(contributions, sample_size)
        equal_contribution = mean_curvature / sample_size
        hessian = _dense_hessian(problem.x[rows], np.full(sample_size, equal_contribution))
        least_diagonal = equal_contribution  # the sample may have missed a rare feature

    diagonal = np.maximum(hessian.diagonal(), least_diagonal) * _DIAGONAL_FACTOR
    diagonal[:-1] += _PENALTY_FACTOR * problem.l2
    diagonal[-1] += _BIAS_CURVATURE
    np.fill_diagonal(hessian, diagonal)
    with threads_for(feature_count):
        lower = linalg.cholesky(hessian, lower=True, check_finite=False)
        inverse, _ = linalg.lapack.dtrtri(lower, lower=1, overwrite_c=1)  # inverts a triangle
    return inverse


def _row_curvatures(scores: np.ndarray) -> np.ndarray:
    """Σ p·(1 − p) over each row's softmax, which is the trace of the cross-entropy's Hessian.

    It is large near a boundary between classes. The hinge's corners lie there too, so the same
    measure serves both losses.
    """
    probabilities = softmax(scores.astype(float, order="F"), axis=1)
    return 1 - (probabilities**2).sum(axis=1) + _LEAST_ROW_CURVATURE


def _dense_hessian(x: np.ndarray, contributions: np.ndarray) -> np.ndarray:
    """Σ contribution·x·xᵀ over the rows, each with a 1 for the bias."""
    row_count, feature_count = x.shape
    hessian = np.zeros((feature_count + 1, feature_count + 1))
    for part in slices(row_count, _ROWS_AT_ONCE):
        ones = np.ones(part.stop - part.start)
        rows = np.column_stack([x[part], ones])
        rows *= np.sqrt(contributions[part, None])
        hessian += rows.T @ rows
    return hessian


def _sample_size(feature_count: int) -> int:
    """As many rows as are quick to multiply, but twice the features, so that they span them."""
    work_per_row = (feature_count + _ROW_OVERHEAD) ** 2
    affordable = min(_MOST_MULTIPLICATIONS / work_per_row, _MOST_SAMPLED_ROWS)
    return int(max(affordable, 2 * feature_count))


def _draw_rows(contributions: np.ndarray, count: int) -> np.ndarray:
    """Row numbers drawn in proportion to the contributions. In order, they are quick to fetch."""
    ends = contributions.cumsum()
    draws = np.sort(generator.random(count)) * ends[-1]
    return ends.searchsorted(draws)

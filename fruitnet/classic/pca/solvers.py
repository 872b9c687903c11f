"""Finding the axes of any table: quickly where rounding cannot matter, and carefully otherwise.

A covariance matrix holds squares, so its small eigenvalues have only half the digits of the data.
Whitening would magnify an axis that is only rounding until it looked as real as the others. So the
eigenvectors are kept only if all their variances are far above rounding. If not, a singular value
decomposition finds the axes, and gives the empty ones a variance of exactly 0.
"""

import numpy as np

from ..scaling import working_type
from ..threads import threads_for
from .axes import Axes, centre, mean_and_covariance, principal_axes
from .moments import mean_and_covariance_in_chunks

_FLOAT64 = np.dtype(float)

# These are rough choices.
_SMALL_TABLE = 2**16  # numbers, of which a centred copy costs next to nothing
_ROUNDING_STEPS = 100  # of the total variance, by which an eigenvalue must stand above zero
_LEAST_VARIANCE = 1e-25  # below this, products in float32 may have underflowed
_LEAST_EIGENVALUE = 1e-13  # of a correlation matrix, as a share of its largest


def find_axes(x: np.ndarray, count: int) -> Axes:
    """The `count` principal axes of `x`."""
    samples, features = x.shape
    if count < min(samples - 1, features):  # otherwise the last axes may well be empty
        by_eigenvectors = _by_gram_matrix if samples < features else _by_covariance
        with np.errstate(over="ignore", invalid="ignore"):
            axes = by_eigenvectors(x, count)
        if axes is not None:
            return axes
    return _by_singular_values(x, count)


def _moments(x: np.ndarray, dtype: np.dtype) -> tuple[np.ndarray, np.ndarray]:
    """The mean and covariance, with at least the digits of `dtype`."""
    if x.size <= _SMALL_TABLE:
        return mean_and_covariance(x)
    return mean_and_covariance_in_chunks(x, dtype)


def _by_covariance(x: np.ndarray, count: int) -> Axes | None:
    mean, covariance = _moments(x, working_type(x))
    return _axes_above_rounding(x, mean, covariance, count)


def _by_gram_matrix(x: np.ndarray, count: int) -> Axes | None:
    """With fewer samples than features, the products between samples are the smaller matrix.

    It has the same eigenvalues. Each of its eigenvectors says how to mix the samples into an axis.
    """
    mean, rows = centre(x)
    rows /= np.sqrt(len(x) - 1)
    mixtures = _axes_above_rounding(x, mean, rows @ rows.T, count)
    if mixtures is None:
        return None
    directions = mixtures.directions @ rows / np.sqrt(mixtures.variances)[:, None]
    return mixtures._replace(directions=directions)


def _axes_above_rounding(
    x: np.ndarray, mean: np.ndarray, matrix: np.ndarray, count: int
) -> Axes | None:
    """`principal_axes` of a matrix made from `x`, or None if rounding could account for one."""
    total = matrix.trace()
    if not np.isfinite(matrix).all() or not 0 < total < np.inf:
        return None
    dtype = working_type(x)
    scaled = (matrix / total).astype(dtype)  # dividing keeps the entries within float32
    with threads_for(len(scaled)):
        shares, directions = principal_axes(scaled, count)
    variances = shares.astype(float) * total

    rounding = _ROUNDING_STEPS * float(np.finfo(dtype).eps) * total
    if x.dtype.kind == "f":  # the data was itself rounded when it was stored
        mean_square = (mean**2).sum() + total
        rounding += float(np.finfo(x.dtype).eps) ** 2 * mean_square
    if len(variances) < count or not variances[-1] > max(rounding, _LEAST_VARIANCE):
        return None
    return Axes(mean, variances, directions.astype(float), total)


def _by_singular_values(x: np.ndarray, count: int) -> Axes:
    """Decompose a matrix R whose RᵀR is the covariance. Its singular values are the deviations."""
    if len(x) < x.shape[1]:
        mean, root = centre(x)
        root /= np.sqrt(len(x) - 1)
    else:
        mean, covariance = _moments(x, _FLOAT64)
        root = _square_root(covariance)
    _, deviations, directions = np.linalg.svd(root, full_matrices=False)

    # An axis is empty if it could come from the rounding of the data, or of the decomposition.
    data_eps = np.finfo(x.dtype if x.dtype.kind == "f" else _FLOAT64).eps
    feature_noise = (data_eps * mean) ** 2 + ((data_eps * root) ** 2).sum(axis=0)
    data_noise = np.sqrt(directions**2 @ feature_noise)
    decomposition_noise = max(root.shape) * np.finfo(_FLOAT64).eps * deviations[0]
    is_real = deviations > np.maximum(data_noise, decomposition_noise)
    variances = np.where(is_real, deviations**2, 0)
    kept = np.argsort(-variances, kind="stable")[:count]
    return Axes(mean, variances[kept], directions[kept], variances.sum())


def _square_root(covariance: np.ndarray) -> np.ndarray:
    """R with RᵀR = covariance. Its rank is judged on correlations, so no unit hides a feature."""
    deviations = np.sqrt(covariance.diagonal().clip(0))
    divisors = np.where(deviations > 0, deviations, 1)
    correlations = covariance / np.outer(divisors, divisors)
    values, vectors = np.linalg.eigh(correlations)
    values[values < _LEAST_EIGENVALUE * values.max()] = 0
    return np.sqrt(values)[:, None] * vectors.T * deviations

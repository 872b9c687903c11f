"""Bringing features to a common scale, so that their units do not matter to a fit."""

import numpy as np
from scipy import sparse

from .._util.chunks import chunks
from .inputs import Matrix

_LEAST_DEVIATION = 1 / 8  # as a share of a column's range; a rough choice
_FLOAT32_SAFE = 1e30  # well within float32, which ends at 3e38


def working_type(x: Matrix) -> np.dtype:
    """float32 if that holds `x` exactly, as it does bytes, and otherwise float64."""
    if x.dtype.itemsize >= 8:
        return np.dtype(np.float64)
    return np.promote_types(x.dtype, np.float32)


def as_dense(x: Matrix) -> np.ndarray:
    """A small part of a table, or a summary of it, as an array."""
    return x if isinstance(x, np.ndarray) else x.toarray()


def centre_and_spread(
    x: Matrix, sample_weight: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Each column's mean, and its standard deviation or an eighth of its range if that is more.

    The range keeps a rarely lit pixel from being magnified a hundredfold. A constant column has
    a spread of 1.

    >>> centre_and_spread(np.array([[0, 7], [4, 7]]))
    (array([2., 7.]), array([2., 1.]))
    """
    low = as_dense(x.min(axis=0)).ravel().astype(float)
    high = as_dense(x.max(axis=0)).ravel().astype(float)
    is_varying = high > low
    extent = np.where(is_varying, high - low, 1)
    middle = _rounded_like(x, (low + high) / 2)

    # The sums are of (x − middle) / extent, which is small, so they keep their digits in any units.
    moments = _sparse_moments if sparse.issparse(x) else _dense_moments
    mean, mean_square = moments(x, middle, extent, sample_weight)
    variance = np.maximum(mean_square - mean**2, _LEAST_DEVIATION**2)

    centre = _rounded_like(x, middle + mean * extent)
    spread = np.where(is_varying, np.sqrt(variance) * extent, 1)
    return centre, spread


def centre_that_keeps_sparse(x: Matrix, centre: np.ndarray) -> np.ndarray:
    """As much of `centre` as can be subtracted from `x` without filling in a sparse table.

    A column that is mostly zeros gets a centre of 0. Centring any other column at most doubles
    its stored entries.

    >>> centre_that_keeps_sparse(sparse.csr_array([[0, 7], [0, 7], [3, 7]]), np.array([1.0, 7.0]))
    array([0., 7.])
    """
    if isinstance(x, np.ndarray):
        return centre
    is_mostly_filled = _entries_per_column(x) > x.shape[0] / 2
    return np.where(is_mostly_filled, centre, 0)


def _entries_per_column(x: sparse.csr_array) -> np.ndarray:
    return np.bincount(x.indices, minlength=x.shape[1])


def _rounded_like(x: Matrix, values: np.ndarray) -> np.ndarray:
    """The values rounded to the working type of `x`, so that converting them again is exact."""
    return values.astype(working_type(x)).astype(float)


def _dense_moments(
    x: np.ndarray, middle: np.ndarray, extent: np.ndarray, sample_weight: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """Each column's mean and mean square of (x − middle) / extent. Weighted sums are float64."""
    sums = np.zeros(x.shape[1])
    squares = np.zeros(x.shape[1])
    for part in chunks(*x.shape):
        z = standardised(x[part], middle, extent)
        if sample_weight is None:
            sums += np.ones(len(z), z.dtype) @ z  # a matrix product is quicker than `sum`
            squares += np.einsum("ij,ij->j", z, z)
        else:
            sums += sample_weight[part] @ z
            squares += sample_weight[part] @ np.square(z, dtype=float)
    total = len(x) if sample_weight is None else sample_weight.sum()
    return sums / total, squares / total


def _sparse_moments(
    x: sparse.csr_array, middle: np.ndarray, extent: np.ndarray, sample_weight: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """As `_dense_moments`, from the stored entries and the share of each column that they leave."""
    stored = (x.data - middle[x.indices]) / extent[x.indices]
    zero = -middle / extent
    zero_share = 1 - _column_means(x, np.ones(x.nnz), sample_weight)
    # Where no zero is left, rounding must not bring in one that lies far from the other values.
    is_full = _entries_per_column(x) == x.shape[0]
    zero[is_full] = 0
    mean = _column_means(x, stored, sample_weight) + zero_share * zero
    mean_square = _column_means(x, stored**2, sample_weight) + zero_share * zero**2
    return mean, mean_square


def _column_means(
    x: sparse.csr_array, values: np.ndarray, sample_weight: np.ndarray | None
) -> np.ndarray:
    """Each column's mean, with `values` in place of the stored entries."""
    weights = np.ones(x.shape[0]) if sample_weight is None else sample_weight
    table = sparse.csr_array((values, x.indices, x.indptr), x.shape)
    return weights @ table / weights.sum()


def standardised(x: Matrix, centre: np.ndarray, spread: np.ndarray) -> Matrix:
    """(x − centre) / spread in float32. It is rounded last, so a large offset costs no digits.

    A sparse table stays sparse, but for the columns whose centre is not 0.
    """
    if not isinstance(x, np.ndarray):
        return _standardised_sparse(x, centre, spread)
    dtype = working_type(x)
    centre_fits = abs(centre).max() <= _FLOAT32_SAFE and (centre.astype(dtype) == centre).all()
    spread_fits = spread.max() <= _FLOAT32_SAFE
    if not (centre_fits and spread_fits):
        dtype = np.dtype(np.float64)
    centre = centre.astype(dtype)
    spread = spread.astype(dtype)
    result = np.empty(x.shape, np.float32)
    for part in chunks(*x.shape):
        np.divide(x[part] - centre, spread, out=result[part], casting="same_kind")
    return result


def _standardised_sparse(
    x: sparse.csr_array, centre: np.ndarray, spread: np.ndarray
) -> sparse.csr_array:
    ones = sparse.csr_array(np.ones((x.shape[0], 1)))
    centre_in_every_row = ones @ sparse.csr_array(centre[None])
    centred = x - centre_in_every_row
    centred.data /= spread[centred.indices]
    return centred.astype(np.float32)

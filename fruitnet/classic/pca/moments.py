"""The mean and covariance of a large table, in one pass and without a centred copy of it.

The covariance is the mean of x·xᵀ less mean·meanᵀ. Far from zero those two are nearly equal, and
subtracting them would lose digits. So the rows are first shifted by a rough guess at their centre.
"""

import numpy as np

from ..._util.chunks import slices

# These are rough choices.
_ROWS_FOR_GUESS = 64
_ROWS_IF_COPIED = 8192  # in a chunk that must be shifted or converted
_ROWS_IF_NOT_COPIED = 65_536  # longer sums would lose too many of float32's digits


def mean_and_covariance_in_chunks(x: np.ndarray, dtype: np.dtype) -> tuple[np.ndarray, np.ndarray]:
    """Each chunk's products are worked out in `dtype`, and the chunks are added in float64."""
    count, features = x.shape
    step = count // _ROWS_FOR_GUESS + 1
    sample = x[::step].astype(float)
    shift = np.median(sample, axis=0)
    if dtype == np.float32:
        shift = shift_for(shift, sample.var(axis=0).sum(), dtype)
    is_copied = shift.any() or x.dtype != dtype

    total = np.zeros(features)
    products = np.zeros((features, features))
    for part in slices(count, _ROWS_IF_COPIED if is_copied else _ROWS_IF_NOT_COPIED):
        rows = shifted(x[part], shift)
        total += np.ones(len(rows), dtype) @ rows  # BLAS adds up columns faster than `sum` does
        products += rows.T @ rows
    shifted_mean = total / count
    products -= np.outer(total, shifted_mean)
    products /= count - 1
    return shift + shifted_mean, products


def shift_for(centre: np.ndarray, variance: float, dtype: np.dtype) -> np.ndarray:
    """What to subtract from samples so that few digits cancel: nothing, if they are near zero."""
    is_near_zero = (centre**2).sum() <= 2 * variance  # then under two bits are lost
    if is_near_zero:
        return np.zeros(len(centre), dtype)
    return centre.astype(dtype)


def shifted(rows: np.ndarray, shift: np.ndarray) -> np.ndarray:
    """rows − shift, with no copy where none is needed."""
    if shift.any():
        return rows - shift
    return rows.astype(shift.dtype, copy=False)

"""Bringing features to a common scale, so that their units do not matter to a fit."""

import numpy as np

from .base import chunks


def working_type(x: np.ndarray) -> np.dtype:
    """float32 if that holds `x` exactly, as it does bytes, and otherwise float64."""
    return np.promote_types(x.dtype, np.float32) if x.dtype.itemsize < 8 else np.dtype(float)


def centre_and_spread(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's mean, and its standard deviation or an eighth of its range if that is more.

    The range keeps a rarely lit pixel from being magnified a hundredfold. A constant column has
    a spread of 1.

    >>> centre_and_spread(np.array([[0, 7], [4, 7]]))
    (array([2., 7.]), array([2., 1.]))
    """
    low, high = x.min(axis=0).astype(float), x.max(axis=0).astype(float)
    middle, width = (low + high) / 2, np.where(high > low, high - low, 1)
    middle = middle.astype(working_type(x)).astype(float)
    total, squares = np.zeros((2, x.shape[1]))
    for part in chunks(*x.shape):
        z = standardised(x[part], middle, width)
        total += np.ones(len(z), z.dtype) @ z
        squares += np.einsum("ij,ij->j", z, z)
    mean = total / len(x)
    deviation = np.sqrt(np.maximum(squares / len(x) - mean**2, 1 / 64))
    centre = (middle + mean * width).astype(working_type(x)).astype(float)
    return centre, np.where(high > low, deviation * width, 1)


def typical_distance(x: np.ndarray) -> np.ndarray:
    """How far a column's values usually are from its median, when not at it. Infinite if never.

    >>> typical_distance(np.array([[0], [0], [0], [0], [2], [3], [900]]))
    array([3.])
    """
    sample = np.sort(x[:: len(x) // 512 + 1].T.astype(float))
    gaps = abs(sample - sample[:, sample.shape[1] // 2, None])
    middle = np.count_nonzero(gaps, axis=1, keepdims=True) // 2
    return np.take_along_axis(np.sort(np.where(gaps > 0, gaps, np.inf)), middle, axis=1)[:, 0]


def standardised(x: np.ndarray, centre: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """(x − centre) / spread in float32. It is rounded last, so a large offset costs no digits."""
    result, dtype = np.empty(x.shape, np.float32), working_type(x)
    if not np.array_equal(centre, centre.clip(-1e30, 1e30).astype(dtype)) or spread.max() > 1e30:
        dtype = np.dtype(float)
    centre, spread = centre.astype(dtype), spread.astype(dtype)
    for part in chunks(*x.shape):
        np.divide(x[part] - centre, spread, out=result[part], casting="same_kind")
    return result

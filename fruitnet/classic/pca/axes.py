"""The principal axes of a table: quickly where rounding cannot matter, and carefully otherwise."""

import numpy as np
from scipy import linalg

from ..._util.chunks import slices
from ..scaling import working_type
from ..threads import threads_for

Axes = tuple[np.ndarray, np.ndarray, np.ndarray, float]


def principal_axes(x: np.ndarray, count: int) -> Axes:
    """The mean, the `count` largest variances, their axes as rows, and the total variance."""
    is_wide = len(x) < x.shape[1]
    if count < min(len(x) - 1, x.shape[1]):
        with np.errstate(over="ignore", invalid="ignore"):
            if found := _from_samples(x, count) if is_wide else _from_features(x, count):
                return found
    if is_wide:
        mean = x.mean(axis=0, dtype=float)
        root = (x - mean) / np.sqrt(len(x) - 1)
        root -= root.mean(axis=0)  # the mean's own rounding would count as an axis
    else:
        mean, covariance = _moments(x, np.dtype(float))
        root = _square_root(covariance)
    _, deviations, axes = np.linalg.svd(root, full_matrices=False)
    # The data was itself rounded, by this much along each axis, before it got here.
    eps = np.finfo(x.dtype if x.dtype.kind == "f" else float).eps
    noise = np.sqrt(axes**2 @ ((eps * mean) ** 2 + ((eps * root) ** 2).sum(axis=0)))
    floor = np.maximum(noise, max(root.shape) * np.finfo(float).eps * deviations[0])
    variances = np.where(deviations > floor, deviations**2, 0)
    order = np.argsort(-variances, kind="stable")[:count]
    return mean, variances[order], axes[order], variances.sum()


def _from_features(x: np.ndarray, count: int) -> Axes | None:
    mean, covariance = _moments(x, working_type(x))
    top = _largest(covariance, count, x, mean)
    return top and (mean, *top, covariance.trace())


def _from_samples(x: np.ndarray, count: int) -> Axes | None:
    """With fewer samples than features, the products between samples are the smaller matrix."""
    mean = x.mean(axis=0, dtype=float)
    rows = (x - mean) / np.sqrt(len(x) - 1)
    products = rows @ rows.T
    top = _largest(products, count, x, mean)
    return top and (mean, top[0], top[1] @ rows / np.sqrt(top[0])[:, None], products.trace())


def _largest(
    products: np.ndarray, count: int, x: np.ndarray, mean: np.ndarray
) -> tuple[np.ndarray, np.ndarray] | None:
    """The top eigenvalues and their vectors, if all stand far above the rounding in `x`."""
    if not np.isfinite(products).all():
        return None
    wanted = len(products) - count, len(products) - 1
    size = products.trace() or 1  # dividing by it keeps the entries within float32
    scaled = (products / size).astype(working_type(x))
    with threads_for(len(scaled)):
        values, vectors = linalg.eigh(scaled, subset_by_index=wanted, check_finite=False)
    values, vectors = values.astype(float) * size, vectors.astype(float)
    stored = np.finfo(x.dtype).eps if x.dtype.kind == "f" else 0
    rounding = 100 * np.finfo(working_type(x)).eps * products.trace()
    rounding += float(stored) ** 2 * ((mean**2).sum() + products.trace())
    is_clear = len(values) == count and values[0] > max(rounding, 1e-25)
    return (values[::-1], vectors.T[::-1]) if is_clear else None


def _moments(x: np.ndarray, dtype: np.dtype) -> tuple[np.ndarray, np.ndarray]:
    """The mean, and the covariance. Products are in `dtype`, sums in float64."""
    sample = x[:: len(x) // 64 + 1].astype(float)
    shift = np.median(sample, axis=0)
    if dtype == np.float32:
        shift = shift_for(shift, sample.var(axis=0).sum(), dtype)
    total, products = np.zeros(x.shape[1]), np.zeros((x.shape[1],) * 2)
    for part in slices(len(x), 8192 if shift.any() or x.dtype != dtype else 65536):
        rows = less(x[part], shift)
        total += np.ones(len(rows), dtype) @ rows
        products += rows.T @ rows
    products -= np.outer(total, total / len(x))
    products /= len(x) - 1
    return shift + total / len(x), products


def shift_for(centre: np.ndarray, variance: float, dtype: np.dtype) -> np.ndarray:
    """What to subtract from samples so that no digits cancel: nothing, if they are near zero."""
    return (centre * ((centre**2).sum() > 2 * variance)).astype(dtype)


def less(rows: np.ndarray, shift: np.ndarray) -> np.ndarray:
    """rows − shift, with no copy where none is needed."""
    return rows - shift if shift.any() else rows.astype(shift.dtype, copy=False)


def _square_root(covariance: np.ndarray) -> np.ndarray:
    """R with RᵀR = covariance. Its rank is judged on correlations, so no unit hides a feature."""
    scale = np.sqrt(covariance.diagonal().clip(0))
    safe = np.where(scale > 0, scale, 1)
    values, vectors = np.linalg.eigh(covariance / np.outer(safe, safe))
    values[values < 1e-13 * values[-1]] = 0
    return np.sqrt(values)[:, None] * vectors.T * scale

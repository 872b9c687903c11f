"""Principal component analysis."""

import numbers
from typing import Any, Self

import numpy as np
from scipy import linalg
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from ..storage.registry import savable
from .base import Estimator, by_chunks, check_number, chunks
from .inputs import check_count, read_samples
from .scaling import working_type


@savable
class PCA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator):
    """Projects samples onto the axes along which the training samples vary most.

    An axis along which they do not vary, beyond rounding, has variance 0 and always gives 0.
    Nothing is drawn at random. Each axis points the way of its largest entry.

    Args:
        n_components: How many axes to keep; a fraction keeps enough to explain that share of the
            variance. By default, all.
        whiten: Whether to scale each axis to variance 1.
        weighting: Multiplies each axis by exp(weighting·s), where s is its share of the variance
            of the axes kept.

    >>> pca = PCA(1).fit([[0, 0], [3, 4], [6, 8]])
    >>> pca.components_.round(2).tolist(), pca.transform([[6, 8]]).round(2).tolist()
    ([[0.6, 0.8]], [[5.0]])
    """

    learnt = ("mean_", "components_", "explained_variance_", "explained_variance_ratio_")

    def __init__(
        self, n_components: float | None = None, *, whiten: bool = False, weighting: float = 0.0
    ) -> None:
        self.n_components = n_components
        self.whiten = whiten
        self.weighting = weighting

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the axes of a table or a stack of images."""
        x, wanted = self._begin(X), self.n_components
        check_number("weighting", self.weighting, zero=True)
        if len(x) < 2:
            raise ValueError("PCA needs two or more samples to measure variance, but got 1 sample.")
        is_share = isinstance(wanted, numbers.Real) and 0 < float(wanted) < 1
        count: Any = min(x.shape) if wanted is None or is_share else wanted
        check_count("n_components, unless it is a share between 0 and 1,", count)
        if count > min(x.shape):
            raise ValueError(
                f"n_components is {count}, but {len(x)} samples of {x.shape[1]} feature(s) have "
                f"at most {min(x.shape)} axes. Ask for fewer."
            )
        self.mean_, variances, axes, total = _principal_axes(x, count)
        ratios = variances / (total or 1)
        if is_share:
            count = min(count, int((ratios.cumsum() < wanted).sum()) + 1)
        signs = np.sign(np.take_along_axis(axes, abs(axes).argmax(axis=1)[:, None], axis=1))
        self.components_ = (axes * signs)[:count].copy()
        self.explained_variance_, self.explained_variance_ratio_ = variances[:count], ratios[:count]
        return self

    @property
    def n_components_(self) -> int:
        """How many axes were kept."""
        return len(self.components_)

    _n_features_out = n_components_

    def _gains(self) -> np.ndarray:
        """What each axis is multiplied by."""
        variances = self.explained_variance_
        gains = np.exp(self.weighting * variances / (variances.sum() or 1)) * (variances > 0)
        return gains / np.sqrt(np.where(variances > 0, variances, 1)) if self.whiten else gains

    def transform(self, X: Any) -> np.ndarray:
        """Each sample's place along the axes: float32 for float32 or bytes, and else float64."""
        x = self._read(X)
        mean = self.mean_.astype(working_type(x))
        matrix = self.components_.T * self._gains()
        rest, matrix = ((mean - self.mean_) @ matrix).astype(mean.dtype), matrix.astype(mean.dtype)
        return by_chunks(lambda rows: (rows - mean) @ matrix + rest, x)

    def inverse_transform(self, X: Any) -> np.ndarray:
        """The samples, as flat rows, that `transform` would take to `X`."""
        check_is_fitted(self)
        z, gains = read_samples(X), self._gains()
        if z.shape[1:] != gains.shape:
            raise ValueError(f"X has shape {z.shape}, but this PCA keeps {len(gains)} axes.")
        return z / np.where(gains > 0, gains, np.inf) @ self.components_ + self.mean_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _principal_axes(x: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    """The mean, the `count` largest variances, their axes as rows, and the total variance."""
    width = x.shape[1]
    if len(x) < width:
        root = x - (mean := x.mean(axis=0, dtype=float))
        root /= np.sqrt(len(x) - 1)
    else:
        dtype = working_type(x) if count < width else np.dtype(float)
        mean, covariance = _moments(x, dtype)
        if count < width and np.isfinite(covariance).all():
            values, vectors = linalg.eigh(covariance, subset_by_index=(width - count, width - 1))
            if values[0] > 1e3 * np.finfo(dtype).eps * values[-1]:  # all are far above rounding
                return mean, values[::-1], vectors.T[::-1], covariance.trace()
        mean, covariance = (
            (mean, covariance) if dtype.itemsize == 8 else _moments(x, np.dtype(float))
        )
        root = _square_root(covariance)
    _, deviations, axes = linalg.svd(root, full_matrices=False)
    # The data was itself rounded, by this much along each axis, before it got here.
    eps = np.finfo(x.dtype if x.dtype.kind == "f" else float).eps
    noise = eps * np.sqrt(axes**2 @ (mean**2 + (root**2).sum(axis=0)))
    floor = np.maximum(noise, max(root.shape) * np.finfo(float).eps * deviations[0])
    variances = np.where(deviations > floor, deviations**2, 0)
    order = np.argsort(-variances, kind="stable")[:count]
    return mean, variances[order], axes[order], variances.sum()


def _moments(x: np.ndarray, dtype: np.dtype) -> tuple[np.ndarray, np.ndarray]:
    """The mean and covariance in one pass, with products in `dtype` and their sums in float64."""
    shift = np.median(x[:: len(x) // 64 + 1].astype(dtype), axis=0)  # so that no digits cancel
    total, products = np.zeros(x.shape[1]), np.zeros((x.shape[1],) * 2)
    with np.errstate(over="ignore", invalid="ignore"):
        for part in chunks(len(x), 1, 4096):
            rows = x[part] - shift
            total += np.ones(len(rows), dtype) @ rows
            products += rows.T @ rows
        return shift + total / len(x), (products - np.outer(total, total / len(x))) / (len(x) - 1)


def _square_root(covariance: np.ndarray) -> np.ndarray:
    """R with RᵀR = covariance. Its rank is judged on correlations, so no unit hides a feature."""
    scale = np.sqrt(covariance.diagonal().clip(0))
    safe = np.where(scale > 0, scale, 1)
    values, vectors = linalg.eigh(covariance / np.outer(safe, safe), driver="evd")
    values[values < 1e-13 * values[-1]] = 0
    return np.sqrt(values)[:, None] * vectors.T * scale

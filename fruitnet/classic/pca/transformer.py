"""Principal component analysis."""

import numbers
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from ..._util.advice import advised
from ..._util.checks import check_count, check_number
from ..._util.chunks import by_chunks
from ..._util.registry import savable
from ..base import Estimator
from ..inputs import read_samples
from ..saving import Learnt
from ..scaling import working_type
from .axes import less, principal_axes, shift_for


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

    learnt: ClassVar[Learnt] = {
        "mean_": ("features",),
        "components_": ("components", "features"),
        "explained_variance_": ("components",),
        "explained_variance_ratio_": ("components",),
    }

    @advised
    def __init__(
        self, n_components: float | None = None, *, whiten: bool = False, weighting: float = 0.0
    ) -> None:
        self.n_components = n_components
        self.whiten = whiten
        self.weighting = weighting

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the axes of a table or a stack of images."""
        self._learn(self._begin(X))
        return self

    def _learn(self, x: np.ndarray) -> np.ndarray:
        wanted = self.n_components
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
        self.mean_, variances, axes, total = principal_axes(x, count)
        ratios = variances / (total or 1)
        if wanted is not None and is_share:
            count = min(count, int((ratios.cumsum() < wanted).sum()) + 1)
        signs = np.sign(np.take_along_axis(axes, abs(axes).argmax(axis=1)[:, None], axis=1))
        self.components_ = (axes * signs)[:count].copy()
        self.explained_variance_, self.explained_variance_ratio_ = variances[:count], ratios[:count]
        return x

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
        return self._project(self._read(X))

    def fit_transform(self, X: Any, y: Any = None) -> np.ndarray:
        """`fit`, then `transform`, checking the samples only once."""
        return self._project(self._learn(self._begin(X)))

    def _project(self, x: np.ndarray) -> np.ndarray:
        shift = shift_for(self.mean_, self.explained_variance_.sum(), working_type(x))
        matrix = self.components_.T * self._gains()
        rest = ((shift - self.mean_) @ matrix).astype(shift.dtype)
        matrix = matrix.astype(shift.dtype)
        return by_chunks(lambda rows: less(rows, shift) @ matrix + rest, x)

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

"""`PCA`: principal component analysis as a scikit-learn transformer."""

import numbers
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags

from ..._util.advice import advised
from ..._util.checks import check_count, check_number
from ..._util.chunks import by_chunks
from ..._util.registry import savable
from ..base import Estimator
from ..inputs import MatrixLike, read_samples
from ..saving import Learnt
from ..scaling import working_type
from .moments import shift_for, shifted
from .solvers import find_axes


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

    def fit(self, X: MatrixLike, y: ArrayLike | None = None) -> Self:
        """Find the axes of a table or a stack of images."""
        self._learn(self._begin(X))
        return self

    def _learn(self, x: np.ndarray) -> None:
        check_number("weighting", self.weighting, zero=True)
        if len(x) < 2:
            raise ValueError("PCA needs two or more samples to measure variance, but got 1 sample.")
        count = self._axes_to_find(x)
        axes = find_axes(x, count)
        ratios = _shares(axes.variances, axes.total_variance)
        if _is_share(self.n_components):
            too_few = np.count_nonzero(ratios.cumsum() < self.n_components)
            count = min(count, int(too_few) + 1)
        directions = axes.directions[:count]
        largest_entries = directions[np.arange(count), abs(directions).argmax(axis=1)]
        self.mean_ = axes.mean
        self.components_ = directions * np.sign(largest_entries)[:, None]
        self.explained_variance_ = axes.variances[:count]
        self.explained_variance_ratio_ = ratios[:count]

    def _axes_to_find(self, x: np.ndarray) -> int:
        """`n_components` if it is a count, and otherwise as many axes as there can be."""
        most = min(x.shape)
        wanted = self.n_components
        if wanted is None or _is_share(wanted):
            return most
        check_count("n_components, unless it is a share between 0 and 1,", wanted)
        if wanted > most:
            raise ValueError(
                f"n_components is {wanted}, but {len(x)} samples of {x.shape[1]} feature(s) have "
                f"at most {most} axes. Ask for fewer."
            )
        return int(wanted)

    @property
    def n_components_(self) -> int:
        """How many axes were kept."""
        return len(self.components_)

    _n_features_out = n_components_

    def _gains(self) -> np.ndarray:
        """What each axis is multiplied by. An axis with no variance gets 0."""
        variances = self.explained_variance_
        has_variance = variances > 0
        gains = np.exp(self.weighting * _shares(variances, variances.sum()))
        if self.whiten:
            gains[has_variance] /= np.sqrt(variances[has_variance])
        return np.where(has_variance, gains, 0)

    def transform(self, X: MatrixLike) -> np.ndarray:
        """Each sample's place along the axes: float32 for float32 or bytes, and else float64."""
        return self._project(self._read(X))

    def fit_transform(self, X: MatrixLike, y: ArrayLike | None = None) -> np.ndarray:
        """`fit`, then `transform`, checking the samples only once."""
        x = self._begin(X)
        self._learn(x)
        return self._project(x)

    def _project(self, x: np.ndarray) -> np.ndarray:
        """(x − mean) @ matrix, as (x − shift) @ matrix + offset, where the shift is often 0."""
        dtype = working_type(x)
        shift = shift_for(self.mean_, self.explained_variance_.sum(), dtype)
        matrix = self.components_.T * self._gains()
        offset = ((shift - self.mean_) @ matrix).astype(dtype)
        matrix = matrix.astype(dtype)
        return by_chunks(lambda rows: shifted(rows, shift) @ matrix + offset, x)

    def inverse_transform(self, X: MatrixLike) -> np.ndarray:
        """The samples, as flat rows, that `transform` would take to `X`."""
        self._check_fitted()
        projected = read_samples(X)
        gains = self._gains()
        if projected.shape[1:] != gains.shape:
            raise ValueError(
                f"X has shape {projected.shape}, but this PCA keeps {len(gains)} axes."
            )
        along_axes = projected / np.where(gains > 0, gains, np.inf)
        return along_axes @ self.components_ + self.mean_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _is_share(n_components: object) -> bool:
    return isinstance(n_components, numbers.Real) and 0 < float(n_components) < 1


def _shares(variances: np.ndarray, total: float) -> np.ndarray:
    """Each variance's share of the total, or zeros if nothing varies."""
    return variances / total if total > 0 else np.zeros(len(variances))

"""What the linear and network classifiers learn from: weighted rows, dense or sparse."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags

from .._util.chunks import by_chunks
from .._util.classes import find_classes
from .base import Classifier
from .inputs import LARGEST, Matrix, MatrixLike
from .sample_weights import ClassWeight, read_sample_weight, weights_of_classes

_FEW_FEATURES = 1000  # so few all count, however many zeros a row has; a rough choice
# Only rows that are under a fiftieth full count fewer features. Texts are, and images seldom are.
_FEATURES_PER_ENTRY = 50


class TrainingSet(NamedTuple):
    """The rows whose weight is above zero."""

    x: Matrix
    class_numbers: np.ndarray
    sample_weight: np.ndarray | None  # it includes the class's weight, and is None if all are 1
    rows: np.ndarray  # where each row stood in the user's X
    are_images: bool

    def total_weight(self) -> float:
        if self.sample_weight is None:
            return len(self.rows)
        return self.sample_weight.sum()

    def effective_feature_count(self) -> float:
        """How many features the defaults allow for: all, unless the rows are nearly all zeros.

        A text has only a few of a vocabulary's words. A penalty that expected every word to add
        to a score would leave those few too little effect.
        """
        feature_count = self.x.shape[1]
        if self.are_images or feature_count <= _FEW_FEATURES:
            return feature_count
        entries_per_row = by_chunks(lambda rows: (rows != 0).sum(axis=1), self.x)
        mean_entries = np.average(entries_per_row, weights=self.sample_weight)
        return float(np.clip(mean_entries * _FEATURES_PER_ENTRY, _FEW_FEATURES, feature_count))


class WeightedClassifier(Classifier):
    """A classifier that takes `sample_weight`, `class_weight` and sparse matrices."""

    class_weight: ClassWeight

    def _training_set(
        self, X: MatrixLike, y: ArrayLike, sample_weight: ArrayLike | None
    ) -> TrainingSet:
        """Begin a fit. A row of weight zero is dropped, and so is a class that has no other."""
        x = self._begin(X)
        row_count = x.shape[0]
        class_numbers = self._learn_classes(y, row_count).astype(np.int32)
        are_images = len(self.sample_shape_) > 1
        if sample_weight is None and self.class_weight is None:
            return TrainingSet(x, class_numbers, None, np.arange(row_count), are_images)

        weights = self._row_weights(class_numbers, sample_weight)
        rows = np.flatnonzero(weights)
        if len(rows) < row_count:
            x = x[rows]
            weights = weights[rows]
            class_numbers = self._drop_absent_classes(class_numbers[rows])
        if (weights == 1).all():
            return TrainingSet(x, class_numbers, None, rows, are_images)
        return TrainingSet(x, class_numbers, weights, rows, are_images)

    def _row_weights(
        self, class_numbers: np.ndarray, sample_weight: ArrayLike | None
    ) -> np.ndarray:
        """Each row's own weight times that of its class."""
        own_weights = read_sample_weight(sample_weight, len(class_numbers))
        class_totals = np.bincount(class_numbers, own_weights)
        class_weights = weights_of_classes(self.class_weight, self.classes_, class_totals)
        weights = own_weights * class_weights[class_numbers]
        total = weights.sum()
        if total != 0 and not 1 / LARGEST < total < LARGEST:  # which NaN is not
            raise ValueError(f"The weights add up to {total:g}. Scale them to average about 1.")
        return weights

    def _drop_absent_classes(self, class_numbers: np.ndarray) -> np.ndarray:
        """Forget the classes that no row has, and return the rows' new class numbers."""
        present, new_numbers = find_classes(class_numbers)
        self.classes_ = self.classes_[present]
        if len(present) < 2:
            raise ValueError(
                f"Of the classes, only {self.classes_.tolist()} have rows whose weight is above "
                f"zero, and {type(self).__name__} needs two or more. Check sample_weight and "
                "class_weight."
            )
        return new_numbers.astype(np.int32)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

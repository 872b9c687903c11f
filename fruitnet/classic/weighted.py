"""What the classifiers that minimise a mean loss share: weighted rows, and sparse input."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.utils import Tags

from .._util.chunks import by_chunks
from .base import Classifier
from .inputs import LARGEST, Table
from .weights import ClassWeight, read_sample_weight, weights_of_classes

_FEW_FEATURES = 1000  # so few are all in play, however many zeros a row has
# Only rows that are under a fiftieth full have fewer in play. Texts are, and images seldom are.
_FEATURES_PER_ENTRY = 50


class TrainingSet(NamedTuple):
    """The rows whose weight is above zero."""

    x: Table
    codes: np.ndarray  # each row's class number
    sample_weight: np.ndarray | None  # with the class's weight in it; None if all are 1
    rows: np.ndarray  # where each stood in the user's X


class WeightedClassifier(Classifier):
    """A classifier that takes `sample_weight`, `class_weight` and sparse matrices."""

    class_weight: ClassWeight

    def _training_set(self, X: Any, y: Any, sample_weight: Any) -> TrainingSet:
        """Begin a fit. A row of weight zero is dropped, and so is a class that has no other."""
        x = self._begin(X)
        count = x.shape[0]
        codes = self._learn_classes(y, count).astype(np.int32)
        if sample_weight is None and self.class_weight is None:
            return TrainingSet(x, codes, None, np.arange(count))
        weights = self._row_weights(codes, sample_weight)
        rows = np.flatnonzero(weights)
        if len(rows) < count:
            x = x[rows]
            weights = weights[rows]
            codes = self._keep_classes(codes[rows])
        are_all_one = (weights == 1).all()
        return TrainingSet(x, codes, None if are_all_one else weights, rows)

    def _row_weights(self, codes: np.ndarray, sample_weight: Any) -> np.ndarray:
        """Each row's own weight times that of its class."""
        own = read_sample_weight(sample_weight, len(codes))
        totals = np.bincount(codes, own)
        weights = own * weights_of_classes(self.class_weight, self.classes_, totals)[codes]
        total = weights.sum()
        if total and not 1 / LARGEST < total < LARGEST:
            raise ValueError(f"The weights add up to {total:g}. Scale them to average about 1.")
        return weights

    def _keep_classes(self, codes: np.ndarray) -> np.ndarray:
        """Forget the classes that are not among `codes`, and number the rest anew."""
        kept, new_codes = np.unique(codes, return_inverse=True)
        self.classes_ = self.classes_[kept]
        if len(kept) < 2:
            raise ValueError(
                f"Of the classes, only {self.classes_.tolist()} have rows whose weight is above "
                f"zero, and {type(self).__name__} needs two or more. Check sample_weight and "
                "class_weight."
            )
        return new_codes.astype(np.int32)

    def _features_in_play(self, data: TrainingSet) -> float:
        """How many features share a score between them: all, unless a row is nearly all zeros.

        Defaults that counted every word of a vocabulary would leave the few in one text no say.
        """
        width = self.n_features_in_
        are_images = len(self.sample_shape_) > 1
        if are_images or width <= _FEW_FEATURES:
            return width
        entries = by_chunks(lambda rows: (rows != 0).sum(axis=1), data.x)
        usual_entries = np.average(entries, weights=data.sample_weight)
        return float(np.clip(usual_entries * _FEATURES_PER_ENTRY, _FEW_FEATURES, width))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

"""What the estimators share: their saved form, their seeding, and a classifier's answers."""

from collections.abc import Callable
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from .._util.signatures import signature_of
from ..engine.randomness import generator
from .inputs import Matrix, MatrixLike, encode_labels, learn_features, match_features
from .sample_weights import read_sample_weight
from .saving import Learnt, State, restore, state_of

Seed = int | np.random.Generator | np.random.RandomState | None

_SEED_COUNT = 2**32  # NumPy and JAX both take any seed below this


class Estimator(BaseEstimator):
    """An estimator that `fn.save` writes as its settings and the attributes in `learnt`."""

    learnt: ClassVar[Learnt]
    caches: ClassVar[tuple[str, ...]] = ()  # large attributes that are made again when needed
    sample_shape_: tuple[int, ...]
    n_features_in_: int

    def _begin(self, x: MatrixLike) -> Matrix:
        """Forget any earlier fit, so that a failed one leaves no mixture, and read the samples."""
        self._forget()
        return learn_features(self, x)

    def _forget(self) -> None:
        for name in (*self.learnt, *self.caches):
            self.__dict__.pop(name, None)

    def _read(self, x: MatrixLike) -> Matrix:
        """Check new samples for a fitted estimator, and flatten each to a row."""
        self._check_fitted()
        return match_features(self, x)

    def _check_fitted(self) -> None:
        # scikit-learn's check is slow beside a small prediction, so it only words the error.
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)

    def __sklearn_is_fitted__(self) -> bool:
        return all(name in vars(self) for name in self.learnt)

    def saved_state(self) -> State:
        """What `fn.save` writes."""
        return state_of(self, self.learnt)

    def restore_state(self, state: State) -> None:
        """Fill a blank estimator from a file, which may be damaged or forged."""
        restore(self, state, self.learnt)
        if not self.__sklearn_is_fitted__():
            return
        if "sample_shape_" not in state:
            raise ValueError(f"its {type(self).__name__} lacks sample_shape_")
        self._check_restored()

    def _check_restored(self) -> None:
        """Raise `ValueError` for any inconsistency that the shapes in `learnt` cannot show."""

    def __getstate__(self) -> State:
        """What scikit-learn pickles and copies, without the caches."""
        state = super().__getstate__()
        return {name: value for name, value in state.items() if name not in self.caches}

    def __setstate__(self, state: State) -> None:
        """Unpickle. Version 0.1 pickled `saved_state()`, where the settings are not attributes."""
        setting_names = signature_of(type(self)).parameters
        has_settings_as_attributes = any(name in state for name in setting_names)
        if "settings" in state and not has_settings_as_attributes:
            self.restore_state(state)
        else:
            super().__setstate__(state)


class Classifier(ClassifierMixin, Estimator):
    """A classifier that gives each class a score, and predicts the highest."""

    classes_: np.ndarray

    def _learn_classes(self, y: ArrayLike, count: int) -> np.ndarray:
        """Note the classes, and return each sample's class number."""
        self.classes_, class_numbers = encode_labels(y, count)
        if len(self.classes_) < 2:
            raise ValueError(
                f"y holds only one class, {self.classes_.tolist()[0]!r}, and {type(self).__name__} "
                "needs two or more. If the rows are sorted by class, shuffle before splitting."
            )
        return class_numbers

    def _scores(self, x: Matrix) -> np.ndarray:
        """A score for each class, in a row for each of the checked samples."""
        raise NotImplementedError

    def _checked(self, score: Callable[[Matrix], np.ndarray], x: MatrixLike) -> np.ndarray:
        """Check a user's samples, apply `score` to them, and refuse a result that overflowed."""
        with np.errstate(over="ignore", invalid="ignore"):
            scores = score(self._read(x))
        if not np.isfinite(scores).all():
            row = np.isfinite(scores).all(axis=1).argmin()
            raise ValueError(
                f"Row {row} of X is so far from the training samples that its scores overflow. "
                "Check its units."
            )
        return scores

    def predict(self, X: MatrixLike) -> np.ndarray:
        """Each sample's label."""
        best = self._checked(self._scores, X).argmax(axis=1)
        return self.classes_[best]

    def score(self, X: MatrixLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The fraction of samples labelled correctly, each counted by its weight."""
        predicted = self.predict(X)
        classes, class_numbers = encode_labels(y, len(predicted))
        if _label_kinds(classes).isdisjoint(_label_kinds(self.classes_)):
            raise ValueError(
                f"y holds labels like {classes.tolist()[0]!r}, but the model learnt labels like "
                f"{self.classes_.tolist()[0]!r}. Give them in the same form."
            )
        if sample_weight is not None:
            sample_weight = read_sample_weight(sample_weight, len(predicted))
        is_correct = predicted == classes[class_numbers]
        return float(np.average(is_correct, weights=sample_weight))


def _label_kinds(classes: np.ndarray) -> set[str]:
    """Text never equals a label of another kind, as "1" does not equal 1."""
    return {"text" if isinstance(label, str) else "other" for label in classes}


def draw_seed(random_state: Seed) -> int:
    """The seed for one fit. Without a `random_state` it follows `fn.seed`."""
    try:
        source = generator if random_state is None else np.random.default_rng(random_state)
    except TypeError, ValueError:
        raise ValueError(
            f"random_state must be None or a whole number, 0 or more; got {random_state!r}."
        ) from None
    return int(source.integers(_SEED_COUNT))

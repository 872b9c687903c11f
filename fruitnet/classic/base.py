"""What the estimators share: their saved form, their seeding, and a classifier's answers."""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from .._util.signatures import signature_of
from ..engine.randomness import generator
from .inputs import Table, encode_labels, learn_features, match_features
from .saving import Learnt, restore, state_of
from .weights import read_sample_weight

Seed = int | np.random.Generator | np.random.RandomState | None


class Estimator(BaseEstimator):
    """An estimator that `fn.save` writes as its settings and the attributes in `learnt`."""

    learnt: ClassVar[Learnt]
    caches: ClassVar[tuple[str, ...]] = ()  # large attributes that are made again when needed
    sample_shape_: tuple[int, ...]
    n_features_in_: int

    def _begin(self, x: Any) -> Table:
        """Forget any earlier fit, so that a failed one leaves no mixture, and read the samples."""
        self._forget()
        return learn_features(self, x)

    def _forget(self) -> None:
        for name in (*self.learnt, *self.caches):
            self.__dict__.pop(name, None)

    def _read(self, x: Any) -> Table:
        """New samples for a fitted estimator, one row each."""
        self._check_fitted()
        return match_features(self, x)

    def _check_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():  # asking scikit-learn first would cost time
            check_is_fitted(self)

    def __sklearn_is_fitted__(self) -> bool:
        return all(name in vars(self) for name in self.learnt)

    def saved_state(self) -> dict[str, Any]:
        """What `fn.save` writes."""
        return state_of(self, self.learnt)

    def restore_state(self, state: dict[str, Any]) -> None:
        """Fill a blank estimator from a file, which may be damaged or forged."""
        restore(self, state, self.learnt)
        if not self.__sklearn_is_fitted__():
            return
        if "sample_shape_" not in state:
            raise ValueError(f"its {type(self).__name__} lacks sample_shape_")
        self._check_restored()

    def _check_restored(self) -> None:
        """Raise `ValueError` for any inconsistency that the shapes in `learnt` cannot show."""

    def __getstate__(self) -> dict[str, Any]:
        """What scikit-learn pickles and copies, without the caches."""
        state = super().__getstate__()
        return {name: value for name, value in state.items() if name not in self.caches}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Unpickle. Version 0.1 pickled `saved_state()`, where the settings are not attributes."""
        parameters = signature_of(type(self)).parameters
        if "settings" in state and state.keys().isdisjoint(parameters):
            self.restore_state(state)
        else:
            super().__setstate__(state)


class Classifier(ClassifierMixin, Estimator):
    """A classifier that gives each class a score, and predicts the highest."""

    classes_: np.ndarray

    def _learn_classes(self, y: Any, count: int) -> np.ndarray:
        """Note the classes, and return each sample's class number."""
        self.classes_, codes = encode_labels(y, count)
        if len(self.classes_) < 2:
            raise ValueError(
                f"y holds only one class, {self.classes_.tolist()[0]!r}, and {type(self).__name__} "
                "needs two or more. If the rows are sorted by class, shuffle before splitting."
            )
        return codes

    def _scores(self, x: Table) -> np.ndarray:
        raise NotImplementedError

    def _checked(self, score: Callable[[Table], np.ndarray], x: Any) -> np.ndarray:
        """`score` of a user's samples."""
        with np.errstate(over="ignore", invalid="ignore"):
            scores = score(self._read(x))
        if not np.isfinite(scores).all():
            row = np.isfinite(scores).all(axis=1).argmin()
            raise ValueError(
                f"Row {row} of X is so far from the training samples that its scores overflow. "
                "Check its units."
            )
        return scores

    def predict(self, X: Any) -> np.ndarray:
        """Each sample's label."""
        best = self._checked(self._scores, X).argmax(axis=1)
        return self.classes_[best]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The fraction of samples labelled correctly, each counted by its weight."""
        predicted = self.predict(X)
        classes, codes = encode_labels(y, len(predicted))
        is_text = [{isinstance(c, str) for c in each} for each in (classes, self.classes_)]
        if is_text[0].isdisjoint(is_text[1]):
            raise ValueError(
                f"y holds labels like {classes.tolist()[0]!r}, but the model learnt labels like "
                f"{self.classes_.tolist()[0]!r}. Give them in the same form."
            )
        if sample_weight is not None:
            sample_weight = read_sample_weight(sample_weight, len(predicted))
        return float(np.average(predicted == classes[codes], weights=sample_weight))


def draw_seed(random_state: Seed) -> int:
    """The seed for one fit. Without a `random_state` it follows `fn.seed`."""
    try:
        source = generator if random_state is None else np.random.default_rng(random_state)
    except TypeError, ValueError:
        raise ValueError(
            f"random_state must be None or a whole number, 0 or more; got {random_state!r}."
        ) from None
    return int(source.integers(1 << 32))

"""The k-nearest-neighbour classifier."""

from typing import ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..._util.advice import advised
from ..._util.checks import check_choice
from ..._util.registry import savable
from ..base import Classifier
from ..inputs import MatrixLike, encode_labels
from ..saving import Learnt, State
from .index import Index, Neighbours, as_points, check_k
from .voting import WEIGHTS, vote


@savable
class KNNClassifier(Classifier):
    """Labels a sample by a vote among the k training samples nearest to it.

    The neighbours are exactly those that float64 subtraction gives. Equal distances go to the
    earlier row, and a tied vote to the class with the closest member.

    Args:
        k: How many neighbours vote.
        metric: "l2", "l1", "linf", or "cosine" for one minus the cosine of the angle.
        weights: "uniform", or "distance" to weigh each vote by 1 / distance.
        algorithm: "brute", "vptree", or "auto" for the faster. All give the same answers.

    >>> model = KNNClassifier(k=2).fit([[0], [3]], ["b", "a"])
    >>> model.predict([[1], [2]]).tolist()
    ['b', 'a']
    """

    learnt: ClassVar[Learnt] = dict.fromkeys(["classes_", "_points", "_codes"])
    caches = ("_index",)

    @advised
    def __init__(
        self, k: int = 5, metric: str = "l2", weights: str = "uniform", algorithm: str = "auto"
    ) -> None:
        self.k = k
        self.metric = metric
        self.weights = weights
        self.algorithm = algorithm

    def fit(self, X: MatrixLike, y: ArrayLike) -> Self:
        """Keep a copy of the samples, a table or a stack of images, and their labels."""
        points = as_points(self._begin(X))
        check_choice("weights", self.weights, WEIGHTS)
        self.classes_, self._codes = encode_labels(y, len(points))
        check_k(self.k, len(points))
        self._index = Index(points, self.metric, self.algorithm)
        self._points = points
        return self

    def kneighbors(self, X: MatrixLike, k: int | None = None) -> Neighbours:
        """Distances and training rows of each sample's k neighbours, nearest first.

        >>> distances, rows = KNNClassifier(k=1).fit([[0], [30]], [0, 1]).kneighbors([[14]])
        >>> distances.tolist(), rows.tolist()
        ([[14.0]], [[0]])
        """
        queries = self._queries(X)
        found = self._index.search(queries, self.k if k is None else k)
        return Neighbours(found.distances, found.rows)

    def predict(self, X: MatrixLike) -> np.ndarray:
        """Each sample's label."""
        queries = self._queries(X)
        winners = np.empty(len(queries), int)
        for part, found in self._index.search_in_chunks(queries, self.k):
            winners[part], _ = vote(found.distances, self._codes[found.rows], self.weights)
        return self.classes_[winners]

    def predict_proba(self, X: MatrixLike) -> np.ndarray:
        """Each class's share of the vote, in the order of `classes_`.

        The winner of a tied vote is raised by one rounding step, so `argmax` agrees with `predict`.
        """
        queries = self._queries(X)
        result = np.zeros((len(queries), len(self.classes_)))
        for part, found in self._index.search_in_chunks(queries, self.k):
            labels = self._codes[found.rows]
            winners, shares = vote(found.distances, labels, self.weights)
            is_winner = labels == winners[:, None]
            has_top_share = shares == shares.max(axis=1, keepdims=True)
            is_tied = (has_top_share & ~is_winner).any(axis=1, keepdims=True)
            np.nextafter(shares, 1, out=shares, where=is_winner & is_tied)
            np.put_along_axis(result[part], labels, shares, axis=1)
        return result

    def _queries(self, x: MatrixLike) -> np.ndarray:
        """Check samples to classify, and build the index anew after unpickling or `set_params`."""
        queries = self._read(x)
        check_choice("weights", self.weights, WEIGHTS)
        index = getattr(self, "_index", None)
        if index is None or index.metric != self.metric or index.algorithm != self.algorithm:
            self._index = Index(self._points, self.metric, self.algorithm)
        return queries

    def saved_state(self) -> State:
        """The settings and the training data. The index is rebuilt, so no file can corrupt it."""
        state: State = {"settings": self.get_params()}
        if self.__sklearn_is_fitted__():
            state["points"] = self._points.reshape(-1, *self.sample_shape_)
            state["labels"] = self.classes_[self._codes]
            state["feature_names"] = list(getattr(self, "feature_names_in_", []))
        return state

    def restore_state(self, state: State) -> None:
        """Fit again, which checks all that a file holds."""
        KNNClassifier.__init__(self, **state["settings"])
        if state.keys() != {"settings"}:
            points = state["points"]
            if state["feature_names"]:
                points = pd.DataFrame(points, columns=state["feature_names"])
            self.fit(points, state["labels"])

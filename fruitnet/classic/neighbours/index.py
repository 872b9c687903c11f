"""The search behind the public classes: it holds the points, and answers queries in chunks."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..._util.checks import check_choice, check_count
from ..._util.chunks import chunks
from ..threads import single_threaded_blas
from .distances import COSINE, METRICS, as_queries
from .heap import Found
from .plan import Method, choose
from .tree import Tree

ALGORITHMS = ("auto", "brute", "vptree")
SMALL = 2**20  # features in all, up to which points are searched as float64
CHUNK = 2**23  # numbers that one chunk of queries and its answers may take


class Neighbours(NamedTuple):
    """Distances and row numbers, nearest first, both of shape (queries, k)."""

    distances: np.ndarray
    indices: np.ndarray


def as_points(x: np.ndarray, copy: bool = True) -> np.ndarray:
    """Checked samples in the first of uint8, float32 and float64 that holds them.

    >>> as_points(np.array([[0, 255]])).dtype
    dtype('uint8')
    """
    if x.dtype.kind != "f" and x.min() >= 0 and x.max() <= 255:
        return x.astype(np.uint8, order="C", copy=copy)
    dtype = np.float32 if np.can_cast(x.dtype, np.float32) else np.float64
    return x.astype(dtype, order="C", copy=copy)


def check_k(k: int, count: int) -> None:
    """Refuse a number of neighbours that `count` points cannot supply."""
    check_count("k", k)
    if k > count:
        raise ValueError(
            f"k={k} is more than the number of points to search (n_samples={count})."
            f" Use k={count} or less, or more training data."
        )


class Index:
    """Finds neighbours among `points`, which come from `as_points`."""

    def __init__(self, points: np.ndarray, metric: str, algorithm: str) -> None:
        check_choice("metric", metric, METRICS)
        check_choice("algorithm", algorithm, ALGORITHMS)
        # Small jobs all share one dtype, and so one compilation.
        self.points = points.astype(np.float64, copy=False) if points.size <= SMALL else points
        self.metric, self.algorithm = METRICS.index(metric), algorithm
        self.method: Method | None = None
        self._asked = self._planned_for = 0
        if algorithm == "vptree":
            self.method = Tree(self.points, self.metric)

    def suits(self, metric: str, algorithm: str) -> bool:
        """Whether it was built with these settings."""
        return METRICS[self.metric] == metric and self.algorithm == algorithm

    def chunks(self, queries: np.ndarray, k: int) -> Iterator[tuple[slice, Found]]:
        """Answer the queries a chunk at a time, so that memory does not grow with their number."""
        check_k(k, len(self.points))
        k = int(k)
        method = self._plan(queries, k)
        for part in chunks(len(queries), queries.shape[1] + 6 * k + 8, CHUNK):
            with single_threaded_blas():
                found = method.search(as_queries(queries[part], self.points), k)
            if self.metric == COSINE:
                found.distances[:] = found.distances**2 / 2
            yield part, found

    def search(self, queries: np.ndarray, k: int) -> tuple[Neighbours, np.ndarray]:
        """Answer all the queries, and say how many exact distances each one took."""
        check_k(k, len(self.points))
        distances, indices = np.empty((len(queries), k)), np.empty((len(queries), k), np.int64)
        counts = np.empty(len(queries), np.int64)
        for part, found in self.chunks(queries, k):
            distances[part], indices[part], counts[part] = found
        return Neighbours(distances, indices), counts

    @single_threaded_blas()
    def _plan(self, queries: np.ndarray, k: int) -> Method:
        """Choose again each time the queries so far have quadrupled: more can repay more set-up."""
        self._asked += len(queries)
        method = self.method
        if method is None or (
            self._asked >= 4 * self._planned_for and not isinstance(method, Tree)
        ):
            method = choose(self.points, self.metric, self.algorithm, queries, self._asked, k)
            self.method, self._planned_for = method, self._asked
        return method

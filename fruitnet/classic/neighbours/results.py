"""The results of a search, as every way of searching fills them in."""

from typing import NamedTuple

import numpy as np


class Found(NamedTuple):
    """For each query: k distances, their k rows, and how many distances were measured in all."""

    distances: np.ndarray
    rows: np.ndarray
    counts: np.ndarray

    @classmethod
    def nothing(cls, query_count: int, k: int) -> Found:
        """Room for the results, filled with distances that any point beats."""
        distances = np.full((query_count, k), np.inf)
        rows = np.zeros((query_count, k), np.int64)
        return cls(distances, rows, np.zeros(query_count, np.int64))

    def of(self, part: slice) -> Found:
        """A view of some queries' results."""
        return Found(self.distances[part], self.rows[part], self.counts[part])

    def put(self, queries: slice | np.ndarray, found: Found) -> None:
        """Fill in some queries' results."""
        self.distances[queries] = found.distances
        self.rows[queries] = found.rows
        self.counts[queries] = found.counts

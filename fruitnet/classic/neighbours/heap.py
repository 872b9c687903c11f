"""Each query's k best neighbours so far: a heap with the worst of them on top.

A neighbour is the pair (distance, row), so equal distances go to the earlier row whatever the
order in which a search meets them.
"""

from typing import NamedTuple

import numpy as np

from ..._util.machine_code import helper, inline
from .kernels import kernel


class Found(NamedTuple):
    """For each query: k distances, their k rows, and how many distances were computed in all."""

    distances: np.ndarray
    rows: np.ndarray
    counts: np.ndarray

    @classmethod
    def nothing(cls, count: int, k: int) -> Found:
        """Heaps for `count` queries, filled with places that any point beats."""
        rows = np.zeros((count, k), np.int64)
        return cls(np.full((count, k), np.inf), rows, np.zeros(count, np.int64))

    def of(self, part: slice) -> Found:
        """A view of some queries' heaps."""
        return Found(self.distances[part], self.rows[part], self.counts[part])


@inline
def nearer(distance: float, row: int, other_distance: float, other_row: int) -> bool:
    """Whether one neighbour ranks before another."""
    return (distance < other_distance) | ((distance == other_distance) & (row < other_row))


@helper
def _replace_worst(distances: np.ndarray, rows: np.ndarray, distance: float, row: int) -> None:
    place, child, size = 0, 1, len(rows)
    while child < size:
        other = min(child + 1, size - 1)
        child += nearer(distances[child], rows[child], distances[other], rows[other])
        if not nearer(distance, row, distances[child], rows[child]):
            break
        distances[place], rows[place] = distances[child], rows[child]
        place, child = child, 2 * child + 1
    distances[place], rows[place] = distance, row


@inline
def offer(distances: np.ndarray, rows: np.ndarray, distance: float, row: int) -> None:
    """Keep a neighbour if it beats the worst one in the heap."""
    if nearer(distance, row, distances[0], rows[0]):
        _replace_worst(distances, rows, distance, row)


@kernel
def sort_heaps(found: Found) -> None:
    """Turn finished heaps into lists, nearest first."""
    for q in range(len(found.rows)):
        distances, rows = found.distances[q], found.rows[q]
        for last in range(len(rows) - 1, 0, -1):
            worst = distances[0], rows[0]
            _replace_worst(distances[:last], rows[:last], distances[last], rows[last])
            distances[last], rows[last] = worst

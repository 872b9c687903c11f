"""Each query's k best neighbours so far, in a binary heap with the worst of them on top.

A neighbour is the pair (distance, row), so equal distances go to the earlier row whatever the
order in which a search meets them. A heap is one row of each array in a `Found`.
"""

import numpy as np

from ...._util.machine_code import helper, inline
from ..results import Found
from .compiling import entry_point


@inline
def ranks_before(distance: float, row: int, other_distance: float, other_row: int) -> bool:
    """Whether one neighbour is better than another. Unlike `or` and `and`, this needs no branch."""
    return (distance < other_distance) | ((distance == other_distance) & (row < other_row))


@inline
def offer(distances: np.ndarray, rows: np.ndarray, distance: float, row: int) -> None:
    """Keep a neighbour if it beats the worst one in the heap."""
    if ranks_before(distance, row, distances[0], rows[0]):
        _replace_worst(distances, rows, len(rows), distance, row)


@helper
def _replace_worst(
    distances: np.ndarray, rows: np.ndarray, size: int, distance: float, row: int
) -> None:
    """Put a neighbour on top of a heap of `size`, and let it sink below all that are worse."""
    place = 0
    while 2 * place + 1 < size:
        left = 2 * place + 1
        right = min(left + 1, size - 1)
        right_is_worse = ranks_before(distances[left], rows[left], distances[right], rows[right])
        child = left + int(right_is_worse)  # a branch here would be mispredicted half the time
        if not ranks_before(distance, row, distances[child], rows[child]):
            break
        distances[place] = distances[child]
        rows[place] = rows[child]
        place = child
    distances[place] = distance
    rows[place] = row


@entry_point
def sort_heaps(found: Found) -> None:
    """Turn finished heaps into lists, nearest first, by moving the worst to the end each time."""
    for query in range(len(found.rows)):
        distances = found.distances[query]
        rows = found.rows[query]
        for last in range(len(rows) - 1, 0, -1):
            worst_distance = distances[0]
            worst_row = rows[0]
            _replace_worst(distances, rows, last, distances[last], rows[last])
            distances[last] = worst_distance
            rows[last] = worst_row

"""Ruling out most points by rough distances, so that brute force has few left to measure.

Brute force subtracts every point from every query, which takes seconds for a few thousand images.
A matrix product, or SciPy's `cdist`, compares them many times faster, but rounds differently. So
its results only draw up a shortlist, with a margin for the worst rounding, and never decide.
"""

import numpy as np
from scipy.spatial.distance import cdist

from ..._util.chunks import chunks
from ..threads import single_threaded_blas
from . import brute_force

_SCIPY_NAMES = {"l1": "cityblock", "linf": "chebyshev"}
_LONGEST_IN_FLOAT32 = 4096  # features; with more, the margin for float32 lets too many points in


@single_threaded_blas()
def candidates(metric: str, points: np.ndarray, queries: np.ndarray, k: int) -> np.ndarray:
    """For each query, the rows of all the points that might be among its k nearest, in order.

    The shorter lists are filled up with a point that is too far away to matter.

    >>> candidates("l2", np.array([[0], [4], [9], [2]]), np.array([[3]]), k=1).tolist()
    [[1, 3]]
    """
    dtype = score_type(metric, points, queries)
    queries = _as_compared(metric, queries, dtype)
    scores = np.empty((len(queries), len(points)), dtype)
    for part in chunks(*points.shape):
        scores[:, part] = _rough_scores(metric, _as_compared(metric, points[part], dtype), queries)
    kth_score = np.partition(scores, k - 1, axis=1)[:, k - 1]
    limit = kth_score + _margin(metric, queries, kth_score)
    is_listed = scores <= limit[:, None]

    lengths = np.count_nonzero(is_listed, axis=1)
    first_unlisted = is_listed.argmin(axis=1)
    shortlists = np.repeat(first_unlisted[:, None], lengths.max(), axis=1)
    is_filled = np.arange(lengths.max()) < lengths[:, None]
    shortlists[is_filled] = np.flatnonzero(is_listed) % len(points)
    return shortlists


def nearest_among(
    metric: str, points: np.ndarray, queries: np.ndarray, k: int, shortlists: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """`brute_force.nearest`, with each query measured against its own shortlist only."""
    distances = np.empty((len(queries), k))
    places = np.empty((len(queries), k), np.int64)
    numbers_per_query = shortlists.shape[1] * points.shape[1]
    for part in chunks(len(queries), numbers_per_query):
        listed = points[shortlists[part]]
        distances[part], places[part] = brute_force.nearest(metric, listed, queries[part], k)
    return distances, np.take_along_axis(shortlists, places, axis=1)


def score_type(metric: str, points: np.ndarray, queries: np.ndarray) -> np.dtype:
    """float64, except for products of bytes. Those cannot overflow float32, which is faster."""
    are_bytes = points.dtype == np.uint8 and queries.dtype == np.uint8
    if metric == "l2" and are_bytes and points.shape[1] <= _LONGEST_IN_FLOAT32:
        return np.dtype(np.float32)
    return np.dtype(np.float64)


def _as_compared(metric: str, rows: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """The rows as floats. For cosine they are unit vectors, and zeros get an axis of their own."""
    if metric != "cosine":
        return rows.astype(dtype, copy=False)
    unit_vectors, is_zero = brute_force.directions(rows)
    return np.column_stack([unit_vectors, is_zero])


def _rough_scores(metric: str, points: np.ndarray, queries: np.ndarray) -> np.ndarray:
    """For each query, numbers that rank the points as their distances do, but for rounding."""
    if metric in _SCIPY_NAMES:
        return cdist(queries, points, _SCIPY_NAMES[metric])
    # |q - p|² = |q|² - 2 q·p + |p|², and the first term is the same for all the points.
    scores = queries @ points.T
    scores *= -2
    scores += np.vecdot(points, points)
    return scores


def _margin(metric: str, queries: np.ndarray, kth_score: np.ndarray) -> np.ndarray:
    """How far above the kth score rounding could put one of the k nearest points.

    A sum of n terms errs by at most n rounding steps of the size of its terms. A near point's
    terms are no larger than a few times its score and the query's squared length together. The
    factor 16 covers that, for both the kth point and the other, roughly and exactly measured.
    """
    roundings = queries.shape[1] + 8  # one for each term, and a few to spare
    size = np.abs(kth_score)
    if metric not in _SCIPY_NAMES:
        size += np.vecdot(queries, queries)
    underflow = brute_force.TINY**2
    return 16 * roundings * np.finfo(size.dtype).eps * size + underflow

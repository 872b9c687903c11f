"""Nearest neighbours by brute force: measure the distance to every point, and keep the k smallest.

This file defines the right answer. Every faster search gives the same rows and the same distances,
bit for bit.
"""

import math

import numpy as np

METRICS = ("l2", "l1", "linf", "cosine")

#: A length below this counts as zero. Its square is close to the smallest float64.
TINY = 1e-150


def nearest(
    metric: str, points: np.ndarray, queries: np.ndarray, k: int
) -> tuple[np.ndarray, np.ndarray]:
    """The distances and the rows of each query's k nearest points, nearest first.

    `points` is one table for all the queries, or a stack with a table for each.

    >>> nearest("l1", np.array([[0], [4], [2]]), np.array([[3]]), k=2)
    (array([[1., 1.]]), array([[1, 2]]))
    """
    table = distances(metric, queries[:, None], points)  # a row for each query
    by_distance = np.argsort(table, axis=1, kind="stable")  # a tie goes to the earlier point
    rows = by_distance[:, :k]
    return np.take_along_axis(table, rows, axis=1), rows


def distances(metric: str, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The distances between vectors, which lie along the last axis. The other axes broadcast.

    For "cosine" this is the straight line between unit vectors. It ranks points as one minus the
    cosine does, and it also obeys the triangle inequality, which the tree needs.

    >>> distances("l2", np.array([0, 0]), np.array([[3, 4], [0, 1]]))
    array([5., 1.])
    """
    if metric == "cosine":
        return _between_directions(a, b)
    # Bytes would wrap around if they were subtracted as bytes, and float32 would round.
    differences = np.subtract(a, b, dtype=np.float64, order="C")
    return lengths(metric, differences)


def lengths(metric: str, vectors: np.ndarray) -> np.ndarray:
    """The length of each vector along the last axis."""
    if metric == "l1":
        return np.abs(vectors).sum(axis=-1)
    if metric == "linf":
        return np.abs(vectors).max(axis=-1)
    return np.sqrt(np.square(vectors).sum(axis=-1))


def directions(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each vector divided by its length, and whether it has no length. Those give zeros.

    >>> directions(np.array([[3, 4], [0, 0]]))[0].tolist()
    [[0.6, 0.8], [0.0, 0.0]]
    """
    vectors = vectors.astype(np.float64, order="C")
    length = lengths("l2", vectors)
    is_zero = length < TINY
    vectors /= np.where(is_zero, np.inf, length)[..., None]
    return vectors, is_zero


def _between_directions(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """A vector of zeros has no direction. It counts as at right angles to all but other zeros."""
    unit_a, a_is_zero = directions(a)
    unit_b, b_is_zero = directions(b)
    return np.where(a_is_zero != b_is_zero, math.sqrt(2), distances("l2", unit_a, unit_b))

"""From neighbours to classes: each neighbour votes for its own."""

import numpy as np

WEIGHTS = ("uniform", "distance")

#: With up to this many classes for each neighbour, a total for every class takes little memory.
#: A rough choice.
_CLASSES_PER_NEIGHBOUR = 10


def vote(distances: np.ndarray, labels: np.ndarray, weights: str) -> tuple[np.ndarray, np.ndarray]:
    """Each query's winning class, and the share of the vote held by each neighbour's class.

    Both arrays have a row for each query, and `labels` holds class numbers. Neighbours come
    nearest first, so a tied vote goes to the class with the closest member.

    >>> winners, shares = vote(np.array([[1.0, 2.0]]), np.array([[1, 0]]), "uniform")
    >>> winners.tolist(), shares.tolist()
    ([1], [[0.5, 0.5]])
    """
    votes = np.ones(distances.shape)
    if weights == "distance":
        # Votes are in proportion to 1 / distance, and the nearest neighbour's is 1. If that one
        # is an exact match, the exact matches keep their votes of 1 and all others get 0.
        least_distance = distances[:, :1]
        np.divide(least_distance, distances, out=votes, where=distances > 0)
    support = _class_totals(labels, votes)
    winners = labels[np.arange(len(labels)), support.argmax(axis=1)]
    return winners, support / votes.sum(axis=1, keepdims=True)


def _class_totals(labels: np.ndarray, votes: np.ndarray) -> np.ndarray:
    """For each neighbour, the sum of the votes that its class gets from the same query."""
    query_count, k = labels.shape
    class_count = int(labels.max()) + 1
    bins = np.arange(query_count)[:, None] * class_count + labels  # one for each query and class
    if class_count > _CLASSES_PER_NEIGHBOUR * k:  # most bins are empty, so number only the others
        bins = np.unique_inverse(bins).inverse_indices
    totals = np.bincount(bins.ravel(), weights=votes.ravel())
    return totals[bins]

"""From neighbours to classes."""

import numpy as np

from .kernels import kernel

WEIGHTS = ("uniform", "distance")


def vote(distances: np.ndarray, labels: np.ndarray, weights: str) -> tuple[np.ndarray, np.ndarray]:
    """Each query's winning class, and the share of the vote held by each neighbour's class.

    Neighbours come nearest first, so a tied vote goes to the class with the closest member.

    >>> winners, shares = vote(np.array([[1.0, 2.0]]), np.array([[1, 0]]), "uniform")
    >>> winners.tolist(), shares.tolist()
    ([1], [[0.5, 0.5]])
    """
    votes = np.ones(distances.shape)
    if weights == "distance":  # in proportion to 1 / distance; exact matches take the whole vote
        np.divide(distances[:, :1], distances, out=votes, where=distances > 0)
    support = np.empty_like(votes)
    _tally(np.ascontiguousarray(labels), votes, np.zeros(labels.max() + 1), support)
    winners = labels[np.arange(len(labels)), support.argmax(axis=1)]
    return winners, support / votes.sum(axis=1, keepdims=True)


@kernel
def _tally(labels: np.ndarray, votes: np.ndarray, totals: np.ndarray, support: np.ndarray) -> None:
    """Give each neighbour its class's total, in time that does not grow with the classes."""
    for q in range(len(labels)):
        for place, label in enumerate(labels[q]):
            totals[label] += votes[q, place]
        for place, label in enumerate(labels[q]):
            support[q, place] = totals[label]
        for label in labels[q]:
            totals[label] = 0

"""Answers and hints for the lesson neighbours."""

import numpy as np

from fruitnet.course import Exercise


def city_block(queries, known):
    return np.abs(queries[:, None] - known[None]).sum(axis=2)


EXERCISES = [
    Exercise(
        "city_block",
        city_block,
        why='It is also called the L1 distance, and KNNClassifier(metric="l1") uses it.',
        hint="Make the gaps by broadcasting, as the lesson did. Take np.abs, and sum over axis 2.",
        mistakes={
            lambda q, k: (q[:, None] - k).sum(2): "Gaps of opposite sign cancel. Use np.abs.",
            lambda q, k: city_block(k, q): "Your table is on its side. Give each query a row.",
        },
        cases=[(np.array([[0, 4], [6, 1]]), np.array([[0, 0], [3, 4], [6, 0]]))],
    ),
    Exercise(
        "extremes_of_k",
        "b",
        why="One voter passes on every accident in the data, which is overfitting. With N voters "
        "the vote is the same wherever the query is, which is underfitting.",
        hint="For each k, ask who gets to vote, and whether that depends on the query.",
        mistakes={
            "a": "Zero training error only shows that each stored point finds itself.",
            "c": "If all N points vote every time, can the result depend on the query?",
        },
    ),
    Exercise(
        "closest_possible",
        4,
        why="7 − 3 = 4, when it lies on the way to the query. So once a search has a neighbour "
        "closer than 4, it can skip everything within 3 of the vantage point.",
        hint="Draw a circle of radius 3 round the vantage point. Where is it nearest the query?",
        mistakes={10: "That is the farthest that it could be."},
    ),
]

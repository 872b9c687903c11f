"""Answers and hints for the lesson neighbours."""

import numpy as np

import fruitnet as fn
from fruitnet.course import Exercise, Goal, Measure


def city_block(queries, known):
    return np.abs(queries[:, None] - known[None]).sum(axis=2)


def measure_spiral_voter(model):
    new = fn.datasets.toy("spirals", 2000, seed=77)
    accuracy = np.mean(model.predict(new.x) == new.y)
    return [Measure("Accuracy on new points", accuracy, at_least=0.97, form=".1%")]


random = np.random.default_rng(7)

EXERCISES = [
    Exercise(
        "city_block",
        city_block,
        why='It is also called the L1 distance, and KNNClassifier(metric="l1") uses it.',
        hint="Work out one pair of points on paper. Which steps differ from Pythagoras?",
        mistakes={
            lambda q, k: (q[:, None] - k).sum(2): "Your gaps of opposite sign cancel out.",
            lambda q, k: city_block(k, q): "Your table is on its side. Give each query a row.",
        },
        cases=[
            (np.array([[0, 4]]), np.array([[0, 0], [3, 8]])),
            (np.array([[0, 4], [6, 1]]), np.array([[0, 0], [3, 4], [6, 0]])),
            (random.normal(size=(4, 3)), random.normal(size=(4, 3))),
            (random.normal(size=(5, 7)), random.normal(size=(2, 7))),
        ],
        without=["cdist", "cityblock", "manhattan_distances", "pairwise_distances", "kneighbors"],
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
    Goal(
        "spiral_voter",
        """
        search = find_best_k(spirals.x, careless_y, k_choices=[1, 5, 15, 30, 60, 120, 300])
        spiral_voter = KNNClassifier(search.best_k).fit(spirals.x, careless_y)
        """,
        measure_spiral_voter,
        why="Enough voters outvote the wrong labels, and too many reach across to the other arm.",
        hint="Draw its boundaries. Are they speckled, or too blunt to follow the arms? The lesson "
        "has a way to choose without guessing.",
    ),
]

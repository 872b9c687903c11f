"""Answers and hints for the lesson linear."""

import numpy as np

from fruitnet.course import Exercise


def linear_predict(x, weight, bias):
    return (x @ weight.T + bias).argmax(axis=1)


EXERCISES = [
    Exercise(
        "hinge_by_hand",
        2.5,
        why="The second class costs 1 + 2.5 − 3 = 0.5, and the third costs 1 + 4 − 3 = 2.",
        hint="For each wrong class, find 1 + its score − the right score. Add the positive ones.",
        mistakes={
            2: "The second class is behind, but by less than 1, so it costs something too.",
            1: "It is not enough to be ahead. The right class must lead by 1.",
            3.5: "Leave the right class out of the sum.",
        },
    ),
    Exercise(
        "linear_predict",
        linear_predict,
        why="One matrix product compares every sample with every template.",
        hint="x @ weight.T has a row of scores for each sample. Add the bias, and take argmax.",
        mistakes={
            lambda x, w, b: (x @ w.T).argmax(1): "Add the bias before you choose.",
            lambda x, w, b: x @ w.T + b: "Those are the scores. Now pick each row's highest.",
        },
        cases=[
            (
                np.array([[3, 0], [0, 3], [1, 0], [-2, -2]]),
                np.array([[1, 0], [0, 1], [-1, -1]]),
                np.array([0, 1.5, -1]),
            )
        ],
    ),
    Exercise(
        "moved_banana",
        "c",
        why="It was beyond the kerb and still is, so its hinge loss is zero in both places.",
        hint="What is that banana's hinge loss, before and after?",
        mistakes={
            "a": "An SVM takes no notice of averages. Is that banana a support vector?",
            "b": "What is that banana's hinge loss, before and after?",
        },
    ),
]

"""Answers and hints for the lesson layer."""

import numpy as np

from fruitnet.course import Exercise


def my_onehot(labels, count):
    return np.eye(count)[labels]


EXERCISES = [
    Exercise(
        "my_onehot",
        my_onehot,
        why="The one-hot row for the label k is row k of the identity matrix.",
        hint="Print np.eye(3). Which of its rows do you want for the label 2?",
        mistakes={
            lambda y, n: np.eye(n)[y].T: "Your samples are in columns. Give each one a row.",
            lambda y, n: np.eye(n)[y - 1]: "Labels count from 0, so label 0 is hot in column 0.",
        },
        cases=[(np.array([2, 0, 1, 0]), 3), (np.array([1, 3]), 5)],
    ),
    Exercise(
        "weighted_sum",
        1,
        why="2 × 1 − 1 × 4 + 3 = 1. That is above 0, so the neuron leans towards yes.",
        hint="Multiply each input by its own weight, add those up, and add the bias.",
        mistakes={-2: "Now add the bias.", 9: "The second weight is negative."},
    ),
    Exercise(
        "impossible_task",
        "c",
        why="The two yes corners are diagonally opposite, so no line has both on one side and the "
        "other two on the other. This task is called exclusive or, and it needs two layers.",
        hint="Mark the yes corners, and try to cut them off with one straight line.",
        mistakes={
            "a": "Only the corner (1, 1) is a yes. Can a line cut off one corner?",
            "b": "Only the corner (0, 0) is a no. Can a line cut off one corner?",
        },
    ),
]

"""Answers and hints for the lesson uncertainty."""

import numpy as np

from fruitnet.course import Exercise


def answer_or_pass(probabilities, threshold):
    return np.where(probabilities.max(axis=1) < threshold, -1, probabilities.argmax(axis=1))


TABLE = np.array([[0.1, 0.8, 0.1], [0.3, 0.3, 0.4], [0.05, 0.0, 0.95], [0.6, 0.2, 0.2]])

EXERCISES = [
    Exercise(
        "answer_or_pass",
        answer_or_pass,
        why="A person can now take the hard cases, provided that the probabilities are honest.",
        hint="max(axis=1) gives each row's confidence, and argmax(axis=1) gives its class.",
        mistakes={
            lambda p, t: p.argmax(1): "That always answers. Give −1 where the confidence is low.",
            lambda p, t: np.where(p.max(1) < t, p.argmax(1), -1): "That passes when it is sure.",
        },
        cases=[(TABLE, 0.5), (TABLE, 0.9)],
    ),
    Exercise(
        "gigabytes",
        20,
        why="50,000² × 8 bytes. Ten times the data takes a hundred times the memory.",
        hint="The table has 50,000 rows and 50,000 columns.",
        mistakes={
            2.5: "That counts the entries. Each takes 8 bytes.",
            0.0004: "That is one row of the table. There is a row for every point.",
        },
    ),
    Exercise(
        "tiny_length_scale",
        "b",
        why="Every new fruit is now many length scales from all the others, so each is a stranger.",
        hint="How many length scales away is the nearest training fruit?",
        mistakes={
            "a": "It can be sure only near a training point. What counts as near now?",
            "c": "The length scale decides which points count as similar. Which do now?",
        },
    ),
]

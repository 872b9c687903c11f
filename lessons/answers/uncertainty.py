"""Answers and hints for the lesson uncertainty."""

import numpy as np

import fruitnet as fn
from fruitnet.course import Exercise, Goal, Measure


def answer_or_pass(probabilities, threshold):
    return np.where(probabilities.max(axis=1) < threshold, -1, probabilities.argmax(axis=1))


def measure_modest_model(model):
    new = fn.datasets.toy("spirals", 1000, seed=77)
    angles = np.linspace(0, 2 * np.pi, 100, endpoint=False)
    strangers = 1.5 * np.column_stack([np.cos(angles), np.sin(angles)])
    accuracy = np.mean(model.predict(new.x) == new.y)
    near = model.predict_proba(new.x).max(axis=1).mean()
    far = model.predict_proba(strangers).max(axis=1).mean()
    return [
        Measure("Accuracy on new points", accuracy, at_least=0.97, form=".1%"),
        Measure("Confidence on new points", near, at_least=0.75, form=".2f"),
        Measure("Confidence on strangers", far, at_most=0.6, form=".2f"),
    ]


random = np.random.default_rng(10)
TABLE = np.array([[0.1, 0.8, 0.1], [0.3, 0.3, 0.4], [0.05, 0.0, 0.95], [0.6, 0.2, 0.2]])

EXERCISES = [
    Exercise(
        "answer_or_pass",
        answer_or_pass,
        why="A person can now take the hard cases, provided that the probabilities are honest.",
        hint="You need two things from each row: which class leads, and how sure it is.",
        mistakes={
            lambda p, t: p.argmax(1): "That always answers, however unsure it is.",
            lambda p, t: np.where(p.max(1) < t, p.argmax(1), -1): "That passes when it is sure.",
            lambda p, t: np.where(p.max(1) > t, p.argmax(1), -1): "A probability that is exactly "
            "at the threshold is not below it.",
        },
        cases=[
            (np.array([[0.1, 0.9], [0.6, 0.4]]), 0.7),
            (TABLE, 0.5),
            (TABLE, 0.8),
            (random.dirichlet(np.ones(5), size=20), 0.45),
        ],
    ),
    Exercise(
        "gigabytes",
        20,
        why="50,000² × 8 bytes. Ten times the data takes a hundred times the memory.",
        hint="How many rows has the table, and how many columns?",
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
    Goal(
        "modest_model",
        """
        modest_model = classic.GPClassifier(length_scale=0.25, amplitude=5)
        modest_model.fit(spirals.x, spirals.y)
        """,
        measure_modest_model,
        why="A good length scale reaches from a point to its neighbours along the arm, and not "
        "much farther than the next arm.",
        hint="Look at the picture. How far apart can two points be, and still be likely to share "
        "a class? Too short a reach makes everything a stranger.",
    ),
]

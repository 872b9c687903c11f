"""Answers and hints for the lesson linear."""

import numpy as np

import fruitnet as fn
from fruitnet.course import Exercise, Goal, Measure


def linear_predict(x, weight, bias):
    return (x @ weight.T + bias).argmax(axis=1)


def measure_snow_reader(model):
    if not hasattr(model, "coef_"):
        raise TypeError("snow_reader should be a LinearSVM or a LogisticRegression, after its fit")
    test = fn.datasets.mnist("test", sample=True)  # the first 1,000 of the real test set
    clean = test.x / 255
    snowfalls = np.random.default_rng(8).normal(0, 1, (4, *clean.shape))
    in_snow = np.mean([model.score(clean + snow, test.y) for snow in snowfalls])
    return [
        Measure("Accuracy in snow", in_snow, at_least=0.65, form=".1%"),
        Measure("Accuracy on clean digits", model.score(clean, test.y), at_least=0.8, form=".1%"),
    ]


random = np.random.default_rng(8)

EXERCISES = [
    Exercise(
        "hinge_by_hand",
        2.5,
        why="The second class costs 1 + 2.5 − 3 = 0.5, and the third costs 1 + 4 − 3 = 2.",
        hint="How far ahead of each wrong class is the right one, and how far should it be?",
        mistakes={
            2: "That is one wrong class's cost. Is the other far enough behind to cost nothing?",
            1: "It is not enough to be ahead. The right class must lead by 1.",
            3.5: "Leave the right class out of the sum.",
        },
    ),
    Exercise(
        "linear_predict",
        linear_predict,
        why="One matrix product compares every sample with every template.",
        hint="Write down the shapes. You need a score for every sample and every class first.",
        mistakes={
            lambda x, w, b: (x @ w.T).argmax(1): "One of your three arguments has had no say.",
            lambda x, w, b: x @ w.T + b: "Those are the scores. Which class wins in each row?",
        },
        cases=[
            (np.array([[2, 1], [0, 3]]), np.array([[1, 0], [0, 1]]), np.array([0, 0])),
            (
                np.array([[3, 0], [0, 3], [1, 0], [-2, -2]]),
                np.array([[1, 0], [0, 1], [-1, -1]]),
                np.array([0, 1.5, -1]),
            ),
            (random.normal(size=(12, 4)), random.normal(size=(4, 4)), random.normal(size=4)),
            (random.normal(size=(30, 6)), random.normal(size=(10, 6)), random.normal(size=10)),
        ],
        without=["Dense"],
    ),
    Exercise(
        "moved_banana",
        "c",
        why="It was beyond the kerb and still is, so its hinge loss is zero in both places.",
        hint="What is that banana's hinge loss, before and after?",
        mistakes={
            "a": "Which points hold the line in place?",
            "b": "What is that banana's hinge loss, before and after?",
        },
    ),
    Goal(
        "snow_reader",
        "snow_reader = LogisticRegression(l2=0.05).fit(pictures, train.y)",
        measure_snow_reader,
        why="Snow shakes a score in proportion to the length of the weights. A wide margin leaves "
        "room for that, at some cost on clean digits.",
        hint="Snow pushes each picture a random way. What kind of street would keep more of them "
        "on their own side? You can also have too much of it.",
    ),
]

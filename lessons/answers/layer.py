"""Answers and hints for the lesson layer."""

import numpy as np

import fruitnet as fn
from fruitnet.course import Exercise, Goal, Measure


def my_onehot(labels, count):
    rows = np.zeros((len(labels), count))
    for row, label in enumerate(labels):
        rows[row, label] = 1
    return rows


def on_a_new_board(model):
    points = fn.datasets.toy("xor", 1000, seed=303)
    outputs = np.squeeze(model(points.x))  # one output will do as well as two
    accuracy = fn.accuracy(outputs, points.y)
    return [Measure("Accuracy on new points", accuracy, at_least=0.95, form=".1%")]


random = np.random.default_rng(3)

EXERCISES = [
    Exercise(
        "my_onehot",
        my_onehot,
        why="Each row has one 1, in its label's column. np.eye(count)[labels] is a short way.",
        hint="What shape should the result have? Which places in it are not zero?",
        mistakes={
            lambda y, n: np.eye(n)[y].T: "Your samples are in columns. Give each one a row.",
            lambda y, n: np.eye(n)[y - 1]: "Labels count from 0, so label 0 is hot in column 0.",
        },
        cases=[
            (np.array([1, 0]), 3),
            (np.array([2, 0, 1, 0]), 3),
            (np.array([3]), 6),
            (random.integers(0, 7, 12), 7),
        ],
        without=["onehot", "onehotbatch", "one_hot", "get_dummies"],
    ),
    Exercise(
        "weighted_sum",
        1,
        why="2 × 1 − 1 × 4 + 3 = 1. That is above 0, so the neuron leans towards yes.",
        hint="Look again at how the lesson worked out its second neuron's sum.",
        mistakes={-2: "A neuron has more than its weights.", 9: "Look at the weights' signs."},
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
    Goal(
        "board_network",
        """
        fn.seed(1)
        board_network = fn.Chain(fn.Dense(2, 8, fn.sigmoid), fn.Dense(8, 2, fn.sigmoid))
        fn.train(loss, board_network, [(board.x, board_labels)], fn.Descent(5.0), epochs=5000)
        """,
        on_a_new_board,
        why="No one line divides a chequerboard, but a second layer can combine several. "
        "fn.plots.neurons shows which lines your network chose.",
        hint="Draw your network's boundaries. How many straight lines would you need to fence off "
        "one colour, and how many does your network have?",
    ),
]

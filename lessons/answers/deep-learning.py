"""Answers and hints for the lesson deep-learning."""

import numpy as np

from fruitnet.course import Exercise


def my_softmax(scores):
    raised = np.exp(scores)
    return raised / raised.sum(axis=1, keepdims=True)


EXERCISES = [
    Exercise(
        "parameter_count",
        51,
        why="The first layer has 2 × 8 weights and 8 biases, the second 8 × 3 weights and 3 "
        "biases, and softmax has nothing to learn.",
        hint="Each neuron has one weight for each of its inputs, and one bias.",
        mistakes={
            40: "You have counted the weights. Every neuron has a bias too.",
            27: "That is the lesson's network. This one has eight hidden neurons.",
        },
    ),
    Exercise(
        "my_softmax",
        my_softmax,
        why="exp makes every score positive, and the division makes each row sum to one.",
        hint="sum(axis=1, keepdims=True) gives the rows' sums as a column that you can divide by.",
        mistakes={
            lambda s: np.exp(s) / np.exp(s).sum(): "The whole batch sums to one. Each row should.",
            lambda s: np.exp(s) / np.exp(s).sum(0): "Your columns sum to one. Sum along axis 1.",
            lambda s: s / s.sum(1, keepdims=True): "Take exp first: a score may be negative.",
        },
        cases=[(np.array([[2.0, 1, -1], [0, 3, 1]]),), (np.array([[1.0, 2], [5, -1]]),)],
    ),
    Exercise(
        "without_sigmoid",
        "b",
        why="Two matrix products in a row equal one product with another matrix. Depth adds "
        "nothing unless something bends the numbers in between.",
        hint="Work out B(Ax) for two matrices A and B.",
        mistakes={
            "a": "Work out B(Ax) for two matrices A and B. Could one matrix do the same?",
            "c": "Its loss still has a slope, so it trains. Ask what shapes it can make.",
        },
    ),
]

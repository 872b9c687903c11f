"""Answers and hints for the lesson deep-learning."""

import numpy as np

import fruitnet as fn
from fruitnet.course import Exercise, Goal, Measure


def my_softmax(scores):
    raised = np.exp(scores)
    return raised / raised.sum(axis=1, keepdims=True)


def on_new_spirals(model):
    points = fn.datasets.toy("spirals", 1000, seed=505)
    outputs = np.squeeze(model(points.x))  # one output will do as well as two
    accuracy = fn.accuracy(outputs, points.y)
    return [Measure("Accuracy on new points", accuracy, at_least=0.97, form=".1%")]


normal = np.random.default_rng(5).standard_normal

EXERCISES = [
    Exercise(
        "parameter_count",
        51,
        why="The first layer has 2 × 8 weights and 8 biases, the second 8 × 3 weights and 3 "
        "biases, and softmax has nothing to learn.",
        hint="Sketch the network. What numbers does a single neuron hold?",
        mistakes={
            40: "You have counted the weights. Every neuron has a bias too.",
            27: "That is the lesson's network. This one has eight hidden neurons.",
        },
    ),
    Exercise(
        "my_softmax",
        my_softmax,
        why="exp makes every score positive, and the division makes each row sum to one.",
        hint="Each row needs a total of its own. Print the shape of your totals: does it line up "
        "with the rows?",
        mistakes={
            lambda s: np.exp(s) / np.exp(s).sum(): "The whole batch sums to one. Each row should.",
            lambda s: np.exp(s) / np.exp(s).sum(0): "Your columns sum to one. Each row should.",
            lambda s: s / s.sum(1, keepdims=True): "A share cannot be negative, but a score can.",
        },
        cases=[
            (np.array([[1.0, 1.0]]),),
            (np.array([[2.0, 1, -1], [0, 3, 1]]),),
            (normal((3, 3)),),
            (3 * normal((6, 4)),),
        ],
        without=["softmax", "logsoftmax", "log_softmax"],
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
    Goal(
        "spiral_chain",
        """
        fn.seed(1)
        spiral_chain = fn.Chain(fn.Dense(2, 16, fn.σ), fn.Dense(16, 2), fn.softmax)
        fn.train(loss, spiral_chain, spiral_data, fn.Adam(0.1), epochs=2000)
        """,
        on_new_spirals,
        why="A winding boundary takes many straight pieces. A wider hidden layer gives more of "
        "them, and a further layer can use each piece several times.",
        hint="Draw your network's boundaries. Is it short of lines to build with, or has it not "
        "finished learning?",
    ),
]

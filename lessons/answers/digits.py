"""Answers and hints for the lesson digits."""

import numpy as np

import fruitnet as fn
from fruitnet.course import Exercise, Goal, Measure


def my_accuracy(scores, digits):
    return np.mean(scores.argmax(axis=1) == digits)


def measure_small_reader(model):
    if not isinstance(model, fn.Layer):
        raise TypeError("small_reader should be a network, such as a Chain")
    test = fn.datasets.mnist("test", sample=True)  # the first 1,000 of the real test set
    accuracy = fn.accuracy(model(fn.flatten(test.x) / 255), test.y)
    size = sum(weights.size for weights in fn.trainables(model))
    return [
        Measure("Test accuracy", accuracy, at_least=0.93, form=".1%"),
        Measure("Weights and biases", size, at_most=60_000, form=",.0f"),
    ]


random = np.random.default_rng(6)

EXERCISES = [
    Exercise(
        "my_accuracy",
        my_accuracy,
        why="argmax turns scores into guesses, and the mean of True and False is a share.",
        hint="First find each row's guess: the place of its largest score. How many are right?",
        mistakes={
            lambda s, d: np.sum(s.argmax(1) == d): "That is a count, and not yet a share.",
            lambda s, d: np.mean(s.max(1) == d): "You compare the largest score itself with the "
            "digit. What matters is where in its row that score stands.",
            lambda s, d: 100 * my_accuracy(s, d): "Give a share from 0 to 1, not a percentage.",
        },
        cases=[
            (np.array([[0.9, 0.1], [0.2, 0.8]]), np.array([0, 0])),
            (np.array([[1, 5, 2], [-3, -2, -1], [4, 0, 3], [2, 6, 0]]), np.array([1, 2, 0, 2])),
            (random.normal(size=(25, 4)), random.integers(4, size=25)),
            (random.normal(size=(70, 10)), random.integers(10, size=70)),
        ],
        without=["accuracy", "accuracy_score"],
    ),
    Exercise(
        "kept_epoch",
        4,
        why="Epoch 4 has the lowest validation loss. The last three failed to beat it.",
        hint="Which weights would you most like to have, and how can you tell? Count from 1.",
        mistakes={
            7: "That is where it stops. Are those the weights that it keeps?",
            2: "The loss rose after epoch 2, but the run was patient, and went on.",
        },
    ),
    Exercise(
        "best_of_many",
        "c",
        why="Choosing is a kind of learning. The winner is partly the network that happened to "
        "suit those pictures, so choose on a validation set and test only once.",
        hint="Imagine 200 equally good networks. Would their test scores all be equal?",
        mistakes={
            "a": "It did not train on the test set, but it was chosen by it. Can that add luck?",
            "b": "Imagine 200 equally good networks. What would set the winner apart?",
        },
    ),
    Goal(
        "small_reader",
        """
        small_reader = fn.Chain(fn.Dense(784, 72, fn.relu), fn.Dense(72, 10))
        fn.train(loss, small_reader, batches, fn.Adam(0.005), epochs=15)
        """,
        measure_small_reader,
        why="Less than a third of the weights keeps most of the accuracy.",
        hint="Where are most of the MLP's weights? If the size is right, compare the training and "
        "validation losses, to see whether it has learned too little or learned by heart.",
    ),
]

"""Answers and hints for the lesson digits."""

import numpy as np

from fruitnet.course import Exercise


def my_accuracy(scores, digits):
    return np.mean(scores.argmax(axis=1) == digits)


EXERCISES = [
    Exercise(
        "my_accuracy",
        my_accuracy,
        why="argmax turns scores into guesses, and the mean of True and False is a share.",
        hint="scores.argmax(axis=1) gives each row's guess. Compare those with digits.",
        mistakes={
            lambda s, d: np.sum(s.argmax(1) == d): "That is a count. Divide by the number of rows.",
            lambda s, d: np.mean(s.max(1) == d): "max gives the score itself. Use argmax.",
            lambda s, d: 100 * my_accuracy(s, d): "Give a share from 0 to 1, not a percentage.",
        },
        cases=[
            (np.eye(10)[[3, 1, 4, 9]] / 2, np.array([3, 1, 4, 7])),
            (np.eye(10)[[2, 7, 0, 8, 2]] - 3, np.array([2, 1, 0, 3, 5])),
        ],
    ),
    Exercise(
        "kept_epoch",
        4,
        why="Epoch 4 has the lowest validation loss. The last three failed to beat it.",
        hint="It keeps the weights that did best on the validation set. Count epochs from 1.",
        mistakes={
            7: "That is where it stops. It then goes back to its best weights.",
            2: "The loss rose after epoch 2, but the run was patient, and did better later.",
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
]

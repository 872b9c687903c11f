"""Answers and hints for the lesson neuron."""

import numpy as np

import fruitnet as fn
from fruitnet import course
from fruitnet.course import Exercise, Goal, Measure


def descend(weight, slope, rate):
    return weight - rate * slope


def on_the_other_half(knobs):
    if np.shape(knobs) != (2,):
        raise TypeError("grape_knobs should be a pair of numbers, (w, b)")
    w, b = knobs
    fruit, _ = course.fruit()
    practice_blue = fruit.x[::2, 1]
    x = (fruit.x[1::2, 1] - practice_blue.mean()) / practice_blue.std()
    is_grape = fruit.y[1::2] == 2
    outputs = np.asarray(fn.sigmoid(w * x + b))
    return [
        Measure("Accuracy", np.mean((outputs > 0.5) == is_grape), at_least=0.99, form=".1%"),
        Measure("Loss", np.mean((outputs - is_grape) ** 2), at_most=0.01, form=".4f"),
    ]


EXERCISES = [
    Exercise(
        "halfway",
        -0.75,
        why="σ(0) is 0.5, and w × x + b is 0 at x = −b / w. That is the neuron's dividing line.",
        hint="Look at the table of sigmoids near the top. What must go in for 0.5 to come out?",
        mistakes={
            0.75: "Put your x into the neuron, and see what comes out. Both knobs are negative.",
            -0.875: "That puts 0.5 into the sigmoid. It is the output that should be 0.5.",
        },
    ),
    Exercise(
        "descend",
        descend,
        why="A positive slope means that the loss rises with the weight, so we go the other way.",
        hint="If the slope is positive, which way is downhill? And what sets how far you go?",
        mistakes={
            lambda w, s, r: w + r * s: "That climbs the hill.",
            lambda w, s, r: w - s: "The direction is right, but the rate makes no difference.",
            lambda w, s, r: -r * s: "That is the step, and not the place where it lands.",
        },
        cases=[(1.0, 0.5, 0.1), (-2.0, -3.0, 0.5), (0.7, 0.0, 2.0), (0.31, -1.7, 4.3)],
    ),
    Exercise(
        "far_start",
        "b",
        why="Nearly every output is stuck at 0 or 1, where the sigmoid is flat, so a nudge changes "
        "almost nothing. This is why networks start with small weights.",
        hint="Does the curve look any different at w = 99?",
        mistakes={
            "a": "A step depends on the slope, not the height. Is w = 99 much better than 100?",
            "c": "Descent steps against the slope, wherever it starts.",
        },
    ),
    Goal(
        "grape_knobs",
        """
        def grape_loss(w, b):
            gaps = neuron(w, b, grape_x) - grape_y
            return (gaps**2).mean()


        grape_path = walk(grape_loss, rate=20, steps=300)
        grape_knobs = grape_path[-1]
        """,
        on_the_other_half,
        why="Grapes have the most blue, so this weight is positive. The accuracy comes early in "
        "the walk; the loss goes on falling as the curve steepens and the neuron grows surer.",
        hint="The lesson's loss is about bananas, so grapes need their own. If you are close, was "
        "the loss still falling when your walk stopped?",
    ),
]

"""Answers and hints for the lesson backpropagation."""

import numpy as np

from fruitnet.course import Exercise


def relu_backward(z, d_a):
    return d_a * (z > 0)


EXERCISES = [
    Exercise(
        "slope_of_w",
        12,
        why="z is 6, so d_z = 2 × (6 − 4) = 4, and d_w = d_z × x = 12.",
        hint="Go forward to find z. Then d_z = 2 × (z − y), and z changes x times as fast as w.",
        mistakes={
            4: "That is the slope for z. Take one more step back, to w.",
            8: "When w grows by 1, z grows by x. So multiply by x, and not by w.",
            6: "The slope of a square has a factor of 2.",
        },
    ),
    Exercise(
        "relu_backward",
        relu_backward,
        why="relu's slope is 1 where z is positive and 0 where it is negative. It is a gate.",
        hint="Sketch relu. What is its slope on each side of 0? Multiply d_a by that.",
        mistakes={
            lambda z, d: z > 0: "That is relu's own slope. The chain rule multiplies it by d_a.",
            lambda z, d: np.maximum(d, 0): "It is the sign of z that matters, not that of d_a.",
            lambda z, d: d * np.maximum(z, 0): "Multiply by relu's slope, not by its output.",
        },
        cases=[(np.array([2.0, -1, 3, -4]), np.array([0.5, 2, -3, -1]))],
    ),
    Exercise(
        "equal_start",
        "a",
        why="Equal neurons give equal outputs and get equal blame, so they take equal steps for "
        "ever. Random starting weights break the tie.",
        hint="Look at backward. If two hidden neurons have the same weights, can their slopes "
        "differ?",
        mistakes={
            "b": "What would make them differ? Follow two equal neurons through backward.",
            "c": "Their slopes are not zero, so they do move. Do they move differently?",
        },
    ),
]

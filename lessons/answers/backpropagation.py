"""Answers and hints for the lesson backpropagation."""

import numpy as np

import fruitnet as fn
from fruitnet.course import Exercise, Goal, Measure


def relu_backward(z, d_a):
    return d_a * (z > 0)


def matmul_backward(left, right, d_out):
    d_left = d_out @ right.T
    d_right = left.T @ d_out
    return d_left, d_right


def on_new_moons(net):
    if not isinstance(net, dict):
        raise TypeError("moon_net should be a dictionary of weights, as new_net makes")
    first = fn.Dense(net["w1"], net["b1"], fn.sigmoid)
    second = fn.Dense(net["w2"], net["b2"], fn.sigmoid)
    points = fn.datasets.toy("moons", 1000, seed=404)
    outputs = np.squeeze(second(first(points.x)))  # one output will do as well as two
    accuracy = fn.accuracy(outputs, points.y)
    return [Measure("Accuracy on new points", accuracy, at_least=0.97, form=".1%")]


normal = np.random.default_rng(4).standard_normal
AUTOMATIC = ["gradient", "withgradient", "pullback", "jacobian", "grad", "vjp", "jvp"]

EXERCISES = [
    Exercise(
        "slope_of_w",
        12,
        why="z is 6, so d_z = 2 × (6 − 4) = 4, and d_w = d_z × x = 12.",
        hint="Go forward to find z, and then back a step at a time. A nudge will check it.",
        mistakes={
            4: "That is the slope for z. Take one more step back, to w.",
            8: "Check the last step. When w grows by 1, how much does z grow?",
            6: "Check the first step. What is the slope of a square?",
        },
    ),
    Exercise(
        "relu_backward",
        relu_backward,
        why="relu's slope is 1 where z is positive and 0 where it is negative. It is a gate.",
        hint="Sketch relu. What is its slope on each side of 0?",
        mistakes={
            lambda z, d: z > 0: "That is relu's own slope. What does the chain rule do with it?",
            lambda z, d: np.maximum(d, 0): "That is relu of d_a. Which array did relu see?",
            lambda z, d: d * np.maximum(z, 0): "That uses relu's output, which is not its slope.",
        },
        cases=[
            (np.array([2.0, -1.0]), np.array([0.5, 3.0])),
            (np.array([-2.0, -1, 3, 4]), np.array([0.5, -2, -3, 1])),
            (normal(4), normal(4)),
            (normal((5, 3)), normal((5, 3))),
        ],
        without=AUTOMATIC,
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
    Exercise(
        "matmul_backward",
        matmul_backward,
        why="Each matrix's slope is d_out times the other matrix, turned so that the shapes fit. "
        "Both appear in the lesson's backward.",
        hint="Try it for single numbers first. Then write down the three shapes: which products "
        "have the shapes that you need?",
        mistakes={
            lambda a, b, d: (a.T @ d, d @ b.T): "Those are the two slopes, in the other order.",
            lambda a, b, d: (d @ b.T, d.T @ a): "d_left is right. Look at the shape of d_right.",
        },
        cases=[
            (np.array([[2.0]]), np.array([[3.0]]), np.array([[10.0]])),
            (np.array([[1.0, 2.0]]), np.array([[3.0], [4.0]]), np.array([[2.0]])),
            (normal((2, 3)), normal((3, 4)), normal((2, 4))),
            (normal((3, 3)), normal((3, 3)), normal((3, 3))),
        ],
        without=AUTOMATIC,
    ),
    Goal(
        "moon_net",
        """
        moon_net = new_net(hidden=8, outputs=2)
        train(moon_net, moons.x, moon_labels, rate=20, steps=4000)
        """,
        on_new_moons,
        why="The network soon finds a nearly straight boundary, worth about 90%. Then the ground "
        "is almost flat for a long way, before the boundary bends around the moons' tips.",
        hint="Train in several stages, and print the loss after each. Has it really stopped "
        "falling, or is it only slow?",
    ),
]

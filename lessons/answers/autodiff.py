"""Answers and hints for the lesson autodiff."""

import numpy as np

import fruitnet as fn
from fruitnet.course import Exercise, Goal, Measure


def divide_backward(a, b, slope):
    return slope / b, -slope * a / b**2


SPIRAL_NETWORK = """
spiral_layers = new_layers([2, 24, 24, 1])
fit(spiral_layers, spirals, rate=0.1, steps=2000)


def spiral_network(points):
    return forward(spiral_layers, points).value
"""


def on_new_spirals(network):
    unseen = fn.datasets.toy("spirals", 600, seed=411)
    outputs = np.asarray(network(unseen.x)).reshape(len(unseen.y))
    accuracy = np.mean((outputs > 0.5) == unseen.y)
    return [Measure("Accuracy on new points", accuracy, at_least=0.95, form=".1%")]


EXERCISES = [
    Exercise(
        "divide_backward",
        divide_backward,
        why="Put those two rules in a node's links, and the engine can divide. Nothing else in it "
        "has to change.",
        hint="Write a / b as a × b⁻¹. Find its slope for a with b held still, and then the "
        "reverse. Remember the chain rule.",
        mistakes={
            lambda a, b, s: (s / b, s * a / b**2): "Check a sign. When a and b are positive, "
            "does a / b rise or fall as b grows?",
            lambda a, b, s: (1 / b, -a / b**2): "Those are the slopes of this step alone. What "
            "does the chain rule do with the slope that arrives?",
            lambda a, b, s: (s * b, s * a): "Those are the rules for a product.",
            lambda a, b, s: (-s * a / b**2, s / b): "Return the slope for a first.",
        },
        cases=[
            (6.0, 2.0, 1.0),
            (1.0, -4.0, 3.0),
            (np.array([1.0, -2.0, 0.0]), np.array([2.0, 0.5, 3.0]), np.array([0.5, -1.0, 2.0])),
        ],
        without=("gradient", "withgradient", "pullback", "grad", "vjp"),
    ),
    Exercise(
        "overwritten_slope",
        "c",
        why="A value that is used twice gets a share of slope along each route, and the last "
        "share would wipe out the other. No error is raised, which is why we check by nudging.",
        hint="Look at the graph of (a × b + a) × b. At which nodes does the sum matter?",
        mistakes={
            "a": "Follow a plain chain of steps by hand. How many shares does each node get?",
            "b": "Try a × a at a = 3 by hand. How many links lead back to a?",
        },
    ),
    Goal(
        "spiral_network",
        SPIRAL_NETWORK,
        on_new_spirals,
        why="The engine needed no change for a new network. That is what it is for.",
        hint="Plot the losses that fit returns. If they jump about, the steps are too long. If "
        "they level off high up, ask whether the network can bend often enough for a spiral.",
    ),
]

"""Answers and hints for the lesson pictures."""

import numpy as np

from fruitnet.course import Exercise


def mean_colour(picture):
    return picture.mean(axis=(0, 1)) / 255


EXERCISES = [
    Exercise(
        "number_count",
        18000,
        why="The shape is (10, 20, 30, 3), and the count is the product of those four.",
        hint="Write down the array's shape, and multiply its parts together.",
        mistakes={
            6000: "That is the number of pixels. Each pixel has three colours.",
            1800: "That is one picture, and there are ten.",
        },
    ),
    Exercise(
        "mean_colour",
        mean_colour,
        why="Averaging over the rows and the columns leaves one number for each channel.",
        hint="Average over axes 0 and 1, the rows and the columns. Then divide by 255.",
        mistakes={
            lambda p: p.mean(axis=(0, 1)): "Nearly. Divide by 255, so that 1 is the brightest.",
            lambda p: p.mean() / 255: "That mixes the three channels. Try axis=(0, 1).",
        },
        cases=[
            (np.arange(24, dtype=np.uint8).reshape(2, 4, 3) * 10,),
            (np.array([[[255, 0, 30], [205, 100, 0]]], np.uint8),),
        ],
    ),
    Exercise(
        "confetti",
        "a",
        why="A sum is the same in any order. So average colour knows nothing about shape; "
        "lesson 9 finds features that do.",
        hint="Try it on three numbers: average them, swap two, and average again.",
        mistakes={
            "b": "No pixel has changed its colour, only its place.",
            "c": "The places are random. Does an average depend on the order of its numbers?",
        },
    ),
]

"""Answers and hints for the lesson pictures."""

import numpy as np

from fruitnet.course import Exercise


def mean_colour(picture):
    return picture.mean(axis=(0, 1)) / 255


random = np.random.default_rng(1)

EXERCISES = [
    Exercise(
        "number_count",
        18000,
        why="The shape is (10, 20, 30, 3), and the count is the product of those four.",
        hint="Write down the array's shape. How many axes does it have?",
        mistakes={
            6000: "That is the number of pixels. How many numbers make up one pixel?",
            1800: "That is one picture, and there are ten.",
        },
    ),
    Exercise(
        "mean_colour",
        mean_colour,
        why="Averaging over the rows and the columns leaves one number for each channel.",
        hint="A picture's axes are its rows, columns and colours. Which of them should be left?",
        mistakes={
            lambda p: p.mean(axis=(0, 1)): "Those are the averages, but they do not run from 0 "
            "to 1. How bright can a pixel be?",
            lambda p: p.mean() / 255: "That mixes the three channels into one number.",
        },
        cases=[
            (np.full((2, 4, 3), [255, 51, 0], np.uint8),),
            (np.array([[[255, 0, 30], [205, 100, 0]]], np.uint8),),
            (random.integers(0, 256, (3, 3, 3), np.uint8),),
            (random.integers(0, 256, (12, 7, 3), np.uint8),),
        ],
    ),
    Exercise(
        "confetti",
        "a",
        why="A sum is the same in any order. So average colour knows nothing about shape; "
        "lesson 9 finds features that do.",
        hint="Try it on three numbers: average them, swap two, and average again.",
        mistakes={
            "b": "Has any pixel changed its colour?",
            "c": "The places are random. Does an average depend on the order of its numbers?",
        },
    ),
]

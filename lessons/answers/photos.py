"""Answers and hints for the lesson photos."""

import numpy as np

from fruitnet import course
from fruitnet.course import Exercise, Goal, Measure


def most_alike(query, known):
    lengths = np.sqrt((known**2).sum(axis=1)) * np.sqrt((query**2).sum())
    return int(np.argmax(known @ query / lengths))


BELT_NAMER = """
drawings = course.drawn_fruit(240, seed=5)
belt_classifier = KNNClassifier(3).fit(describe(faulty_camera(drawings.x)), drawings.y)


def belt_namer(pictures):
    return belt_classifier.predict(describe(pictures))
"""


def on_the_belt(namer):
    """The lesson's `faulty_camera`, on drawings that the learner has not seen."""
    unseen = course.drawn_fruit(120, seed=413)
    random = np.random.default_rng(413)
    taken = []
    for picture in unseen.x:
        turned = np.rot90(picture, random.integers(4))
        swapped = np.roll(turned, turned.shape[1] // 2, axis=1)
        muddled = swapped[:, :, random.permutation(3)]
        taken.append(255 - muddled if random.random() < 0.5 else muddled)
    labels = np.asarray(namer(np.array(taken)))
    if labels.shape != unseen.y.shape:
        raise ValueError(f"120 pictures need 120 labels, but the result's shape is {labels.shape}")
    accuracy = np.mean(labels == unseen.y)
    return [Measure("Accuracy on the belt", accuracy, at_least=0.95, form=".1%")]


EXERCISES = [
    Exercise(
        "most_alike",
        most_alike,
        why="Cosine similarity compares which features are active, whatever their overall "
        "strength. It is the usual way to search by features.",
        hint="Work out one number for each row, and then ask where the best of them stands. A row "
        "that is made ten times as long should keep its number.",
        mistakes={
            lambda q, k: np.argmax(k @ q): "A long row wins your contest, whichever way it points.",
            lambda q, k: np.argmin(((k - q) ** 2).sum(axis=1)): "That is the nearest row by "
            "distance. We want the nearest by direction.",
            lambda q, k: most_alike(-q, k): "That is the least alike. Is a large cosine good?",
        },
        cases=[
            (np.array([1.0, 0.0]), np.array([[0.0, 1.0], [1.0, 0.0]])),
            (np.array([1.0, 0.0]), np.array([[2.0, 0.1], [9.0, 9.0], [0.0, 1.0]])),
            (np.array([1.0, 2.0, 2.0]), np.array([[1.0, 1, 2], [-2, 1, 0], [5, 10, 10]])),
        ],
        without=("cosine", "cosine_similarity", "cdist", "KNNClassifier"),
    ),
    Exercise(
        "kitchen_photos",
        "b",
        why="The features describe the whole photo, so the table alone could earn that score. "
        "Only photos from other places can show whether the fruit was learnt.",
        hint="What is the easiest way to tell those two piles of photos apart?",
        mistakes={
            "a": "The held-out photos were new. Were their tables new?",
            "c": "More photos on the same two tables have the same shortcut in them.",
        },
    ),
    Goal(
        "belt_namer",
        BELT_NAMER,
        on_the_belt,
        why="Good features are half of the work. The other half is to train on pictures like "
        "those that the model will meet.",
        hint="Put your training pictures beside the camera's. Do they look alike, and are there "
        "enough to show every way in which a fruit can lie?",
    ),
]

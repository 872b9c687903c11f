"""Answers and hints for the lesson features."""

import numpy as np

import fruitnet as fn
from fruitnet.course import Exercise, Goal, Measure


def slide(strip, kernel):
    size = len(kernel)
    sums = []
    for place in range(len(strip) - size + 1):
        window = strip[place : place + size]
        sums.append((window * kernel).sum())
    return np.array(sums)


def measure_steady_reader(model):
    test = fn.datasets.mnist("test", sample=True)  # the first 1,000 of the real test set
    with_moved, _ = fn.vision.augmented(test.x / 255, test.y, fn.vision.Shift(4), seed=9)
    moved = with_moved[len(test) :]
    read = getattr(model, "predict", model)
    accuracy = fn.accuracy(read(moved), test.y)
    return [Measure("Accuracy on moved digits", accuracy, at_least=0.85, form=".1%")]


random = np.random.default_rng(9)

EXERCISES = [
    Exercise(
        "slide",
        slide,
        why="The same few weights are used at every place, so there is little to learn.",
        hint="Try it on paper with a short strip. Where does the last window start?",
        mistakes={
            lambda s, k: slide(s, k)[:-1]: "You stop one place early. The last place fits too.",
            lambda s, k: slide(s, k[::-1]): "That mirrors the kernel.",
        },
        cases=[
            (np.array([0, 0, 1, 1, 1, 0]), np.array([-1, 1])),
            (np.array([3, 1, 4, 1, 5]), np.array([1, 2, -3])),
            (random.normal(size=4), random.normal(size=4)),
            (random.normal(size=20), random.normal(size=5)),
        ],
        without=["convolve", "correlate", "correlate1d", "fftconvolve", "conv", "Conv"],
    ),
    Exercise(
        "kernel_numbers",
        160,
        why="16 × (3 × 3 + 1). The size of the picture plays no part.",
        hint="Count one kernel's weights and its bias. Do they change from place to place?",
        mistakes={144: "You have counted the weights. What else does it learn?"},
    ),
    Exercise(
        "bad_augmentation",
        "a",
        why="An upside-down 6 is a 9. An augmentation must keep the label true, so the right ones "
        "depend on the task: a turned apple is still an apple.",
        hint="What must an augmentation leave unchanged? Try each on all ten digits.",
        mistakes={
            "b": "A shifted 3 is still a 3. What must an augmentation leave unchanged?",
            "c": "A larger 3 is still a 3. What must an augmentation leave unchanged?",
        },
    ),
    Goal(
        "steady_reader",
        """
        moved_x, moved_y = vision.augmented(x, y, vision.Shift(4), copies=3)
        steady_reader = NeuralClassifier(128, epochs=8).fit(moved_x, moved_y)
        """,
        measure_steady_reader,
        why="You can show a model the changes that do not matter, or build one that cannot see "
        "them, or undo them before it looks. Real systems do all three.",
        hint="How do the pictures that it learned from differ from those that it is marked on? "
        "If they are alike, it may need more of them, or more training.",
    ),
]

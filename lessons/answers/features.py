"""Answers and hints for the lesson features."""

import numpy as np

from fruitnet.course import Exercise


def slide(strip, kernel):
    size = len(kernel)
    return np.array([strip[i : i + size] @ kernel for i in range(len(strip) - size + 1)])


EXERCISES = [
    Exercise(
        "slide",
        slide,
        why="The same few weights are used at every place, so there is little to learn.",
        hint="The kernel fits at len(strip) − len(kernel) + 1 places. Use @ on a slice at each.",
        mistakes={
            lambda s, k: slide(s, k)[:-1]: "You stop one place early. The last place fits too.",
            lambda s, k: slide(s, k[::-1]): "That mirrors the kernel, as np.convolve does.",
        },
        cases=[
            (np.array([0, 0, 1, 1, 1, 0]), np.array([-1, 1])),
            (np.array([3, 1, 4, 1, 5]), np.array([1, 2, -3])),
        ],
    ),
    Exercise(
        "kernel_numbers",
        160,
        why="16 × (3 × 3 + 1). The size of the picture plays no part.",
        hint="Count one kernel's weights and its bias. Do they change from place to place?",
        mistakes={144: "You have counted the weights. Add a bias for each kernel."},
    ),
    Exercise(
        "bad_augmentation",
        "a",
        why="An upside-down 6 is a 9. An augmentation must keep the label true, so the right ones "
        "depend on the task: a turned apple is still an apple.",
        hint="Which change could turn one digit into another?",
        mistakes={
            "b": "A shifted 3 is still a 3. Which change could turn one digit into another?",
            "c": "A larger 3 is still a 3. Which change could turn one digit into another?",
        },
    ),
]

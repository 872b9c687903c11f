"""Which label each of a model's outputs, and each name in `classes=`, stands for.

With that settled, `class_numbers` turns labels into the numbers that choose their colours.
"""

from collections.abc import Hashable

import numpy as np


def has_column_for_each_class(y: np.ndarray) -> bool:
    """Whether `y` holds one-hot rows or scores, as opposed to one label for each sample."""
    return y.size > len(y)


def default_classes(labels: set, outputs: int) -> list:
    """The outputs' own numbers if every label is one of them, and otherwise the sorted labels.

    >>> default_classes({0, 2}, 3), default_classes({"pear", "fig"}, 2)
    ([0, 1, 2], ['fig', 'pear'])
    """
    numbers = list(range(outputs))
    if labels.issubset(numbers):
        return numbers
    return sorted(labels)


def label_of_each_class(labels: set, classes: list) -> list[Hashable]:
    """The label that each of `classes` stands for.

    `classes` may list the labels themselves, or names for the labels 0, 1, 2, ..., or names for
    any other labels in their sorted order.

    >>> label_of_each_class({20, 10}, ["small", "large"])
    [10, 20]
    """
    if labels.issubset(classes):
        return classes
    if labels.issubset(range(len(classes))):
        return list(range(len(classes)))
    if len(labels) == len(classes) and labels.isdisjoint(classes):
        return sorted(labels)
    unknown = min(labels - set(classes), key=str)
    raise ValueError(f"the label {unknown!r} is not one of the classes {classes}")

"""From labels to class numbers, and from class numbers to the rows of each class.

A label is what the user wrote, such as "pear". Its class number is its place in a list of classes.
"""

from collections.abc import Hashable, Iterable

import numpy as np

UNKNOWN = -1  # the class number of a label that is not among the classes


def class_numbers(labels: Iterable[Hashable], classes: Iterable[Hashable]) -> np.ndarray:
    """Each label's first place among `classes`, or `UNKNOWN`.

    >>> class_numbers(["pear", "fig", "plum"], ["fig", "pear"]).tolist()
    [1, 0, -1]
    """
    number_of: dict[Hashable, int] = {}
    for number, label in enumerate(as_plain_values(classes)):
        number_of.setdefault(label, number)
    return np.array([number_of.get(label, UNKNOWN) for label in as_plain_values(labels)], int)


def as_plain_values(labels: Iterable[Hashable]) -> list[Hashable]:
    """The labels as Python's own values, even if they come in an array or as NumPy scalars."""
    if isinstance(labels, np.ndarray) and labels.dtype != object:
        return labels.tolist()
    return [label.item() if hasattr(label, "item") else label for label in labels]


def find_classes(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The classes, sorted if they can be, and each label's class number.

    >>> find_classes(np.array(["pear", 7, "pear"], object))
    (array(['pear', 7], dtype=object), array([0, 1, 0]))
    """
    try:
        return np.unique(labels, return_inverse=True)
    except TypeError:  # text beside numbers has no order, so keep the order of appearance
        classes = np.fromiter(dict.fromkeys(labels), object)
        return classes, class_numbers(labels, classes)


def rows_by_class(numbers: np.ndarray, rows: np.ndarray | None = None) -> list[np.ndarray]:
    """For each class number, the rows that have it. Given `rows`, those only, in their order.

    >>> rows_by_class(np.array([1, 0, 1]))
    [array([1]), array([0, 2])]
    """
    if rows is None:
        rows = np.arange(len(numbers))
    class_ends = np.bincount(numbers[rows]).cumsum()
    return np.split(_sorted_by_class(rows, numbers), class_ends[:-1])


def _sorted_by_class(rows: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """The rows of class 0, then those of class 1, and so on. Each class keeps its order."""
    return rows[np.argsort(numbers[rows], kind="stable")]


def stratified_order(numbers: np.ndarray, generator: np.random.Generator) -> np.ndarray:
    """The rows in a random order, in which any stretch holds each class in its usual share.

    >>> numbers = np.array([0, 0, 0, 0, 1, 1])
    >>> first_half = stratified_order(numbers, np.random.default_rng(0))[:3]
    >>> np.bincount(numbers[first_half]).tolist()
    [2, 1]
    """
    rows = _sorted_by_class(generator.permutation(len(numbers)), numbers)
    sizes = np.bincount(numbers)
    starts = np.cumsum(sizes) - sizes
    # Lay each class out at equal gaps between 0 and 1, from a random start, and read off all.
    row_class = numbers[rows]
    rank_in_class = np.arange(len(rows)) - starts[row_class]
    shifts = generator.random(len(sizes))
    places = (rank_in_class + shifts[row_class]) / sizes[row_class]
    return rows[np.argsort(places)]

"""Splitting data into training and held-out parts, and balancing its classes."""

from typing import Any

import numpy as np

from .._util.arrays import is_ragged
from .._util.checks import check_number
from .._util.classes import find_classes, rows_by_class, stratified_order
from ..engine.randomness import generator
from .batching import count_samples, select
from .observations import subset

__all__ = ["kfolds", "oversample", "splitobs", "undersample"]


def splitobs(
    data: Any, at: float | tuple[float, ...], shuffle: bool = True, stratified: Any = None
) -> tuple[Any, ...]:
    """Split `data` into a part of size `at`, a fraction or a count, and the rest.

    A tuple `at` gives one part per entry, then the rest. An integer `data` gives positions.
    Rows are shuffled unless `shuffle=False`. If the data ends in class labels, as `(x, y)` does,
    every part gets its share of each class; `stratified=labels` names other labels, and splits
    each class separately, and `stratified=False` ignores labels.

    >>> (x_train, y_train), (x_test, y_test) = fn.splitobs((np.eye(8), [0] * 4 + [1] * 4), 0.75)
    >>> len(x_train), sorted(y_test)
    (6, [0, 1])
    """
    if hasattr(at, "shape") and np.ndim(at):
        raise TypeError("The data is one argument: splitobs((x, y), at=0.8).")
    groups = _groups(data, shuffle, stratified)
    total = sum(map(len, groups))
    sizes = at if isinstance(at, tuple | list) else (at,)
    shares = [s / max(total, 1) if isinstance(s, int | np.integer) else s for s in sizes]
    if min(shares) < 0 or sum(shares) > 1 + 1e-9:
        raise ValueError(f"at={at} must be fractions within [0, 1], or counts within {total}.")
    pieces = [np.split(g, np.cumsum([round(len(g) * s) for s in shares])) for g in groups]
    return tuple(_part(data, part, shuffle) for part in zip(*pieces, strict=True))


def kfolds(data: Any, k: int = 5, shuffle: bool = True, stratified: Any = None) -> Any:
    """A list of k (training, validation) pairs, in which each row is validated exactly once.

    An integer `data` gives two lists: training positions and validation positions. `shuffle`
    and `stratified` are as in `splitobs`.

    >>> [held_out for _, held_out in fn.kfolds(list("abcde"), 2, shuffle=False)]
    [['a', 'b', 'c'], ['d', 'e']]
    """
    groups = _groups(data, shuffle, stratified)
    fewest = min(map(len, groups))
    if not 2 <= k <= fewest:
        of = "the smallest class" if len(groups) > 1 else "the data"
        raise ValueError(f"k must be from 2 to {fewest}, the size of {of}, but is {k}.")
    folds = list(zip(*(np.array_split(group, k) for group in groups), strict=True))
    rests = [[rows for other in folds if other is not fold for rows in other] for fold in folds]
    training, validation = ([_part(data, p, shuffle) for p in side] for side in (rests, folds))
    if isinstance(data, int | np.integer):
        return training, validation
    return list(zip(training, validation, strict=True))


def oversample(data: Any, classes: Any = None, fraction: float = 1, shuffle: bool = True) -> Any:
    """Repeat samples until each class has at least `fraction` of the largest one's count.

    Returns (data, classes). Without `classes`, the data is a tuple that ends in its labels, and so
    is the result. Split first, or copies of one sample will land on both sides.

    >>> x, y = fn.oversample((np.arange(4), ["a", "a", "a", "b"]), shuffle=False)
    >>> x.tolist(), y
    ([0, 1, 2, 3, 3, 3], ['a', 'a', 'a', 'b', 'b', 'b'])
    """
    check_number("fraction", fraction)
    groups = _rows_of_classes(data, classes)
    wanted = round(fraction * max(map(len, groups)))
    rows = [np.arange(count_samples(data))]
    for group in groups:
        whole_copies, rest = divmod(max(wanted - len(group), 0), len(group))
        rows += [np.tile(group, whole_copies), np.sort(generator.permutation(group)[:rest])]
    return _resampled(data, classes, np.concatenate(rows), shuffle)


def undersample(data: Any, classes: Any = None, shuffle: bool = True) -> Any:
    """Drop random samples until each class is as small as the smallest. See `oversample`.

    >>> sorted(fn.undersample(np.arange(4), ["a", "a", "a", "b"])[1])
    ['a', 'b']
    """
    groups = _rows_of_classes(data, classes)
    fewest = min(map(len, groups))
    rows = np.concatenate([generator.permutation(group)[:fewest] for group in groups])
    return _resampled(data, classes, np.sort(rows), shuffle)


def _rows_of_classes(data: Any, classes: Any) -> list[np.ndarray]:
    count = count_samples(data)
    numbers = _own_classes(data) if classes is None else _read_classes(classes)
    if numbers is None or not 0 < len(numbers) == count:
        raise ValueError(
            f"Give a label or a one-hot row for each of the {count} samples, as the second "
            "argument or as the last part of a tuple (x, y)."
        )
    return rows_by_class(numbers)


def _resampled(data: Any, classes: Any, rows: np.ndarray, shuffle: bool) -> Any:
    if shuffle:
        rows = generator.permutation(rows)
    if classes is None:
        return subset(data, rows)
    if isinstance(classes, tuple):  # of labels, and not of fields
        classes = list(classes)
    return subset(data, rows), select(classes, rows)


def _groups(data: Any, shuffle: bool, stratified: Any) -> list[np.ndarray]:
    """Row positions, in groups that are each cut into contiguous parts."""
    count = int(data) if isinstance(data, int | np.integer) else count_samples(data)
    classes = _classes_to_share(data, count, shuffle, stratified)
    if classes is not None and stratified is None:
        return [stratified_order(classes, generator)]  # one group, so that a cut is exact in size
    rows = generator.permutation(count) if shuffle else np.arange(count)
    return [rows] if classes is None else rows_by_class(classes, rows)


def _classes_to_share(data: Any, count: int, shuffle: bool, stratified: Any) -> np.ndarray | None:
    """Each row's class number, if every part is to get its share of each class."""
    if stratified is False or (stratified is None and not shuffle):
        return None
    if stratified is None or stratified is True:
        classes = _own_classes(data)
    else:
        classes = _read_classes(stratified)
    if classes is None and stratified is None:
        return None
    if classes is None or len(classes) != count:
        raise ValueError(f"stratified must hold one label or one-hot row for each of {count} rows.")
    return classes


def _read_classes(labels: Any) -> np.ndarray | None:
    labels = np.asarray(labels)
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    elif labels.ndim == 2 and np.isin(labels, (0, 1)).all() and (labels.sum(1) == 1).all():
        labels = labels.argmax(1)
    if labels.ndim != 1:
        return None
    if labels.dtype == object:  # as text, all missing labels are one class
        labels = labels.astype(str)
    return find_classes(labels)[1]


def _own_classes(data: Any) -> np.ndarray | None:
    """The classes of `(x, y)` or of a data set. Distinct values are simply classes of one."""
    labels = data[-1] if isinstance(data, tuple) and len(data) > 1 else getattr(data, "y", None)
    if labels is None or not len(labels) or is_ragged(labels):
        return None
    return _read_classes(labels)


def _part(data: Any, pieces: Any, shuffle: bool) -> Any:
    rows = np.concatenate(pieces)
    rows = generator.permutation(rows) if shuffle else np.sort(rows)
    return rows if isinstance(data, int | np.integer) else subset(data, rows)

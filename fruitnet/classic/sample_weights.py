"""Weights of rows and of classes. A row of weight 2 counts as two rows, and one of 0 as none."""

import numbers
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_array

from .._util.checks import check_number

type WeightsByLabel = Mapping[Any, float]  # a label may be of any type
type ClassWeight = str | WeightsByLabel | None

# Whole-number weights lengthen an epoch as repeated rows would, if that stays within either of
# these. Larger ones, such as a survey's, would make training take hours.
_MOST_REPEATS = 10
_SHORT_EPOCH = 100_000


def read_sample_weight(sample_weight: ArrayLike | None, count: int) -> np.ndarray:
    """Check the weights of `count` rows. None gives each row 1, and a number gives each that.

    >>> read_sample_weight([1, -2], 2)
    Traceback (most recent call last):
    ValueError: sample_weight has -2.0 at row 1. A weight must be a finite number, 0 or more.
    """
    if sample_weight is None:
        return np.ones(count)
    if isinstance(sample_weight, numbers.Real):
        sample_weight = np.full(count, sample_weight)
    weights = check_array(
        sample_weight,
        ensure_2d=False,
        dtype=np.float64,
        ensure_all_finite=False,
        input_name="sample_weight",
    )
    if weights.shape != (count,):
        raise ValueError(
            f"X has {count} samples but sample_weight has shape {weights.shape}. "
            "Give one weight a row."
        )
    is_valid = np.isfinite(weights) & (weights >= 0)
    if not is_valid.all():
        row = is_valid.argmin()
        raise ValueError(
            f"sample_weight has {weights[row]} at row {row}. "
            "A weight must be a finite number, 0 or more."
        )
    if not weights.any():
        raise ValueError("sample_weight is zero for every row. Give some a weight above zero.")
    return weights


def weights_of_classes(
    class_weight: ClassWeight, classes: np.ndarray, totals: np.ndarray
) -> np.ndarray:
    """The weight of each class, whose rows' own weights add up to `totals`.

    scikit-learn's `compute_class_weight` takes only labels that are whole numbers or text.

    >>> weights_of_classes("balanced", np.array(["common", "rare"]), np.array([8.0, 2.0]))
    array([0.625, 2.5  ])
    """
    if class_weight is None:
        return np.ones(len(classes))
    if isinstance(class_weight, Mapping):
        return _weights_from_dict(class_weight, classes)
    if not isinstance(class_weight, str) or class_weight != "balanced":
        raise ValueError(
            "class_weight must be None, 'balanced' or a dict from labels to weights; "
            f"got {class_weight!r}."
        )
    equal_share = totals.sum() / np.count_nonzero(totals)
    return np.divide(equal_share, totals, out=np.zeros(len(classes)), where=totals > 0)


def _weights_from_dict(class_weight: WeightsByLabel, classes: np.ndarray) -> np.ndarray:
    """A class that is left out weighs 1."""
    for label, weight in class_weight.items():
        check_number(f"class_weight[{label!r}]", weight, zero=True)
    labels = set(classes)
    unknown = [label for label in class_weight if label not in labels]
    weighs_every_class = all(label in class_weight for label in labels)
    # A fold may lack a class. But if another then has no weight, a label was probably mistyped.
    if unknown and not weighs_every_class:
        raise ValueError(
            f"class_weight has the labels {unknown}, which are not in y. "
            f"Write them as its classes are: {classes.tolist()}."
        )
    return np.array([class_weight.get(label, 1) for label in classes], float)


def epoch_length(count: int, sample_weight: np.ndarray | None) -> int:
    """How many rows make one pass over `count` weighted rows.

    >>> epoch_length(2, np.array([1.0, 3.0])), epoch_length(2, np.array([0.1, 0.3]))
    (4, 2)
    """
    if sample_weight is None:
        return count
    are_whole = (sample_weight % 1 == 0).all()
    total = sample_weight.sum()
    if are_whole and total <= max(_MOST_REPEATS * count, _SHORT_EPOCH):
        return int(total)
    return count


def rows_in_proportion(sample_weight: np.ndarray, offset: float | np.ndarray = 0.5) -> np.ndarray:
    """The rows of one pass, each as often as its weight says (systematic resampling).

    The weights are laid end to end, and a row is taken at each of some evenly spaced marks. The
    `offset`, from 0 to 1, shifts the marks. A column of offsets gives a pass for each.

    >>> rows_in_proportion(np.array([2.0, 1.0, 3.0])).tolist()
    [0, 0, 1, 2, 2, 2]
    """
    length = epoch_length(len(sample_weight), sample_weight)
    ends = sample_weight.cumsum()
    spacing = ends[-1] / length
    marks = (np.arange(length) + offset) * spacing
    # The last end is left out, so that a mark which rounding puts beyond it gets the last row.
    return ends[:-1].searchsorted(marks, side="right")

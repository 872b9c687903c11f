"""Where a classifier goes wrong: the confusion matrix, and the worst mistakes."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm

from .classes import look_up, numbering, plain
from .pictures import PER_ROW, as_pictures, images
from .style import LITERAL, axes

MOST_NUMBERED = 30  # with more classes, the counts would be too small to read


def confusion_matrix(
    y_true: Any,
    y_predicted: Any,
    *,
    classes: Iterable[object] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Count the samples of each true class, a row, that went to each predicted class, a column.

    The shade is the count's share of its row, stretched so that rare mistakes still show.

    y_true, y_predicted: labels, one-hot rows, or a score for each class.
    classes: the labels in the order to show them, or names for the labels 0, 1, 2, ...

    >>> ax = confusion_matrix([0, 0, 1], [0, 1, 1], classes=["apple", "grape"])
    >>> [text.get_text() for text in ax.texts]
    ['1', '1', '1']
    """
    names, true, predicted = _numbered(y_true, y_predicted, classes)
    count = len(names)
    counts = np.bincount(true * count + predicted, minlength=count**2).reshape(count, count)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)

    longest = min(max(map(len, names)), 30)
    side = np.clip(0.45 * count, 2.5, 12) + 0.9 + 0.07 * longest
    ax = axes(ax, (side, side), measured=longest > 3)
    ax.imshow(shares, "Blues", norm=PowerNorm(0.5, 0, 1), origin="upper")
    cell = 72 * min(ax.bbox.width, ax.bbox.height) / ax.figure.dpi / count  # in points
    if count <= MOST_NUMBERED:
        size = min(10, cell / max(2, 0.75 * len(str(counts.max()))))
        centred: dict[str, Any] = {"ha": "center", "va": "center", "in_layout": False}
        for row, column in np.argwhere(counts):
            colour = "white" if shares[row, column] > 0.35 else "black"
            ax.text(column, row, counts[row, column], c=colour, size=size, **centred)
    ticks: dict[str, Any] = {"size": min(10, 0.7 * cell), **LITERAL}
    ax.set_yticks(range(count), names, **ticks)
    if longest > 3:
        ticks |= {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
    ax.set_xticks(range(count), names, **ticks)
    ax.set(xlabel="predicted", ylabel="true")
    return ax


def mistakes(
    pictures: Any,
    y_true: Any,
    y_predicted: Any,
    *,
    classes: Iterable[object] | None = None,
    names: Sequence[object] | None = None,
    count: int = 30,
    columns: int = PER_ROW,
    ax: Axes | None = None,
) -> Axes:
    """Show up to `count` misclassified pictures, each above its true and predicted class.

    Given a score for each class, the worst come first: those whose predicted class leads the true
    one by most. Given labels, they keep their order. `classes` is as in `confusion_matrix`.
    `names` has a further line of caption for each picture, such as its file.

    >>> ax = mistakes(np.ones((3, 8, 8)), [0, 0, 1], [[0.4, 0.6], [0.9, 0.1], [0.8, 0.2]])
    >>> [text.get_text().splitlines() for text in ax.texts]
    [['1', 'taken for 0'], ['0', 'taken for 1']]
    """
    labels, true, predicted = _numbered(y_true, y_predicted, classes)
    pictures = as_pictures(pictures)
    if len(pictures) != len(true):
        raise ValueError(f"there are {len(pictures)} pictures but {len(true)} labels")
    if names is not None and len(names) != len(pictures):
        raise ValueError(f"there are {len(pictures)} pictures but {len(names)} names")
    if count < 1:
        raise ValueError(f"count must be at least 1, not {count}")
    wrong = np.flatnonzero(true != predicted)
    if not len(wrong):
        ax = axes(ax, (3, 1), measured=True)
        ax.text(0.5, 0.5, "no mistakes", ha="center", va="center", transform=ax.transAxes)
        ax.set_axis_off()
        return ax
    if np.size(y_predicted) > len(true):
        scores = np.asarray(y_predicted, float)
        lead = scores[wrong, predicted[wrong]] - scores[wrong, true[wrong]]
        wrong = wrong[np.argsort(-lead, kind="stable")]
    shown = wrong[:count].tolist()
    captions = [f"{labels[true[n]]}\ntaken for {labels[predicted[n]]}" for n in shown]
    if names is not None:
        captions = [f"{caption}\n{names[n]}" for caption, n in zip(captions, shown, strict=True)]
    return images(pictures[shown], captions, columns=columns, ax=ax)


def _numbered(
    y_true: Any, y_predicted: Any, classes: Any
) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The classes' names, and each sample's true and predicted place among them."""
    sides = np.asarray(y_true), np.asarray(y_predicted)
    if {side.ndim for side in sides} - {1, 2} or not 0 < len(sides[0]) == len(sides[1]):
        raise ValueError(
            "y_true and y_predicted need one label or one row of scores for each sample, "
            f"but have shapes {sides[0].shape} and {sides[1].shape}"
        )
    if any(side.dtype.kind == "f" and np.isnan(side).any() for side in sides):
        raise ValueError("y_true or y_predicted contains NaN; leave those samples out")
    tables = [side for side in sides if side.size > len(side)]
    listed: list[list] = [[] if side.size > len(side) else side.ravel().tolist() for side in sides]
    true, predicted = listed
    if true and predicted and isinstance(true[0], str) != isinstance(predicted[0], str):
        raise ValueError("one side has class names and the other numbers; give both the same way")
    if any(isinstance(p, float) and p % 1 for p in set(predicted) - set(true)):
        raise ValueError("y_predicted has one score a sample; turn it into labels, as in p > 0.5")
    labels = {*true, *predicted}
    if classes is None:
        outputs = range(tables[0].shape[1] if tables else 0)
        classes = outputs if labels <= set(outputs) else sorted(labels)
    classes = plain(classes)
    for table in tables:
        if table.shape[1] != len(classes):
            raise ValueError(
                f"there are {table.shape[1]} scores a sample but the classes are {classes}; "
                "pass classes=[...] with the label of each score, in order"
            )
    number = numbering(labels, classes)
    true_places, predicted_places = (
        look_up(given, number) if given else side.argmax(axis=1)
        for given, side in zip(listed, sides, strict=True)
    )
    return list(map(str, classes)), true_places, predicted_places

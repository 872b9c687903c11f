"""Where a classifier goes wrong: the confusion matrix, and the worst mistakes."""

from collections.abc import Hashable, Iterable, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from numpy.typing import ArrayLike

from .._util.checks import check_count
from .._util.classes import as_plain_values, class_numbers, find_classes
from .classes import default_classes, has_column_for_each_class, label_of_each_class
from .pictures import PER_ROW, as_pictures, images
from .style import LARGEST_FONT, LITERAL, axes, points_per_unit

MOST_NUMBERED = 30  # with more classes, the counts would be too small to read
_SHORT_NAME = 3  # characters; longer names are slanted, so that they do not collide
_LONGEST_NAME = 30  # characters that the figure makes room for
_DARK_CELL = 0.35  # above this share of its row, a cell is too dark for black text
_DIGIT_WIDTH = 0.75  # as a share of the font's size, with a little room to spare


def confusion_matrix(
    y_true: ArrayLike,
    y_predicted: ArrayLike,
    *,
    classes: Iterable[Hashable] | None = None,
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
    cells = true * count + predicted  # each sample's place in the matrix, row by row
    counts = np.bincount(cells, minlength=count**2).reshape(count, count)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)

    longest = min(max(map(len, names)), _LONGEST_NAME)
    has_long_names = longest > _SHORT_NAME
    inches_for_cells = np.clip(0.45 * count, 2.5, 12)
    inches_for_text = 0.9 + 0.07 * longest
    side = inches_for_cells + inches_for_text
    ax = axes(ax, (side, side), measured=has_long_names)
    square_root = PowerNorm(0.5, vmin=0, vmax=1)
    ax.imshow(shares, "Blues", norm=square_root, origin="upper")
    cell_size = points_per_unit(ax, count, count)
    if count <= MOST_NUMBERED:
        _write_counts(ax, counts, shares, cell_size)

    font_size = min(LARGEST_FONT, 0.7 * cell_size)
    ax.set_yticks(range(count), names, size=font_size, **LITERAL)
    ax.set_xticks(range(count), names, size=font_size, **LITERAL)
    if has_long_names:
        for label in ax.get_xticklabels():
            label.set(rotation=45, horizontalalignment="right", rotation_mode="anchor")
    ax.set(xlabel="predicted", ylabel="true")
    return ax


def _write_counts(ax: Axes, counts: np.ndarray, shares: np.ndarray, cell_size: float) -> None:
    """Write each count but zero in its cell, in a font in which the largest fits."""
    digits = len(str(counts.max()))
    size = min(LARGEST_FONT, cell_size / 2, cell_size / (_DIGIT_WIDTH * digits))
    for row, column in np.argwhere(counts):
        colour = "white" if shares[row, column] > _DARK_CELL else "black"
        text = str(counts[row, column])
        ax.text(column, row, text, c=colour, size=size, ha="center", va="center", in_layout=False)


def mistakes(
    pictures: ArrayLike,
    y_true: ArrayLike,
    y_predicted: ArrayLike,
    *,
    classes: Iterable[Hashable] | None = None,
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
    class_names, true, predicted = _numbered(y_true, y_predicted, classes)
    pictures = as_pictures(pictures)
    if len(pictures) != len(true):
        raise ValueError(f"there are {len(pictures)} pictures but {len(true)} labels")
    if names is not None and len(names) != len(pictures):
        raise ValueError(f"there are {len(pictures)} pictures but {len(names)} names")
    check_count("count", count)
    wrong = np.flatnonzero(true != predicted)
    if len(wrong) == 0:
        ax = axes(ax, (3, 1), measured=True)
        ax.text(0.5, 0.5, "no mistakes", ha="center", va="center", transform=ax.transAxes)
        ax.set_axis_off()
        return ax
    if has_column_for_each_class(np.asarray(y_predicted)):
        scores = np.asarray(y_predicted, float)
        lead = scores[wrong, predicted[wrong]] - scores[wrong, true[wrong]]
        wrong = wrong[np.argsort(-lead, kind="stable")]
    shown = wrong[:count].tolist()
    captions = []
    for row in shown:
        caption = f"{class_names[true[row]]}\ntaken for {class_names[predicted[row]]}"
        if names is not None:
            caption += f"\n{names[row]}"
        captions.append(caption)
    return images(pictures[shown], captions, columns=columns, ax=ax)


def _numbered(
    y_true: ArrayLike, y_predicted: ArrayLike, classes: Iterable[Hashable] | None
) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The classes' names, and each sample's true and predicted class number."""
    true = np.asarray(y_true)
    predicted = np.asarray(y_predicted)
    _check_arrays(true, predicted)
    labels = _labels_of_both(true, predicted)
    widths = [y.shape[1] for y in (true, predicted) if has_column_for_each_class(y)]
    if classes is None:
        classes = default_classes(labels, outputs=max(widths, default=0))
    names = as_plain_values(classes)
    for width in widths:
        if width != len(names):
            raise ValueError(
                f"there are {width} scores a sample but the classes are {names}; "
                "pass classes=[...] with the label of each score, in order"
            )
    class_labels = label_of_each_class(labels, names)

    def numbers(y: np.ndarray) -> np.ndarray:
        if has_column_for_each_class(y):
            return y.argmax(axis=1)
        distinct, which = find_classes(y.ravel())
        return class_numbers(distinct, class_labels)[which]

    return [str(name) for name in names], numbers(true), numbers(predicted)


def _check_arrays(true: np.ndarray, predicted: np.ndarray) -> None:
    have_rows = true.ndim in (1, 2) and predicted.ndim in (1, 2)
    if not have_rows or len(true) != len(predicted) or len(true) == 0:
        raise ValueError(
            "y_true and y_predicted need one label or one row of scores for each sample, "
            f"but have shapes {true.shape} and {predicted.shape}"
        )
    for y in true, predicted:
        if y.dtype.kind == "f" and np.isnan(y).any():
            raise ValueError("y_true or y_predicted contains NaN; leave those samples out")


def _labels_of_both(true: np.ndarray, predicted: np.ndarray) -> set:
    """Every label that occurs in either array, once it is clear that the two can be compared."""
    true_labels = _labels_in(true)
    predicted_labels = _labels_in(predicted)
    if true_labels and predicted_labels:
        true_is_text = isinstance(true_labels[0], str)
        predicted_is_text = isinstance(predicted_labels[0], str)
        if true_is_text != predicted_is_text:
            raise ValueError(
                "one side has class names and the other numbers; give both the same way"
            )
    only_predicted = set(predicted_labels) - set(true_labels)
    if any(isinstance(label, float) and not label.is_integer() for label in only_predicted):
        raise ValueError("y_predicted has one score a sample; turn it into labels, as in p > 0.5")
    return {*true_labels, *predicted_labels}


def _labels_in(y: np.ndarray) -> list:
    """The distinct labels. One-hot rows and scores name no labels."""
    return [] if has_column_for_each_class(y) else list(dict.fromkeys(y.ravel().tolist()))

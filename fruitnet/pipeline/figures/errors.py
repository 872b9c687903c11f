"""Where a model went wrong on the held-out samples."""

import math
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from ... import plots
from ..._util.text import printable
from ...plots.style import LITERAL, PALETTE
from ..predictor import Predictor
from ..scores import format_number, rmse
from .common import MOST_POINTS, new_figure, short_names

if TYPE_CHECKING:
    from ..training import Result

_MISTAKES_IN_A_ROW = 6
_LONGEST_PLAIN_NAME = 3  # characters; a class's name that is no longer fits the usual margins
_THRESHOLDS = (0.5, 0.3, 0.7, 0.1, 0.9)  # to mark; of two that are too close, the earlier is kept
_LEAST_DISTANCE = 0.05  # between two marks, so that their labels do not overlap


def confusion(result: Result) -> Figure:
    """How often each class was taken for each other one."""
    names = short_names(result.held_out.classes)
    side_inches = float(np.clip(0.45 * len(names) + 2, 5, 14))
    has_long_names = any(len(name) > _LONGEST_PLAIN_NAME for name in names)
    figure, ax = new_figure((side_inches, side_inches), measured=has_long_names)
    plots.confusion_matrix(result.held_out.y, result.outputs, classes=names, ax=ax)
    accuracy = np.mean(result.outputs.argmax(axis=1) == result.held_out.y)
    ax.set_title(f"Held out: {accuracy:.1%} correct")
    return figure


def mistakes(result: Result) -> Figure | None:
    """For photos: the ones that the model got most wrong."""
    if result.mistakes is None:
        return None
    rows, pixels, files = result.mistakes
    if files is not None:
        files = short_names(map(printable, files))
    row_count = math.ceil(len(rows) / _MISTAKES_IN_A_ROW)
    height_inches = 0.5 + 2.6 * row_count
    figure, ax = new_figure((10, height_inches), measured=True)
    plots.mistakes(
        pixels,
        result.held_out.y[rows],
        result.outputs[rows],
        classes=short_names(result.held_out.classes),
        names=files,
        columns=_MISTAKES_IN_A_ROW,
        ax=ax,
    )
    ax.set_title("The worst held-out mistakes")
    return figure


def precision_recall(result: Result) -> Figure | None:
    """For two classes: the precision and the recall of the positive one, at each threshold."""
    from sklearn.metrics import precision_recall_curve

    model = result.model
    if not isinstance(model, Predictor) or len(model.classes) != 2:
        return None
    is_positive = result.held_out.y == model.positive
    if is_positive.all() or not is_positive.any():
        return None
    probability = result.outputs[:, model.positive]
    precision, recall, thresholds = precision_recall_curve(is_positive, probability)

    figure, ax = new_figure()
    ax.plot(recall, precision, color=PALETTE[0], drawstyle="steps-post", label="the model")
    ax.axhline(is_positive.mean(), color="0.5", linestyle="--", label="guessing")
    _mark_thresholds(ax, precision, recall, thresholds)
    name = short_names(model.classes)[model.positive]
    ax.set_title(f"Held out: finding the class {name}", **LITERAL)
    ax.set(xlabel="recall: the share of it that is found", xlim=(0, 1.08))
    ax.set(ylabel="precision: the share of finds that are right", ylim=(0, 1.08))
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.legend(loc="best")
    return figure


def _mark_thresholds(
    ax: Axes, precision: np.ndarray, recall: np.ndarray, thresholds: np.ndarray
) -> None:
    marked: list[tuple[float, float]] = []
    for threshold in _THRESHOLDS:
        index = np.searchsorted(thresholds, threshold)
        if index == len(thresholds):  # no sample's probability reaches it
            continue
        point = recall[index], precision[index]
        if any(math.dist(point, other) <= _LEAST_DISTANCE for other in marked):
            continue
        legend_label = None if marked else "a threshold"
        ax.plot(*point, "o", color=PALETTE[1], label=legend_label)
        ax.annotate(str(threshold), point, (5, 5), textcoords="offset points")
        marked.append(point)


def predicted(result: Result) -> Figure:
    """Each predicted number against the true one."""
    true = result.held_out.y[:MOST_POINTS]
    predictions = result.outputs[:MOST_POINTS]
    figure, ax = new_figure((5.6, 5.4))
    dot_area = np.clip(8000 / len(true), 6, 30)  # the more dots, the smaller
    ax.scatter(true, predictions, s=dot_area, color=PALETTE[0], alpha=0.6, linewidths=0)
    lowest = min(true.min(), predictions.min())
    highest = max(true.max(), predictions.max())
    ends = lowest, highest
    ax.plot(ends, ends, color="0.4", linestyle="--", linewidth=1, label="a perfect prediction")
    (name,) = short_names([result.held_out.label])
    ax.set_xlabel(f"true {name}", **LITERAL)
    ax.set_ylabel(f"predicted {name}", **LITERAL)
    ax.set_title(f"Held out: RMSE {format_number(rmse(result.held_out.y, result.outputs))}")
    ax.legend(loc="upper left")
    return figure

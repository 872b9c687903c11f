"""Where a model went wrong on the held-out samples."""

import math
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from ... import plots
from ..._util.text import printable
from ...plots.style import LITERAL, PALETTE
from ..predictor import Predictor
from ..scores import amount, rmse
from .common import new_figure, short_names

if TYPE_CHECKING:
    from ..training import Result

_MOST_POINTS = 2000
_MISTAKES_IN_A_ROW = 6
_THRESHOLDS = (0.1, 0.3, 0.5, 0.7, 0.9)
_LABEL_ROOM = 0.05  # between two thresholds' points, for both to be marked


def confusion(result: Result) -> Figure:
    names = short_names(result.held_out.classes)
    side = float(np.clip(0.45 * len(names) + 2, 5, 14))
    figure, ax = new_figure((side, side), measured=max(map(len, names)) > 3)
    plots.confusion_matrix(result.held_out.y, result.outputs, classes=names, ax=ax)
    accuracy = np.mean(result.outputs.argmax(axis=1) == result.held_out.y)
    ax.set_title(f"Held out: {accuracy:.1%} correct")
    return figure


def mistakes(result: Result) -> Figure | None:
    if result.mistakes is None:
        return None
    rows, pixels, files = result.mistakes
    height = 0.5 + 2.6 * math.ceil(len(rows) / _MISTAKES_IN_A_ROW)
    figure, ax = new_figure((10, height), measured=True)
    plots.mistakes(
        pixels,
        result.held_out.y[rows],
        result.outputs[rows],
        classes=short_names(result.held_out.classes),
        names=files and short_names(map(printable, files)),
        columns=_MISTAKES_IN_A_ROW,
        ax=ax,
    )
    ax.set_title("The worst held-out mistakes")
    return figure


def precision_recall(result: Result) -> Figure | None:
    """For two classes: how much of the positive one each threshold finds, and how rightly."""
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
    marked: list[complex] = []
    for threshold in sorted(_THRESHOLDS, key=lambda value: abs(value - 0.5)):
        n = np.searchsorted(thresholds, threshold)
        point = complex(recall[n], precision[n])
        if n < len(thresholds) and all(abs(point - other) > _LABEL_ROOM for other in marked):
            label = None if marked else "a threshold"
            ax.plot(recall[n], precision[n], "o", color=PALETTE[1], label=label)
            place = recall[n], precision[n]
            ax.annotate(str(threshold), place, (5, 5), textcoords="offset points")
            marked.append(point)
    name = short_names(model.classes)[model.positive]
    ax.set_title(f"Held out: finding the class {name}", **LITERAL)
    ax.set(xlabel="recall: the share of it that is found", xlim=(0, 1.08))
    ax.set(ylabel="precision: the share of finds that are right", ylim=(0, 1.08))
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.legend(loc="best")
    return figure


def predicted(result: Result) -> Figure:
    """Each predicted number against the true one."""
    true = result.held_out.y[:_MOST_POINTS]
    guesses = result.outputs[:_MOST_POINTS]
    figure, ax = new_figure((5.6, 5.4))
    size = np.clip(8000 / len(true), 6, 30)
    ax.scatter(true, guesses, s=size, color=PALETTE[0], alpha=0.6, linewidths=0)
    ends = min(true.min(), guesses.min()), max(true.max(), guesses.max())
    ax.plot(ends, ends, color="0.4", linestyle="--", linewidth=1, label="a perfect prediction")
    (name,) = short_names([result.held_out.label])
    ax.set_xlabel(f"true {name}", **LITERAL)
    ax.set_ylabel(f"predicted {name}", **LITERAL)
    ax.set_title(f"Held out: RMSE {amount(rmse(result.held_out.y, result.outputs))}")
    ax.legend(loc="upper left")
    return figure

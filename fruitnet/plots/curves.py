"""Curves of how well a model does: loss against steps, and accuracy against k."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator, PercentFormatter

from .._util.checks import check_choice
from ..training.run import History
from .style import LITERAL, PALETTE, axes

MOST_POINTS = 1000  # about one for each pixel
_FEWEST_POINTS = 100  # that averaging may leave, or the curve would look angular
_FEW_POINTS = 40  # below this, each is marked
_LOGARITHMIC_SPAN = 20  # beyond this ratio, a linear scale hides how the curve ends
_SPAN_WITH_ROOM = 300  # below this ratio, there is room for ticks at 2 and 5


def history(h: Any, name: str | None = None, *, ax: Axes | None = None) -> Axes:
    """Plot the loss at each step of `train` or `foreach`, and the numbers in `history.values`.

    Each has a dashed or second curve wherever it was measured on validation data. Values that come
    with a loss, such as an accuracy, get a scale of their own on the right. `name` picks one curve:
    "loss", or an entry of the values. `h` may also be a list of losses.

    A long run is drawn as the mean of each stretch of steps, in a band from its least to its
    greatest value. The scale is logarithmic if the curves span more than a factor of 20.
    """
    h = History(list(h)) if isinstance(h, list | np.ndarray) else h
    if not hasattr(h, "losses"):
        raise TypeError(f"history plots what train returns, or a list, not a {type(h).__name__}")
    curves = [_Curve("loss", h.losses, h.validation_losses)] if len(h.losses) else []
    for key, values in getattr(h, "values", {}).items():
        curves.append(_Curve(str(key), values, h.validation_values.get(key, [])))
    if not curves:
        raise ValueError("this history has no steps, or no numbers, to plot")
    if name is not None:
        names = [curve.name for curve in curves]
        check_choice("name", name, names)
        curves = [curves[names.index(name)]]

    has_two_scales = len(h.losses) > 0 and len(curves) > 1
    ax = axes(ax, measured=has_two_scales)
    colours = itertools.cycle(PALETTE)
    if has_two_scales:
        right = ax.twinx()
        right.grid(False)
        right.spines["right"].set_visible(True)
        lines = _draw(ax, curves[:1], h.validation_steps, colours, named=True)
        lines += _draw(right, curves[1:], h.validation_steps, colours, named=True)
        _legend(right, lines, "center right")
    else:
        lines = _draw(ax, curves, h.validation_steps, colours, named=len(curves) > 1)
        _legend(ax, lines, "upper right" if curves[0].name == "loss" else "best")
    ax.set_xlabel("step")
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    ax.xaxis.set_major_formatter("{x:,.0f}")
    return ax


class _Curve(NamedTuple):
    name: str
    training: Sequence[float]
    validation: Sequence[float]


def _draw(
    ax: Axes, curves: list[_Curve], validation_steps: list[int], colours: Iterator[Any], named: bool
) -> list[Any]:
    """Draw curves on one scale, and give their lines. Several must be `named` in the legend."""
    lines, bands = [], []
    for name, training, validation in curves:
        length = _stretch_length(len(training), len(validation))
        steps, stretches = _stretches(np.asarray(training, float), length)
        label = name if named else "training"
        if length > 1 and not named:
            label += f", mean of {length:,} steps"
        means = [stretch.mean() for stretch in stretches]
        colour = next(colours)
        marker = "." if len(steps) < _FEW_POINTS else ""
        lines += ax.plot(steps, means, color=colour, label=label, marker=marker)
        if length > 1:
            bands.append(
                (steps, list(map(np.min, stretches)), list(map(np.max, stretches)), colour)
            )
        if len(validation):
            marker = "o" if len(validation) < _FEW_POINTS else ""
            style = {"color": colour, "linestyle": "--"} if named else {"color": next(colours)}
            label = f"validation {name}" if named else "validation"
            lines += ax.plot(validation_steps, validation, label=label, marker=marker, **style)
    _choose_scale(ax, np.concatenate([line.get_ydata() for line in lines]))
    bottom = ax.get_ylim()[0]  # one lucky batch must not stretch a logarithmic axis
    for steps, least, most, colour in bands:
        ax.fill_between(steps, least, most, color=colour, alpha=0.2, linewidth=0)
        ax.set_ylim(bottom=bottom, auto=None)
    ax.set_ylabel(", ".join(curve.name for curve in curves), **LITERAL)
    return lines


def _legend(ax: Axes, lines: list[Any], place: Any) -> None:
    for text in ax.legend(lines, [line.get_label() for line in lines], loc=place).get_texts():
        text.set(**LITERAL)


def _stretch_length(steps: int, validations: int) -> int:
    length = math.ceil(steps / MOST_POINTS)
    if validations:  # each batch's luck would hide how the two curves compare
        length = max(length, min(steps // validations, steps // _FEWEST_POINTS))
    return length


def _stretches(values: np.ndarray, length: int) -> tuple[list[float], list[np.ndarray]]:
    """The middle step of each stretch of steps, and the numbers that were recorded in it."""
    starts = np.arange(1, len(values) // length) * length  # the last takes in what is left over
    steps, stretches = [], []
    for start, stretch in zip([0, *starts], np.split(values, starts), strict=True):
        if np.isfinite(stretch).any():
            steps.append(start + (len(stretch) + 1) / 2)
            stretches.append(stretch[np.isfinite(stretch)])
    return steps, stretches


def _choose_scale(ax: Axes, shown: np.ndarray) -> None:
    shown = shown[np.isfinite(shown)]
    if len(shown) and 0 < _LOGARITHMIC_SPAN * shown.min() < shown.max():
        ax.set_yscale("log")
        has_room = shown.max() < _SPAN_WITH_ROOM * shown.min()
        ax.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if has_room else (1,)))
        ax.yaxis.set_major_formatter("{x:g}")
        ax.minorticks_off()


def cross_validation(result: tuple[int, Mapping[int, Any]], *, ax: Axes | None = None) -> Axes:
    """Plot what `find_best_k` returns: each fold's accuracy, and their mean and spread, for each k.

    >>> cross_validation((3, {1: [0.90, 0.92], 3: [0.93, 0.95]})).get_xlabel()
    'neighbours, k'
    """
    if not (isinstance(result, tuple) and len(result) == 2 and isinstance(result[1], Mapping)):
        raise TypeError("cross_validation plots what find_best_k returns: (best_k, accuracies)")
    best, accuracies = result
    if best not in accuracies:
        raise ValueError(f"the best k, {best}, is not among those scored: {list(accuracies)}")
    ks = sorted(accuracies)
    folds = [np.asarray(accuracies[k], float) for k in ks]
    means, spreads = [scores.mean() for scores in folds], [scores.std() for scores in folds]

    ax = axes(ax)
    fold_ks = np.repeat(ks, [len(scores) for scores in folds])
    ax.scatter(fold_ks, np.concatenate(folds), s=14, color="0.6", linewidths=0, label="one fold")
    ax.errorbar(ks, means, spreads, color=PALETTE[0], capsize=3, label="mean ± standard deviation")
    top = means[ks.index(best)]
    ax.plot(best, top, "*", color=PALETTE[1], markersize=14, zorder=3, label=f"best: k = {best}")
    if len(ks) > 15:
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    else:
        ax.set_xscale("log" if ks[-1] > 20 * np.median(np.diff(ks, prepend=0)) else "linear")
        ax.set_xticks(ks, map(str, ks), size="small")
        ax.xaxis.set_minor_locator(NullLocator())
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.set(xlabel="neighbours, k", ylabel="accuracy")
    ax.legend()
    return ax

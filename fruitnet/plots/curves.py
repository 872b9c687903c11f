"""Curves of how well a model does: loss against steps, and accuracy against k."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator, PercentFormatter
from numpy.typing import ArrayLike

from .._util.checks import check_choice
from ..training.run import History
from .style import LITERAL, PALETTE, axes

MOST_POINTS = 1000  # on a curve, which is about one for each pixel
_FEWEST_POINTS = 100  # that averaging may leave, or the curve would look angular
_FEW_POINTS = 40  # below this, each point gets a marker
_LOGARITHMIC_SPAN = 20  # beyond this ratio, a linear scale squeezes the small values together
_SPAN_WITH_ROOM = 300  # below this ratio, a logarithmic scale has room for ticks at 2 and 5
_MOST_TICKS = 15  # with more values of k, a tick for each would not fit


def history(
    h: History | list[float] | np.ndarray, name: str | None = None, *, ax: Axes | None = None
) -> Axes:
    """Plot the loss at each step of `train` or `foreach`, and the numbers in `history.values`.

    Whatever was also measured on validation data gets a second curve. Values that come with a
    loss, such as an accuracy, get a scale of their own on the right. `name` picks one curve:
    "loss", or an entry of the values. `h` may also be a list of losses.

    A long run is drawn as the mean of each window of steps, in a band from the window's least to
    its greatest value. The scale is logarithmic if the curves span more than a factor of 20.
    """
    if isinstance(h, list | np.ndarray):
        h = History(list(h))
    curves = _curves_of(h)
    if name is not None:
        names = [curve.name for curve in curves]
        check_choice("name", name, names)
        curves = [curves[names.index(name)]]

    has_several = len(curves) > 1
    has_two_scales = has_several and len(h.losses) > 0
    ax = axes(ax, measured=has_two_scales)
    colours = itertools.cycle(PALETTE)
    if has_two_scales:
        loss, *others = curves
        right = ax.twinx()
        right.grid(False)
        right.spines["right"].set_visible(True)
        lines = _draw(ax, [loss], h.validation_steps, colours, has_several)
        lines += _draw(right, others, h.validation_steps, colours, has_several)
        _draw_legend(right, lines, "center right")
    else:
        lines = _draw(ax, curves, h.validation_steps, colours, has_several)
        _draw_legend(ax, lines, "upper right" if curves[0].name == "loss" else "best")
    ax.set_xlabel("step")
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    ax.xaxis.set_major_formatter("{x:,.0f}")
    return ax


class _Curve(NamedTuple):
    """One measured quantity, such as the loss."""

    name: str
    training: Sequence[float]
    validation: Sequence[float]


class _Windows(NamedTuple):
    """A curve cut into windows of `length` steps. Each list has a number for each window."""

    length: int
    middle_steps: list[float]
    means: list[float]
    lows: list[float]
    highs: list[float]


def _curves_of(h: History) -> list[_Curve]:
    """The loss, if there is one, and then the other values."""
    if not hasattr(h, "losses"):
        raise TypeError(f"history plots what train returns, or a list, not a {type(h).__name__}")
    curves = []
    if len(h.losses) > 0:
        curves.append(_Curve("loss", h.losses, h.validation_losses))
    for key, values in getattr(h, "values", {}).items():
        curves.append(_Curve(str(key), values, h.validation_values.get(key, [])))
    if not curves:
        raise ValueError("this history has no steps, or no numbers, to plot")
    return curves


def _draw(
    ax: Axes,
    curves: list[_Curve],
    validation_steps: list[int],
    colours: Iterator[str],
    has_several: bool,
) -> list[Line2D]:
    """Draw curves on one scale, and return their lines.

    If the plot `has_several` quantities, each has one colour, and is dashed for validation.
    Otherwise training and validation have a colour each.
    """
    lines = []
    bands = []
    for curve in curves:
        windows = _windows_of(curve)
        colour = next(colours)
        label = curve.name if has_several else _training_label(windows.length)
        marker = "." if len(windows.means) < _FEW_POINTS else ""
        steps = windows.middle_steps
        lines += ax.plot(steps, windows.means, color=colour, label=label, marker=marker)
        if windows.length > 1:
            bands.append((windows, colour))
        if len(curve.validation) > 0:
            marker = "o" if len(curve.validation) < _FEW_POINTS else ""
            [line] = ax.plot(validation_steps, curve.validation, marker=marker)
            if has_several:
                line.set(label=f"validation {curve.name}", color=colour, linestyle="--")
            else:
                line.set(label="validation", color=next(colours))
            lines.append(line)
    _choose_scale(ax, np.concatenate([line.get_ydata() for line in lines]))

    # The lines alone set the bottom, or one lucky batch would stretch a logarithmic axis.
    bottom, _ = ax.get_ylim()
    for windows, colour in bands:
        steps = windows.middle_steps
        ax.fill_between(steps, windows.lows, windows.highs, color=colour, alpha=0.2, linewidth=0)
        ax.set_ylim(bottom=bottom, auto=None)
    ax.set_ylabel(", ".join(curve.name for curve in curves), **LITERAL)
    return lines


def _training_label(window_length: int) -> str:
    if window_length == 1:
        return "training"
    return f"training, mean of {window_length:,} steps"


def _draw_legend(
    ax: Axes, lines: list[Line2D], location: Literal["best", "center right", "upper right"]
) -> None:
    labels = [str(line.get_label()) for line in lines]
    legend = ax.legend(lines, labels, loc=location)
    for text in legend.get_texts():
        text.set(**LITERAL)


def _window_length(steps: int, validations: int) -> int:
    """How many steps to average into each point of a curve."""
    length = math.ceil(steps / MOST_POINTS)
    if validations == 0:
        return length
    # The noise of single batches would hide how training compares with validation.
    between_validations = steps // validations
    longest = steps // _FEWEST_POINTS
    return max(length, min(between_validations, longest))


def _windows_of(curve: _Curve) -> _Windows:
    """Sum up each window of steps. Steps that have no finite number are left out."""
    values = np.asarray(curve.training, float)
    length = _window_length(len(values), len(curve.validation))
    cuts = length * np.arange(1, len(values) // length)  # the last window takes what is left over
    windows = _Windows(length, [], [], [], [])
    for start, window in zip([0, *cuts], np.split(values, cuts), strict=True):
        finite = window[np.isfinite(window)]
        if len(finite) > 0:
            windows.middle_steps.append(start + (len(window) + 1) / 2)  # steps count from 1
            windows.means.append(finite.mean())
            windows.lows.append(finite.min())
            windows.highs.append(finite.max())
    return windows


def _choose_scale(ax: Axes, shown: np.ndarray) -> None:
    """Make the scale logarithmic if the values are all positive and lie far apart."""
    shown = shown[np.isfinite(shown)]
    if len(shown) == 0 or shown.min() <= 0:
        return
    if shown.max() > _LOGARITHMIC_SPAN * shown.min():
        ax.set_yscale("log")
        has_room = shown.max() < _SPAN_WITH_ROOM * shown.min()
        ax.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if has_room else (1,)))
        ax.yaxis.set_major_formatter("{x:g}")
        ax.minorticks_off()


def cross_validation(
    result: tuple[int, Mapping[int, ArrayLike]], *, ax: Axes | None = None
) -> Axes:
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
    means = [scores.mean() for scores in folds]
    spreads = [scores.std() for scores in folds]

    ax = axes(ax)
    fold_ks = np.repeat(ks, [len(scores) for scores in folds])
    ax.scatter(fold_ks, np.concatenate(folds), s=14, color="0.6", linewidths=0, label="one fold")
    ax.errorbar(ks, means, spreads, color=PALETTE[0], capsize=3, label="mean ± standard deviation")
    top = means[ks.index(best)]
    ax.plot(best, top, "*", color=PALETTE[1], markersize=14, zorder=3, label=f"best: k = {best}")
    if len(ks) > _MOST_TICKS:
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    else:
        usual_gap = np.median(np.diff(ks, prepend=0))
        ax.set_xscale("log" if ks[-1] > _LOGARITHMIC_SPAN * usual_gap else "linear")
        ax.set_xticks(ks, map(str, ks), size="small")
        ax.xaxis.set_minor_locator(NullLocator())
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.set(xlabel="neighbours, k", ylabel="accuracy")
    ax.legend()
    return ax

"""Curves of how well a model does: loss against steps, and accuracy against k."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator, PercentFormatter

from ..training.run import History
from .style import PALETTE, axes

MOST_POINTS = 1000  # about one for each pixel


def history(h: Any, *, ax: Axes | None = None) -> Axes:
    """Plot the loss at each step of `train`, and the validation loss wherever it was measured.

    A long run is drawn as the mean of each stretch of steps, in a band from its least to its
    greatest loss. The scale is logarithmic if the loss spans more than a factor of 20. `h` may
    also be a list of losses.
    """
    h = History(list(h)) if isinstance(h, list | np.ndarray) else h
    if not hasattr(h, "losses"):
        raise TypeError(f"history plots what train returns, or a list, not a {type(h).__name__}")
    losses, validation = np.asarray(h.losses, float), np.asarray(h.validation_losses, float)
    if not len(losses):
        raise ValueError("this history has no steps to plot")
    stretch = -(-len(losses) // MOST_POINTS)
    if len(validation):  # each batch's luck would hide how the two curves compare
        stretch = max(stretch, min(len(losses) // len(validation), len(losses) // 100))
    starts = np.arange(len(losses) // stretch) * stretch  # the last takes in what is left over
    lengths = np.diff(starts, append=len(losses))
    steps, means = starts + (lengths + 1) / 2, np.add.reduceat(losses, starts) / lengths

    ax = axes(ax)
    label = "training" if stretch == 1 else f"training, mean of {stretch:,} steps"
    (line,) = ax.plot(steps, means, label=label, marker="." if len(losses) < 30 else "")
    if len(validation):
        ends = h.validation_steps
        ax.plot(ends, validation, label="validation", marker="o" if len(ends) < 50 else "")
    shown = np.concatenate([means, validation])
    if 0 < 20 * shown.min() < shown.max():
        ax.set_yscale("log")
        is_narrow = shown.max() < 300 * shown.min()
        ax.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if is_narrow else (1,)))
        ax.yaxis.set_major_formatter("{x:g}")
        ax.minorticks_off()
    if stretch > 1:
        bottom = ax.get_ylim()[0]  # one lucky batch must not stretch a logarithmic axis
        least, most = np.minimum.reduceat(losses, starts), np.maximum.reduceat(losses, starts)
        ax.fill_between(steps, least, most, color=line.get_color(), alpha=0.2, linewidth=0)
        ax.set_ylim(bottom=bottom, auto=None)
    ax.set(xlabel="step", ylabel="loss")
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    ax.xaxis.set_major_formatter("{x:,.0f}")
    ax.legend(loc="upper right")
    return ax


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

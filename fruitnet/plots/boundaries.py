"""The class that a model predicts at every place in the plane."""

import math
from collections.abc import Hashable, Iterable
from typing import Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from numpy.typing import ArrayLike

from .._util.checks import check_count
from .._util.classes import as_plain_values
from .plane import Grid, checked_labels, checked_points, grid_around
from .predictions import Estimator, Network, Predictions, ask_estimator, ask_network
from .style import LITERAL, axes, class_colour, class_marker

SHORT_LEGEND = 6  # classes; a longer one goes beside the plot
_LEGEND_ROWS = 20  # in each column of a long legend
_TINT = 0.25  # the share of its class's colour that a region gets; the rest is white
_NARROW_RANGE = 0.05  # below this, the ticks have too many decimals for the usual margin
# Areas in square points. The dots share the total, so that a crowd of them hides less.
_TOTAL_DOT_AREA = 8000
_SMALLEST_DOT = 7
_LARGEST_DOT = 36

type Corner = Literal["upper left", "upper right", "lower left", "lower right"]


def decision_boundaries(
    model: Network | Estimator,
    x: ArrayLike,
    y: ArrayLike,
    *,
    classes: Iterable[Hashable] | None = None,
    resolution: int = 300,
    ax: Axes | None = None,
) -> Axes:
    """Tint each region by its predicted class, and draw the points and the 0.5 contours on top.

    model: a fitted classifier, or any function from (N, 2) features to (N, K) probabilities or
        scores. A single output is the second class's probability, or its logit if it leaves [0, 1].
    x: (N, 2) features. A table's column names label the axes.
    y: labels or one-hot rows. A network's outputs stand for the labels 0, 1, 2, ... or, if the
        labels are anything else, for the labels in sorted order.
    classes: the labels in the order of a network's outputs, or names for the labels.
    resolution: the model is asked at this many places along each axis.

    >>> x, y = [[0.1, 0.2], [0.3, 0.1]], [1, 0]
    >>> ax = decision_boundaries(lambda x: x, x, y, classes=["redder", "bluer"])
    >>> [text.get_text() for text in ax.get_legend().get_texts()]
    ['redder', 'bluer']
    """
    if not (hasattr(model, "predict") or callable(model)):
        raise TypeError(
            f"model should be a network or a classifier, not {type(model).__name__}; "
            "the call is decision_boundaries(model, x, y)"
        )
    points = checked_points(x)
    labels = checked_labels(y, len(points))
    classes = _checked_classes(classes)
    check_count("resolution", resolution, least=2)
    columns = _column_names(x, model)

    grid = grid_around(points, resolution)
    if hasattr(model, "predict"):
        predictions = ask_estimator(model, grid.points(), columns, labels, classes)
    else:
        predictions = ask_network(model, grid.points(), labels, classes)

    has_long_ticks = float(np.ptp(grid.up)) < _NARROW_RANGE
    has_long_legend = len(predictions.names) > SHORT_LEGEND
    ax = axes(ax, measured=has_long_ticks or has_long_legend)
    _draw_regions(ax, grid, predictions)
    dots = _draw_points(ax, points, predictions)
    ax.set_xlim(grid.across[0], grid.across[-1])
    ax.set_ylim(grid.up[0], grid.up[-1])
    ax.set_xlabel(str(columns[0]) if columns else "feature 0", **LITERAL)
    ax.set_ylabel(str(columns[1]) if columns else "feature 1", **LITERAL)
    _draw_legend(ax, dots, predictions.names, points)
    return ax


def _checked_classes(classes: Iterable[Hashable] | None) -> list | None:
    if classes is None:
        return None
    names = as_plain_values(classes)
    if len(set(names)) < len(names):
        raise ValueError(f"classes must not repeat a name, but they are {names}")
    return names


def _column_names(x: object, model: object) -> list:
    """The names of the two features, if `x` is a table or the model was fitted on one."""
    if hasattr(x, "columns"):
        return list(x.columns)
    return list(getattr(model, "feature_names_in_", []))


def _draw_regions(ax: Axes, grid: Grid, predictions: Predictions) -> None:
    """Tint each class's region, and draw the line on which its probability is one half."""
    shape = (len(grid.up), len(grid.across))
    colours = np.array([class_colour(number) for number in range(len(predictions.names))])
    tints = (1 - _TINT + _TINT * colours).astype(np.float32)
    ax.imshow(
        tints[predictions.predicted.reshape(shape)],
        extent=(grid.across[0], grid.across[-1], grid.up[0], grid.up[-1]),
        origin="lower",
        aspect=ax.get_aspect(),
        interpolation="bilinear",
    )
    for number, probability in predictions.probabilities.items():
        if probability.min() < 0.5 < probability.max():
            ax.contour(
                grid.across,
                grid.up,
                probability.reshape(shape),
                levels=[0.5],
                colors=[colours[number]],
                linewidths=1.2,
            )


def _draw_points(ax: Axes, points: np.ndarray, predictions: Predictions) -> list[PathCollection]:
    """Draw each class's points, and return what was drawn, for the legend."""
    area = np.clip(_TOTAL_DOT_AREA / len(points), _SMALLEST_DOT, _LARGEST_DOT)
    drawn = []
    for number in range(len(predictions.names)):
        across, up = points[predictions.true == number].T
        colour = class_colour(number)
        marker = class_marker(number)
        dots = ax.scatter(across, up, s=area, color=colour, marker=marker, linewidths=0, zorder=3)
        drawn.append(dots)
    return drawn


def _draw_legend(
    ax: Axes, dots: list[PathCollection], names: list[str], points: np.ndarray
) -> None:
    """A short legend goes in the emptiest corner, and a long one beside the plot."""
    # The names go in afterwards, since matplotlib drops those that start with an underscore.
    placeholders = ["class"] * len(names)
    if len(names) <= SHORT_LEGEND:
        legend = ax.legend(dots, placeholders, handletextpad=0.1, loc=_emptiest_corner(points))
    else:
        legend = ax.legend(
            dots,
            placeholders,
            handletextpad=0.1,
            loc="upper left",
            bbox_to_anchor=(1, 1),
            ncols=math.ceil(len(names) / _LEGEND_ROWS),
            fontsize="small",
            frameon=False,
        )
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set(text=name, **LITERAL)
    for handle in legend.legend_handles:
        if isinstance(handle, PathCollection):
            handle.set_sizes([_LARGEST_DOT])


def _emptiest_corner(points: np.ndarray) -> Corner:
    """Cut the plot into three by three cells, and find the corner cell with the fewest points."""
    counts, _ = np.histogramdd(points, bins=3)  # indexed by [across, up]
    in_corner: dict[Corner, float] = {
        "upper left": counts[0, 2],
        "upper right": counts[2, 2],
        "lower left": counts[0, 0],
        "lower right": counts[2, 0],
    }
    return min(in_corner, key=lambda corner: in_corner[corner])

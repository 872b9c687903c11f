"""The class that a model predicts at every place in the plane."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from .classes import by_estimator, by_network, plain
from .style import LITERAL, MARKERS, axes, class_colour

MARGIN = 0.06  # around the points, as a share of each feature's range
SHORT_LEGEND = 6  # classes; a longer one goes beside the plot


def decision_boundaries(
    model: Any,
    x: Any,
    y: Any,
    *,
    classes: Iterable[object] | None = None,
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
    points, y = checked_points(x, y)
    listed = None
    if classes is not None:
        listed = plain(classes)
        if len(set(listed)) < len(listed):
            raise ValueError(f"classes must not repeat a name, but they are {listed}")
    if resolution < 2:
        raise ValueError(f"resolution must be at least 2, not {resolution}")
    columns = list(getattr(x, "columns", getattr(model, "feature_names_in_", ())))
    across, up = (np.linspace(*limits(feature), resolution) for feature in points.T)
    grid = np.stack(np.meshgrid(across, up), axis=-1).reshape(-1, 2)
    if hasattr(model, "predict"):
        found = by_estimator(model, _as_fitted(grid, columns, model), y, listed)
    else:
        found = by_network(model, grid, y, listed)

    has_long_ticks = float(np.ptp(up)) < 0.05
    ax = axes(ax, measured=has_long_ticks or len(found.names) > SHORT_LEGEND)
    colours = np.array([class_colour(number) for number in range(len(found.names))])
    tints = (0.75 + 0.25 * colours).astype(np.float32)[found.grid.reshape(resolution, resolution)]
    extent = (across[0], across[-1], up[0], up[-1])
    ax.imshow(
        tints, extent=extent, origin="lower", aspect=ax.get_aspect(), interpolation="bilinear"
    )
    for number, probability in found.probabilities.items():
        if probability.min() < 0.5 < probability.max():
            heights = probability.reshape(resolution, resolution)
            ax.contour(across, up, heights, [0.5], colors=[colours[number]], linewidths=1.2)
    dots = [
        ax.scatter(
            points[found.points == number, 0],
            points[found.points == number, 1],
            s=np.clip(8000 / len(points), 7, 36),
            color=colour,
            marker=MARKERS[number % len(MARKERS)],
            linewidths=0,
            zorder=3,
        )
        for number, colour in enumerate(colours)
    ]
    ax.set(xlim=extent[:2], ylim=extent[2:])
    ax.set_xlabel(str(columns[0]) if columns else "feature 0", **LITERAL)
    ax.set_ylabel(str(columns[1]) if columns else "feature 1", **LITERAL)
    _legend(ax, dots, found.names, points)
    return ax


def checked_points(x: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
    try:
        points = np.asarray(x, float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"x should be two columns of numbers: {error}") from error
    if points.ndim != 2 or points.shape[1] != 2 or not len(points):
        hint = "transpose it" if points.ndim == 2 and len(points) == 2 else "plot two features"
        raise ValueError(f"x should have shape (N, 2), a row a sample, not {points.shape}; {hint}")
    if len(bad := np.argwhere(~np.isfinite(points))):
        raise ValueError(f"x has {points[*bad[0]]} in row {bad[0, 0]}, column {bad[0, 1]}")
    labels = np.asarray(y)
    if labels.shape[:1] != (len(points),):
        raise ValueError(f"x has {len(points)} rows, but y has shape {labels.shape}")
    if labels.dtype.kind in "fO":
        for row, label in enumerate(labels.reshape(len(labels), -1)[:, 0].tolist()):
            if not isinstance(label, str) and str(label) in ("nan", "None", "<NA>"):
                raise ValueError(f"y has no label in row {row}; leave that row out")
    return points, labels


def limits(feature: np.ndarray) -> tuple[float, float]:
    margin = MARGIN * (np.ptp(feature) or abs(feature[0]) or 1)
    return feature.min() - margin, feature.max() + margin


def _as_fitted(grid: np.ndarray, columns: list, model: Any) -> Any:
    """The grid as a table, its columns matched by name, if the estimator was fitted on a table."""
    if not hasattr(model, "feature_names_in_"):
        return grid
    import pandas as pd

    if set(columns) != set(fitted := list(model.feature_names_in_)) or len(fitted) != 2:
        raise ValueError(f"the model was fitted on the columns {fitted}; give x the same two")
    return pd.DataFrame(grid, columns=columns)[fitted]


def _legend(ax: Axes, dots: Iterable[Artist], names: list[str], points: np.ndarray) -> None:
    """A short legend goes in the emptiest corner, and a long one beside the plot."""
    place: dict[str, Any]
    if len(names) <= SHORT_LEGEND:
        counts = np.histogramdd(points, bins=3)[0]
        corners = {"upper left": (0, 2), "upper right": (2, 2)}
        corners |= {"lower left": (0, 0), "lower right": (2, 0)}
        place = {"loc": min(corners, key=lambda corner: counts[corners[corner]])}
    else:
        place = {"loc": "upper left", "bbox_to_anchor": (1, 1), "ncols": -(-len(names) // 20)}
        place |= {"fontsize": "small", "frameon": False}
    # The names go in afterwards, since matplotlib drops those that start with an underscore.
    legend = ax.legend(dots, ["class"] * len(names), handletextpad=0.1, **place)
    for text, handle, name in zip(legend.get_texts(), legend.legend_handles, names, strict=True):
        text.set(text=name, **LITERAL)
        handle.set(sizes=[36])  # type: ignore[union-attr]
